#include "sentinel/election.h"

bool election_is_possible(const struct fellows *fellows, unsigned quorum, struct pace pace,
                          struct error *why_not)
{
    unsigned heard = fellows_heard(fellows, pace);
    unsigned majority = fellows_majority(fellows, pace);

    if (heard < quorum)
        return FAIL(why_not, "the quorum is %u sentinels and this one hears %u, itself included",
                    quorum, heard);
    if (heard < majority)
        return FAIL(why_not,
                    "an election needs %u of %u sentinels and this one hears %u, itself "
                    "included",
                    majority, fellows->most_heard, heard);
    return true;
}

static void count_agreement(struct election *election, const struct watch *watch,
                            const struct fellows *fellows, struct pace pace)
{
    election->agreeing = watch->down != DOWN_NOT;
    for (unsigned i = 0; i < COUNT_OF(fellows->all); i++) {
        const struct fellow *fellow = &fellows->all[i];

        election->agreeing += contact_is_heard(&fellow->contact, pace) && fellow->opinion.down;
    }
    if (!election->agreed)
        election->agreed_since_ms = pace.now_ms;
    election->agreed = election->agreeing >= watch->config.quorum;
}

/* Backs the able sentinel with the lowest id; after the grace, it must see the group down. */
static void cast_vote(struct election *election, const struct watch *watch,
                      const struct fellows *fellows, struct pace pace)
{
    bool must_agree = pace.now_ms - election->agreed_since_ms >= ELECTION_GRACE_MS;
    const char *best = election->able && (watch->down || !must_agree) ? fellows->own_id : "";

    for (unsigned i = 0; i < COUNT_OF(fellows->all); i++) {
        const struct opinion *opinion = &fellows->all[i].opinion;

        if (contact_is_heard(&fellows->all[i].contact, pace) && opinion->able &&
            (opinion->down || !must_agree) && (!best[0] || strcmp(opinion->id, best) < 0))
            best = opinion->id;
    }
    memcpy(election->backs, best, strlen(best) + 1);
}

/* What was said before the group went down may be about an earlier outage, so it is left out. */
static void count_votes(struct election *election, const struct watch *watch,
                        const struct fellows *fellows, struct pace pace)
{
    unsigned agreeing = 1;

    election->votes = strcmp(election->backs, fellows->own_id) == 0;
    for (unsigned i = 0; i < COUNT_OF(fellows->all); i++) {
        const struct fellow *fellow = &fellows->all[i];

        if (contact_is_fresh(&fellow->contact, pace, watch->down_since_ms)) {
            agreeing += fellow->opinion.down;
            election->votes += strcmp(fellow->opinion.backs, fellows->own_id) == 0;
        }
    }
    election->elected = watch->down && election->able && agreeing >= watch->config.quorum &&
                        election->votes >= fellows_majority(fellows, pace);
}

void election_review(struct election *election, const struct watch *watch,
                     const struct fellows *fellows, bool has_candidate, struct pace pace)
{
    struct error unused;

    election->able =
        has_candidate && election_is_possible(fellows, watch->config.quorum, pace, &unused);
    count_agreement(election, watch, fellows, pace);
    cast_vote(election, watch, fellows, pace);
    count_votes(election, watch, fellows, pace);
}
