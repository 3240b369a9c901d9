/* The lock commands. No error quotes an argument: one that is out of place may be the owner. */
#include "common/base/number.h"
#include "common/peer/peers.h"
#include "common/server/options.h"
#include "common/server/reply.h"
#include "lock/driver/listing.h"
#include "lock/driver/service.h"
#include "node/commands/lock_args.h"
#include "node/commands/tables.h"

#include <inttypes.h>

static void reply_done(struct call *call, const struct lock_answer *answer)
{
    if (answer->kind == LOCK_ACCEPT) {
        reply_array(call, 3);
        reply_integer(call, (int64_t)answer->token);
        reply_integer(call, answer->validity_ms);
        reply_integer(call, answer->waited_ms);
    } else if (answer->kind == LOCK_INSPECT) {
        reply_map(call, 3);
        reply_text(call, "token");
        reply_integer(call, (int64_t)answer->token);
        reply_text(call, "ttl-ms");
        reply_integer(call, answer->validity_ms);
        reply_text(call, "waiters");
        reply_count(call, answer->queue_length);
    } else {
        reply_integer(call, answer->kind == LOCK_RENEW ? answer->validity_ms : 1);
    }
}

static void reply_answer(const struct lock_config *config, struct client *client,
                         const struct lock_answer *answer)
{
    struct call call = call_for(client);

    switch (answer->outcome) {
    case LOCK_DONE:
        reply_done(&call, answer);
        break;
    case LOCK_DENIED:
        if (answer->kind == LOCK_RELEASE || answer->kind == LOCK_BREAK)
            reply_integer(&call, 0);
        else
            reply_null(&call);
        break;
    case LOCK_NO_QUORUM:
        reply_error(&call,
                    "NOQUORUM no majority (%u of %u) agreed in time; see INFO locks on each peer",
                    peers_majority(config->peer_count), config->peer_count);
        break;
    case LOCK_OVER_MAX_TTL:
        reply_error(&call, "ERR the ttl is above the lock-max-ttl of other peers");
        break;
    case LOCK_OVER_MAX_COUNT:
        reply_error(&call, "ERR too many locks are held; lock-max-count is %zu here",
                    config->max_count);
        break;
    case LOCK_OVER_MAX_WAITERS:
        reply_error(&call, "ERR too many clients wait for locks; lock-max-waiters is %zu here",
                    config->max_waiters);
        break;
    }
}

MUST_USE static bool read_name_and_owner(struct call *call, struct lock_command *command)
{
    struct bytes owner = call->argv[2];

    if (!call_lock_name(call, &command->name))
        return false;
    if (!owner.length || owner.length > LOCK_MAX_OWNER_BYTES)
        return REFUSE(call, "ERR a lock's owner must have 1 to %d bytes", LOCK_MAX_OWNER_BYTES);
    command->owner = lock_service_owner(call->owner, owner);
    return true;
}

MUST_USE static bool read_ttl(struct call *call, struct bytes text, int64_t *ttl_ms)
{
    int64_t max_ttl_ms = lock_service_config(call->owner)->max_ttl_ms;

    if (!number_parse(text, ttl_ms) || *ttl_ms < LOCK_MIN_TTL_MS || *ttl_ms > max_ttl_ms)
        return REFUSE(call,
                      "ERR the ttl must be an integer from %d to %" PRId64 " ms (lock-max-ttl)",
                      LOCK_MIN_TTL_MS, max_ttl_ms);
    return true;
}

static bool parse_wait(struct arg_cursor *cursor, void *field)
{
    int64_t *wait_ms = field;
    struct bytes text;

    if (!cursor_take(cursor, &text))
        return false;
    if (!number_parse(text, wait_ms) || *wait_ms < 0 || *wait_ms > LOCK_MAX_WAIT_MS)
        return REFUSE(cursor->call, "ERR the wait must be an integer from 0 to %d ms",
                      LOCK_MAX_WAIT_MS);
    return true;
}

static const struct option_spec lock_options[] = {
    {"WAIT", OPT_CUSTOM, FIELD(lock_command, wait_ms), .parse = parse_wait},
    {0},
};

