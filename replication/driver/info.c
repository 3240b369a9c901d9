#include "replication/driver/info.h"

#include "common/io/clock.h"
#include "replication/driver/driver.h"
#include "replication/driver/role_info.h"

#include <inttypes.h>

static const struct member *member_of(const void *owner)
{
    return replication_member(owner);
}

static bool follows_the_stream(const struct member *member)
{
    return member->phase == PHASE_FOLLOWING && member->following.intake == INTAKE_STREAM;
}

static int64_t is_primary(const void *owner)
{
    return member_of(owner)->role == MEMBER_PRIMARY;
}

static bool is_follower(const void *owner)
{
    return !is_primary(owner);
}

static void write_primary(const void *owner, struct buffer *out)
{
    role_info_write_primary(replication_primary(owner), out);
}

static int64_t is_link_up(const void *owner)
{
    return follows_the_stream(member_of(owner));
}

static int64_t silence_seconds(const void *owner)
{
    return is_link_up(owner) ? (clock_now_ms() - member_of(owner)->following.heard_ms) / 1000 : -1;
}

static int64_t is_syncing(const void *owner)
{
    const struct following *following = &member_of(owner)->following;

    return following->intake == INTAKE_SNAPSHOT || following->intake == INTAKE_LOADING;
}

static bool is_receiving(const void *owner)
{
    return member_of(owner)->following.intake == INTAKE_SNAPSHOT;
}

static int64_t received_bytes(const void *owner)
{
    const struct inlet *inlet = &((const struct replication *)owner)->inlet;

    return (int64_t)(inlet->snapshot_bytes - inlet->snapshot_left);
}

static void write_following(const void *owner, struct buffer *out)
{
    const struct replication *replication = owner;

    info_line(out, "slave_repl_offset:%" PRIu64, member_offset(member_of(owner)));
    info_line(out, "slave_priority:%" PRId64, replication->parts.config->priority);
    info_line(out, "slave_read_only:1");
}

static int64_t count_followers(const void *owner)
{
    int64_t count = (int64_t)((const struct replication *)owner)->parts.replicas->list.count;

    for (unsigned peer = 0; peer < PEERS_MAX; peer++)
        count += member_of(owner)->leading.feeds[peer].state != FEED_NONE;
    return count;
}

static void list_followers(const void *owner, struct info_items *items)
{
    const struct replication *replication = owner;

    for (unsigned peer = 0; peer < PEERS_MAX; peer++) {
        const struct feed *feed = &replication->member.leading.feeds[peer];

        if (feed->state == FEED_NONE)
            continue;

        const struct address *address = replication_address(replication, peer);
        enum replica_state state = feed->held                   ? REPLICA_ONLINE
                                   : feed->state == FEED_STREAM ? REPLICA_RECEIVING
                                                                : REPLICA_AWAITING;
        struct follower_view follower = {address, address, state, feed->held,
                                         clock_now_ms() - feed->heard_ms};

        info_numbered_item(items, items->count, &follower);
    }
    role_info_list_replicas(replication->parts.replicas, items);
}

static void write_history_id(const void *owner, struct buffer *out)
{
    buffer_printf(out, "%s", replid_of_mark(member_mark(member_of(owner))).text);
}

static int64_t backlog_size(const void *owner)
{
    return (int64_t)member_of(owner)->config->backlog_bytes;
}

/* Redis numbers the stream's bytes from 1. */
static int64_t backlog_first_byte(const void *owner)
{
    return (int64_t)member_of(owner)->backlog.first_offset + 1;
}

static int64_t backlog_length(const void *owner)
{
    return (int64_t)(member_offset(member_of(owner)) - member_of(owner)->backlog.first_offset);
}

static void write_slowing(const void *owner, struct buffer *out)
{
    const struct member *member = member_of(owner);

    for (unsigned peer = 0; peer < PEERS_MAX; peer++) {
        if (member->leading.feeds[peer].has_slowed_writers) {
            buffer_printf(out, PACER_REASON, address_format(replication_address(owner, peer)).text,
                          member_lag_limit(member));
            return;
        }
    }
    buffer_printf(out, "%s", ((const struct replication *)owner)->parts.replicas->slowing.text);
}

const struct info_field replication_info[] = {
    {ROLE_FIELD, .number = is_primary},
    {PRIMARY_FIELD, .lines = write_primary, .when = is_follower},
    {LINK_STATUS_FIELD, .number = is_link_up, .when = is_follower},
    {LINK_SILENCE_FIELD, .number = silence_seconds, .when = is_follower},
    {SYNCING_FIELD, .number = is_syncing, .when = is_follower},
    {SYNC_TOTAL_FIELD, .field = FIELD(replication, inlet.snapshot_bytes), .when = is_receiving},
    {SYNC_READ_FIELD, .number = received_bytes, .when = is_receiving},
    {"slave_*", .lines = write_following, .when = is_follower,
     .doc = "How far it is, and its settings."},
    {FOLLOWER_COUNT_FIELD, .number = count_followers},
    {FOLLOWERS_FIELD, .items = list_followers},
    {"master_replid", .text = write_history_id, .doc = "Names the last epoch in the log."},
    {OFFSET_FIELD, .field = FIELD(replication, member.backlog.end_offset)},
    {BACKLOG_SIZE_FIELD, .number = backlog_size},
    {"repl_backlog_first_byte_offset", .number = backlog_first_byte, .no_metric = true,
     .doc = "The oldest byte that a follower can resume from."},
    {BACKLOG_LENGTH_FIELD, .number = backlog_length},
    {SLOWING_FIELD, .text = write_slowing},
    {0},
};

