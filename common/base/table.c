/* Linear hashing over buckets of one cache line.
 *
 * A bucket has nine slots, each a 48-bit pointer and a byte of its item's hash, so a lookup reads
 * one line and then, nearly always, only the item that it wants. When a tenth item comes, the last
 * slot becomes a pointer to a further bucket. Items fill a chain from the front, without gaps.
 *
 * With n buckets, a hash's home is its low bits: as many as n needs, or one fewer if that bucket
 * does not exist yet. Growing adds bucket n and splits the one chain that shares its lower bits;
 * shrinking undoes that. So the load is constant, and there is never a second table. Buckets lie
 * in segments, so that nothing large is ever allocated, copied or freed. */
#include "common/base/table.h"

#include "common/base/assert.h"
#include "common/base/memory.h"

enum {
    SLOTS = 9,
    LAST_SLOT = SLOTS - 1,
    POINTER_BYTES = 6,
    SEGMENT_BUCKETS = 1024,
    PAGE_BYTES = 4096,
    MOST_ITEMS_PER_BUCKET = 8,
    FEWEST_ITEMS_PER_BUCKET = 3,
    RESIZE_STEP_BUCKETS = 256,
    PREFETCH_GROUP = 32,
    WALK_LOOKAHEAD = 2,
};

struct bucket {
    uint8_t tags[SLOTS]; /* 0 where there is no item */
    uint8_t count : 7;   /* of items here */
    bool chained : 1;    /* the last slot points to the next bucket */
    uint8_t pointers[SLOTS][POINTER_BYTES];
};

_Static_assert(sizeof(struct bucket) == 64, "a bucket is one cache line");

struct slot {
    struct bucket *bucket;
    unsigned index;
};

static inline void *pointer_at(const struct bucket *bucket, unsigned index)
{
    uint64_t word; /* ends with the slot, so that the read stays inside the bucket */

    memcpy(&word, (const char *)bucket->pointers[index] - 2, sizeof(word));
    return (void *)(uintptr_t)(word >> 16);
}

static inline void set_pointer(struct bucket *bucket, unsigned index, const void *pointer)
{
    uintptr_t address = (uintptr_t)pointer;

    ASSERT(address >> 48 == 0); /* Linux gives out higher ones only on request */
    memcpy(bucket->pointers[index], &address, POINTER_BYTES);
}

static inline struct bucket *next_in_chain(const struct bucket *bucket)
{
    return bucket->chained ? pointer_at(bucket, LAST_SLOT) : NULL;
}

static inline uint8_t tag_of(uint64_t hash)
{
    uint8_t tag = (uint8_t)(hash >> 56);

    return tag ? tag : 1;
}

/* One bit for each slot that has this tag. */
static inline unsigned slots_tagged(const struct bucket *bucket, uint8_t tag)
{
    const uint64_t ones = 0x0101010101010101, low_bits = 0x7f * ones;
    uint64_t tags;

    memcpy(&tags, bucket->tags, sizeof(tags));
    tags ^= tag * ones;

    uint64_t zero_bytes = ~(((tags & low_bits) + low_bits) | tags | low_bits);
    unsigned first_eight = (unsigned)((zero_bytes >> 7) * 0x0102040810204080 >> 56);

    return first_eight | (unsigned)(bucket->tags[LAST_SLOT] == tag) << LAST_SLOT;
}

static inline unsigned lowest(unsigned slots)
{
    return (unsigned)__builtin_ctz(slots);
}

/* Ones in as many low bits as `number` needs. */
static inline size_t mask_for(size_t number)
{
    return number ? SIZE_MAX >> __builtin_clzl(number) : 0;
}

static inline bool is_power_of_two(size_t number)
{
    return (number & (number - 1)) == 0;
}

static inline struct bucket *bucket_at(const struct table *table, size_t index)
{
    return &table->segments[index / SEGMENT_BUCKETS][index % SEGMENT_BUCKETS];
}

static inline struct bucket *home_of(const struct table *table, uint64_t hash)
{
    size_t mask = mask_for(table->bucket_count - 1);
    size_t index = hash & mask;

    return bucket_at(table, index < table->bucket_count ? index : index & mask >> 1);
}

/* A whole segment begins with a page of memory, or it would reach into one more than it fills. */
static struct bucket *allocate_buckets(size_t count)
{
    return memory_aligned(count == SEGMENT_BUCKETS ? PAGE_BYTES : sizeof(struct bucket),
                          count * sizeof(struct bucket));
}

