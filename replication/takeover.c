/* Takeover (rules 6, 8, 11 and 12): standing for an epoch, and promising one to another peer.
 *
 * Any majority that holds a write shares a peer with the majority that elects the next primary.
 * That peer has stopped acknowledging, has let its lease run out, and is not ahead of the winner.
 * So the winner has the write, and the old primary has fallen silent. */
#include "replication/phases.h"

#include <inttypes.h>

void takeover_refuse(const struct member *member, unsigned peer, struct orders *out)
{
    orders_add_for(out, ORDER_SEND, peer,
                   (struct message){MESSAGE_REFUSE, .epoch = member->durable.promised_epoch});
}

/* Rule 11. No primary up to that epoch serves any more. */
static void forget_lease(struct member *member, uint64_t given_up_epoch)
{
    if (member->durable.promised_epoch <= given_up_epoch) /* R2: or a later one may have it */
        member->lease_given_ms = INT64_MIN;
}

void takeover_on_promise(struct member *member, unsigned from, const struct message *promise,
                         struct orders *out)
{
    struct error why;

    if (promise->epoch <= member->durable.promised_epoch) { /* R1: one promise per epoch */
        takeover_refuse(member, from, out);
        return;
    }
    error_set(&why, "%s stands for epoch %" PRIu64, PEER_NAME(member, from), promise->epoch);
    member_withdraw(member, why.text, out);
    if (promise->given_up_epoch)
        forget_lease(member, promise->given_up_epoch);
    member->durable.promised_epoch = promise->epoch;
    member->owes_answer = true;
    member->candidate = from;
}

static bool may_vote(const struct member *member, int64_t now_ms)
{
    return member_is_settled(member) && member->data == DATA_READY && !member->script.may_write &&
           now_ms >= member->lease_given_ms; /* R2: the old primary may serve reads until then */
}

static bool may_stand(const struct member *member, struct error *error)
{
    if (member->phase == PHASE_JOINING)
        return FAIL(error, "this peer has not joined its group yet");
    if (member->phase == PHASE_STANDING || member->phase == PHASE_LEADING)
        return FAIL(error, "this peer already %s epoch %" PRIu64,
                    member->phase == PHASE_LEADING ? "leads" : "stands for",
                    member->durable.promised_epoch);
    if (member->data != DATA_READY)
        return FAIL(error, "this peer is loading its data");
    if (member->script.running)
        return FAIL(error, "this peer is running a script");
    if (member->log != LOG_STATE_SOUND)
        return FAIL(error, "this peer cannot write its log");
    return true;
}

static void stand(struct member *member, uint64_t above_epoch, int64_t now_ms, struct orders *out)
{
    struct durable *durable = &member->durable;
    struct position position = member_position(member);

    member_withdraw(member, "asked to take over", out);
    member->phase = PHASE_STANDING;
    member->candidacy = (struct candidacy){.ends_ms = now_ms + CANDIDACY_MS};
    durable->promised_epoch =
        MAX(MAX(durable->promised_epoch, member->heard_epoch), above_epoch) + 1;
    if (!position.epoch)
        durable->group_id = member_new_id(member);
    orders_log(out, ORDER_NOTICE, "standing for epoch %" PRIu64 " at position %" PRIu64 ":%" PRIu64,
               durable->promised_epoch, position.epoch, position.offset);
}

bool member_take_over(struct member *member, uint64_t above_epoch, int64_t now_ms,
                      struct orders *out, struct error *error)
{
    if (above_epoch >= INT64_MAX)
        return FAIL(error, "epoch %" PRIu64 " is out of range", above_epoch);
    if (!may_stand(member, error))
        return false;
    stand(member, above_epoch, now_ms, out);
    return true;
}

void takeover_advance_invited(struct member *member, int64_t now_ms, struct orders *out)
{
    uint64_t given_up_epoch = member->durable.promised_epoch;
    struct error unfit;

    if (!may_stand(member, &unfit))
        return;
    forget_lease(member, given_up_epoch);
    stand(member, 0, now_ms, out);
    member->candidacy.given_up_epoch = given_up_epoch;
}

bool member_force_take_over(struct member *member, struct peer_set present, int64_t now_ms,
                            struct orders *out, struct error *error)
{
    if (!member_may_force(member, present, error))
        return false;
    if (member->phase == PHASE_FOLLOWING && now_ms < member->lease_given_ms)
        return FAIL(error, "this peer follows %s, so there is no need for force",
                    PEER_NAME(member, member->following.primary));
    if (member->phase != PHASE_STANDING && !member_take_over(member, 0, now_ms, out, error))
        return false;
    member->candidacy.forced_among = present;
    return true;
}

void takeover_advance_waiting(struct member *member, int64_t now_ms, struct orders *out)
{
    struct error unfit;

    if (member->owes_answer && may_vote(member, now_ms)) {
        member->owes_answer = false;
        orders_add_for(out, ORDER_SEND, member->candidate,
                       (struct message){MESSAGE_ANSWER, .epoch = member->durable.promised_epoch,
                                        .position = member_position(member),
                                        .complete = member->durable.complete,
                                        .import_id = member->durable.import_id});
    }
    if (member_count(member) == 1 && may_stand(member, &unfit))
        stand(member, 0, now_ms, out);
}

