/* A run of a stream's entries in one listpack, in the format that RDB files hold. A deleted entry
 * stays, marked, until its whole pack goes. Every entry's ID is above those of the live ones before
 * it, and no less than the pack's base ID, which is kept outside.
 *
 * An entry is named by its place in the listpack; 0 is none. `pairs` are fields and values in
 * turn. */
#pragma once
#include "common/format/listpack.h"
#include "node/structures/stream_id.h"

/* What the head of a pack says, until the pack is changed. */
struct pack_view {
    const struct listpack *pack;
    struct stream_id base;
    size_t live, deleted;
    size_t shared_count, shared_at; /* the names of the first entry's fields */
    size_t first;
};

/* Lent until its pack is changed. */
struct stream_entry {
    struct stream_id id;
    size_t field_count;
    bool is_deleted;
    size_t at, next;

    const struct listpack *pack;
    size_t shared_at; /* 0 if each name stands before its value */
    size_t pairs_at;
};

/* Gives each of an entry's fields in turn: its name, and then its value. */
static inline struct bytes stream_entry_name(struct stream_entry *entry, struct digits *digits)
{
    return listpack_read(entry->pack, entry->shared_at ? &entry->shared_at : &entry->pairs_at,
                         digits);
}

static inline struct bytes stream_entry_value(struct stream_entry *entry, struct digits *digits)
{
    return listpack_read(entry->pack, &entry->pairs_at, digits);
}

/* The most bytes that a pack takes for an entry with this much text, even if it is the only one. */
size_t stream_pack_bytes_for(size_t pair_count, size_t text_bytes);

/* A pack with no entry, whose shared names are those of `pairs`. */
MUST_USE struct listpack *stream_pack_new(struct args pairs);

struct pack_view stream_pack_view(const struct listpack *pack, struct stream_id base);
void stream_pack_read(const struct pack_view *view, size_t at, struct stream_entry *entry);

/* Before place 0 comes the last entry. */
size_t stream_pack_previous(const struct pack_view *view, size_t at);

/* `view` is of `*pack`, which may move. */
void stream_pack_append(struct listpack **pack, const struct pack_view *view, struct stream_id id,
                        struct args pairs);

/* Deletes up to `most` live entries from place `at` on, as long as their IDs are at most `through`.
 * Returns how many. */
size_t stream_pack_delete(struct listpack **pack, struct stream_id base, size_t at, size_t most,
                          struct stream_id through);

/* Whether a listpack from outside is such a pack. If it has a live entry, `*last` becomes the ID of
 * the last. */
MUST_USE bool stream_pack_validate(const struct listpack *pack, struct stream_id base,
                                   struct stream_id *last);
