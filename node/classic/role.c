/* Whether a classic node is a primary or a replica, and every way in which that changes. */
#include "common/io/clock.h"
#include "common/io/log.h"
#include "common/peer/driver/state_file.h"
#include "node/classic/state.h"

#define STATE_SECTION "classic"

enum { SWITCHOVER_TICK_MS = 10 };

static const struct wire_field record_fields[] = {
    {1, "was_told", WIRE_BOOL, FIELD(classic_record, was_told)},
    {2, "primary", WIRE_RECORD, FIELD(classic_record, primary), .fields = wire_address_fields},
    {3, "source", WIRE_RECORD, FIELD(classic_record, source), .fields = wire_address_fields},
    {4, "peers", WIRE_RECORD, WIRE_ARRAY(classic_record, peers.at, peers.count),
     .fields = wire_address_fields},
    {5, "has_replicated", WIRE_BOOL, FIELD(classic_record, has_replicated)},
    {0},
};

static void role_saved(void *owner)
{
    struct classic *classic = owner;

    classic->unsaved_roles--;
    dispatch_resume_writers(classic->parts.node.dispatch);
}

void role_store(struct classic *classic, struct classic_record record)
{
    const struct classic_record *old = &classic->record;
    bool is_new_role =
        record.was_told != old->was_told || !address_equal(&record.primary, &old->primary);

    if (!is_new_role && record.has_replicated == old->has_replicated &&
        address_equal(&record.source, &old->source) && peer_list_equal(&record.peers, &old->peers))
        return;
    classic->record = record;
    classic->unsaved_roles += is_new_role;
    state_file_save(classic->parts.state_file, STATE_SECTION, record_fields, &record,
                    is_new_role ? role_saved : NULL, classic);
}

void role_note_replication(struct classic *classic)
{
    const struct feeds_parts *node = &classic->parts.node;
    struct classic_record record = classic->record;

    if (!record.has_replicated && server_settings(node->server)->clients.password[0] &&
        !classic->parts.login->password[0])
        log_warning("requirepass is set but masterauth is not, so after a failover this node "
                    "cannot follow one that has a password too; set masterauth");
    record.has_replicated = true;
    role_store(classic, record);
}

static void tick_switchover(void *owner)
{
    struct classic *classic = owner;

    if (classic->switchover.phase) {
        feeds_wake(&classic->feeds);
        return;
    }
    timer_stop(&classic->switchover_tick);
    if (classic->switchover.stops)
        server_go_on_stopping(classic->parts.node.server);
    classic->switchover.stops = false;
    dispatch_resume_writers(classic->parts.node.dispatch);
}

/* The peers that it knows are forgotten, unless they are those of this primary too. */
static struct classic_record record_following(struct classic_record record, struct address primary)
{
    if (!address_equal(&record.primary, &primary) &&
        !peer_list_find(&record.peers, &primary, &(unsigned){0}))
        record.peers.count = 0;
    record.primary = primary;
    return record;
}

bool role_start(struct classic *classic, struct error *error)
{
    const struct classic_record *record = &classic->record;
    struct address *primary = classic->parts.primary;

    if (!state_file_load(classic->parts.state_file, STATE_SECTION, record_fields, &classic->record,
                         error))
        return false;
    if (record->was_told && !address_equal(primary, &record->primary)) {
        *primary = record->primary;
        log_notice("the state file outranks the config: this node is %s%s",
                   primary->port ? "a replica of " : "a primary",
                   primary->port ? address_format(primary).text : "");
    }
    if (!record->was_told)
        role_store(classic, record_following(*record, *primary));
    classic->may_have_forgotten = !primary->port;
    classic->announced_health = health_of(classic);
    classic->lone.follows = classic->lone.keeps_expired = primary->port;
    if (primary->port)
        role_note_replication(classic);
    timer_init(&classic->switchover_tick, tick_switchover, classic);
    return true;
}

