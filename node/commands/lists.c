/* Pushing onto a list, and reading or changing its elements where they are. */
#include "node/commands/index_range.h"
#include "node/commands/list_access.h"
#include "node/commands/tables.h"

static void push(struct call *call, bool only_existing)
{
    struct args elements = args_after(call_args(call), 2);
    struct entry *entry;

    if (!call_find(call, call->argv[1], TYPE_LIST, &entry) || !list_allows(call, elements))
        return;
    if (!entry && only_existing)
        reply_integer(call, 0);
    else
        reply_count(call, list_push(call, call->argv[1], entry, call->command->variant, elements,
                                    AS_CALLED));
}

static void cmd_push(struct call *call)
{
    push(call, false);
}

static void cmd_pushx(struct call *call)
{
    push(call, true);
}

static void cmd_llen(struct call *call)
{
    struct entry *entry;

    if (call_find(call, call->argv[1], TYPE_LIST, &entry))
        reply_count(call, entry ? list_of(entry)->length : 0);
}

static bool locate(const struct pack_list *list, int64_t index, struct list_place *place)
{
    uint64_t from_head = (uint64_t)(index < 0 ? index + (int64_t)list->length : index);

    if (from_head >= list->length)
        return false;
    *place = pack_list_seek(list, from_head);
    return true;
}

/* The index is read only if there is a list. */
static bool find_indexed(struct call *call, struct entry **entry, int64_t *index)
{
    return call_find(call, call->argv[1], TYPE_LIST, entry) &&
           (!*entry || call_integer(call, call->argv[2], index));
}

static void cmd_lindex(struct call *call)
{
    struct list_place place;
    struct entry *entry;
    int64_t index = 0;

    if (!find_indexed(call, &entry, &index))
        return;
    if (entry && locate(list_of(entry), index, &place))
        reply_elements(call, list_of(entry), place, LIST_TAIL, 1);
    else
        reply_null(call);
}

static void cmd_lset(struct call *call)
{
    struct list_place place;
    struct entry *entry;
    int64_t index = 0;

    if (!find_indexed(call, &entry, &index))
        return;
    if (!entry) {
        reply_error(call, "ERR no such key");
    } else if (!locate(list_of(entry), index, &place)) {
        reply_error(call, "ERR index out of range");
    } else if (list_allows(call, ARGV(call->argv[3]))) {
        pack_list_replace(list_of(entry), place, call->argv[3], call_pack_size(call));
        call_effect(call, call->argv[1], EVENT(LIST, "lset"), AS_CALLED);
        reply_ok(call);
    }
}

static bool find_range(struct call *call, struct entry **entry, struct index_range *range)
{
    int64_t first, last;

    if (!call_integer(call, call->argv[2], &first) || !call_integer(call, call->argv[3], &last) ||
        !call_find(call, call->argv[1], TYPE_LIST, entry))
        return false;
    *range = index_range_of(first, last, *entry ? list_of(*entry)->length : 0);
    return true;
}

static void cmd_lrange(struct call *call)
{
    struct index_range range;
    struct entry *entry;

    if (!find_range(call, &entry, &range))
        return;
    reply_array(call, range.count);
    if (entry && range.count)
        reply_elements(call, list_of(entry), pack_list_seek(list_of(entry), range.first), LIST_TAIL,
                       range.count);
}

static void cmd_ltrim(struct call *call)
{
    struct index_range range;
    struct entry *entry;

    if (!find_range(call, &entry, &range))
        return;
    if (entry) {
        struct pack_list *list = list_of(entry);

        pack_list_drop(list, LIST_HEAD, range.count ? range.first : 0);
        pack_list_drop(list, LIST_TAIL, list->length - range.count);
        list_shrunk(call, call->argv[1], entry, EVENT(LIST, "ltrim"), AS_CALLED);
    }
    reply_ok(call);
}

static bool is_at(const struct pack_list *list, struct list_place place, struct bytes element)
{
    struct digits digits;

    return bytes_equal(pack_list_get(list, place, &digits), element);
}

static void cmd_linsert(struct call *call)
{
    enum list_end side = bytes_is(call->argv[2], "BEFORE") ? LIST_HEAD : LIST_TAIL;
    struct entry *entry;

    if (side == LIST_TAIL && !bytes_is(call->argv[2], "AFTER")) {
        reply_syntax_error(call);
        return;
    }
    if (!call_find(call, call->argv[1], TYPE_LIST, &entry) ||
        !list_allows(call, ARGV(call->argv[4])))
        return;
    if (!entry) {
        reply_integer(call, 0);
        return;
    }

    struct pack_list *list = list_of(entry);
    struct list_place place = pack_list_end(list, LIST_HEAD);

    while (!is_at(list, place, call->argv[3])) {
        if (!pack_list_step(list, &place, LIST_TAIL)) {
            reply_integer(call, -1);
            return;
        }
    }
    pack_list_insert(list, place, side, call->argv[4], call_pack_size(call));
    call_effect(call, call->argv[1], EVENT(LIST, "linsert"), AS_CALLED);
    reply_count(call, list->length);
}

static void cmd_lrem(struct call *call)
{
    struct entry *entry;
    size_t removed = 0;
    int64_t count;

    if (!call_integer_in(call, call->argv[2], -INT64_MAX, INT64_MAX, NULL, &count) ||
        !call_find(call, call->argv[1], TYPE_LIST, &entry))
        return;
    if (entry)
        removed =
            pack_list_remove(list_of(entry), count < 0 ? LIST_TAIL : LIST_HEAD, call->argv[3],
                             count ? (size_t)MAX(count, -count) : SIZE_MAX, call_pack_size(call));
    if (removed)
        list_shrunk(call, call->argv[1], entry, EVENT(LIST, "lrem"), AS_CALLED);
    reply_count(call, removed);
}

