/* What a classic node says of its role: ROLE and INFO, in Redis's words. */
#include "common/io/clock.h"
#include "common/server/reply.h"
#include "node/classic/state.h"
#include "replication/driver/role_info.h"

static const char *link_state(const struct uplink *uplink)
{
    if (uplink->phase == UPLINK_DOWN)
        return "connect";
    if (uplink->phase == UPLINK_ASKING)
        return uplink->sync.phase == SYNC_GREETING ? "connecting" : "handshake";
    return uplink->phase == UPLINK_STREAMING ? "connected" : "sync";
}

static void cmd_role(struct call *call)
{
    const struct classic *classic = call->owner;
    int64_t offset = (int64_t)classic->backlog.end_offset;

    if (classic_is_primary(classic)) {
        reply_array(call, 3);
        reply_text(call, "master");
        reply_integer(call, offset);

        struct output_place begun = reply_begin(call);

        reply_end_array(call, begun, feeds_reply_replicas(&classic->feeds, call));
        return;
    }
    reply_array(call, 5);
    reply_text(call, "slave");
    reply_text(call, classic->parts.primary->host);
    reply_integer(call, classic->parts.primary->port);
    reply_text(call, link_state(&classic->uplink));
    reply_integer(call, classic->uplink.phase == UPLINK_STREAMING ? offset : -1);
}

const struct command classic_role_command[] = {ROLE_COMMAND(cmd_role), {0}};

static const struct classic *state(const void *owner)
{
    return owner;
}

static int64_t is_primary(const void *owner)
{
    return classic_is_primary(owner);
}

static bool is_replica(const void *owner)
{
    return !classic_is_primary(owner);
}

static void write_primary(const void *owner, struct buffer *out)
{
    role_info_write_primary(state(owner)->parts.primary, out);
}

static int64_t is_link_up(const void *owner)
{
    return state(owner)->uplink.phase == UPLINK_STREAMING;
}

static int64_t silence_seconds(const void *owner)
{
    return is_link_up(owner) ? (clock_now_ms() - state(owner)->uplink.heard_ms) / 1000 : -1;
}

static int64_t is_syncing(const void *owner)
{
    return !is_link_up(owner) && state(owner)->uplink.phase >= UPLINK_RECEIVING;
}

static bool is_receiving(const void *owner)
{
    return is_syncing(owner) && state(owner)->uplink.phase != UPLINK_LOADING;
}

static int64_t snapshot_bytes(const void *owner)
{
    const struct sync *sync = &state(owner)->uplink.sync;

    return sync->is_marked ? 0 : (int64_t)(sync->snapshot_read + sync->snapshot_left);
}

static void write_following(const void *owner, struct buffer *out)
{
    const struct classic *classic = owner;
    const struct classic_settings *settings = classic->parts.node.settings;
    const struct uplink *uplink = &classic->uplink;

    info_line(out, "slave_read_repl_offset:%" PRIu64, classic->backlog.end_offset);
    info_line(out, "slave_repl_offset:%" PRIu64, classic->backlog.end_offset);
    if (!is_link_up(owner))
        info_line(out, "master_link_down_since_seconds:%" PRId64,
                  uplink->lost_ms ? (clock_now_ms() - uplink->lost_ms) / 1000 : -1);
    info_line(out, "master_link_error:%s", uplink->problem.text);
    info_line(out, "master_history_lost:%d", uplink->refuses_sync);
    info_line(out, "slave_priority:%" PRId64, /* a quorum group's follower is never promoted */
              classic->record.peers.count ? 0 : classic->parts.node.config->priority);
    info_line(out, "slave_read_only:%d", settings->read_only);
    info_line(out, "replica_announced:%d", settings->announced);
}

static void list_replicas(const void *owner, struct info_items *items)
{
    role_info_list_replicas(&state(owner)->feeds.replicas, items);
}

static void write_failover_state(const void *owner, struct buffer *out)
{
    static const char *const states[] = {"no-failover", "waiting-for-sync", "failover-in-progress",
                                         "no-failover"};

    buffer_printf(out, "%s", states[state(owner)->switchover.phase]);
}