/* What has strayed is in no log and on no replica, so both have to start afresh. */
static void begin_to_lead(struct classic *classic)
{
    onlooker_attend(&classic->local, classic_keyspace(classic), false);
    effects_forget_db(&classic_keyspace(classic)->effects);
    classic_rename(classic, NULL, !classic->has_strayed);
    if (classic->has_strayed && classic->parts.node.files->log)
        persistence_ask_to_rewrite(classic->parts.node.persistence);
    classic->has_strayed = false;
}

/* Writes of the transaction that holds this REPLICAOF will never reach the stream. */
static void begin_to_follow(struct classic *classic)
{
    role_note_replication(classic);
    if (classic_keyspace(classic)->effects.unit_commands) {
        classic->has_strayed = true;
        classic_rename(classic, NULL, false);
    }
}

void role_change(struct classic *classic, struct address primary, const struct client *asker)
{
    const struct feeds_parts *node = &classic->parts.node;
    struct classic_record record = record_following(classic->record, primary);
    bool is_change = classic_is_primary(classic) == (primary.port != 0);

    classic_take_effects(classic);
    *classic->parts.primary = primary;
    record.was_told = true;
    record.source = (struct address){0};
    role_store(classic, record);
    classic->may_have_forgotten = false;
    classic->lone.follows = classic->lone.keeps_expired = primary.port;
    uplink_restart(classic);
    if (primary.port)
        log_notice("now a replica of %s", address_format(&primary).text);
    if (!is_change)
        return;
    if (primary.port) {
        begin_to_follow(classic);
    } else {
        begin_to_lead(classic);
        log_notice("now a primary, from offset %" PRIu64, classic->backlog.end_offset);
    }
    classic_keyspace(classic)->deletes_expired = !primary.port;
    dispatch_drop_clients(node->dispatch, asker);
    node->dispatch->gate = node->dispatch->ask_gate(node->dispatch->owner);
}

/* ---- Handing over ---- */

void role_begin_switchover(struct classic *classic, struct switchover switchover)
{
    struct dispatch *dispatch = classic->parts.node.dispatch;

    switchover.phase = SWITCHOVER_WAITING;
    switchover.began_ms = clock_now_ms();
    classic->switchover = switchover;
    dispatch->gate.delays_writes = true;
    timer_every(&classic->switchover_tick, SWITCHOVER_TICK_MS);
    feeds_wake(&classic->feeds);
}

void role_end_switchover(struct classic *classic, const char *failure, const struct client *asker)
{
    bool has_switched = classic->switchover.phase == SWITCHOVER_SWITCHING;

    classic->switchover.phase = SWITCHOVER_NONE;
    if (failure)
        log_warning("the failover is called off: %s", failure);
    else if (has_switched)
        log_notice("%s has taken over", address_format(classic->parts.primary).text);
    if (failure && has_switched)
        role_change(classic, (struct address){0}, asker);
    timer_after(&classic->switchover_tick, 0);
}

void role_advance_switchover(struct classic *classic)
{
    struct server *server = classic->parts.node.server;
    struct switchover *switchover = &classic->switchover;
    const struct replicas *replicas = &classic->feeds.replicas;

    if (switchover->stops && !server_awaits_stop(server)) { /* SHUTDOWN ABORT */
        role_end_switchover(classic, NULL, NULL);
        return;
    }
    if (classic_keyspace(classic)->in_command)
        return;

    enum switchover_step step = switchover_advance(
        switchover, replicas, replicas_writes_end(replicas, classic->backlog.end_offset),
        pubsub_has_channel(server_pubsub(server), BYTES(HELLO_CHANNEL)), clock_now_ms());

    if (step == SWITCHOVER_SWITCH)
        role_change(classic, switchover->target, NULL);
    else if (step == SWITCHOVER_GIVE_UP)
        role_end_switchover(classic, switchover->stops ? NULL : "no replica has caught up in time",
                            NULL);
}

bool classic_delays_stop(struct classic *classic)
{
    if (!classic_is_primary(classic) || !classic->feeds.replicas.list.count)
        return false;
    role_begin_switchover(classic, (struct switchover){.stops = true});
    return true;
}
