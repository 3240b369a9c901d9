/* What peers say to each other about locks. The enums' numbers are on the wire. */
#pragma once
#include "lock/terms.h"

enum lock_message_kind {
    /* From a coordinator to a voter. The first five are answered by a vote. */
    LOCK_ACCEPT = 1, /* attempt, name, owner, token, ttl_ms, proven; waiter, if it has a place */
    LOCK_RENEW,      /* the ACCEPT of an EXTEND */
    LOCK_RELEASE,    /* attempt, name, owner */
    LOCK_BREAK,      /* attempt, name, token; once proven, the holder as owner */
    LOCK_INSPECT,    /* attempt, name */
    LOCK_REPAIR,     /* attempt, name, owner, token, ttl_ms, floor */
    LOCK_WITHDRAW,   /* attempt, name */
    LOCK_VOTE,       /* attempt, verdict and what goes with it; ticket, if the name has a queue */

    /* From a waiter's peer to a voter. */
    LOCK_WAIT,  /* waiter, name, owner, ticket */
    LOCK_LEAVE, /* waiter */

    /* And back. All but the last have a waiter. */
    LOCK_TURN,      /* this voter would accept it now */
    LOCK_REMIND,    /* its turn is still unused: answered by WAIT or LEAVE */
    LOCK_DISMISS,   /* its owner has sent UNLOCK */
    LOCK_ROLL_CALL, /* answered by a WAIT for each of the peer's waiters */

    /* From a voter without state, and back. */
    LOCK_JOIN_ASK,    /* join.run_id, join.asked_ms */
    LOCK_JOIN_ANSWER, /* all of join */
};

enum lock_verdict {
    LOCK_ABSTAINS,  /* it may have forgotten a vote, and gives none */
    LOCK_YES,       /* accepted, released or broken; proven if it had the record already */
    LOCK_HELD,      /* by another owner; for an INSPECT also token, ttl_ms and queue_length */
    LOCK_TOO_LOW,   /* the token, for this floor */
    LOCK_NO_RECORD, /* of this owner; for a RENEW, none with the token in its range */
    LOCK_NOT_READY, /* it would accept, but is waiting for its disk */
    LOCK_TOO_LONG,  /* the ttl */
    LOCK_FULL,
    LOCK_QUEUED, /* the name is free, but another owner waits for it */
    LOCK_BARRED, /* it has no record of this token, and will not be repaired with one */
    LOCK_VERDICTS,
};

struct lock_join {
    uint64_t run_id;       /* of the sender's process */
    uint64_t asker_run_id; /* an answer repeats these two from the question */
    int64_t asked_ms;
    bool has_state;
    bool was_used; /* it had reserved tokens when it first heard from the asker's process */
    uint64_t reserved;
    int64_t longest_ttl_ms;
};

struct lock_message {
    enum lock_message_kind kind;
    enum lock_verdict verdict;
    uint64_t attempt;
    struct bytes name;
    struct lock_owner owner;
    uint64_t token;
    int64_t ttl_ms;
    uint64_t floor;
    bool proven; /* some voter has shown the owner's live record, with any token given in range */
    uint64_t waiter; /* a random id */
    uint64_t ticket;
    uint64_t queue_length;
    struct lock_join join;
};

extern const struct wire_field lock_message_fields[];

/* Decodes a peer's message, and checks it against the limits. `out` gets a view of `payload`. */
MUST_USE bool lock_message_decode(struct bytes payload, struct lock_message *out,
                                  struct error *error);
