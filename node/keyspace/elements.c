#include "node/keyspace/elements.h"

/* Of a table, at most one element in this many is drawn by itself. For more, a walk is cheaper. */
enum { SPARSE = 8 };

bool element_next(struct element_walk *walk)
{
    const struct elements *elements = &walk->elements;

    if (walk->passed == elements->count)
        return false;
    if (elements->table)
        walk->at.item = table_next(&walk->items);
    else if (elements->listed)
        walk->at = elements->listed[walk->passed];
    else if (!elements->pack)
        walk->at.place = walk->passed;
    else if (walk->passed)
        walk->at.place = listpack_skip(elements->pack, walk->at.place, elements->stride);
    else
        walk->at.place = listpack_first(elements->pack);
    walk->passed++;
    return true;
}

union element elements_draw(const struct elements *elements, struct random *random)
{
    if (elements->table)
        return (union element){.item = table_random(elements->table, random)};

    size_t index = random_below(random, elements->count);

    if (elements->listed)
        return elements->listed[index];
    if (elements->pack)
        index = listpack_seek(elements->pack, (int64_t)(index * elements->stride));
    return (union element){.place = index};
}

/* Knuth's selection sampling: each is taken with the chance wanted / left. */
static void select_in_order(const struct elements *elements, size_t wanted, struct random *random,
                            struct buffer *drawn)
{
    size_t left = elements->count;

    for (struct element_walk walk = element_walk(*elements); wanted && element_next(&walk);) {
        if (random_below(random, left--) < wanted) {
            BUFFER_PUSH(drawn, union element, walk.at);
            wanted--;
        }
    }
}

static void draw_until_distinct(const struct table *table, size_t wanted, struct random *random,
                                struct buffer *drawn)
{
    struct table seen = {.key_of = table->key_of};

    while (seen.count < wanted) {
        void *item = table_random(table, random);
        struct bytes key = table->key_of(item);
        uint64_t hash = hash_bytes(key);

        if (!table_find(&seen, key, hash)) {
            table_insert(&seen, item, hash);
            BUFFER_PUSH(drawn, union element, {.item = item});
        }
    }
    table_release(&seen, NULL);
}

void elements_draw_distinct(const struct elements *elements, size_t count, struct random *random,
                            struct buffer *drawn)
{
    if (elements->table && count <= elements->count / SPARSE)
        draw_until_distinct(elements->table, count, random, drawn);
    else
        select_in_order(elements, count, random, drawn);
}

void elements_draw_freely(const struct elements *elements, size_t count, struct random *random,
                          struct buffer *drawn)
{
    struct elements from = *elements;
    struct buffer places = {0};

    if (from.pack) { /* one walk, not one for each draw */
        select_in_order(&from, from.count, random, &places);
        from = elements_listed(&places);
    }
    while (count--)
        BUFFER_PUSH(drawn, union element, elements_draw(&from, random));
    buffer_release(&places);
}

void elements_prefetch(const struct table *table, const struct sought *sought, size_t count,
                       uint64_t hashes[MOST_SOUGHT])
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = sought[i].member.length ? hash_bytes(sought[i].member) : 0;
    table_prefetch(table, hashes, count);
}