static const struct ancestor *parent_of(const struct classic *classic)
{
    const struct ancestor *parent = classic->lineage.ancestors;

    return classic->lineage.count && parent->end_offset >= 0 ? parent : NULL;
}

static void write_ids(const void *owner, struct buffer *out)
{
    const struct ancestor *parent = parent_of(owner);

    info_line(out, "master_replid:%s", state(owner)->lineage.id.text);
    if (parent)
        info_line(out, "master_replid2:%s", parent->id.text);
    else
        info_line(out, "master_replid2:%0*d", REPLID_LENGTH, 0);
}

/* Redis numbers the stream's bytes from 1. */
static int64_t parent_end(const void *owner)
{
    const struct ancestor *parent = parent_of(owner);

    return parent ? parent->end_offset + 1 : -1;
}

static int64_t backlog_first_byte(const void *owner)
{
    return (int64_t)state(owner)->backlog.first_offset + state(owner)->has_history;
}

static int64_t backlog_size(const void *owner)
{
    return state(owner)->parts.node.config->backlog_bytes;
}

static int64_t backlog_length(const void *owner)
{
    return (int64_t)(state(owner)->backlog.end_offset - state(owner)->backlog.first_offset);
}

static void write_announced(const void *owner, struct buffer *out)
{
    const struct feeds_parts *node = &state(owner)->parts.node;
    const struct replication_config *config = node->config;

    if (config->announce_host[0] || config->announce_port)
        info_line(out, "announced_address:%s:%" PRId64, config->announce_host,
                  config->announce_port ? config->announce_port
                                        : server_known_port(server_settings(node->server)));
}

static void write_health(const void *owner, struct buffer *out)
{
    buffer_printf(out, "%s", health_of(owner));
}

static void write_slowing(const void *owner, struct buffer *out)
{
    buffer_printf(out, "%s", state(owner)->feeds.replicas.slowing.text);
}

const struct info_field classic_fields[] = {
    {ROLE_FIELD, .number = is_primary},
    {PRIMARY_FIELD, .lines = write_primary, .when = is_replica},
    {LINK_STATUS_FIELD, .number = is_link_up, .when = is_replica},
    {LINK_SILENCE_FIELD, .number = silence_seconds, .when = is_replica},
    {SYNCING_FIELD, .number = is_syncing, .when = is_replica},
    {SYNC_TOTAL_FIELD, .number = snapshot_bytes, .when = is_receiving},
    {SYNC_READ_FIELD, .field = FIELD(classic, uplink.sync.snapshot_read), .when = is_receiving},
    {"master_*, slave_*, replica_announced", .lines = write_following, .when = is_replica,
     .doc = "How far it is, what is wrong with the link, and its settings."},
    {FOLLOWER_COUNT_FIELD, .field = FIELD(classic, feeds.replicas.list.count)},
    {FOLLOWERS_FIELD, .items = list_replicas},
    {"master_failover_state", .text = write_failover_state, .doc = "How far a FAILOVER is."},
    {"master_replid, master_replid2", .lines = write_ids, .doc = "The stream's last two ids."},
    {OFFSET_FIELD, .field = FIELD(classic, backlog.end_offset)},
    {"second_repl_offset", .number = parent_end, .no_metric = true,
     .doc = "Where the older id ends, or -1."},
    {"repl_backlog_active", FIELD(classic, has_history), .doc = "Whether a backlog is kept."},
    {BACKLOG_SIZE_FIELD, .number = backlog_size},
    {"repl_backlog_first_byte_offset", .number = backlog_first_byte, .no_metric = true,
     .doc = "The oldest byte that a replica can resume from."},
    {BACKLOG_LENGTH_FIELD, .number = backlog_length},
    {"announced_address", .lines = write_announced,
     .doc = "replica-announce-ip and replica-announce-port, if either is set."},
    {"picket_health", .text = write_health, .label = "health",
     .doc = "ok, cannot_log, history_lost or leaving."},
    {SLOWING_FIELD, .text = write_slowing},
    {0},
};
