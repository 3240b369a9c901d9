/* The replicas that a node feeds by PSYNC: how far each is, who is let go, when writers are slowed,
 * and what is added to the stream for their sake. A replica is a cursor into the node's backlog.
 * Zeroed, there are none. */
#pragma once
#include "common/base/address.h"
#include "common/base/list.h"
#include "replication/backlog.h"
#include "replication/classic/lineage.h"
#include "replication/pacer.h"

enum replica_state {
    REPLICA_QUEUED,    /* for a snapshot that has not begun */
    REPLICA_AWAITING,  /* the snapshot at `sent` */
    REPLICA_RECEIVING, /* that snapshot */
    REPLICA_ONLINE,
};

struct replica {
    struct link link;
    struct address address; /* as it announces itself */
    struct address direct;  /* where it really listens */
    bool acknowledges;      /* one that sent SYNC does not */

    enum replica_state state;
    struct replid id; /* what it takes the stream for, unless it is queued */
    uint64_t sent, held, synced;
    int64_t heard_ms;

    bool has_acknowledged;
    bool is_paced; /* from the start of a full sync until it has caught up */
    struct pacer pacer;
};

/* Takes the whole acknowledgements at the start of `*input`. False if something else is there. */
MUST_USE bool replica_hear(struct replica *replica, struct bytes *input, int64_t now_ms,
                           struct error *error);

struct replica_limits {
    uint64_t lag_bytes;
    int64_t silence_ms;
};

/* Call it before feeding. False, with the reason, if the replica is to be let go. */
MUST_USE bool replica_advance(struct replica *replica, const struct backlog *backlog,
                              const struct replid *id, struct replica_limits limits, int64_t now_ms,
                              struct error *why);

struct replicas {
    struct list list;
    int64_t pinged_ms;
    uint64_t asked_offset;               /* acknowledgements of this much have been asked for */
    uint64_t chatter_start, chatter_end; /* the stream's latest run of pings and such requests */

    struct error slowing; /* why writers have had to wait, until that full sync is over */
    int64_t full_syncs, resumes, failed_resumes;
};

#define REPLICAS_EACH(each, replicas) LIST_EACH(each, &(replicas)->list, replica, link)

/* The oldest offset that one of them needs; UINT64_MAX if none does. */
uint64_t replicas_first_needed(const struct replicas *replicas);

/* The replica for whose full sync writers must wait, or null. */
const struct replica *replicas_slowing(const struct replicas *replicas, uint64_t end_offset);

/* What a node must hold to have every write of a stream that ends at `end_offset`. */
static inline uint64_t replicas_writes_end(const struct replicas *replicas, uint64_t end_offset)
{
    return end_offset == replicas->chatter_end ? replicas->chatter_start : end_offset;
}

/* For a stream that has taken another id, under which its offsets may mean other bytes. */
static inline void replicas_forget_chatter(struct replicas *replicas)
{
    replicas->asked_offset = replicas->chatter_start = replicas->chatter_end = 0;
}

/* What a primary is to append to its stream now, which may be nothing: a request for
 * acknowledgements if someone waits for `wanted_offset`, or a ping. */
struct bytes replicas_chatter(struct replicas *replicas, uint64_t end_offset,
                              uint64_t wanted_offset, int64_t ping_every_ms, int64_t now_ms);