static void chain_append(struct bucket *bucket, const void *item, uint8_t tag)
{
    while (bucket->chained)
        bucket = next_in_chain(bucket);
    if (bucket->count == SLOTS) {
        struct bucket *added = allocate_buckets(1);

        *added = (struct bucket){.tags = {bucket->tags[LAST_SLOT]}, .count = 1};
        set_pointer(added, 0, pointer_at(bucket, LAST_SLOT));
        set_pointer(bucket, LAST_SLOT, added);
        bucket->tags[LAST_SLOT] = 0;
        bucket->count = LAST_SLOT;
        bucket->chained = true;
        bucket = added;
    }
    bucket->tags[bucket->count] = tag;
    set_pointer(bucket, bucket->count, item);
    bucket->count++;
}

/* Fills the gap with the chain's last item. */
static void chain_remove(struct bucket *home, struct slot gap)
{
    struct bucket *before = NULL, *last = home;

    for (; last->chained; last = next_in_chain(last))
        before = last;
    last->count--;
    set_pointer(gap.bucket, gap.index, pointer_at(last, last->count));
    gap.bucket->tags[gap.index] = last->tags[last->count];
    last->tags[last->count] = 0;
    if (before && last->count == 1) {
        before->chained = false;
        chain_append(before, pointer_at(last, 0), last->tags[0]);
        memory_free(last);
    }
}

/* Frees what hangs from a home bucket. */
static void chain_free(const struct bucket *home)
{
    for (struct bucket *bucket = next_in_chain(home), *next; bucket; bucket = next) {
        next = next_in_chain(bucket);
        memory_free(bucket);
    }
}

static inline void chain_prefetch(const struct bucket *bucket)
{
    for (unsigned i = 0; i < bucket->count + (unsigned)bucket->chained; i++)
        __builtin_prefetch(pointer_at(bucket, i));
    __asm__ volatile(""); /* or gcc takes the function to have no effect, and drops the call */
}

/* The first segment doubles until it is whole, so that a small table is small. */
static void push_bucket(struct table *table)
{
    size_t index = table->bucket_count++;

    if (index % SEGMENT_BUCKETS == 0) {
        size_t segment = index / SEGMENT_BUCKETS;

        if (is_power_of_two(segment))
            table->segments = memory_resize(table->segments, MAX(2 * segment, 1), sizeof(void *));
        table->segments[segment] = allocate_buckets(index ? SEGMENT_BUCKETS : 1);
    } else if (index < SEGMENT_BUCKETS && is_power_of_two(index)) {
        struct bucket *doubled = allocate_buckets(2 * index);

        memcpy(doubled, table->segments[0], index * sizeof(*doubled));
        memory_free(table->segments[0]);
        table->segments[0] = doubled;
    }
    *bucket_at(table, index) = (struct bucket){0};
}

/* Takes the last bucket off the table. What hangs from it passes to the caller. */
static struct bucket pop_bucket(struct table *table)
{
    size_t index = --table->bucket_count;
    struct bucket last = *bucket_at(table, index);

    if (index % SEGMENT_BUCKETS == 0)
        memory_free(table->segments[index / SEGMENT_BUCKETS]);
    if (index == 0) {
        memory_free(table->segments);
        table->segments = NULL;
    }
    return last;
}

/* The bucket that bucket `index` was split from. */
static struct bucket *parent_of(const struct table *table, size_t index)
{
    return bucket_at(table, index & mask_for(index) >> 1);
}

static bool is_too_small(const struct table *table, size_t count)
{
    return count > table->bucket_count * MOST_ITEMS_PER_BUCKET;
}

static bool is_too_large(const struct table *table, size_t count)
{
    return table->bucket_count && count <= (table->bucket_count - 1) * FEWEST_ITEMS_PER_BUCKET;
}

static void grow(struct table *table)
{
    push_bucket(table);

    struct bucket *parent = parent_of(table, table->bucket_count - 1);
    const struct bucket split = *parent;

    *parent = (struct bucket){0};
    for (const struct bucket *bucket = &split; bucket; bucket = next_in_chain(bucket)) {
        chain_prefetch(bucket);
        for (unsigned i = 0; i < bucket->count; i++) {
            const void *item = pointer_at(bucket, i);

            chain_append(home_of(table, hash_bytes(table->key_of(item))), item, bucket->tags[i]);
        }
    }
    chain_free(&split);
    chain_prefetch(parent_of(table, table->bucket_count)); /* the next to be split */
}