struct lpos_args {
    int64_t rank, count, most_compared;
};

static bool parse_rank(struct arg_cursor *cursor, void *field)
{
    struct bytes text;

    return cursor_take(cursor, &text) &&
           call_integer_in(cursor->call, text, -INT64_MAX, INT64_MAX, NULL, field) &&
           (*(int64_t *)field != 0 ||
            REFUSE(cursor->call, "ERR RANK can't be zero: use 1 to start from the first match, 2 "
                                 "from the second ... or use negative to start from the end of the "
                                 "list"));
}

static const struct option_spec lpos_options[] = {
    {"RANK", OPT_CUSTOM, FIELD(lpos_args, rank), .parse = parse_rank},
    {"COUNT", OPT_INT, FIELD(lpos_args, count), .max = INT64_MAX,
     .error = "ERR COUNT can't be negative"},
    {"MAXLEN", OPT_INT, FIELD(lpos_args, most_compared), .max = INT64_MAX,
     .error = "ERR MAXLEN can't be negative"},
    {0},
};

/* Returns how many it has replied. */
static size_t reply_positions(struct call *call, const struct pack_list *list,
                              const struct lpos_args *args)
{
    enum list_end from = args->rank < 0 ? LIST_TAIL : LIST_HEAD;
    size_t to_skip = (size_t)MAX(args->rank, -args->rank) - 1, found = 0;
    size_t wanted = args->count < 0 ? 1 : args->count ? (size_t)args->count : SIZE_MAX;
    size_t reach =
        args->most_compared ? MIN((size_t)args->most_compared, list->length) : list->length;
    struct list_place place = pack_list_end(list, from);

    for (size_t i = 0; i < reach && found < wanted; i++) {
        if (is_at(list, place, call->argv[2])) {
            if (to_skip) {
                to_skip--;
            } else {
                reply_count(call, from == LIST_HEAD ? i : list->length - 1 - i);
                found++;
            }
        }
        pack_list_step(list, &place, other_end(from));
    }
    return found;
}

static void cmd_lpos(struct call *call)
{
    struct lpos_args args = {.rank = 1, .count = -1};
    struct entry *entry;

    if (!call_options(call, &args) || !call_find(call, call->argv[1], TYPE_LIST, &entry))
        return;

    struct output_place begun = reply_begin(call);
    size_t found = entry ? reply_positions(call, list_of(entry), &args) : 0;

    if (args.count >= 0)
        reply_end_array(call, begun, found);
    else if (!found)
        reply_null(call);
}

#define PUSHES                                                                                     \
    .arity = -3, .flags = CMD_WRITE | CMD_GROWS | CMD_FAST, .acl = ACL_LIST,                       \
    .keys = {ONE_KEY(KEY_INSERT)}, .syntax = "key element [element ...]"

const struct command list_commands[] = {
    {"lpush", cmd_push, .variant = LIST_HEAD, PUSHES, .summary = "Adds to the head of a list."},
    {"rpush", cmd_push, .variant = LIST_TAIL, PUSHES, .summary = "Adds to the tail of a list."},
    {"lpushx", cmd_pushx, .variant = LIST_HEAD, PUSHES,
     .summary = "Adds to the head of a list, if it exists."},
    {"rpushx", cmd_pushx, .variant = LIST_TAIL, PUSHES,
     .summary = "Adds to the tail of a list, if it exists."},
    {"llen", cmd_llen, .arity = 2, .flags = CMD_READ | CMD_FAST, .acl = ACL_LIST,
     .keys = {ONE_KEY(0)}, .syntax = "key", .summary = "Counts a list's elements."},
    {"lindex", cmd_lindex, .arity = 3, .flags = CMD_READ, .acl = ACL_LIST,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key index",
     .summary = "Reads the element at a position."},
    {"lset", cmd_lset, .arity = 4, .flags = CMD_WRITE | CMD_GROWS, .acl = ACL_LIST,
     .keys = {ONE_KEY(KEY_UPDATE)}, .syntax = "key index element",
     .summary = "Replaces the element at a position."},
    {"lrange", cmd_lrange, .arity = 4, .flags = CMD_READ, .acl = ACL_LIST,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key start stop",
     .summary = "Reads the elements between two positions."},
    {"ltrim", cmd_ltrim, .arity = 4, .flags = CMD_WRITE, .acl = ACL_LIST,
     .keys = {ONE_KEY(KEY_DELETE)}, .syntax = "key start stop",
     .summary = "Keeps only the elements between two positions."},
    {"linsert", cmd_linsert, .arity = 5, .flags = CMD_WRITE | CMD_GROWS, .acl = ACL_LIST,
     .keys = {ONE_KEY(KEY_INSERT)}, .syntax = "key <BEFORE | AFTER> pivot element",
     .summary = "Puts an element next to the first that equals the pivot."},
    {"lrem", cmd_lrem, .arity = 4, .flags = CMD_WRITE, .acl = ACL_LIST,
     .keys = {ONE_KEY(KEY_DELETE)}, .syntax = "key count element",
     .summary =
         "Removes equal elements: that many from the head, or the tail if negative, or all."},
    {"lpos", cmd_lpos, .arity = -3, .flags = CMD_READ, .acl = ACL_LIST, .keys = {ONE_KEY(KEY_READ)},
     .options = lpos_options, .options_from = 3,
     .syntax = "key element [RANK rank] [COUNT count] [MAXLEN length]",
     .summary = "Finds the positions of an element."},
    {0},
};
