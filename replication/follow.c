/* Following (rules 4, 7 and 8): answering a primary's heartbeats, bringing the log into line with
 * its log, and acknowledging. A stream link that fails is dialled again at the next heartbeat. */
#include "replication/phases.h"

#include <inttypes.h>

static void end_intake(struct following *following)
{
    following->intake = INTAKE_NONE;
    following->acknowledged = following->acknowledged_synced = 0;
}

void follow_hang_up(struct member *member, struct orders *out)
{
    if (member->following.intake != INTAKE_NONE)
        orders_add(out, ORDER_HANG_UP);
    end_intake(&member->following);
}

/* A new primary closes its clients as it begins to serve, and cannot tell them from a dial whose
 * request it has yet to read. So one dial in each epoch is repeated at once. */
void member_intake_closed(struct member *member)
{
    struct following *following = &member->following;

    if (following->intake == INTAKE_ASKING && following->redial == REDIAL_SPARE)
        following->redial = REDIAL_DUE;
    end_intake(following);
}

void follow_on_heartbeat(struct member *member, unsigned from, const struct message *heartbeat,
                         int64_t now_ms, struct orders *out)
{
    struct following *following = &member->following;

    if (heartbeat->epoch < member->durable.promised_epoch) { /* R2: we have promised not to */
        takeover_refuse(member, from, out);
        return;
    }
    if (member->phase != PHASE_FOLLOWING || heartbeat->epoch > member->durable.promised_epoch) {
        struct error why;

        error_set(&why, "%s is primary of epoch %" PRIu64, PEER_NAME(member, from),
                  heartbeat->epoch);
        member_withdraw(member, why.text, out);
        orders_log(out, ORDER_NOTICE, "following %s in epoch %" PRIu64, PEER_NAME(member, from),
                   heartbeat->epoch);
        member->phase = PHASE_FOLLOWING;
        member->durable.promised_epoch = heartbeat->epoch;
        *following = (struct following){.primary = from};
    }
    following->heartbeat = *heartbeat;
    following->heard_ms = now_ms;
    following->owes_lease = true;
}

void follow_on_takeover(struct member *member, const struct message *takeover)
{
    /* R2: it says nothing of any later epoch's primary. */
    if (member->phase == PHASE_FOLLOWING && takeover->epoch == member->durable.promised_epoch)
        member->following.invited = true;
}

static void acknowledge(struct member *member, struct orders *out)
{
    orders_add_for(out, ORDER_ACK, member->following.primary,
                   (struct message){MESSAGE_ACK, .offset = member->following.acknowledged,
                                    .synced_offset = member->following.acknowledged_synced});
}

static bool may_dial(const struct member *member)
{
    return member->following.intake == INTAKE_NONE && member->data == DATA_READY &&
           member->log == LOG_STATE_SOUND && !member->script.running;
}

static void dial(struct member *member, int64_t now_ms, struct orders *out)
{
    member->following.intake = INTAKE_ASKING;
    member->following.dialled_ms = now_ms;
    orders_add_for(out, ORDER_DIAL, member->following.primary,
                   (struct message){MESSAGE_FOLLOW, .epoch = member->durable.promised_epoch,
                                    .id = member_mark(member).id, .offset = member_offset(member)});
}

static void answer_heartbeat(struct member *member, int64_t now_ms, struct orders *out)
{
    struct following *following = &member->following;

    following->owes_lease = false;
    member->lease_given_ms = following->heard_ms + LEASE_MS;
    orders_add_for(out, ORDER_SEND, following->primary,
                   (struct message){MESSAGE_LEASE, .epoch = following->heartbeat.epoch,
                                    .sent_ms = following->heartbeat.sent_ms,
                                    .priority = member->config->priority});

    /* The primary has given the link up, and the news of that may never come. */
    if (!following->heartbeat.feeding && now_ms - following->dialled_ms >= SILENCE_MS)
        follow_hang_up(member, out);
    if (following->intake != INTAKE_NONE)
        acknowledge(member, out);
    else if (may_dial(member))
        dial(member, now_ms, out);
}

static void begin_stream(struct member *member, const char *how, struct orders *out)
{
    member->following.intake = INTAKE_STREAM;
    member->following.synced = true;
    orders_log(out, ORDER_NOTICE, "%s at offset %" PRIu64, how, member_offset(member));
}

/* Null if there is nothing wrong with it. */
static const char *fault_in_sync(const struct member *member, const struct message *sync)
{
    struct mark mark = member_mark(member);

    if (sync->kind != MESSAGE_SYNC || !sync->id)
        return "it is malformed";
    if (mark.group_id && mark.group_id != sync->id)
        return "it is of another group";
    if (!sync->snapshot_bytes && sync->position.offset != member_offset(member))
        return "it does not continue our log";
    if (position_is_ahead(member_position(member), sync->position)) /* R2 */
        return "it is behind our log";
    return NULL;
}

void member_sync_arrived(struct member *member, const struct message *sync, struct orders *out)
{
    const char *fault = fault_in_sync(member, sync);

    member->following.sync = *sync;
    if (fault) {
        orders_log(out, ORDER_WARNING, "refusing a sync from %s: %s",
                   PEER_NAME(member, member->following.primary), fault);
        follow_hang_up(member, out);
    } else if (sync->snapshot_bytes) {
        member->following.intake = INTAKE_SNAPSHOT;
        orders_log(out, ORDER_NOTICE, "full sync: receiving a snapshot of %" PRIu64 " bytes",
                   sync->snapshot_bytes);
        orders_add_for(out, ORDER_RECEIVE, member->following.primary, *sync);
    } else {
        begin_stream(member, "resumed from the primary's backlog", out);
    }
}

/* From here until the load has ended, the member gives no answer to a candidate: it could not say
 * which of the two logs it will have. */
void member_snapshot_arrived(struct member *member, struct orders *out)
{
    member->following.intake = INTAKE_LOADING;
    member->following.synced = false;
    member->data = DATA_LOADING;
    member->installing_group_id = member->following.sync.id;
    orders_add(out, ORDER_INSTALL);
}

void follow_on_installed(struct member *member, struct orders *out)
{
    member->durable.group_id = member->installing_group_id;
    member->installing_group_id = 0;
    if (member->following.intake == INTAKE_LOADING)
        begin_stream(member, "full sync: loaded the snapshot", out);
}

void follow_advance(struct member *member, int64_t now_ms, struct orders *out)
{
    struct following *following = &member->following;

    if (now_ms - following->heard_ms >= SILENCE_MS) {
        member_withdraw(member, "its heartbeats have stopped", out);
        return;
    }
    if (!member_is_settled(member)) /* R2: after a restart we must still know whom we followed */
        return;
    if (following->owes_lease)
        answer_heartbeat(member, now_ms, out);
    if (following->redial == REDIAL_DUE) {
        following->redial = REDIAL_SPENT;
        if (may_dial(member))
            dial(member, now_ms, out);
    }
    if (following->intake != INTAKE_STREAM)
        return;
    if (member->held_offset > following->acknowledged ||
        member->synced_offset > following->acknowledged_synced) {
        following->acknowledged = member->held_offset;
        following->acknowledged_synced = member->synced_offset;
        acknowledge(member, out);
    }
    /* R2: whatever we acknowledged and then lost, the primary had when this link began. */
    if (!member->durable.complete && member->held_offset >= following->sync.offset) {
        member->durable.complete = true;
        orders_log(out, ORDER_NOTICE, "caught up with the primary, and complete again");
    }
}
