/* The stream of a classic node: from the keyspace or the primary, to the log and the backlog. Its
 * lineage is stored with the data, in snapshots and in the log, so the two cannot disagree. */
#include "common/base/memory.h"
#include "common/io/identity.h"
#include "node/classic/state.h"
#include "node/replay.h"

static struct replid new_id(void)
{
    struct replid id;

    memcpy(id.text, identity_new_run_id().text, sizeof(id.text));
    return id;
}

static void trim_backlog(struct classic *classic)
{
    uint64_t end = classic->backlog.end_offset;
    uint64_t kept_from = end - MIN(end, (uint64_t)classic->parts.node.config->backlog_bytes);

    backlog_trim(&classic->backlog,
                 MIN(kept_from, replicas_first_needed(&classic->feeds.replicas)));
}

void classic_append(struct classic *classic, struct bytes stream)
{
    if (classic->has_history)
        backlog_append(&classic->backlog, stream);
    lone_log(&classic->lone, stream);
}

void classic_take_effects(struct classic *classic)
{
    struct effects *effects = &classic_keyspace(classic)->effects;
    struct bytes stream = effects_peek(effects);

    if (classic_is_primary(classic))
        classic_append(classic, stream);
    effects_consume(effects, stream.length);
}

/* Between two connections' reads, while large values are still in the cache. That is worth a
 * further write to the log, but never a further fsync. */
static void take_early(void *owner)
{
    struct classic *classic = owner;

    if (!persistence_syncs_each_append(classic->parts.node.persistence))
        classic_take_effects(classic);
}

void classic_rename(struct classic *classic, const struct replid *id, bool continues)
{
    struct persistence *persistence = classic->parts.node.persistence;
    uint64_t offset = persistence_offset(persistence);
    struct replid next = id ? *id : new_id();
    struct buffer text = {0};

    if (!classic->has_history)
        classic->lineage = (struct lineage){next};
    else if (continues)
        lineage_branch(&classic->lineage, next, offset);
    else
        lineage_replace(&classic->lineage, next);
    if (!classic->has_history || !continues)
        backlog_reset(&classic->backlog, offset);
    classic->has_history = true;
    replicas_forget_chatter(&classic->feeds.replicas);
    lineage_format(&classic->lineage, &text);
    persistence_note_history(persistence, buffer_bytes(&text));
    buffer_release(&text);
    feeds_wake(&classic->feeds);
}

bool classic_is_primary(const struct classic *classic)
{
    return !classic->parts.primary->port;
}

void classic_settle(struct classic *classic)
{
    struct feeds *feeds = &classic->feeds;
    bool leads = classic_is_primary(classic);
    bool hands_over = classic->switchover.phase;

    classic_take_effects(classic);
    feeds_settle(feeds, leads,
                 hands_over ? replicas_writes_end(&feeds->replicas, classic->backlog.end_offset)
                            : 0);
    if (UNLIKELY(hands_over))
        role_advance_switchover(classic);
    if (leads)
        health_announce(classic);
    else
        uplink_settle(classic);
    if (classic->has_history)
        trim_backlog(classic);
    if (!classic_keyspace(classic)->in_command)
        classic->lone.keeps_expired = classic->lone.follows || classic->switchover.phase;
    lone_settle(&classic->lone);
}

/* A replica's own write, like a primary's, must not meet a key that is hidden but still there. */
static void before_local_command(void *owner, struct call *call)
{
    struct classic *classic = owner;
    struct keyspace *keyspace = classic_keyspace(classic);

    if (!keyspace->effects.replaying && (call->command->flags & CMD_WRITE) &&
        !classic_is_primary(classic))
        classic->has_strayed = keyspace->deletes_expired = true;
}

static void after_local_command(void *owner, struct call *call)
{
    if (!classic_is_primary(owner))
        classic_keyspace(owner)->deletes_expired = false;
}

static void guard_replica(struct classic *classic, struct gate *gate)
{
    const struct classic_settings *settings = classic->parts.node.settings;

    gate->publishes = true;
    if (settings->read_only || classic->switchover.phase)
        gate->writes = "READONLY You can't write against a read only replica.";
    else if (!classic_keyspace(classic)->in_command)
        onlooker_attend(&classic->local, classic_keyspace(classic), true);
    if (!gate->data && !settings->serves_stale && classic->uplink.phase != UPLINK_STREAMING)
        gate->data = "MASTERDOWN Link with MASTER is down and replica-serve-stale-data is set to "
                     "'no'.";
}

