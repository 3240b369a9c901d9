/* The follower's end of a stream link: dials the primary, and passes what comes to the host. */
#include "common/io/clock.h"
#include "common/io/log.h"
#include "replication/driver/driver.h"

void inlet_close(struct replication *replication)
{
    struct inlet *inlet = &replication->inlet;

    if (inlet->dial)
        mesh_dial_cancel(inlet->dial);
    if (inlet->connection)
        connection_close(inlet->connection);
    if (inlet->receiving)
        replication->parts.host->receive_cancel(replication->parts.owner);
    replication->parts.host->forget_rest(replication->parts.owner);
    *inlet = (struct inlet){.problem = inlet->problem};
}

/* The member keeps dialling, so a cause that stays is logged only once. */
static void fail(struct replication *replication, const struct error *cause)
{
    struct inlet *inlet = &replication->inlet;
    struct error problem = *cause;

    error_prefix(&problem, "no stream from %s",
                 address_format(&mesh_peers(replication->parts.mesh)->at[inlet->peer]).text);
    if (strcmp(problem.text, inlet->problem.text) != 0)
        log_warning("%s", problem.text);
    inlet->problem = problem;
    inlet_close(replication);
    member_intake_closed(&replication->member);
    replication_obey(replication);
}

static bool read_sync(struct replication *replication, struct buffer *input, struct error *error)
{
    struct message sync;
    enum stream_link_read status = stream_link_read(input, &sync, error);

    if (status == LINK_MESSAGE) {
        member_sync_arrived(&replication->member, &sync, &replication->orders);
        replication_obey(replication);
    }
    return status != LINK_MALFORMED;
}

void inlet_receive(struct replication *replication, const struct message *sync)
{
    struct error error;

    if (!replication->parts.host->receive_begin(replication->parts.owner, sync->position.offset,
                                                &error)) {
        fail(replication, &error);
        return;
    }
    replication->inlet.receiving = true;
    replication->inlet.snapshot_bytes = replication->inlet.snapshot_left = sync->snapshot_bytes;
}

static bool read_snapshot(struct replication *replication, struct buffer *input,
                          struct error *error)
{
    const struct replication_parts *parts = &replication->parts;
    struct inlet *inlet = &replication->inlet;
    struct bytes part = {input->data, MIN(input->length, inlet->snapshot_left)};

    if (!parts->host->receive(parts->owner, part, error))
        return false;
    buffer_consume(input, part.length);
    inlet->snapshot_left -= part.length;
    if (!inlet->snapshot_left) {
        /* Until the snapshot is loaded, the stream waits in the primary's backlog. */
        connection_set_reading(inlet->connection, false);
        parts->host->receive_end(parts->owner);
    }
    return true;
}

void replication_snapshot_received(struct replication *replication, const struct error *failure)
{
    if (failure) {
        fail(replication, failure);
        return;
    }
    replication->inlet.awaits_script = replication->member.script.running;
    if (replication->inlet.awaits_script)
        return;
    replication->inlet.receiving = false;
    member_snapshot_arrived(&replication->member, &replication->orders);
    replication_obey(replication);
}

void inlet_resume(struct replication *replication)
{
    struct connection *connection = replication->inlet.connection;

    if (connection) {
        connection_set_reading(connection, true);
        connection_replay_input(connection);
    }
}

void replication_script_changed(struct replication *replication, bool running, bool overdue)
{
    member_script_changed(&replication->member, running, overdue);
    if (!running && replication->inlet.awaits_script)
        replication_snapshot_received(replication, NULL);
    else if (!running && replication->member.following.intake == INTAKE_STREAM)
        inlet_resume(replication);
    replication_wake(replication);
}

static bool read_stream(struct replication *replication, struct buffer *input, struct error *error)
{
    struct bytes rest = buffer_bytes(input);

    if (replication->member.script.running) { /* the rest waits in the primary's backlog */
        connection_set_reading(replication->inlet.connection, false);
        return true;
    }
    if (!replication->parts.host->follow(replication->parts.owner, &rest, error))
        return false;
    buffer_consume(input, input->length - rest.length);
    replication->inlet.problem.text[0] = '\0';
    replication_wake(replication);
    return true;
}

static void received(void *owner, struct buffer *input)
{
    struct replication *replication = owner;
    const enum intake *intake = &replication->member.following.intake;
    struct error error;
    bool ok = true;

    if (*intake == INTAKE_ASKING)
        ok = read_sync(replication, input, &error);
    if (ok && input->length && replication->inlet.snapshot_left)
        ok = read_snapshot(replication, input, &error);
    if (ok && input->length && *intake == INTAKE_STREAM)
        ok = read_stream(replication, input, &error);
    if (!ok)
        fail(replication, &error);
}

static void closed(void *owner, int code, const struct error *cause)
{
    struct replication *replication = owner;

    replication->inlet.connection = NULL;
    fail(replication, cause);
}

static void dialled(void *owner, struct connection *connection, const struct error *error)
{
    static const struct connection_handlers handlers = {received, closed};
    struct replication *replication = owner;

    replication->inlet.dial = NULL;
    replication->inlet.connection = connection;
    if (connection)
        connection_hand_over(connection, &handlers, replication);
    else
        fail(replication, error);
}

void inlet_dial(struct replication *replication, unsigned peer, const struct message *follow)
{
    struct buffer request = {0};

    if (clock_now_ms() < replication->parts.host->receive_retry_ms(replication->parts.owner)) {
        member_intake_closed(&replication->member);
        return;
    }
    wire_encode(message_fields, follow, &request);
    replication->inlet.peer = peer;
    replication->inlet.dial =
        mesh_dial_bulk(replication->parts.mesh, peer, buffer_bytes(&request), dialled, replication);
    buffer_release(&request);
}
