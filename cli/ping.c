/* `picket ping`: the health check of one server, with no sentinel asked. */
#include "cli/query.h"
#include "cli/subcommand.h"
#include "cli/text.h"

#include <stdio.h>
#include <stdlib.h>

static bool is_ready(struct query *query, struct error *error)
{
    query_add(query, ARGV(BYTES("PING")));
    query_start(query);
    query_wait(query);
    if (!query_succeeded(query, error))
        return false;
    return bytes_equal(buffer_bytes(&query->replies), BYTES("+PONG\r\n")) ||
           FAIL(error, "%s does not answer with PONG", address_format(&query->address).text);
}

static int run_ping(const struct options *options)
{
    struct query query = {.address = {"127.0.0.1", 6379}, .credentials = options->credentials};
    struct error error;

    if (options->operands.count &&
        !address_parse(options->operands.at[0], &query.address, &error)) {
        complain("%s", error.text);
        return EXIT_USAGE;
    }

    bool ready = is_ready(&query, &error);

    if (ready)
        puts("PONG");
    else
        complain("%s", error.text);
    query_release(&query);
    return ready ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct subcommand ping_subcommand = {
    "ping",
    run_ping,
    FLAGS_LOGIN,
    .operands = "[HOST:PORT]",
    .most_operands = 1,
    .summary = "Checks one node or sentinel.",
    .details =
        "Exits 0 if it answers and has loaded its data, else 1. The default is 127.0.0.1:6379.",
};
