/* Work for the end of this turn of the event loop (libev's default loop).
 *
 * A turn runs these stages, and only then sleeps. A stage starts when no earlier one has anything
 * left. That is what makes one write per client, follower and log serve all the commands of a turn.
 * Main thread only. */
#pragma once
#include "common/base/macros.h"

#include <ev.h>

enum turn_stage {
    TURN_NOTICE = 1,  /* see which sockets have input */
    TURN_RUN = 0,     /* read and run it, and timers */
    TURN_SETTLE = -1, /* write the log, feed followers, batch votes, release held replies */
    TURN_SEND = -2,   /* write to connections */
};

struct deferred {
    ev_check watcher; /* never started, only fed */
    void (*run)(void *owner);
};

void deferred_init(struct deferred *deferred, enum turn_stage stage, void (*run)(void *owner),
                   void *owner);

/* Runs it once in this turn, however often it is asked for before then. */
static inline void deferred_schedule(struct deferred *deferred)
{
    if (!ev_is_pending(&deferred->watcher))
        ev_feed_event(EV_DEFAULT, &deferred->watcher, EV_CUSTOM);
}

/* Call this before freeing one. */
void deferred_cancel(struct deferred *deferred);
