/* The elected sentinel's attempts to give the group a primary: when to send TAKEOVER or promote a
 * replica, how to tell that it failed, and how long to back off. Zeroed, nothing has been tried. */
#pragma once
#include "common/base/random.h"
#include "sentinel/election.h"

enum {
    FAILOVER_SETTLE_MS = 100,    /* the longest wait for the peers' final positions */
    FAILOVER_STANDING_MS = 2000, /* for a peer to win and serve, once it stops making progress */
    FAILOVER_FIRST_BACK_OFF_MS = 50,
    FAILOVER_LAST_BACK_OFF_MS = 1000,
    FAILOVER_REST_MS = 500, /* after every candidate has failed, so that another sentinel leads */
};

struct failover {
    bool open; /* an attempt has been made, and its outcome is not known */
    unsigned candidate;
    int64_t sent_ms;
    uint64_t epoch;        /* claimed, in a classic group */
    struct node_set tried; /* since the last rest */
    unsigned failures;     /* in this outage */
    int64_t back_off_until_ms;
    int64_t rest_until_ms;
};

/* The peer that is on its way to being primary, whoever asked it to; or null. */
const struct watched_peer *failover_standing(const struct watch *watch, struct pace pace);

/* Closes an attempt that has ended. Returns whether this sentinel has a candidate to offer. */
bool failover_review(struct failover *failover, struct watch *watch, struct pace pace,
                     struct random *random, struct sentinel_orders *out);

/* For a sentinel that is elected, or has been told to go ahead without. Makes an attempt if it is
 * time for one. */
void failover_lead(struct failover *failover, struct watch *watch, const struct fellows *fellows,
                   const struct election *election, struct pace pace, struct sentinel_orders *out);
