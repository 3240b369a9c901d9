#include "node/commands/fence.h"

#include "common/base/number.h"
#include "lock/terms.h"
#include "node/commands/lock_args.h"
#include "node/commands/tables.h"
#include "node/keyspace/access.h"
#include "node/keyspace/fence_key.h"

#include <inttypes.h>

enum {
    COMMAND_AT = 3,
    MOST_NESTED = 16,
    MOST_NEW_WHILE_FULL = 10000, /* so that a full cache does not leave a new lock unfenced */
};

struct fence {
    uint64_t token;
    bool is_recorded; /* its token is the highest already */
    struct entry *entry;
    struct bytes key;
    char key_bytes[sizeof(FENCE_KEY_PREFIX) + LOCK_MAX_NAME_BYTES];
};

MUST_USE static bool read_fence(struct call *call, struct fence *fence)
{
    struct bytes prefix = BYTES(FENCE_KEY_PREFIX), name;

    if (!call_lock_name(call, &name) || !call_lock_token(call, call->argv[2], &fence->token))
        return false;
    bytes_put(bytes_put(fence->key_bytes, prefix), name);
    fence->key = (struct bytes){fence->key_bytes, prefix.length + name.length};
    return true;
}

MUST_USE static bool check_token(struct call *call, struct fence *fence)
{
    const struct dispatch *dispatch = call->owner;
    struct entry *entry = keyspace_find(call->db, fence->key);
    int64_t highest;

    /* R2 holds for whatever this request is told, also under `durability async`. */
    session_caller(call->client)->session->ran_fence = true;
    fence->entry = entry;
    fence->is_recorded = false;
    if (!entry)
        return !dispatch->out_of_memory || dispatch->fences_made_while_full < MOST_NEW_WHILE_FULL ||
               REFUSE(call, EVICTION_REFUSAL);
    if (entry->type != TYPE_STRING || !number_parse(entry_string(entry), &highest))
        return REFUSE(call, "FENCED this lock's " FENCE_KEY_PREFIX " key is not an integer; "
                            "delete it to reset the fence");
    if ((int64_t)fence->token < highest)
        return REFUSE(call, "FENCED token %" PRIu64 " is stale: the lock has had a later holder",
                      fence->token);
    fence->is_recorded = (int64_t)fence->token == highest;
    return true;
}

static void record_token(struct call *call, const struct fence *fence)
{
    struct dispatch *dispatch = call->owner;
    struct entry *entry = fence->entry;
    struct bytes token = call->argv[2];

    if (fence->is_recorded)
        return;
    if (!dispatch->out_of_memory)
        dispatch->fences_made_while_full = 0;
    else if (!entry)
        dispatch->fences_made_while_full++;
    keyspace_put_string(call->db, entry, fence->key, token, entry ? entry_deadline(entry) : 0);
    call_effect(call, fence->key, EVENT(STRING, "set"),
                ARGV(BYTES("SET"), fence->key, token, BYTES("KEEPTTL")));
}

static bool is_nested_too_deeply(const struct call *call)
{
    size_t depth = 0;

    while (depth * COMMAND_AT < call->argc && bytes_is(call->argv[depth * COMMAND_AT], "fence"))
        if (++depth > MOST_NESTED)
            return true;
    return false;
}

/* A fence takes what a script may call, and a script unless one is running. It takes no SELECT,
 * which would move a transaction's later fences after they were checked. */
MUST_USE static bool admit_inner(struct call *call, struct call *inner, struct registered *command)
{
    unsigned flags = command ? command->row->flags : 0;
    bool begins_script = (flags & CMD_RUNS_SCRIPT) && !call->client->session->caller;

    if (((flags & CMD_NO_SCRIPT) && !begins_script) || bytes_is(inner->argv[0], "select"))
        return REFUSE(inner, "ERR '%.*s' is not allowed inside FENCE", BYTES_SHOWN(inner->argv[0]));
    if (is_nested_too_deeply(call))
        return REFUSE(inner, "ERR at most %d FENCEs may be nested", MOST_NESTED);
    return dispatch_admit_nested(call->owner, inner, command);
}

static void run_inner(struct call *call, const struct fence *fence)
{
    struct dispatch *dispatch = call->owner;
    struct args args = args_after(call_args(call), COMMAND_AT);
    struct registered *command = registry_find(dispatch->commands, args);
    struct call inner = {args.at, args.count, .client = call->client, .out = call->out,
                         .now_ms = call->now_ms};

    if (admit_inner(call, &inner, command)) {
        record_token(call, fence);
        stopwatch_execute(dispatch->stopwatch, &inner, command);
    }
    call->failed = inner.failed;
}

static void cmd_fence(struct call *call)
{
    struct fence fence;

    if (!read_fence(call, &fence) || !check_token(call, &fence))
        return;
    if (call->argc > COMMAND_AT) {
        run_inner(call, &fence);
        return;
    }
    record_token(call, &fence);
    reply_ok(call);
}

bool fence_is_bare(const struct call *call, const struct registered *command)
{
    return (command->row->flags & CMD_FENCE) && call->argc == COMMAND_AT;
}

bool fence_would_pass(struct call *call, struct registered *command)
{
    struct fence fence;

    return dispatch_admit_nested(command->owner, call, command) && read_fence(call, &fence) &&
           check_token(call, &fence);
}

const struct command fence_commands[] = {
    {"fence", cmd_fence, .arity = -COMMAND_AT, .flags = CMD_WRITE | CMD_FENCE | CMD_SECRET,
     .acl = ACL_LOCK, .keys = {ONE_KEY(KEY_NOT_KEY | KEY_UPDATE)},
     .syntax = "name token [command [arg [arg ...]]]",
     .summary = "Runs a command unless the lock has had a holder with a greater token."},
    {0},
};
