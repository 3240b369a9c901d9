/* Joining (rules 9 and 12). A node without a state file may once have promised an epoch, given a
 * lease or held a write. It waits until any candidacy and lease that counted on it are over, and
 * then learns a promise at least as high as any that a winner had from it. */
#include "replication/phases.h"

#include <inttypes.h>

void join_begin(struct member *member, int64_t now_ms)
{
    member->phase = PHASE_JOINING;
    member->joining = (struct joining){
        .round_id = member_new_id(member),
        .ask_at_ms = member_count(member) > 1 ? now_ms + JOIN_WAIT_MS : now_ms,
    };
}

void join_on_join(const struct member *member, unsigned from, const struct message *join,
                  struct orders *out)
{
    orders_add_for(out, ORDER_SEND, from,
                   (struct message){MESSAGE_WELCOME, .id = join->id,
                                    .has_state = member->saved.joined,
                                    .epoch = member->durable.promised_epoch});
}

void join_on_welcome(struct member *member, unsigned from, const struct message *welcome)
{
    /* An answer to an earlier process was given before our wait. */
    if (member->phase == PHASE_JOINING && welcome->id == member->joining.round_id)
        join_add(&member->joining.tally, from, welcome->has_state, welcome->epoch);
}

bool member_force_join(struct member *member, struct peer_set present, struct orders *out,
                       struct error *error)
{
    if (!member_may_force(member, present, error))
        return false;
    if (member->phase != PHASE_JOINING)
        return true;
    if (!member->joining.forced_among.bits)
        orders_log(out, ORDER_WARNING, "forced to join on the answers of the peers that are up");
    member->joining.forced_among = present;
    return true;
}

static bool has_heard_enough(const struct member *member)
{
    const struct joining *joining = &member->joining;

    return join_is_done(&joining->tally, member_count(member)) ||
           join_is_done_among(&joining->tally, joining->forced_among);
}

static void ask(struct member *member, int64_t now_ms, struct orders *out)
{
    struct joining *joining = &member->joining;

    if (!joining->asked)
        orders_log(out, ORDER_NOTICE,
                   "there is no state file: asking the other peers what they have promised");
    joining->asked = true;
    joining->ask_at_ms = now_ms + JOIN_RETRY_MS;
    EACH_OTHER_PEER(peer, member)
        if (!peer_set_has(joining->tally.with_state, peer))
            orders_add_for(out, ORDER_SEND, peer,
                           (struct message){MESSAGE_JOIN, .id = joining->round_id});
}

void join_advance(struct member *member, int64_t now_ms, struct orders *out)
{
    const struct join_tally *tally = &member->joining.tally;

    if (member->saved.joined) {
        member->phase = PHASE_WAITING;
        if (member->durable.complete)
            orders_log(out, ORDER_NOTICE, "joined a new group");
        else
            orders_log(out, ORDER_NOTICE,
                       "joined at epoch %" PRIu64 "; incomplete until caught up with a primary",
                       member->durable.promised_epoch);
    } else if (member->data != DATA_READY || member->durable.joined) {
        return;
    } else if (has_heard_enough(member)) {
        member->durable.joined = true;
        member->durable.promised_epoch = tally->highest;
        /* R2: with no promise nothing can have been written, if enough peers say so. */
        member->durable.complete = !tally->highest && join_is_done(tally, member_count(member));
    } else if (now_ms >= member->joining.ask_at_ms) {
        ask(member, now_ms, out);
    }
}
