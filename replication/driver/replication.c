/* Events reach the member as they come, and their orders are carried out at once. The member
 * advances once per turn, in the SETTLE stage, after the turn's commands have been logged: so one
 * reading of the clock and one write per link serve them all. */
#include "common/base/memory.h"
#include "common/base/number.h"
#include "common/io/clock.h"
#include "common/io/identity.h"
#include "common/io/log.h"
#include "replication/driver/driver.h"

#define STATE_SECTION "replication"

static void saved(void *owner)
{
    struct replication *replication = owner;

    member_saved(&replication->member);
    replication_wake(replication);
}

static void carry_out(struct replication *replication, const struct order *order)
{
    const struct replication_parts *parts = &replication->parts;
    const struct member *member = &replication->member;
    struct outlet *outlet = &replication->outlets[order->peer];
    struct mark mark;

    switch (order->kind) {
    case ORDER_SEND:
        mesh_send(parts->mesh, MESH_REPLICATION, order->peer, message_fields, &order->message);
        break;
    case ORDER_SAVE:
        state_file_save(parts->state_file, STATE_SECTION, durable_fields, &member->saving, saved,
                        replication);
        break;
    case ORDER_ACCEPT_LOG:
        parts->host->accept_log(parts->owner);
        break;
    case ORDER_ROLE:
        parts->host->change_role(parts->owner, member->role);
        break;
    case ORDER_MARK:
        mark = member_mark(member);
        parts->host->write_mark(parts->owner, bytes_of(mark_format(&mark).text));
        replication_wake(replication);
        break;
    case ORDER_DIAL:
        inlet_dial(replication, order->peer, &order->message);
        break;
    case ORDER_ACK:
        if (replication->inlet.connection)
            stream_link_send(replication->inlet.connection, &order->message);
        break;
    case ORDER_RECEIVE:
        inlet_receive(replication, &order->message);
        break;
    case ORDER_INSTALL:
        parts->host->install(parts->owner);
        break;
    case ORDER_HANG_UP:
        inlet_close(replication);
        break;
    case ORDER_SNAPSHOT:
        parts->host->take_snapshot(parts->owner);
        break;
    case ORDER_SYNC:
        outlet_begin(outlet, &order->message);
        break;
    case ORDER_DROP:
        outlet_close(outlet);
        break;
    case ORDER_NOTICE:
    case ORDER_WARNING:
        log_at(order->kind == ORDER_NOTICE ? LOG_NOTICE : LOG_WARNING, "%s",
               orders_text(&replication->orders, order));
        break;
    }
}

/* An order may cause an event, whose orders then join the end of the list. */
static void carry_out_all(struct replication *replication)
{
    if (replication->obeying)
        return;
    replication->obeying = true;
    for (size_t i = 0; i < orders_count(&replication->orders); i++) {
        struct order order = orders_at(&replication->orders, i);

        carry_out(replication, &order);
    }
    orders_clear(&replication->orders);
    replication->obeying = false;
}

void replication_obey(struct replication *replication)
{
    carry_out_all(replication);
    replication_wake(replication);
}

void replication_wake(struct replication *replication)
{
    deferred_schedule(&replication->settle);
}

static void wake(void *owner)
{
    replication_wake(owner);
}

static void set_timer(struct replication *replication, int64_t now_ms)
{
    int64_t deadline_ms = member_deadline_ms(&replication->member, now_ms);

    if (deadline_ms == INT64_MAX)
        timer_stop(&replication->timer);
    else if (deadline_ms != replication->timer_ms || !timer_is_set(&replication->timer))
        timer_after(&replication->timer, deadline_ms - now_ms);
    replication->timer_ms = deadline_ms;
}

static void settle(void *owner)
{
    struct replication *replication = owner;
    const struct replication_parts *parts = &replication->parts;
    struct member *member = &replication->member;
    uint64_t commit_offset = 0;

    replication->member_config.max_lag_bytes = output_limit_for_followers(parts->output_limits);
    if (member->data == DATA_READY) {
        struct log_status log = parts->host->flush(parts->owner);

        member_log_changed(member, log.held_offset, log.state, &replication->orders);
        member_log_synced(member, log.synced_offset);
    }

    int64_t now_ms = clock_now_ms(); /* R2: after every command that has run (rule 3) */

    member->lent_offset = replicas_first_needed(parts->replicas);
    member_advance(member, now_ms, &replication->orders);
    carry_out_all(replication);
    parts->host->advanced(parts->owner);
    for (unsigned peer = 0; peer < PEERS_MAX; peer++)
        if (replication->outlets[peer].connection)
            outlet_fill(&replication->outlets[peer]);
    if (member_may_release(member, now_ms, &commit_offset))
        parts->host->release(parts->owner, commit_offset);
    /* While we hold a mark no other first primary can be elected, so its group id is final. */
    if (member->data == DATA_READY)
        mesh_set_group_id(parts->mesh, member_mark(member).group_id);
    set_timer(replication, now_ms);
}