static void cmd_lock(struct call *call)
{
    struct lock_command command = {LOCK_ACCEPT};

    if (read_name_and_owner(call, &command) && read_ttl(call, call->argv[3], &command.ttl_ms) &&
        call_options(call, &command))
        lock_service_run(call->owner, call->client, &command, reply_answer);
}

static void cmd_extend(struct call *call)
{
    struct lock_command command = {LOCK_RENEW};

    if (read_name_and_owner(call, &command) &&
        call_lock_token(call, call->argv[3], &command.token) &&
        read_ttl(call, call->argv[4], &command.ttl_ms))
        lock_service_run(call->owner, call->client, &command, reply_answer);
}

static void cmd_unlock(struct call *call)
{
    struct lock_command command = {LOCK_RELEASE};

    if (read_name_and_owner(call, &command))
        lock_service_run(call->owner, call->client, &command, reply_answer);
}

static void cmd_lockbreak(struct call *call)
{
    struct lock_command command = {LOCK_BREAK};

    if (call_lock_name(call, &command.name) && call_lock_token(call, call->argv[2], &command.token))
        lock_service_run(call->owner, call->client, &command, reply_answer);
}

static void cmd_lockinfo(struct call *call)
{
    struct lock_command command = {LOCK_INSPECT};

    if (call_lock_name(call, &command.name))
        lock_service_run(call->owner, call->client, &command, reply_answer);
}

struct locks_args {
    struct bytes pattern;
    int64_t count;
};

static const struct option_spec locks_options[] = {
    {"MATCH", OPT_PATTERN, FIELD(locks_args, pattern)},
    {"COUNT", OPT_INT, FIELD(locks_args, count), .min = 1, .max = INT64_MAX,
     .error = "ERR COUNT must be a positive integer"},
    {0},
};

static void cmd_locks(struct call *call)
{
    struct locks_args args = {.count = INT64_MAX};

    if (call_options(call, &args))
        lock_listing_start(lock_service_records(call->owner), call->client, args.pattern,
                           (size_t)args.count);
}

enum {
    LOCK_FLAGS = CMD_LOCK | CMD_NO_DATA | CMD_NO_MULTI | CMD_NO_SCRIPT | CMD_WHILE_BUSY,
    OWNER_FLAGS = LOCK_FLAGS | CMD_SECRET | CMD_FAST,
};

const struct command lock_commands[] = {
    {"lock", cmd_lock, .arity = -4, .flags = OWNER_FLAGS, .acl = ACL_LOCK,
     .keys = {ONE_KEY(KEY_NOT_KEY | KEY_UPDATE)}, .options = lock_options, .options_from = 4,
     .syntax = "name owner ttl-ms [WAIT ms]",
     .summary = "Takes a lock on a majority of the peers, and gives its fencing token."},
    {"extend", cmd_extend, .arity = 5, .flags = OWNER_FLAGS, .acl = ACL_LOCK,
     .keys = {ONE_KEY(KEY_NOT_KEY | KEY_UPDATE)}, .syntax = "name owner token ttl-ms",
     .summary = "Keeps a lock for longer, unless it has ended."},
    {"unlock", cmd_unlock, .arity = 3, .flags = OWNER_FLAGS, .acl = ACL_LOCK,
     .keys = {ONE_KEY(KEY_NOT_KEY | KEY_UPDATE)}, .syntax = "name owner",
     .summary = "Releases a lock if this owner holds it."},
    {"lockbreak", cmd_lockbreak, .arity = 3, .flags = LOCK_FLAGS | CMD_ADMIN | CMD_FAST,
     .acl = ACL_LOCK, .keys = {ONE_KEY(KEY_NOT_KEY | KEY_UPDATE)}, .syntax = "name token",
     .summary = "Frees a stuck lock if it still has this token."},
    {"lockinfo", cmd_lockinfo, .arity = 2, .flags = LOCK_FLAGS | CMD_FAST, .acl = ACL_LOCK,
     .keys = {ONE_KEY(KEY_NOT_KEY | KEY_READ)}, .syntax = "name",
     .summary = "Gives a lock's token, its time left and its number of waiters."},
    {"locks", cmd_locks, .arity = -1, .flags = LOCK_FLAGS, .acl = ACL_LOCK,
     .options = locks_options, .options_from = 1, .syntax = "[MATCH pattern] [COUNT count]",
     .summary = "Lists the names of the locks that this node knows to be held."},
    {0},
};
