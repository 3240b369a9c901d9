/* The hash table: a set of items, each of which holds its own key. It owns none of them.
 * It grows and shrinks one bucket at a time, so no operation is ever slow.
 *
 * `hash` is always hash_bytes() of the key. Callers pass it so that it is computed once. */
#pragma once
#include "common/base/buffer.h"
#include "common/base/hash.h"
#include "common/base/random.h"

struct bucket;

enum { TABLE_BYTES_PER_ITEM = 11 }; /* about what a large table takes */

/* Ready once `key_of` is set and the rest is zero. An empty table holds no memory. */
struct table {
    struct bytes (*key_of)(const void *item);
    size_t count;
    size_t bucket_count;
    struct bucket **segments;
};

/* Empties the table, passing each item to `drop` unless that is null. */
void table_release(struct table *table, void (*drop)(void *item));

/* The same in steps of about `budget` items. True once it is empty; until then the table is good
 * for nothing else. */
MUST_USE bool table_release_some(struct table *table, size_t budget,
                                 void (*drop)(void *item, void *context), void *context);

void *table_find(const struct table *table, struct bytes key, uint64_t hash);

/* No item with the same key may be present. */
void table_insert(struct table *table, void *item, uint64_t hash);

/* `item` must be present. Neither call reads it, so it may already have moved or been freed. */
void table_remove(struct table *table, const void *item, uint64_t hash);
void table_replace(struct table *table, const void *item, void *replacement, uint64_t hash);

/* Takes a step towards the size that suits `expected` items, or else those that it has. False if it
 * was there. Filling a table of the right size is twice as fast, since no item is moved again.
 * A table that has not got what was expected must be resized back. */
MUST_USE bool table_resize_some(struct table *table, size_t expected);

/* Short forms, for where hashing again costs nothing that matters. */
void *table_get(const struct table *table, struct bytes key);
void table_add(struct table *table, void *item);
void table_delete(struct table *table, const void *item);

/* Starts to bring into the cache all that table_find() will read for these hashes, so that the
 * cache misses of a batch overlap. */
void table_prefetch(const struct table *table, const uint64_t *hashes, size_t count);

/* Its first 64 bytes, which mostly straddle two cache lines. */
static inline void table_prefetch_item(const void *item)
{
    __builtin_prefetch(item);
    __builtin_prefetch((const char *)item + 63);
}

/* Whether one that is in use stays in the cache, so that prefetching would only cost. */
static inline bool table_is_small(const struct table *table)
{
    return table->count < 4096;
}

/* Any item, each about as likely; null if there is none. */
void *table_random(const struct table *table, struct random *random);

/* Appends the items (as `void *`) of one bucket and returns the next cursor. From cursor 0 until
 * 0 comes back, this yields every item that was present throughout, however the table changes
 * between calls; it repeats some only if the table shrank.
 *
 * Hashes that share their low bits are neighbours in this order, and a cursor is such a hash. */
uint64_t table_scan(const struct table *table, uint64_t cursor, struct buffer *items);

/* Visits every item of a table that is not changed meanwhile:
 *
 *     for (struct table_walk walk = {.table = table}; (item = table_next(&walk));) */
struct table_walk {
    const struct table *table;
    const struct bucket *bucket;
    size_t next_bucket;
    unsigned next_slot;
};

void *table_next(struct table_walk *walk);

/* Asserts that the structure is sound. For tests. */
void table_verify(const struct table *table);
