/* Where the elements of a set, a hash or a sorted set lie: enough to go through them, or to draw
 * some at random, without knowing what they are. Only their type can read one. Both structs last
 * until the collection changes. */
#pragma once
#include "common/base/table.h"
#include "common/format/listpack.h"
#include "node/keyspace/value.h"

union element {
    void *item;   /* of a table */
    size_t place; /* of its first part in a pack, or else its index */
};

/* At most one of the pointers is set. With none, the elements are named by their indexes. */
struct elements {
    size_t count;
    const struct table *table;
    const struct listpack *pack;
    size_t stride; /* how many of the pack's strings make one element */
    const union element *listed;
};

/* Of a buffer of `union element`, or of a table's items. */
static inline struct elements elements_listed(const struct buffer *list)
{
    return (struct elements){BUFFER_COUNT(list, union element),
                             .listed = BUFFER_ITEMS(list, union element)};
}

/*     for (struct element_walk walk = element_walk(elements); element_next(&walk);)
 *         use(walk.at); */
struct element_walk {
    union element at;

    struct elements elements;
    size_t passed;
    struct table_walk items;
};

static inline struct element_walk element_walk(struct elements elements)
{
    return (struct element_walk){.elements = elements, .items = {.table = elements.table}};
}

MUST_USE bool element_next(struct element_walk *walk);

/* Any of them, of which there is at least one. */
union element elements_draw(const struct elements *elements, struct random *random);

/* Each appends `count` of them to `drawn`. Distinct ones, of which there must be enough, come in
 * their own order unless they lie in a table. */
void elements_draw_distinct(const struct elements *elements, size_t count, struct random *random,
                            struct buffer *drawn);
void elements_draw_freely(const struct elements *elements, size_t count, struct random *random,
                          struct buffer *drawn);

/* A type's `prefetch`, for members that lie in this table. It leaves their hashes in `hashes`. */
void elements_prefetch(const struct table *table, const struct sought *sought, size_t count,
                       uint64_t hashes[MOST_SOUGHT]);