static void count_vote(struct candidacy *candidacy, unsigned peer, bool complete)
{
    peer_set_add(&candidacy->not_ahead, peer);
    if (complete)
        peer_set_add(&candidacy->complete, peer);
}

/* R3: a peer that joined empty may have data and no mark that counts, if it stopped between its
 * first snapshot and storing the group's id. That is a copy of the import, not a second one. */
static bool is_another_import(const struct member *member, const struct message *answer)
{
    struct position own = member_position(member);
    uint64_t own_id = member->durable.import_id;

    return !own.epoch && !answer->position.epoch && own.offset && answer->position.offset &&
           own_id && answer->import_id && answer->import_id != own_id;
}

void takeover_on_answer(struct member *member, unsigned from, const struct message *answer,
                        struct orders *out)
{
    if (member->phase != PHASE_STANDING || answer->epoch != member->durable.promised_epoch)
        return;
    peer_set_add(&member->candidacy.heard, from);
    if (is_another_import(member, answer)) {
        struct error why;

        error_set(&why,
                  "this peer and %s were started with different data; stop one of them and empty "
                  "its directory",
                  PEER_NAME(member, from));
        member_withdraw(member, why.text, out);
    } else if (!position_is_ahead(answer->position, member_position(member))) { /* R2 */
        count_vote(&member->candidacy, from, answer->complete);
    }
}

void takeover_on_refuse(struct member *member, unsigned from, const struct message *refusal,
                        struct orders *out)
{
    bool ours_is_at_stake = member->phase == PHASE_STANDING || member->phase == PHASE_LEADING;

    member->heard_epoch = MAX(member->heard_epoch, refusal->epoch);
    if (ours_is_at_stake && refusal->epoch > member->durable.promised_epoch) {
        struct error why;

        error_set(&why, "%s has promised epoch %" PRIu64, PEER_NAME(member, from), refusal->epoch);
        member_withdraw(member, why.text, out);
    } else if (member->phase == PHASE_STANDING &&
               refusal->epoch == member->durable.promised_epoch) {
        peer_set_add(&member->candidacy.heard, from);
    }
}

static void give_up(struct member *member, struct orders *out)
{
    const struct candidacy *candidacy = &member->candidacy;
    struct error why;

    error_set(&why,
              "%u of %u peers answered, %u of them in favour and %u of those complete; it takes "
              "%s",
              peer_set_count(candidacy->heard), member_count(member),
              peer_set_count(candidacy->not_ahead), peer_set_count(candidacy->complete),
              member_mark(member).epoch ? "a complete majority, or every peer"
                                        : "every peer to elect the first primary");
    member_withdraw(member, why.text, out);
}

static void win(struct member *member, int64_t now_ms, struct orders *out)
{
    member->durable.complete = true;
    lead_begin(member, now_ms, out);
}

static void count_votes(struct member *member, int64_t now_ms, struct orders *out)
{
    struct candidacy *candidacy = &member->candidacy;
    unsigned count = member_count(member);

    peer_set_add(&candidacy->heard, member->config->self);
    count_vote(candidacy, member->config->self, member->durable.complete);

    bool by_majority = peer_set_count(candidacy->complete) >= peers_majority(count);
    bool by_all = peer_set_count(candidacy->not_ahead) == count;

    /* Without a mark we cannot tell a new group from one whose data an absent peer holds. */
    if (by_all || (by_majority && member_mark(member).epoch)) {
        if (!by_majority && member->durable.promised_epoch > 1) /* before epoch 1 there are none */
            orders_log(out, ORDER_WARNING,
                       "no majority of the peers is complete, so writes may have been lost; going "
                       "on from the furthest log");
        win(member, now_ms, out);
    } else if (candidacy->forced_among.bits &&
               peer_set_covers(candidacy->not_ahead, candidacy->forced_among)) {
        orders_log(out, ORDER_WARNING,
                   "elected by force, so writes that only absent peers hold are lost");
        win(member, now_ms, out);
    } else if (peer_set_count(candidacy->heard) == count) {
        give_up(member, out);
    }
}

void takeover_advance_standing(struct member *member, int64_t now_ms, struct orders *out)
{
    /* R2: by then, a peer that answered may have lost its disk and be about to join (rule 9). */
    if (now_ms >= member->candidacy.ends_ms) {
        give_up(member, out);
        return;
    }
    if (!member->candidacy.asked && member_is_settled(member)) {
        member->candidacy.asked = true;
        EACH_OTHER_PEER(peer, member)
            orders_add_for(out, ORDER_SEND, peer,
                           (struct message){MESSAGE_PROMISE,
                                            .epoch = member->durable.promised_epoch,
                                            .given_up_epoch = member->candidacy.given_up_epoch});
    }
    if (may_vote(member, now_ms) && !member->script.running)
        count_votes(member, now_ms, out);
}
