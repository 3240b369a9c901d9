#include "node/group/group.h"

#include "common/base/memory.h"
#include "common/io/timer.h"
#include "node/classic/classic.h"
#include "node/group/commands.h"
#include "node/group/failover.h"
#include "node/group/outsiders.h"
#include "node/persistence/persistence.h"
#include "node/replay.h"
#include "replication/driver/info.h"

enum { LONGEST_SUCCESSION_MS = 2000 };

struct group {
    struct group_parts parts;
    struct replication *replication;
    enum member_role role;
    bool was_handing_over;   /* after the last step */
    struct timer succession; /* runs from a handover until this node follows its successor */
    struct failover failover;
    struct outsiders outsiders;
};

static struct persistence *persistence_of(void *owner)
{
    return ((struct group *)owner)->parts.persistence;
}

static struct replication *replication_of(void *owner)
{
    return ((struct group *)owner)->replication;
}

static struct effects *effects_of(const struct group *group)
{
    return &group->parts.dispatch->keyspace->effects;
}

/* ---- The stream ---- */

static void append(struct group *group, struct bytes stream)
{
    if (!stream.length)
        return;
    persistence_append(group->parts.persistence, stream);
    replication_append(group->replication, stream);
}

static void append_effects(struct group *group)
{
    struct bytes stream = effects_peek(effects_of(group));

    append(group, stream);
    effects_consume(effects_of(group), stream.length);
}

static struct log_status flush(void *owner)
{
    static const enum log_state states[] = {
        [LOG_HEALTHY] = LOG_STATE_SOUND,
        [LOG_UNWRITABLE] = LOG_STATE_STUCK,
        [LOG_UNRELIABLE] = LOG_STATE_LOSSY,
    };
    struct group *group = owner;
    struct persistence *persistence = group->parts.persistence;

    append_effects(group);
    outsiders_settle(&group->outsiders);
    if (group->role == MEMBER_PRIMARY) /* rule 3 */
        held_stamp(group->parts.dispatch->held, persistence_offset(persistence));
    return (struct log_status){persistence_held_offset(persistence),
                               states[persistence_health(persistence)],
                               persistence_synced_offset(persistence)};
}

static void write_mark(void *owner, struct bytes text)
{
    struct effects *effects = effects_of(owner);

    effects_forget_db(effects);
    effects_record(effects, NULL, ARGV(BYTES("PING"), text), (struct bytes){0});
    effects_end_unit(effects);
}

static void hear_note(void *owner, struct bytes note)
{
    replication_saw_mark(replication_of(owner), note);
}

static bool follow(void *owner, struct bytes *stream, struct error *error)
{
    struct group *group = owner;
    size_t used = 0;

    /* The keyspace may be half way through a transaction, and must never be served or saved. */
    if (!replay_run(group->parts.replay, *stream, &used, error)) {
        error_prefix(error, "cannot run the primary's stream; give all peers the same release and "
                            "settings");
        server_fail(group->parts.server, error);
        return false;
    }
    append(group, (struct bytes){stream->data, used});
    *stream = bytes_after(*stream, used);
    return true;
}

static void forget_rest(void *owner)
{
    struct replay *replay = ((struct group *)owner)->parts.replay;

    replay_restart(replay, replay_db_index(replay));
}

/* ---- Clients ---- */

static bool is_congested(const struct group *group)
{
    return member_is_congested(replication_member(group->replication));
}

static bool is_handing_over(const struct group *group)
{
    return member_is_handing_over(replication_member(group->replication));
}

static bool knows_successor(const struct group *group)
{
    return timer_is_set(&group->succession) &&
           replication_member(group->replication)->phase == PHASE_FOLLOWING;
}

static void advanced(void *owner)
{
    struct group *group = owner;
    struct keyspace *keyspace = group->parts.dispatch->keyspace;

    if (knows_successor(group))
        dispatch_resume_writers(group->parts.dispatch); /* for the gate to close them */
    group->was_handing_over = is_handing_over(group);
    /* While a primary hands over, its stream must stand still. */
    if (group->role == MEMBER_PRIMARY && !keyspace->in_command)
        keyspace->deletes_expired = !group->was_handing_over;
}

