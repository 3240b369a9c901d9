/* How sentinels agree that the group is down, and elect the one that acts.
 *
 * There are no rounds. Each sentinel always backs the able one with the lowest id, so the votes are
 * cast before anything fails, and there is no split to wait out. A vote may move at any time: two
 * sentinels that are both elected for a moment can waste an epoch, but cannot break R1 or R2.
 * A classic group's nodes do not check that, so promotion.h does. */
#pragma once
#include "sentinel/fellows.h"
#include "sentinel/watch.h"

/* For the favourite to see that the group is down, once a quorum does. */
enum { ELECTION_GRACE_MS = 50 };

struct election {
    bool able; /* these two are as in its own struct opinion */
    char backs[REPORT_ID_LENGTH + 1];
    unsigned agreeing; /* sentinels that say that the group is down, this one included */
    bool agreed;       /* they make a quorum */
    int64_t agreed_since_ms;
    unsigned votes; /* for this sentinel, told since it saw the group go down */
    bool elected;
};

/* How many sentinels a failover takes: a quorum to see the group down, and a majority to vote. */
static inline unsigned election_needed(const struct fellows *fellows, unsigned quorum,
                                       struct pace pace)
{
    unsigned majority = fellows_majority(fellows, pace);

    return MAX(majority, quorum);
}

/* Whether enough sentinels are heard for one to be elected. */
MUST_USE bool election_is_possible(const struct fellows *fellows, unsigned quorum, struct pace pace,
                                   struct error *why_not);

/* Whether the group is down to this sentinel and to a quorum: o_down, as clients know it. */
static inline bool election_confirms_down(const struct election *election,
                                          const struct watch *watch)
{
    return watch->down && election->agreed;
}

void election_review(struct election *election, const struct watch *watch,
                     const struct fellows *fellows, bool has_candidate, struct pace pace);
