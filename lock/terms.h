/* The terms on which a lock is given: its limits, who owns it, and the allowance for clocks.
 * This folder's comments cite the guarantees (L1 to L4) of docs/locks.md, and the numbered rules of
 * docs/lock-protocol.md. */
#pragma once
#include "common/peer/wire.h"

enum {
    LOCK_MAX_NAME_BYTES = 1024,
    LOCK_MAX_OWNER_BYTES = 1024,
    LOCK_MIN_TTL_MS = 10,
    LOCK_MAX_WAIT_MS = 24 * 3600 * 1000,
    LOCK_ATTEMPT_MS = 500, /* for one attempt to gather its majority */
    LOCK_REQUEST_MS = 900, /* for all the attempts of one command, or of one turn */
};

/* A client reads a token exactly even if all its numbers are doubles. */
#define LOCK_MAX_TOKEN ((UINT64_C(1) << 53) - 1)

/* A digest of the client's secret, which itself is neither kept nor sent. */
struct lock_owner {
    uint64_t high;
    uint64_t low;
};

extern const struct wire_field lock_owner_fields[];

/* Fixed for the life of a process. */
struct lock_config {
    unsigned peer_count;
    unsigned self;
    int64_t max_ttl_ms;
    size_t max_count;     /* of records at this voter */
    size_t slot_count;    /* of floors; a power of two */
    uint64_t token_block; /* how far ahead a reservation reaches */
    size_t max_waiters;   /* among this peer's clients */
};

static inline bool lock_owner_equal(struct lock_owner a, struct lock_owner b)
{
    return ((a.high ^ b.high) | (a.low ^ b.low)) == 0;
}

/* The id of an attempt or a waiter, as a table's key. */
static inline struct bytes lock_id_bytes(const uint64_t *id)
{
    return (struct bytes){(const char *)id, sizeof(*id)};
}

/* By how much two clocks may disagree on a duration: 1%, and the rounding of their readings. */
static inline int64_t lock_drift_ms(int64_t duration_ms)
{
    return duration_ms / 100 + 2;
}