static void give_up_on_successor(void *owner)
{
    dispatch_resume_writers(((struct group *)owner)->parts.dispatch);
}

static void release(void *owner, uint64_t offset)
{
    struct group *group = owner;

    held_let_go(group->parts.dispatch->held, offset);
    if (!is_congested(group) && !is_handing_over(group))
        dispatch_resume_writers(group->parts.dispatch);
}

static void change_role(void *owner, enum member_role role)
{
    struct group *group = owner;
    struct dispatch *dispatch = group->parts.dispatch;

    dispatch_drop_clients(dispatch, NULL);
    feeds_drop_all(&group->outsiders.feeds, "this peer has changed its role");
    dispatch->keyspace->deletes_expired = role == MEMBER_PRIMARY;
    if (group->role == MEMBER_PRIMARY && group->was_handing_over)
        timer_after(&group->succession, LONGEST_SUCCESSION_MS);
    else
        timer_stop(&group->succession);
    group->role = role;
    alert_sentinels(server_clients(group->parts.server));
}

static void note_script(void *owner, enum busy_state state)
{
    replication_script_changed(replication_of(owner), state != BUSY_NOT, state == BUSY_REFUSING);
}

void group_settle(struct group *group)
{
    if (group->role == MEMBER_PRIMARY) {
        replication_wake(group->replication);
        return;
    }
    if (group->outsiders.feeds.replicas.list.count)
        replication_wake(group->replication);
    /* Only a primary vouches for what it says. */
    held_stamp(group->parts.dispatch->held, 0);
    held_let_go(group->parts.dispatch->held, UINT64_MAX);
}

struct gate group_gate(const struct group *group)
{
    if (group->role == MEMBER_PRIMARY) {
        struct gate gate = {.writes = persistence_refusal(group->parts.persistence),
                            .delays_writes = is_congested(group),
                            .delays_data = is_handing_over(group)};

        feeds_guard(&group->outsiders.feeds, &gate);
        return gate;
    }
    if (group->role == MEMBER_FOLLOWER)
        return (struct gate){.writes = "READONLY You can't write against a read only replica.",
                             .closes = true};
    /* Sentinels may still send clients here. Some, like Celery, survive a close but no error. */
    if (timer_is_set(&group->succession))
        return (struct gate){.delays_data = true, .closes = knows_successor(group)};
    return (struct gate){.data = "MASTERDOWN this node is not the primary and does not follow one; "
                                 "ask the sentinels for the primary",
                         .closes = true};
}

bool group_is_primary(const struct group *group)
{
    return group->role == MEMBER_PRIMARY;
}

bool group_delays_stop(struct group *group)
{
    return failover_delays_stop(&group->failover);
}

/* ---- From replication to the files ---- */

/* An import keeps its marks, which count for nothing under the group's new id. So a start under a
 * mistyped `peers` line destroys nothing. */
static void accept_log(void *owner)
{
    persistence_accept(persistence_of(owner));
}

static void take_snapshot(void *owner)
{
    persistence_share(persistence_of(owner));
}

static void close_snapshot(void *owner, int fd)
{
    persistence_discard_file(persistence_of(owner), fd);
}

static bool receive_begin(void *owner, uint64_t offset, struct error *error)
{
    return persistence_receive_begin(persistence_of(owner), offset, error);
}

static bool receive(void *owner, struct bytes part, struct error *error)
{
    return persistence_receive(persistence_of(owner), part, error);
}

static void receive_end(void *owner)
{
    persistence_receive_end(persistence_of(owner));
}

static void receive_cancel(void *owner)
{
    persistence_receive_cancel(persistence_of(owner));
}

static int64_t receive_retry_ms(void *owner)
{
    return persistence_receive_retry_ms(persistence_of(owner));
}

static void install(void *owner)
{
    feeds_drop_all(&((struct group *)owner)->outsiders.feeds, "this peer takes a full sync");
    persistence_receive_install(persistence_of(owner));
}