struct gate classic_gate(struct classic *classic)
{
    struct gate gate = lone_gate(&classic->lone);

    if (classic->record.has_replicated)
        gate.locks = "ERR this node has had or been a replica, so a failover could give a lock to "
                     "two owners; locks need a quorum group or a node on its own";
    if (!classic_is_primary(classic)) {
        guard_replica(classic, &gate);
        return gate;
    }
    /* A write that came before the role was stored could be lost to a restart as a replica. */
    gate.delays_writes =
        classic->switchover.phase || classic->switchover.stops || classic->unsaved_roles;
    feeds_guard(&classic->feeds, &gate);
    return gate;
}

static bool describe(void *owner, struct buffer *history)
{
    struct classic *classic = owner;

    classic_take_effects(classic);
    if (classic->has_history)
        lineage_format(&classic->lineage, history);
    return classic->has_history;
}

static void noted(void *owner, struct bytes history)
{
    struct classic *classic = owner;

    classic->has_history |= lineage_parse(history, &classic->lineage);
}

static void began(void *owner, const struct persistence_origin *origin)
{
    struct classic *classic = owner;

    backlog_reset(&classic->backlog, origin->offset);
    if (origin->source != SOURCE_PRIMARY)
        noted(owner, origin->history);
}

static void replayed(void *owner, struct bytes stream)
{
    struct classic *classic = owner;

    if (classic->has_history) {
        backlog_append(&classic->backlog, stream);
        trim_backlog(classic);
    } else {
        backlog_reset(&classic->backlog, classic->backlog.end_offset + stream.length);
    }
}

/* A primary may have sent more than its files kept, so what it writes next needs another id. */
static void ready(void *owner)
{
    struct classic *classic = owner;

    if (!classic->has_history)
        backlog_reset(&classic->backlog, 0);
    if (!classic_is_primary(classic))
        uplink_data_ready(classic);
    else if (classic->has_history)
        classic_rename(classic, NULL, true);
    classic_settle(classic);
}

static void changed(void *owner)
{
    feeds_wake(&((struct classic *)owner)->feeds);
}

static void share_began(void *owner, uint64_t offset)
{
    feeds_share_began(&((struct classic *)owner)->feeds, offset);
}

static void share_ended(void *owner, const struct persistence_shared *snapshot)
{
    struct classic *classic = owner;

    feeds_share_ended(&classic->feeds, snapshot);
    if (snapshot)
        persistence_discard_file(classic->parts.node.persistence, snapshot->fd);
}

struct classic *classic_new(struct classic_parts parts, struct error *error)
{
    struct classic *classic = NEW(classic);
    struct server *server = parts.node.server;

    classic->parts = parts;
    classic->lone = (struct lone){parts.node.dispatch, parts.node.persistence};
    classic->lineage.id = new_id();
    classic->local = (struct onlooker){
        .before = before_local_command, .after = after_local_command, .owner = classic};
    if (!role_start(classic, error)) {
        memory_free(classic);
        return NULL;
    }
    registry_add(server_commands(server), classic_role_command, classic);
    registry_add(server_commands(server), role_commands, classic);
    info_add(server_info(server), "Replication", classic_fields, classic);
    classic->feeds = (struct feeds){parts.node, &classic_feeds_host, classic, &classic->backlog,
                                    &classic->lineage};
    feeds_start(&classic->feeds);
    uplink_init(classic);
    deferred_init(&classic->take_early, TURN_NOTICE, take_early, classic);
    classic_keyspace(classic)->effects.take_early = &classic->take_early;
    classic_keyspace(classic)->deletes_expired = false;
    persistence_start(parts.node.persistence, &(struct persistence_hooks){
                                                  .owner = classic,
                                                  .describe = describe,
                                                  .began = began,
                                                  .replayed = replayed,
                                                  .noted = noted,
                                                  .ready = ready,
                                                  .changed = changed,
                                                  .share_began = share_began,
                                                  .share_ended = share_ended,
                                                  .received = uplink_snapshot_checked,
                                              });
    return classic;
}

void classic_free(struct classic *classic)
{
    classic_keyspace(classic)->effects.take_early = NULL;
    deferred_cancel(&classic->take_early);
    uplink_release(classic);
    feeds_release(&classic->feeds);
    timer_stop(&classic->switchover_tick);
    onlooker_attend(&classic->local, classic_keyspace(classic), false);
    backlog_reset(&classic->backlog, 0);
    lone_release(&classic->lone);
    memory_free(classic);
}
