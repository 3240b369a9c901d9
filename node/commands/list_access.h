/* What the list commands share. Whatever returns false has replied the error. */
#pragma once
#include "node/keyspace/access.h"
#include "node/keyspace/list_value.h"

static inline int64_t call_pack_size(const struct call *call)
{
    return call_keyspace(call)->limits->list_node_size;
}

/* Whether each is short enough for a list. */
MUST_USE bool list_allows(struct call *call, struct args elements);

/* Pushes onto the list in `entry`, or onto a new one if that is null, and states the effect.
 * Returns the new length. */
size_t list_push(struct call *call, struct bytes key, struct entry *entry, enum list_end end,
                 struct args elements, struct args command);

/* States the effect of a change that removed elements, and deletes the key if none is left. */
void list_shrunk(struct call *call, struct bytes key, struct entry *entry, struct event event,
                 struct args command);

/* Replies `count` elements, which must exist, from `place` towards an end. */
void reply_elements(struct call *call, const struct pack_list *list, struct list_place place,
                    enum list_end towards, size_t count);

static inline enum list_end other_end(enum list_end end)
{
    return end == LIST_HEAD ? LIST_TAIL : LIST_HEAD;
}
