#include "sentinel/driver/line.h"

#include "common/peer/report.h"

#include <errno.h>
#include <stdio.h>

enum { LONGEST_REPLY_BYTES = 64 * 1024 };

void line_hang_up(struct line *line)
{
    if (line->connection)
        connection_close(line->connection);
    buffer_release(&line->expected);
    *line = (struct line){line->handlers, line->owner};
}

bool line_blame(const struct line *line, struct bytes answer, struct error *error)
{
    if (bytes_starts_with(answer, BYTES("NOAUTH")) && line->login_error[0])
        answer = bytes_of(line->login_error);
    return FAIL(error, "it answers: %.*s", BYTES_SHOWN(answer));
}

/* False if the reply is no message. */
static bool take_message(struct line *line, struct resp_value first, struct bytes parts)
{
    if (first.type == '+' && bytes_is(first.text, REPORT_CHANGED)) {
        line->handlers->told(line, first.text);
        return true;
    }
    if (first.type != '>' || !bytes_is(resp_next(&parts).text, "message"))
        return false;
    resp_next(&parts); /* the channel */
    line->handlers->told(line, resp_next(&parts).text);
    return true;
}

static bool take_reply(struct line *line, struct bytes whole, struct error *error)
{
    struct resp_value reply = resp_next(&whole);

    if (take_message(line, reply, whole))
        return true;
    if (!line->expected.length)
        return FAIL(error, "it sent a reply that was not asked for");

    enum line_reply expected = (enum line_reply)line->expected.data[0];

    buffer_consume(&line->expected, 1);
    if (expected == LINE_ANSWER)
        return line->handlers->answered(line, reply, error);
    while (expected == LINE_STATUS && reply.type != '-' && whole.length)
        reply = resp_next(&whole); /* the replies within EXEC's */
    if (reply.type != '-')
        return true;
    if (expected == LINE_SETUP)
        return line_blame(line, reply.text, error);
    if (expected == LINE_STATUS)
        line->handlers->refused(line, reply.text);
    else /* a server without a password refuses a login, yet answers: the answer is judged */
        (void)snprintf(line->login_error, sizeof(line->login_error), "%.*s",
                       BYTES_SHOWN(reply.text));
    return true;
}

static void on_received(void *owner, struct buffer *input)
{
    struct line *line = owner;
    struct error error;
    bool ok = true;

    while (ok && line->connected) { /* a handler may hang up, and even dial again */
        struct bytes rest = buffer_bytes(input);
        struct bytes reply;
        enum resp_status status = resp_cut_reply(&rest, &reply);

        if (status == RESP_PARTIAL && input->length <= LONGEST_REPLY_BYTES)
            return;
        ok = status == RESP_COMPLETE ? take_reply(line, reply, &error)
                                     : FAIL(&error, "its reply is malformed or too long");
        buffer_consume(input, input->length - rest.length);
    }
    if (!ok) {
        line_hang_up(line);
        line->handlers->failed(line, EPROTO, &error);
    }
}

static void on_closed(void *owner, int code, const struct error *cause)
{
    struct line *line = owner;

    line->connection = NULL;
    line_hang_up(line);
    line->handlers->failed(line, code, cause);
}

static void on_connected(void *owner)
{
    struct line *line = owner;

    line->connected = true;
    line->handlers->ready(line);
}

static const struct connection_handlers handlers = {on_received, on_closed, on_connected};

void line_send(struct line *line, struct args command, enum line_reply reply)
{
    resp_write_command(&connection_output(line->connection)->buffer, command);
    buffer_append_byte(&line->expected, (char)reply);
    line->has_asked |= reply == LINE_ANSWER;
    connection_send(line->connection);
}

void line_ask(struct line *line, const struct address *address, struct credentials credentials)
{
    if (line->connected) {
        line->handlers->ready(line);
        return;
    }
    line->connection = connection_dial(address, &handlers, line);
    if (!setting_is_given(credentials.password))
        return;

    struct bytes password = bytes_of(credentials.password);

    if (setting_is_given(credentials.user))
        line_send(line, ARGV(BYTES("AUTH"), bytes_of(credentials.user), password), LINE_LOGIN);
    else
        line_send(line, ARGV(BYTES("AUTH"), password), LINE_LOGIN);
}
