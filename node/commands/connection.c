/* The CLIENT subcommands UNBLOCK, NO-EVICT and NO-TOUCH, which a sentinel lacks. */
#include "common/server/clients.h"
#include "common/server/options.h"
#include "common/server/reply.h"
#include "node/client/blocking.h"
#include "node/commands/tables.h"

static void cmd_unblock(struct call *call)
{
    bool with_error = call->argc == 4 && bytes_is(call->argv[3], "ERROR");
    int64_t id;

    if (call->argc > 4) {
        reply_subcommand_syntax_error(call);
    } else if (call->argc == 4 && !with_error && !bytes_is(call->argv[3], "TIMEOUT")) {
        reply_error(call, "ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
    } else if (call_integer(call, call->argv[2], &id)) {
        struct client *client = clients_find(call->owner, (uint64_t)id);
        const char *error = with_error ? "UNBLOCKED client unblocked via CLIENT UNBLOCK" : NULL;

        reply_integer(call, client && blocking_interrupt(client, error));
    }
}

static void set_switch(struct call *call, bool *on)
{
    if (!bytes_is(call->argv[2], "ON") && !bytes_is(call->argv[2], "OFF")) {
        reply_syntax_error(call);
        return;
    }
    *on = bytes_is(call->argv[2], "ON");
    reply_ok(call);
}

static void cmd_no_evict(struct call *call)
{
    set_switch(call, &call->client->no_evict);
}

static void cmd_no_touch(struct call *call)
{
    set_switch(call, &call->client->no_touch);
}

enum { ABOUT_CLIENT = CMD_NO_DATA | CMD_NO_SCRIPT };

const struct command connection_commands[] = {
    {"client|unblock", cmd_unblock, .arity = -3, .flags = ABOUT_CLIENT | CMD_ADMIN,
     .acl = ACL_CONNECTION, .syntax = "id [TIMEOUT | ERROR]",
     .summary = "Ends another connection's wait for a key."},
    {"client|no-evict", cmd_no_evict, .arity = 3, .flags = ABOUT_CLIENT | CMD_ADMIN,
     .acl = ACL_CONNECTION, .syntax = "<ON | OFF>",
     .summary = "Marks this connection as one that is never closed to free memory."},
    {"client|no-touch", cmd_no_touch, .arity = 3, .flags = ABOUT_CLIENT, .acl = ACL_CONNECTION,
     .syntax = "<ON | OFF>", .summary = "Keeps this connection's reads from counting as uses."},
    {0},
};
