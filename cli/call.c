/* `picket call`: one command for the primary, sent again only while it surely has not run. */
#include "cli/discovery.h"
#include "cli/query.h"
#include "cli/subcommand.h"
#include "cli/text.h"
#include "common/io/clock.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { FAILOVER_WAIT_MS = 5000, RETRY_MS = 50, MAX_SHOWN_DEPTH = 64, EXIT_NO_REPLY = 2 };

/* Keeps the lines of a text such as INFO's. */
static void show_string(struct bytes string, struct buffer *out)
{
    if (!string.length)
        buffer_append(out, BYTES("\"\"\n"));
    while (string.length) {
        text_append(out, bytes_cut_line(&string));
        buffer_append_byte(out, '\n');
    }
}

/* For a person: numbers the elements of arrays. */
static void show_value(struct bytes *reply, int indent, int depth, struct buffer *out)
{
    struct resp_value value = resp_next(reply);
    size_t count = resp_part_count(value);

    if (value.type == ':')
        buffer_printf(out, "%" PRId64 "\n", value.number);
    else if (value.type == '_')
        buffer_append(out, BYTES("(nil)\n"));
    else if (value.type == '*' && !count)
        buffer_append(out, BYTES("(empty)\n"));
    else if (!count)
        show_string(value.text, out);
    for (size_t i = 0; i < count; i++) {
        buffer_printf(out, "%*s", i ? indent : 0, "");

        size_t label_start = out->length;

        buffer_printf(out, "%zu) ", i + 1);
        if (depth < MAX_SHOWN_DEPTH) {
            show_value(reply, indent + (int)(out->length - label_start), depth + 1, out);
        } else {
            resp_next_whole(reply);
            buffer_append(out, BYTES("(nested too deeply to show)\n"));
        }
    }
}

/* For a program: each value as it is, and a line break. */
static void list_values(struct bytes reply, struct buffer *out)
{
    while (reply.length) {
        struct resp_value value = resp_next(&reply);

        if (value.type == ':')
            buffer_printf(out, "%" PRId64 "\n", value.number);
        if (value.type == ':' || value.type == '*' || resp_part_count(value))
            continue;
        buffer_append(out, value.text);
        buffer_append_byte(out, '\n');
    }
}

static int report(const struct query *query, struct args command)
{
    struct bytes reply = buffer_bytes(&query->replies);
    struct buffer out = {0};

    if (query->failed && query->was_sent && bytes_is(command.at[0], "shutdown"))
        return EXIT_SUCCESS; /* which has no reply */
    if (query->failed) {
        complain("%s; %s", query->error.text,
                 query->was_sent ? "the command may or may not have run"
                                 : "the command was not sent");
        return EXIT_NO_REPLY;
    }
    if (bytes_starts_with(reply, BYTES("-"))) {
        complain("%.*s%s", (int)(reply.length - strlen("-\r\n")), reply.data + 1,
                 bytes_starts_with(reply, BYTES("-NOAUTH")) ? " Set PICKET_PASSWORD." : "");
        return EXIT_FAILURE;
    }
    if (isatty(STDOUT_FILENO))
        show_value(&reply, 0, 0, &out);
    else
        list_values(reply, &out);
    text_flush(&out);
    return EXIT_SUCCESS;
}

/* Whether the command surely did not run, for want of a primary. */
static bool missed_primary(const struct query *query)
{
    struct bytes reply = buffer_bytes(&query->replies);

    if (query->failed)
        return !query->was_sent && !query->login_refused;
    return bytes_starts_with(reply, BYTES("-MASTERDOWN")) ||
           bytes_starts_with(reply, BYTES("-READONLY")) ||
           bytes_starts_with(reply, BYTES("-LOADING"));
}

static int run_call(const struct options *options)
{
    int64_t deadline_ms = clock_now_ms() + FAILOVER_WAIT_MS;

    for (;;) {
        struct query query = {.credentials = options->credentials, .may_block = true};
        struct error error;

        if (!discovery_find_primary(options, &query.address, &error)) {
            complain("%s", error.text);
            return EXIT_NO_REPLY;
        }
        query_add(&query, options->operands);
        query_start(&query);
        query_wait(&query);
        if (!missed_primary(&query) || clock_now_ms() > deadline_ms) {
            int status = report(&query, options->operands);

            query_release(&query);
            return status;
        }
        query_release(&query);
        usleep(RETRY_MS * 1000);
    }
}

const struct subcommand call_subcommand = {
    "call",
    run_call,
    FLAGS_GROUP | FLAGS_LOGIN,
    .operands = "COMMAND [ARG ...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Sends one command to the primary and prints the reply.",
    .details = "Waits up to 5 s for a failover. Exits 1 on an error reply, and 2 without a reply.",
};
