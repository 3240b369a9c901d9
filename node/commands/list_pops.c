/* Taking elements from the ends of lists, at once or when there are some. */
#include "node/client/blocking.h"
#include "node/commands/list_access.h"
#include "node/commands/pop.h"
#include "node/commands/tables.h"

static bool blocks(const struct call *call)
{
    return call->command->flags & CMD_BLOCKING;
}

static struct event pop_event(enum list_end end)
{
    return EVENT(LIST, end == LIST_HEAD ? "lpop" : "rpop");
}

/* Replies and removes `count` elements, which must exist. */
static void pop(struct call *call, struct bytes key, struct entry *entry, enum list_end end,
                size_t count)
{
    struct pack_list *list = list_of(entry);
    struct digits digits;
    struct args command = ARGV(end == LIST_HEAD ? BYTES("LPOP") : BYTES("RPOP"), key,
                               number_format(&digits, (int64_t)count));

    command.count -= count == 1;
    reply_elements(call, list, pack_list_end(list, end), other_end(end), count);
    pack_list_drop(list, end, count);
    list_shrunk(call, key, entry, pop_event(end), command);
}

static void pop_several(struct call *call, struct bytes key, struct entry *entry, enum list_end end,
                        int64_t most)
{
    size_t count = MIN((size_t)most, list_of(entry)->length);

    reply_array(call, count);
    if (count)
        pop(call, key, entry, end, count);
}

static void cmd_pop(struct call *call)
{
    bool has_count = call->argc == 3;
    struct entry *entry;
    int64_t count = 1;

    if (call->argc > 3) {
        reply_wrong_arity(call);
        return;
    }
    if ((has_count && !pop_read_count(call, &count)) ||
        !call_find(call, call->argv[1], TYPE_LIST, &entry))
        return;
    if (!entry)
        (has_count ? reply_null_array : reply_null)(call);
    else if (has_count)
        pop_several(call, call->argv[1], entry, call->command->variant, count);
    else
        pop(call, call->argv[1], entry, call->command->variant, 1);
}

/* As pop_find_or_wait(), and begins the reply with the list's name. */
static struct entry *begin_with_first(struct call *call, const struct pop_args *args,
                                      struct bytes *key)
{
    struct entry *entry = pop_find_or_wait(call, args, TYPE_LIST, key);

    if (entry) {
        reply_array(call, 2);
        reply_bulk(call, *key);
    }
    return entry;
}

static void cmd_blocking_pop(struct call *call)
{
    struct pop_args args;
    struct bytes key;

    if (!pop_read_blocking(call, &args))
        return;

    struct entry *entry = begin_with_first(call, &args, &key);

    if (entry)
        pop(call, key, entry, call->command->variant, 1);
}

static void cmd_multi_pop(struct call *call)
{
    struct pop_args args;
    struct bytes key;

    if (!pop_read_multi(call, "LEFT", "RIGHT", &args))
        return;

    struct entry *entry = begin_with_first(call, &args, &key);

    if (entry)
        pop_several(call, key, entry, args.second_end ? LIST_TAIL : LIST_HEAD, args.count);
}

static struct bytes side_name(enum list_end end)
{
    return end == LIST_HEAD ? BYTES("LEFT") : BYTES("RIGHT");
}

static void move(struct call *call, enum list_end from_end, enum list_end to_end)
{
    struct bytes from_key = call->argv[1], to_key = call->argv[2];
    struct entry *from, *to = NULL;
    int64_t timeout_ms = 0;

    if ((blocks(call) && !call_timeout_seconds(call, call->argv[call->argc - 1], &timeout_ms)) ||
        !call_find(call, from_key, TYPE_LIST, &from) ||
        (from && !call_find(call, to_key, TYPE_LIST, &to)))
        return;
    if (!from) {
        if (blocks(call) && call->blocking)
            call_block(call, (struct block){ARGV(from_key), TYPE_LIST, timeout_ms});
        else
            reply_null(call);
        return;
    }

    struct pack_list *list = list_of(from);
    struct digits digits;
    struct blob *element = blob_new(pack_list_get(list, pack_list_end(list, from_end), &digits));

    pack_list_drop(list, from_end, 1);
    list_push(call, to_key, to, to_end, ARGV(blob_bytes(element)), NO_COMMAND);
    list_shrunk(call, from_key, from, pop_event(from_end),
                ARGV(BYTES("LMOVE"), from_key, to_key, side_name(from_end), side_name(to_end)));
    reply_blob(call, element);
    blob_drop(element);
}

