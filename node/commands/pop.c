#include "node/commands/pop.h"

#include "node/client/blocking.h"

bool pop_read_count(struct call *call, int64_t *count)
{
    return call_integer_in(call, call->argv[2], 0, INT64_MAX,
                           "ERR value is out of range, must be positive", count);
}

bool pop_read_blocking(struct call *call, struct pop_args *out)
{
    *out = (struct pop_args){{call->argv + 1, call->argc - 2}, call->command->variant, .count = 1};
    return call_timeout_seconds(call, call->argv[call->argc - 1], &out->timeout_ms);
}

bool pop_read_multi(struct call *call, const char *first_end, const char *second_end,
                    struct pop_args *out)
{
    bool blocks = call->command->flags & CMD_BLOCKING;
    struct arg_cursor cursor = {call, blocks ? 3 : 2};
    int64_t key_count;

    *out = (struct pop_args){.count = 1};
    if (!call_integer_in(call, call->argv[cursor.next - 1], 1, INT64_MAX,
                         "ERR numkeys should be greater than 0", &key_count))
        return false;
    if ((size_t)key_count >= cursor_left(&cursor))
        return REFUSE(call, "ERR syntax error");
    out->keys = (struct args){&call->argv[cursor.next], (size_t)key_count};
    cursor.next += out->keys.count;
    out->second_end = cursor_skip(&cursor, second_end);
    if (!out->second_end && !cursor_skip(&cursor, first_end))
        return REFUSE(call, "ERR syntax error");
    if (cursor_left(&cursor) >= 2 && cursor_skip(&cursor, "COUNT") &&
        !call_integer_in(call, call->argv[cursor.next++], 1, INT64_MAX,
                         "ERR count should be greater than 0", &out->count))
        return false;
    if (cursor_left(&cursor))
        return REFUSE(call, "ERR syntax error");
    return !blocks || call_timeout_seconds(call, call->argv[1], &out->timeout_ms);
}

struct entry *pop_find_or_wait(struct call *call, const struct pop_args *args, enum type type,
                               struct bytes *key)
{
    for (size_t i = 0; i < args->keys.count; i++) {
        struct entry *entry;

        *key = args->keys.at[i];
        if (!call_find(call, *key, type, &entry))
            return NULL;
        if (entry)
            return entry;
    }
    if (call->command->flags & CMD_BLOCKING)
        call_block(call, (struct block){args->keys, type, args->timeout_ms});
    else
        reply_null_array(call);
    return NULL;
}