static const struct replication_host host = {
    .flush = flush,
    .change_role = change_role,
    .accept_log = accept_log,
    .write_mark = write_mark,
    .advanced = advanced,
    .release = release,
    .follow = follow,
    .forget_rest = forget_rest,
    .take_snapshot = take_snapshot,
    .close_snapshot = close_snapshot,
    .receive_begin = receive_begin,
    .receive = receive,
    .receive_end = receive_end,
    .receive_cancel = receive_cancel,
    .install = install,
    .receive_retry_ms = receive_retry_ms,
};

/* ---- From the files to replication ---- */

static bool describe(void *owner, struct buffer *history)
{
    struct group *group = owner;
    struct mark mark = history_last(&replication_member(group->replication)->history);

    append_effects(group);
    if (mark.id)
        buffer_append(history, bytes_of(mark_format(&mark).text));
    return true;
}

static void began(void *owner, const struct persistence_origin *origin)
{
    replication_load_began(replication_of(owner), origin->offset);
    replication_saw_mark(replication_of(owner), origin->history);
}

static void replayed(void *owner, struct bytes stream)
{
    replication_append(replication_of(owner), stream);
}

static void found(void *owner, const struct persistence_found *files)
{
    replication_load_found(
        replication_of(owner),
        (struct load_result){
            .may_have_lost = files->source != SOURCE_LOG || files->torn || files->unsynced,
            .has_data = files->has_data,
            .fingerprint = files->fingerprint,
        });
}

static void ready(void *owner)
{
    replication_load_ended(replication_of(owner));
}

static void changed(void *owner)
{
    replication_wake(replication_of(owner));
}

static void share_began(void *owner, uint64_t offset)
{
    outsiders_share_began(&((struct group *)owner)->outsiders, offset);
    replication_snapshot_began(replication_of(owner), offset);
}

static void share_ended(void *owner, const struct persistence_shared *snapshot)
{
    feeds_share_ended(&((struct group *)owner)->outsiders.feeds, snapshot);
    if (!snapshot) {
        replication_snapshot_ended(replication_of(owner), -1, 0);
        return;
    }
    replication_snapshot_ended(replication_of(owner), snapshot->fd, snapshot->size_bytes);
    close_snapshot(owner, snapshot->fd);
}

static void received(void *owner, const struct error *failure)
{
    replication_snapshot_received(replication_of(owner), failure);
}

struct group *group_new(struct group_parts parts, struct error *error)
{
    struct group *group = NEW(group);
    struct info *info = server_info(parts.server);

    group->parts = parts;
    timer_init(&group->succession, give_up_on_successor, group);
    group->replication = replication_new(
        (struct replication_parts){parts.config, parts.mesh, parts.state_file,
                                   server_run_id(parts.server), &host, group, parts.output_limits,
                                   &group->outsiders.feeds.replicas},
        error);
    if (!group->replication) {
        memory_free(group);
        return NULL;
    }
    config_bind(server_config(parts.server), replication_directives, group->replication);
    registry_add(server_commands(parts.server), group_commands, group->replication);
    group->failover = (struct failover){parts.server, group->replication, parts.locks};
    failover_start(&group->failover);
    info_add(info, "Replication", replication_info, group->replication);
    outsiders_start(&group->outsiders, parts.feeds, group->replication);
    registry_add(server_commands(parts.server), peer_role_command, &group->outsiders.feeds);
    registry_add(server_commands(parts.server), role_commands, NULL);
    info_add(info, "Quorum", quorum_info, group->replication);
    parts.dispatch->keyspace->deletes_expired = false;
    parts.dispatch->held->only_fences_wait = parts.config->durability == DURABILITY_ASYNC;
    parts.dispatch->busy = (struct busy){.changed = note_script, .owner = group};
    replay_hear_notes(parts.replay, hear_note, group);
    persistence_start(parts.persistence, &(struct persistence_hooks){
                                             .owner = group,
                                             .describe = describe,
                                             .began = began,
                                             .replayed = replayed,
                                             .found = found,
                                             .ready = ready,
                                             .changed = changed,
                                             .share_began = share_began,
                                             .share_ended = share_ended,
                                             .received = received,
                                         });
    return group;
}

void group_free(struct group *group)
{
    timer_stop(&group->succession);
    feeds_release(&group->outsiders.feeds);
    failover_release(&group->failover);
    replication_free(group->replication);
    memory_free(group);
}
