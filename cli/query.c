#include "cli/query.h"

#include "common/io/clock.h"
#include "common/io/connection.h"

#include <errno.h>

void query_add(struct query *query, struct args command)
{
    resp_write_command(&query->commands, command);
    query->missing_values++;
}

static void finish(struct query *query)
{
    if (query->connection)
        connection_close(query->connection);
    query->connection = NULL;
    timer_stop(&query->timeout);
}

static void fail(struct query *query, const char *cause)
{
    error_set(&query->error, "%s %s", address_format(&query->address).text, cause);
    query->failed = true;
    finish(query);
}

static void send_commands(struct query *query)
{
    buffer_append(&connection_output(query->connection)->buffer, buffer_bytes(&query->commands));
    connection_send(query->connection);
    query->was_sent = true;
    if (query->may_block)
        timer_stop(&query->timeout);
}

/* A dead or stopped server's kernel still accepts connections. Commands that have no time limit
 * wait for a sign of life, so that they can be known not to have run. */
static void on_connected(void *owner)
{
    struct query *query = owner;
    const struct credentials *credentials = &query->credentials;
    struct buffer *out = &connection_output(query->connection)->buffer;

    if (credentials->password)
        resp_write_command(
            out, ARGV(BYTES("AUTH"), bytes_of(credentials->user), bytes_of(credentials->password)));
    else if (query->may_block)
        resp_write_command(out, ARGV(BYTES("PING")));
    else
        send_commands(query);
    connection_send(query->connection);
}

/* What a server says before it closes a connection that it has not read. */
static bool refuses_any_client(struct bytes error)
{
    return bytes_starts_with(error, BYTES("DENIED")) ||
           bytes_starts_with(error, BYTES("ERR max number of clients"));
}

static void on_first_reply(struct query *query, struct resp_value reply)
{
    query->login_refused = query->credentials.password && reply.type == '-';
    if (reply.type == '-' && refuses_any_client(reply.text)) {
        fail(query, "answers:");
        error_set(&query->error, "%s %.*s", query->error.text, BYTES_SHOWN(reply.text));
    } else if (query->login_refused && !query->may_stay_anonymous) {
        fail(query, "refuses the login; check --user and PICKET_PASSWORD");
    } else {
        send_commands(query);
    }
}

static void on_received(void *owner, struct buffer *input)
{
    struct query *query = owner;

    while (query->connection && input->length) {
        struct bytes rest = buffer_bytes(input);
        struct resp_value value;
        enum resp_status status = resp_read(&rest, &value);
        size_t length = input->length - rest.length;

        if (status == RESP_MALFORMED)
            fail(query, "does not speak the Redis protocol");
        if (status != RESP_COMPLETE)
            return;
        if (query->was_sent) {
            buffer_append(&query->replies, (struct bytes){input->data, length});
            query->missing_values += resp_part_count(value) - 1;
        } else {
            on_first_reply(query, value);
        }
        buffer_consume(input, length);
        if (!query->missing_values)
            finish(query);
    }
}

static void on_closed(void *owner, int code, const struct error *cause)
{
    struct query *query = owner;

    query->connection = NULL;
    fail(query, "closed the connection");
    if (code == EPROTO)
        error_set(&query->error, "%s: %s", address_format(&query->address).text, cause->text);
    else if (!query->was_sent)
        query->error = *cause;
}

static void on_timeout(void *owner)
{
    fail(owner, "does not answer within 2 s");
}

static const struct connection_handlers query_handlers = {on_received, on_closed, on_connected};

void query_start(struct query *query)
{
    timer_init(&query->timeout, on_timeout, query);
    timer_after(&query->timeout, QUERY_TIMEOUT_MS);
    query->connection = connection_dial(&query->address, &query_handlers, query);
}

void query_wait(struct query *query)
{
    while (query->connection)
        ev_run(EV_DEFAULT, EVRUN_ONCE);
}

static void do_nothing(void *owner)
{
}

void query_turn_until(int64_t end_ms)
{
    struct timer timer;

    timer_init(&timer, do_nothing, NULL);
    timer_after(&timer, MAX(end_ms - clock_now_ms(), 0));
    ev_run(EV_DEFAULT, EVRUN_ONCE);
    timer_stop(&timer);
}

void query_release(struct query *query)
{
    finish(query);
    buffer_release(&query->replies);
    buffer_release(&query->commands);
    *query = (struct query){0};
}

bool query_check_reply(const struct query *query, struct bytes reply, struct error *error)
{
    struct resp_value value = resp_next(&reply);
    struct address_text address = address_format(&query->address);

    if (value.type != '-')
        return true;
    if (bytes_starts_with(value.text, BYTES("NOAUTH")))
        return FAIL(error, "%s %s; set PICKET_PASSWORD", address.text,
                    query->login_refused ? "refuses the password" : "wants a password");
    return FAIL(error, "%s answers: %.*s", address.text, BYTES_SHOWN(value.text));
}

bool query_succeeded(const struct query *query, struct error *error)
{
    return query->failed ? FAIL(error, "%s", query->error.text)
                         : query_check_reply(query, buffer_bytes(&query->replies), error);
}
