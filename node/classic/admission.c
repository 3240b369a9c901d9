/* Whether a classic node feeds a replica that applies to it. */
#include "common/io/clock.h"
#include "common/io/log.h"
#include "common/server/reply.h"
#include "node/classic/state.h"

static bool is_promoted(struct classic *classic, struct call *call,
                        const struct applicant *applicant)
{
    if (classic_is_primary(classic))
        return REFUSE(call, "ERR PSYNC FAILOVER can't be sent to a master.");
    if (!applicant->has_place || !replid_equal(&applicant->place.id, &classic->lineage.id))
        return REFUSE(call, "ERR PSYNC FAILOVER replid must match my replid.");
    role_change(classic, (struct address){0}, call->client);
    return true;
}

static bool has_forgotten(const struct classic *classic, const struct applicant *applicant)
{
    return classic->may_have_forgotten && applicant->has_followed && applicant->has_place &&
           lineage_judge(&classic->lineage, classic->backlog.end_offset, &applicant->place) ==
               KIN_UNKNOWN;
}

static bool admits(void *owner, struct call *call, const struct applicant *applicant)
{
    struct classic *classic = owner;

    if (classic->switchover.phase && !classic->switchover.stops)
        return REFUSE(call, "NOMASTERLINK Can't SYNC while failing over");
    if (applicant->promotes && !is_promoted(classic, call, applicant))
        return false;
    if (!classic_is_primary(classic) && classic->uplink.phase != UPLINK_STREAMING)
        return REFUSE(call, "NOMASTERLINK Can't SYNC while not connected with my master");
    if (has_forgotten(classic, applicant)) {
        if (!classic->refused_ms)
            log_warning("this node has restarted without data that a replica holds, and will not "
                        "overwrite it; promote that replica, or send REPLICAOF NO ONE here to "
                        "accept the loss");
        classic->refused_ms = clock_now_ms();
        feeds_wake(&classic->feeds);
        return REFUSE(call, SYNC_HISTORY_LOST_CODE " this node has restarted without your data");
    }
    classic_take_effects(classic);
    if (!applicant->wants_only_snapshot)
        role_note_replication(classic);
    if (!classic->has_history)
        classic_rename(classic, &classic->lineage.id, false);
    return true;
}

static bool is_primary(void *owner)
{
    return classic_is_primary(owner);
}

static void append(void *owner, struct bytes stream)
{
    classic_append(owner, stream);
}

const struct feeds_host classic_feeds_host = {admits, is_primary, append};