static void shrink(struct table *table)
{
    const struct bucket merged = pop_bucket(table);

    if (!table->segments) /* that was the last, and empty */
        return;
    for (const struct bucket *bucket = &merged; bucket; bucket = next_in_chain(bucket))
        for (unsigned i = 0; i < bucket->count; i++)
            chain_append(parent_of(table, table->bucket_count), pointer_at(bucket, i),
                         bucket->tags[i]);
    chain_free(&merged);
}

static struct slot slot_of(const struct table *table, const void *item, uint64_t hash)
{
    for (struct bucket *bucket = home_of(table, hash); bucket; bucket = next_in_chain(bucket))
        for (unsigned slots = slots_tagged(bucket, tag_of(hash)); slots; slots &= slots - 1)
            if (pointer_at(bucket, lowest(slots)) == item)
                return (struct slot){bucket, lowest(slots)};
    UNREACHABLE();
}

bool table_release_some(struct table *table, size_t budget, void (*drop)(void *item, void *context),
                        void *context)
{
    for (size_t before = table->count; table->bucket_count && before - table->count <= budget;) {
        if (drop && table->bucket_count > WALK_LOOKAHEAD)
            chain_prefetch(bucket_at(table, table->bucket_count - 1 - WALK_LOOKAHEAD));

        const struct bucket last = pop_bucket(table);

        for (const struct bucket *bucket = &last; bucket; bucket = next_in_chain(bucket)) {
            for (unsigned i = 0; drop && i < bucket->count; i++)
                drop(pointer_at(bucket, i), context);
            table->count -= bucket->count;
        }
        chain_free(&last);
    }
    return table->bucket_count == 0;
}

static void drop_without_context(void *item, void *drop)
{
    (*(void (**)(void *))drop)(item);
}

void table_release(struct table *table, void (*drop)(void *item))
{
    bool empty = table_release_some(table, SIZE_MAX, drop ? drop_without_context : NULL, &drop);

    ASSERT(empty);
}

void *table_find(const struct table *table, struct bytes key, uint64_t hash)
{
    if (!table->count)
        return NULL;
    for (struct bucket *bucket = home_of(table, hash); bucket; bucket = next_in_chain(bucket)) {
        for (unsigned slots = slots_tagged(bucket, tag_of(hash)); slots; slots &= slots - 1) {
            void *item = pointer_at(bucket, lowest(slots));

            if (bytes_equal(table->key_of(item), key))
                return item;
        }
    }
    return NULL;
}

void table_insert(struct table *table, void *item, uint64_t hash)
{
    if (!table->bucket_count)
        push_bucket(table);
    else if (is_too_small(table, table->count + 1))
        grow(table);
    chain_append(home_of(table, hash), item, tag_of(hash));
    table->count++;
}

void table_remove(struct table *table, const void *item, uint64_t hash)
{
    chain_remove(home_of(table, hash), slot_of(table, item, hash));
    table->count--;
    if (is_too_large(table, table->count))
        shrink(table);
}

void table_replace(struct table *table, const void *item, void *replacement, uint64_t hash)
{
    struct slot slot = slot_of(table, item, hash);

    set_pointer(slot.bucket, slot.index, replacement);
}

bool table_resize_some(struct table *table, size_t expected)
{
    size_t count = table->count ? MAX(expected, table->count) : 0; /* an empty one holds nothing */
    size_t steps = 0;

    for (; steps < RESIZE_STEP_BUCKETS && is_too_small(table, count); steps++)
        grow(table);
    for (; steps < RESIZE_STEP_BUCKETS && is_too_large(table, count); steps++)
        shrink(table);
    return steps > 0;
}

void *table_get(const struct table *table, struct bytes key)
{
    return table->count ? table_find(table, key, hash_bytes(key)) : NULL;
}

void table_add(struct table *table, void *item)
{
    table_insert(table, item, hash_bytes(table->key_of(item)));
}

void table_delete(struct table *table, const void *item)
{
    table_remove(table, item, hash_bytes(table->key_of(item)));
}

