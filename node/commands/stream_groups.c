/* XGROUP: making, moving and removing a stream's groups and their consumers. */
#include "node/commands/stream_delivery.h"
#include "node/commands/tables.h"

enum { MOST_CREATE_ARGS = 8, SETID_ARGS = 5, SETID_ARGS_WITH_COUNT = 7 };

struct group_args {
    bool makes_stream;
    int64_t entries_read;
};

static bool require_syntax(struct call *call, bool is_right)
{
    if (!is_right)
        reply_subcommand_syntax_error(call);
    return is_right;
}

static bool read_options(struct call *call, bool creating, struct group_args *args)
{
    *args = (struct group_args){.entries_read = ENTRIES_UNKNOWN};
    for (struct arg_cursor cursor = {call, 5}; cursor_left(&cursor);) {
        if (creating && cursor_skip(&cursor, "MKSTREAM"))
            args->makes_stream = true;
        else if (!require_syntax(call,
                                 cursor_left(&cursor) > 1 && cursor_skip(&cursor, "ENTRIESREAD")) ||
                 !cursor_integer(&cursor, &args->entries_read))
            return false;
        if (args->entries_read < ENTRIES_UNKNOWN)
            return REFUSE(call, "ERR value for ENTRIESREAD must be positive or -1");
    }
    return true;
}

static bool find_stream(struct call *call, bool may_be_missing, struct stream **stream)
{
    return call_stream(call, call->argv[2], stream) &&
           (*stream || may_be_missing ||
            REFUSE(call,
                   "ERR The XGROUP subcommand requires the key to exist. Note that for CREATE "
                   "you may want to use the MKSTREAM option to create an empty stream "
                   "automatically."));
}

static bool find_group(struct call *call, struct found_group *found)
{
    found->key = call->argv[2];
    return find_stream(call, false, &found->stream) &&
           call_subcommand_group(call, found->stream, &found->group);
}

static void cmd_create(struct call *call)
{
    struct bytes key = call->argv[2], name = call->argv[3];
    struct event event = STREAM_ASIDE("xgroup-create");
    struct group_args args;
    struct stream *stream;

    if (!read_options(call, true, &args) || !find_stream(call, args.makes_stream, &stream) ||
        !require_syntax(call, call->argc <= MOST_CREATE_ARGS))
        return;

    struct stream_id id = stream ? stream->last_id : STREAM_ID_MIN;

    if (!bytes_is(call->argv[4], "$") && !call_id(call, call->argv[4], &id))
        return;
    if (!stream) {
        stream = call_new_stream(call, key);
        event.is_aside = false;
    } else if (sorted_map_find(&stream->groups, name)) {
        reply_error(call, "BUSYGROUP Consumer Group name already exists");
        return;
    }
    stream_group_seek(stream, stream_group_add(stream, name), id, args.entries_read);
    call_effect(call, key, event, AS_CALLED);
    reply_ok(call);
}

static void cmd_setid(struct call *call)
{
    struct found_group found;
    struct group_args args;

    if (!read_options(call, false, &args) || !find_group(call, &found) ||
        !require_syntax(call, call->argc == SETID_ARGS || call->argc == SETID_ARGS_WITH_COUNT))
        return;

    struct stream_id id = found.stream->last_id;

    if (!bytes_is(call->argv[4], "$") && !call_id_or_extreme(call, call->argv[4], &id))
        return;
    stream_group_seek(found.stream, found.group, id, args.entries_read);
    call_effect(call, found.key, STREAM_ASIDE("xgroup-setid"), AS_CALLED);
    reply_ok(call);
}

/* Its event wakes the group's blocked readers, who must learn that it is gone. */
static void cmd_destroy(struct call *call)
{
    struct stream *stream;

    if (!find_stream(call, false, &stream))
        return;

    struct stream_group *group = sorted_map_find(&stream->groups, call->argv[3]);

    reply_integer(call, group != NULL);
    if (!group)
        return;
    reclaim_value(&call_keyspace(call)->reclaim, TYPE_STREAM,
                  value_of(stream_group_detach(stream, group), 0));
    call_effect(call, call->argv[2],
                (struct event){EVENT_STREAM, "xgroup-destroy", .is_aside = true, .wakes = true},
                AS_CALLED);
}

static void cmd_create_consumer(struct call *call)
{
    struct found_group found;

    if (!find_group(call, &found))
        return;

    bool is_new = !sorted_map_find(&found.group->consumers, call->argv[4]);

    if (is_new)
        call_new_consumer(call, found, call->argv[4]);
    reply_integer(call, is_new);
}

static void cmd_delete_consumer(struct call *call)
{
    struct found_group found;

    if (!find_group(call, &found))
        return;

    struct consumer *consumer = sorted_map_find(&found.group->consumers, call->argv[4]);

    reply_count(call, consumer ? sorted_map_count(&consumer->pending) : 0);
    if (!consumer)
        return;
    consumer_delete(found.group, consumer);
    call_effect(call, found.key, STREAM_ASIDE("xgroup-delconsumer"), AS_CALLED);
}

#define ON_STREAM(how) .acl = ACL_STREAM, .keys = {KEY_AT(2, how)}

const struct command stream_group_commands[] = {
    {"xgroup", .arity = -2, .summary = "Manages a stream's consumer groups."},
    {"xgroup|create", cmd_create, .arity = -5, .flags = CMD_WRITE | CMD_GROWS,
     ON_STREAM(KEY_INSERT), .syntax = "key group <id | $> [MKSTREAM] [ENTRIESREAD entries-read]",
     .summary = "Makes a group that will read the entries after an ID."},
    {"xgroup|setid", cmd_setid, .arity = -5, .flags = CMD_WRITE, ON_STREAM(KEY_UPDATE),
     .syntax = "key group <id | $> [ENTRIESREAD entries-read]",
     .summary = "Sets the ID after which a group reads on."},
    {"xgroup|destroy", cmd_destroy, .arity = 4, .flags = CMD_WRITE, ON_STREAM(KEY_DELETE),
     .syntax = "key group", .summary = "Removes a group, with its consumers and pending entries."},
    {"xgroup|createconsumer", cmd_create_consumer, .arity = 5, .flags = CMD_WRITE | CMD_GROWS,
     ON_STREAM(KEY_INSERT), .syntax = "key group consumer",
     .summary = "Adds a consumer to a group."},
    {"xgroup|delconsumer", cmd_delete_consumer, .arity = 5, .flags = CMD_WRITE,
     ON_STREAM(KEY_DELETE), .syntax = "key group consumer",
     .summary = "Removes a consumer, and forgets the entries that are pending for it."},
    {0},
};