static void announce_to(void *owner, unsigned peer)
{
    struct replication *replication = owner;
    struct mesh *mesh = replication->parts.mesh;
    struct address_text own = address_format(&replication->announced[mesh_self(mesh)]);

    mesh_send(mesh, MESH_REPLICATION, peer, message_fields,
              &(struct message){MESSAGE_ADDRESS, .address = bytes_of(own.text)});
}

static bool control_message(void *owner, unsigned peer, struct bytes payload, struct error *error)
{
    struct replication *replication = owner;
    struct message message;

    if (!wire_decode(message_fields, payload, &message, error))
        return false;
    if (message.kind == MESSAGE_ADDRESS)
        return address_parse(message.address, &replication->announced[peer], error);
    message.address = (struct bytes){0};
    member_receive(&replication->member, peer, &message, clock_now_ms(), &replication->orders);
    replication_obey(replication);
    return true;
}

bool replication_configure(struct replication *replication, struct error *error)
{
    const struct replication_config *config = replication->parts.config;
    struct mesh *mesh = replication->parts.mesh;
    const struct address *entry = &mesh_peers(mesh)->at[mesh_self(mesh)];
    const char *host = config->announce_host[0] ? config->announce_host : entry->host;
    struct digits port;
    struct address own;

    if (config->priority == 0)
        return FAIL(error, "replica-priority cannot be 0 for one of the peers, since any of them "
                           "may hold the only copy of a write; give it a high number instead");
    if (!address_from_parts(
            bytes_of(host),
            number_format(&port, config->announce_port ? config->announce_port : entry->port), &own,
            error)) {
        error_prefix(error, "replica-announce-ip");
        return false;
    }
    replication->member_config.backlog_bytes = (uint64_t)config->backlog_bytes;
    replication->member_config.priority = (uint32_t)config->priority;
    replication->announced[mesh_self(mesh)] = own;
    for (unsigned peer = 0; peer < mesh_count(mesh); peer++)
        if (peer != mesh_self(mesh))
            announce_to(replication, peer);
    return true;
}

struct replication *replication_new(struct replication_parts parts, struct error *error)
{
    /* No `down`: whatever a broken link loses is sent again on a timer, or is covered by one. */
    static const struct mesh_handler handler = {.up = announce_to, .message = control_message};
    struct replication *replication = NEW(replication);
    struct durable durable;

    replication->parts = parts;
    replication->member_config =
        (struct member_config){mesh_peers(parts.mesh), mesh_self(parts.mesh),
                               .max_lag_bytes = output_limit_for_followers(parts.output_limits)};
    if (!state_file_load(parts.state_file, STATE_SECTION, durable_fields, &durable, error) ||
        !replication_configure(replication, error)) {
        memory_free(replication);
        return NULL;
    }
    member_init(&replication->member, &replication->member_config, durable, identity_random(),
                clock_now_ms());
    deferred_init(&replication->settle, TURN_SETTLE, settle, replication);
    timer_init(&replication->timer, wake, replication);
    timer_init(&replication->refill, wake, replication);
    /* Until the log has been read: or a stray could give leases to this group, or depose it. */
    mesh_set_group_id(parts.mesh, durable.group_id);
    mesh_listen(parts.mesh, MESH_REPLICATION, &handler, replication);
    mesh_accept_bulk(parts.mesh, outlet_accept, replication);
    return replication;
}

void replication_free(struct replication *replication)
{
    inlet_close(replication);
    for (unsigned peer = 0; peer < PEERS_MAX; peer++)
        outlet_close(&replication->outlets[peer]);
    deferred_cancel(&replication->settle);
    timer_stop(&replication->timer);
    timer_stop(&replication->refill);
    orders_release(&replication->orders);
    member_release(&replication->member);
    memory_free(replication);
}

const struct member *replication_member(const struct replication *replication)
{
    return &replication->member;
}

void replication_load_began(struct replication *replication, uint64_t offset)
{
    member_load_began(&replication->member, offset);
}

void replication_saw_mark(struct replication *replication, struct bytes text)
{
    member_saw_mark(&replication->member, text);
}

void replication_append(struct replication *replication, struct bytes stream)
{
    replication->member.lent_offset = replicas_first_needed(replication->parts.replicas);
    member_append(&replication->member, stream);
}

void replication_load_found(struct replication *replication, struct load_result result)
{
    member_load_found(&replication->member, result, &replication->orders);
    replication_obey(replication);
}

void replication_load_ended(struct replication *replication)
{
    member_load_ended(&replication->member, &replication->orders);
    inlet_resume(replication);
    replication_obey(replication);
}

void replication_snapshot_began(struct replication *replication, uint64_t offset)
{
    member_snapshot_began(&replication->member, offset, &replication->orders);
    replication_obey(replication);
}

void replication_snapshot_ended(struct replication *replication, int fd, uint64_t size_bytes)
{
    replication->snapshot_fd = fd;
    member_snapshot_ended(&replication->member, size_bytes, &replication->orders);
    replication_obey(replication);
}