/* Each round reads only lines that the round before it asked for. */
static void prefetch_group(const struct table *table, const uint64_t *hashes, size_t count)
{
    const struct bucket *buckets[PREFETCH_GROUP];
    uint8_t tags[PREFETCH_GROUP];

    for (size_t i = 0; i < count; i++) {
        buckets[i] = home_of(table, hashes[i]);
        tags[i] = tag_of(hashes[i]);
        __builtin_prefetch(buckets[i]);
    }
    for (size_t unfound; count; count = unfound) {
        unfound = 0;
        for (size_t i = 0; i < count; i++) {
            unsigned slots = slots_tagged(buckets[i], tags[i]);

            if (slots) {
                table_prefetch_item(pointer_at(buckets[i], lowest(slots)));
            } else if (buckets[i]->chained) {
                tags[unfound] = tags[i];
                buckets[unfound] = next_in_chain(buckets[i]);
                __builtin_prefetch(buckets[unfound++]);
            }
        }
    }
    __asm__ volatile(""); /* as in chain_prefetch() */
}

void table_prefetch(const struct table *table, const uint64_t *hashes, size_t count)
{
    for (size_t done = 0; table->count && done < count; done += PREFETCH_GROUP)
        prefetch_group(table, hashes + done, MIN(count - done, PREFETCH_GROUP));
}

/* Draws a bucket and a place in its chain until an item is there. That is exactly fair to chains
 * no longer than the places drawn from, which nearly all are. */
void *table_random(const struct table *table, struct random *random)
{
    while (table->count) {
        const struct bucket *home = bucket_at(table, random_below(random, table->bucket_count));
        size_t length = 0;

        for (const struct bucket *bucket = home; bucket; bucket = next_in_chain(bucket))
            length += bucket->count;

        size_t place = random_below(random, MAX(length, 3 * (size_t)MOST_ITEMS_PER_BUCKET));

        if (place >= length)
            continue;
        for (; place >= home->count; home = next_in_chain(home))
            place -= home->count;
        return pointer_at(home, (unsigned)place);
    }
    return NULL;
}

/* Read with their bits reversed, the hashes of one bucket are one interval, before and after any
 * split or merge. The cursor is a point among them, and moves to the end of its interval. */
uint64_t table_scan(const struct table *table, uint64_t cursor, struct buffer *items)
{
    if (!table->count)
        return 0;

    size_t mask = mask_for(table->bucket_count - 1);

    if (((cursor & mask) | (mask ^ mask >> 1)) >= table->bucket_count)
        mask >>= 1; /* not split yet */
    cursor &= mask;
    for (struct bucket *bucket = bucket_at(table, cursor); bucket; bucket = next_in_chain(bucket)) {
        chain_prefetch(bucket);
        for (unsigned i = 0; i < bucket->count; i++)
            BUFFER_PUSH(items, void *, pointer_at(bucket, i));
    }

    size_t carried = mask_for(~cursor & mask); /* add one, from the high end */

    return carried ? (cursor & carried) | (carried ^ carried >> 1) : 0;
}

void *table_next(struct table_walk *walk)
{
    const struct table *table = walk->table;

    while (!walk->bucket || walk->next_slot == walk->bucket->count) {
        walk->next_slot = 0;
        if (walk->bucket && walk->bucket->chained) {
            walk->bucket = next_in_chain(walk->bucket);
            chain_prefetch(walk->bucket);
        } else if (walk->next_bucket < table->bucket_count) {
            if (walk->next_bucket + WALK_LOOKAHEAD < table->bucket_count)
                chain_prefetch(bucket_at(table, walk->next_bucket + WALK_LOOKAHEAD));
            walk->bucket = bucket_at(table, walk->next_bucket++);
        } else {
            walk->bucket = NULL;
            return NULL;
        }
    }
    return pointer_at(walk->bucket, walk->next_slot++);
}

void table_verify(const struct table *table)
{
    size_t count = 0;

    ASSERT((table->count == 0) == (table->segments == NULL));
    for (size_t index = 0; index < table->bucket_count; index++) {
        const struct bucket *home = bucket_at(table, index);

        for (const struct bucket *bucket = home; bucket; bucket = next_in_chain(bucket)) {
            ASSERT(!bucket->chained || bucket->count == LAST_SLOT);
            ASSERT(bucket == home || bucket->count >= 2);
            for (unsigned i = 0; i < bucket->count; i++, count++) {
                uint64_t hash = hash_bytes(table->key_of(pointer_at(bucket, i)));

                ASSERT(home_of(table, hash) == home && bucket->tags[i] == tag_of(hash));
            }
            for (unsigned i = bucket->count; i < SLOTS; i++)
                ASSERT(bucket->tags[i] == 0);
        }
    }
    ASSERT(count == table->count);
}
