/* Held output: whatever a client is told about the data waits until that data is safe (R2).
 *
 * Output is marked as it is written, stamped at the end of the turn with the offset that the stream
 * has then reached, and released when that offset is safe: in the log for a lone node, and on a
 * majority, under the lease, for a primary. A client's later output waits behind what is held.
 * clients.c bounds how much that can be. */
#pragma once
#include "common/io/turn.h"
#include "common/server/client.h"
#include "node/client/session.h"

struct held {
    struct buffer holds;   /* oldest first, so each client's in the order of their offsets */
    size_t unstamped;      /* how many at the end are from this turn */
    bool postpones_stamps; /* the turn is inside a command, whose offset is not known */
    bool only_fences_wait; /* `durability async`: other output needs no offset to be safe */
    struct deferred *settle;
};

/* `settle` is scheduled when there is something to stamp. */
void held_init(struct held *held, struct deferred *settle);
void held_release(struct held *held);

/* The slow path of held_mark(). */
void held_add(struct held *held, struct client *client);

/* What is written to the client from now until the next stamping depends on the data. */
static inline void held_mark(struct held *held, struct client *client)
{
    if (!client->session->marked)
        held_add(held, client);
}

void held_stamp(struct held *held, uint64_t offset);

/* Lets all output go that is stamped with this offset or a lower one. What is held for a
 * closed client never leaves. */
void held_let_go(struct held *held, uint64_t offset);

/* For a client that is being freed. */
void held_forget(struct held *held, struct client *client);