static bool read_side(struct call *call, struct bytes word, enum list_end *end)
{
    *end = bytes_is(word, "LEFT") ? LIST_HEAD : LIST_TAIL;
    return *end == LIST_HEAD || bytes_is(word, "RIGHT") || REFUSE(call, "ERR syntax error");
}

static void cmd_lmove(struct call *call)
{
    enum list_end from_end, to_end;

    if (read_side(call, call->argv[3], &from_end) && read_side(call, call->argv[4], &to_end))
        move(call, from_end, to_end);
}

static void cmd_rpoplpush(struct call *call)
{
    move(call, LIST_TAIL, LIST_HEAD);
}

enum { POPPED = KEY_READ | KEY_DELETE, WAITS = CMD_WRITE | CMD_BLOCKING };

#define POPS                                                                                       \
    .arity = -2, .flags = CMD_WRITE | CMD_FAST, .acl = ACL_LIST, .keys = {ONE_KEY(POPPED)},        \
    .syntax = "key [count]"
#define WAITS_TO_POP                                                                               \
    .arity = -3, .flags = WAITS, .acl = ACL_LIST,                                                  \
    .keys = {{.first = 1, .last = -2, .access = POPPED}}, .syntax = "key [key ...] timeout"
#define MOVES .acl = ACL_LIST, .keys = {ONE_KEY(POPPED), KEY_AT(2, KEY_INSERT)}

const struct command list_pop_commands[] = {
    {"lpop", cmd_pop, .variant = LIST_HEAD, POPS, .summary = "Takes from the head of a list."},
    {"rpop", cmd_pop, .variant = LIST_TAIL, POPS, .summary = "Takes from the tail of a list."},
    {"blpop", cmd_blocking_pop, .variant = LIST_HEAD, WAITS_TO_POP,
     .summary = "Takes the head of the first list that has one, waiting for it if need be."},
    {"brpop", cmd_blocking_pop, .variant = LIST_TAIL, WAITS_TO_POP,
     .summary = "Takes the tail of the first list that has one, waiting for it if need be."},
    {"lmpop", cmd_multi_pop, .arity = -4, .flags = CMD_WRITE, .acl = ACL_LIST,
     .keys = {{.first = 2, .count_at = 1, .access = POPPED}},
     .syntax = "numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
     .summary = "Takes from one end of the first list that exists."},
    {"blmpop", cmd_multi_pop, .arity = -5, .flags = WAITS, .acl = ACL_LIST,
     .keys = {{.first = 3, .count_at = 2, .access = POPPED}},
     .syntax = "timeout numkeys key [key ...] <LEFT | RIGHT> [COUNT count]",
     .summary = "LMPOP, waiting for a list if need be."},
    {"lmove", cmd_lmove, .arity = 5, .flags = CMD_WRITE | CMD_GROWS, MOVES,
     .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT>",
     .summary = "Moves an element from an end of one list to an end of another."},
    {"blmove", cmd_lmove, .arity = 6, .flags = WAITS | CMD_GROWS, MOVES,
     .syntax = "source destination <LEFT | RIGHT> <LEFT | RIGHT> timeout",
     .summary = "LMOVE, waiting for an element if need be."},
    {"rpoplpush", cmd_rpoplpush, .arity = 3, .flags = CMD_WRITE | CMD_GROWS, MOVES,
     .syntax = "source destination", .summary = "LMOVE from the right to the left."},
    {"brpoplpush", cmd_rpoplpush, .arity = 4, .flags = WAITS | CMD_GROWS, MOVES,
     .syntax = "source destination timeout", .summary = "BLMOVE from the right to the left."},
    {0},
};
