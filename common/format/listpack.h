/* A listpack: a short sequence of strings in one block, in the format that RDB files hold. A string
 * that spells an integer is stored as one. It needs no alignment and may be copied or moved as its
 * listpack_bytes().
 *
 * An element is named by its place: its distance in bytes from the start. Place 0 is none, and as
 * the place to insert at it is the end. A change keeps the places up to its own.
 *
 *     struct digits digits;
 *
 *     for (size_t at = listpack_first(pack); at;)
 *         use(listpack_read(pack, &at, &digits)); */
#pragma once
#include "common/base/number.h"
#include "common/format/endian.h"

struct listpack;

enum {
    LISTPACK_EMPTY_BYTES = 7,
    LISTPACK_ELEMENT_OVERHEAD = 10, /* at most, beyond an element's length */
    LISTPACK_MAX_BYTES = 1 << 30,   /* growing past this is the caller's bug */
};

/* The caller owns the result and ends it with listpack_free(). */
MUST_USE struct listpack *listpack_new(void);
MUST_USE struct listpack *listpack_copy(const struct listpack *pack);
void listpack_free(struct listpack *pack);

/* Checks bytes from outside. If they are a listpack it lends them as one; otherwise null. */
MUST_USE const struct listpack *listpack_validate(struct bytes bytes);

static inline size_t listpack_size(const struct listpack *pack)
{
    return little_endian_get(pack, 4);
}

static inline struct bytes listpack_bytes(const struct listpack *pack)
{
    return (struct bytes){(const char *)pack, listpack_size(pack)};
}

/* O(1) below 65535 elements. */
size_t listpack_count(const struct listpack *pack);

/* Each returns a place, or 0 if there is no such element. */
size_t listpack_first(const struct listpack *pack);
size_t listpack_last(const struct listpack *pack);
size_t listpack_next(const struct listpack *pack, size_t at);
size_t listpack_previous(const struct listpack *pack, size_t at);
size_t listpack_skip(const struct listpack *pack, size_t at, size_t count);
/* From the nearer end. Index -1 is the last. */
size_t listpack_seek(const struct listpack *pack, int64_t index);
/* Looks at the element at `from` and at every `stride`th after it. */
size_t listpack_find(const struct listpack *pack, size_t from, struct bytes wanted, size_t stride);

/* Lends an element until the next change. An integer is spelled out in `digits`. */
struct bytes listpack_get(const struct listpack *pack, size_t at, struct digits *digits);
/* The same, and moves `*at` to the next. */
struct bytes listpack_read(const struct listpack *pack, size_t *at, struct digits *digits);
/* False if the element does not spell an integer. */
MUST_USE bool listpack_get_integer(const struct listpack *pack, size_t at, int64_t *out);

/* Replaces `count` elements from `at` on, or as many as there are, with `elements`, which must not
 * lie in this pack. `*pack` may move. Returns `at` if an element is there now, else 0. */
size_t listpack_splice(struct listpack **pack, size_t at, size_t count, struct args elements);

static inline void listpack_append(struct listpack **pack, struct bytes element)
{
    listpack_splice(pack, 0, 0, ARGV(element));
}

static inline void listpack_insert(struct listpack **pack, size_t before, struct bytes element)
{
    listpack_splice(pack, before, 0, ARGV(element));
}

static inline void listpack_replace(struct listpack **pack, size_t at, struct bytes element)
{
    listpack_splice(pack, at, 1, ARGV(element));
}

/* Returns the place of the element that followed them. */
static inline size_t listpack_delete(struct listpack **pack, size_t at, size_t count)
{
    return listpack_splice(pack, at, count, (struct args){0});
}

void listpack_replace_integer(struct listpack **pack, size_t at, int64_t number);

/* Moves the elements from `at` on into a new pack. */
MUST_USE struct listpack *listpack_split(struct listpack **pack, size_t at);

/* Appends the elements of another pack. */
void listpack_join(struct listpack **pack, const struct listpack *tail);

/* For a pack that lives inside another allocation. Start it in LISTPACK_EMPTY_BYTES. To splice it,
 * make a plan, give the pack room for the larger of its two sizes, and apply the plan. */
struct listpack_plan {
    size_t size_after;
    size_t from, to; /* the bytes that go */
    size_t removed_count;
    struct args elements;
};

struct listpack *listpack_init(void *memory);
struct listpack_plan listpack_plan(const struct listpack *pack, size_t at, size_t count,
                                   struct args elements);
void listpack_apply(struct listpack *pack, const struct listpack_plan *plan);

/* Asserts that the structure is sound. For tests. */
void listpack_verify(const struct listpack *pack);