static void write_peer_list(const void *owner, struct buffer *out)
{
    const struct peer_list *peers = member_of(owner)->config->peers;

    for (unsigned peer = 0; peer < peers->count; peer++)
        buffer_printf(out, "%s%s", peer ? "," : "", address_format(&peers->at[peer]).text);
}

enum state { PRIMARY, STALLED, FOLLOWER, SYNCING, CANDIDATE, WAITING, JOINING, LOADING };

static const char *const states[] = {"primary", "stalled", "follower", "syncing", "candidate",
                                     "waiting", "joining", "loading",  NULL};

static int64_t read_state(const void *owner)
{
    const struct member *member = member_of(owner);

    if (member->phase == PHASE_LEADING)
        return member_is_serving(member, clock_now_ms()) ? PRIMARY : STALLED;
    if (member->phase == PHASE_FOLLOWING && member->following.intake != INTAKE_NONE)
        return follows_the_stream(member) ? FOLLOWER : SYNCING;
    if (member->data != DATA_READY)
        return LOADING;
    if (member->phase == PHASE_JOINING)
        return JOINING;
    return member->phase == PHASE_STANDING ? CANDIDATE : WAITING;
}

static int64_t commit_offset(const void *owner)
{
    const struct member *member = member_of(owner);

    return member->phase == PHASE_LEADING ? (int64_t)member->leading.commit_offset : 0;
}

static void write_position(const void *owner, struct buffer *out)
{
    struct position position = member_position(member_of(owner));

    buffer_printf(out, "%" PRIu64 ":%" PRIu64, position.epoch, position.offset);
}

static void write_handover(const void *owner, struct buffer *out)
{
    const struct member *member = member_of(owner);

    if (member_is_handing_over(member))
        buffer_printf(out, "under way");
    else if (member->called_off)
        buffer_printf(out, "called off: %s", member->called_off);
}

static void write_problem(const void *owner, struct buffer *out)
{
    const struct replication *replication = owner;
    const struct member *member = member_of(owner);
    const char *unsaved = state_file_problem(replication->parts.state_file);
    unsigned count = member->config->peers->count;
    unsigned reached = peer_set_count(replication_linked(replication)) + 1;

    if (unsaved)
        buffer_append_printable(out, bytes_of(unsaved));
    else if (member->log != LOG_STATE_SOUND)
        buffer_printf(out, "the log cannot be written");
    else if (reached < peers_majority(count))
        buffer_printf(out, "it reaches %u of %u peers and %u are needed", reached, count,
                      peers_majority(count));
    else if (reached < count && !member->durable.promised_epoch)
        buffer_printf(
            out, "it reaches %u of %u peers, and without state of its own it may need them all",
            reached, count);
    else if (member->phase == PHASE_FOLLOWING && !follows_the_stream(member))
        buffer_append_printable(out, bytes_of(replication->inlet.problem.text));
}

struct peer_view {
    const struct mesh *mesh;
    unsigned peer;
    bool is_up;
    uint64_t held_offset;
};

static void list_peers(const void *owner, struct info_items *items)
{
    const struct replication *replication = owner;
    const struct mesh *mesh = replication->parts.mesh;

    for (unsigned peer = 0; peer < mesh_count(mesh); peer++) {
        struct peer_view view = {mesh, peer,
                                 .held_offset = replication->member.leading.feeds[peer].held};

        if (peer == mesh_self(mesh))
            continue;
        view.is_up = mesh_is_up(mesh, peer);
        info_numbered_item(items, peer, &view);
    }
}

static void write_peer_address(const void *item, struct buffer *out)
{
    const struct peer_view *view = item;

    buffer_printf(out, "%s", address_format(&mesh_peers(view->mesh)->at[view->peer]).text);
}

static void write_peer_problem(const void *item, struct buffer *out)
{
    const struct peer_view *view = item;

    buffer_printf(out, "%s", mesh_problem(view->mesh, view->peer));
}

static const struct info_field peer_columns[] = {
    {"addr", .text = write_peer_address, .label = "peer", .doc = "A peer's entry in `peers`."},
    {"link", FIELD(peer_view, is_up), .states = link_states,
     .doc = "Whether this node reaches a peer."},
    {"held_offset", FIELD(peer_view, held_offset), .unit = UNIT_BYTES,
     .doc = "On the primary, how much of the stream a peer holds."},
    {"problem", .text = write_peer_problem, .doc = "Why the link is down."},
    {0},
};

const struct info_field quorum_info[] = {
    {"quorum_peers", .text = write_peer_list, .label = "peers", .doc = "The group's peers."},
    {"quorum_state", .number = read_state, .states = states,
     .doc = "primary, stalled (a primary without a majority), follower, syncing, candidate, "
            "waiting, joining or loading."},
    {"quorum_epoch", FIELD(replication, member.durable.promised_epoch),
     .doc = "The highest epoch that this peer has promised."},
    {"quorum_offset", FIELD(replication, member.backlog.end_offset), .unit = UNIT_BYTES,
     .doc = "Where this peer's log ends."},
    {"quorum_position", .text = write_position,
     .doc = "The last epoch in its log and its offset, by which elections rank it."},
    {"quorum_commit_offset", .number = commit_offset, .unit = UNIT_BYTES,
     .doc = "On the primary, the offset that a majority holds; elsewhere 0."},
    {"quorum_complete", FIELD(replication, member.durable.complete),
     .doc = "Whether this peer surely has every write that it has acknowledged."},
    {"quorum_handover", .text = write_handover,
     .doc = "Whether a planned failover is under way, or why the last was called off."},
    {"quorum_problem", .text = write_problem, .is_alarm = true,
     .doc = "Whether something is wrong with this peer; INFO says what."},
    {"peer", .items = list_peers, .columns = peer_columns, .doc = "Each other peer."},
    {0},
};
