/* XREAD and XREADGROUP: what is new in several streams, at once or when there is some. */
#include "common/base/args_builder.h"
#include "node/client/blocking.h"
#include "node/commands/stream_delivery.h"
#include "node/commands/tables.h"

enum { ALONE, IN_GROUP };
enum { FEW_SOURCES = 8 };

struct read_args {
    int64_t count;
    int64_t timeout_ms; /* -1 if it is not to wait */
    bool no_ack;
    struct bytes group, consumer; /* their data is null for XREAD */
    struct args keys;             /* as many IDs follow them */
};

/* One of the streams. A group reads what it has not been given if `after` is STREAM_ID_MAX, and
 * otherwise what is pending for the consumer. */
struct source {
    struct found_group found;
    struct stream_id after;
};

static bool allows_group_option(struct call *call, const char *option)
{
    return call->command->variant == IN_GROUP ||
           REFUSE(call,
                  "ERR The %s option is only supported by XREADGROUP. You called XREAD instead.",
                  option);
}

static bool read_option(struct arg_cursor *cursor, struct read_args *args)
{
    struct call *call = cursor->call;
    size_t left = cursor_left(cursor);

    if (left > 1 && cursor_skip(cursor, "BLOCK"))
        return call_timeout_millis(call, call->argv[cursor->next++], &args->timeout_ms);
    if (left > 1 && cursor_skip(cursor, "COUNT"))
        return cursor_integer(cursor, &args->count);
    if (left > 2 && cursor_skip(cursor, "GROUP"))
        return allows_group_option(call, "GROUP") && cursor_take(cursor, &args->group) &&
               cursor_take(cursor, &args->consumer);
    if (!cursor_skip(cursor, "NOACK"))
        return REFUSE(call, "ERR syntax error");
    args->no_ack = true;
    return allows_group_option(call, "NOACK");
}

static bool read_arguments(struct call *call, struct read_args *args)
{
    bool in_group = call->command->variant == IN_GROUP;
    struct arg_cursor cursor = {call, 1};

    *args = (struct read_args){.timeout_ms = -1};
    while (cursor_left(&cursor) < 2 || !cursor_skip(&cursor, "STREAMS"))
        if (!read_option(&cursor, args))
            return false;
    if (cursor_left(&cursor) % 2)
        return REFUSE(call,
                      "ERR Unbalanced '%s' list of streams: for each stream key an ID%s must be "
                      "specified.",
                      call->command->name, in_group ? " or '>'" : ", '+', or '$'");
    if (args->count <= 0)
        args->count = INT64_MAX;
    args->keys = (struct args){call->argv + cursor.next, cursor_left(&cursor) / 2};
    return !in_group || args->group.data || REFUSE(call, "ERR Missing GROUP option for XREADGROUP");
}

static bool find_keys(struct args args, key_visitor *visit, void *context)
{
    size_t at = 1;

    while (at < args.count && !bytes_is(args.at[at], "STREAMS"))
        at += bytes_is(args.at[at], "GROUP") ? 3 : bytes_is(args.at[at], "NOACK") ? 1 : 2;
    if (++at >= args.count || (args.count - at) % 2)
        return false;
    for (size_t i = 0; i < (args.count - at) / 2; i++)
        visit(context, args.at[at + i], KEY_READ);
    return true;
}

static bool find_group_source(struct call *call, struct bytes key, struct bytes group,
                              struct bytes id, struct source *source)
{
    if (!call_group(call, key, group, &source->found))
        return false;
    if (bytes_is(id, "$") || bytes_is(id, "+"))
        return REFUSE(call,
                      "ERR The %c ID is meaningless in the context of XREADGROUP: you want to read "
                      "the history of this consumer by specifying a proper ID, or use the > ID to "
                      "get new messages. The %c ID would just return an empty result set.",
                      id.data[0], id.data[0]);
    source->after = STREAM_ID_MAX;
    return bytes_is(id, ">") || call_id(call, id, &source->after);
}

static bool find_source(struct call *call, struct bytes key, struct bytes id, struct source *source)
{
    struct stream_entry last;

    *source = (struct source){.found.key = key};
    if (!call_stream(call, key, &source->found.stream))
        return false;

    const struct stream *stream = source->found.stream;

    if (bytes_is(id, ">"))
        return REFUSE(call, "ERR The > ID can be specified only when calling XREADGROUP using the "
                            "GROUP <group> <consumer> option.");
    if (!bytes_is(id, "$") && !bytes_is(id, "+"))
        return call_id(call, id, &source->after);
    if (stream && id.data[0] == '$') {
        source->after = stream->last_id;
    } else if (stream && stream_end(stream, true, &last)) {
        source->after = last.id;
        stream_id_decrement(&source->after);
    }
    return true;
}

/* False if no entry comes after that ID. */
static bool walk_after(const struct stream *stream, struct stream_id after,
                       struct stream_walk *walk)
{
    struct stream_entry first;

    if (!stream || !stream_id_less(after, stream->last_id))
        return false;
    stream_id_increment(&after);
    *walk = stream_walk(stream, (struct id_range){after, STREAM_ID_MAX}, false);

    struct stream_walk ahead = *walk;

    return stream_next(&ahead, &first);
}

/* RESP3 has a map from keys to entries, where RESP2 has a list of pairs. */
static void reply_key(struct call *call, struct bytes key)
{
    if (!reply_is_resp3(call))
        reply_array(call, 2);
    reply_bulk(call, key);
}

static size_t deliver_new(struct delivery *delivery, const struct read_args *args,
                          struct stream_walk walk)
{
    struct stream_group *group = delivery->to.group;
    struct stream_entry entry;
    size_t count = 0;

    for (; count < (size_t)args->count && stream_next(&walk, &entry); count++) {
        reply_entry(delivery->call, entry);
        stream_group_advance(delivery->to.stream, group, entry.id);
        if (args->no_ack)
            continue;

        /* It is pending already if the group was set back. */
        struct pending *pending = sorted_map_find(&group->pending, ID_KEY(entry.id));

        delivery_hand_over(delivery, pending ? pending : pending_add(group, entry.id), 1);
    }
    return count;
}

static size_t deliver_again(struct delivery *delivery, const struct read_args *args,
                            struct stream_id after)
{
    const struct sorted_map *owned = &delivery->consumer->pending;
    size_t first = sorted_map_count_through(owned, ID_KEY(after)), count = 0;
    struct map_walk walk = sorted_map_walk(owned, first, first + (size_t)args->count);
    struct call *call = delivery->call;
    struct stream_entry entry;

    for (struct pending *pending; (pending = sorted_map_next(&walk)); count++) {
        if (stream_find(delivery->to.stream, pending_id(pending), &entry)) {
            reply_entry(call, entry);
            delivery_repeat(delivery, pending);
        } else {
            reply_array(call, 2);
            reply_id(call, pending_id(pending));
            reply_null_array(call);
        }
    }
    return count;
}

/* Each returns whether the stream has a part in the reply. */
static bool serve_group(struct call *call, const struct read_args *args,
                        const struct source *source)
{
    const struct found_group *found = &source->found;
    bool again = !stream_id_equal(source->after, STREAM_ID_MAX);
    struct delivery delivery;
    struct stream_walk walk;

    delivery_begin(&delivery, call, *found, args->consumer);
    if (!again && !walk_after(found->stream, found->group->last_id, &walk))
        return false;
    reply_key(call, found->key);

    struct output_place begun = reply_begin(call);

    reply_end_array(call, begun,
                    again ? deliver_again(&delivery, args, source->after)
                          : deliver_new(&delivery, args, walk));
    delivery_end(&delivery);
    return true;
}

static bool serve(struct call *call, const struct read_args *args, const struct source *source)
{
    struct stream_walk walk;

    if (source->found.group)
        return serve_group(call, args, source);
    if (!walk_after(source->found.stream, source->after, &walk))
        return false;
    reply_key(call, source->found.key);
    reply_entries(call, walk, (size_t)args->count);
    return true;
}

/* "$" means the stream's end as it is now, and not as it will be when the command runs again. */
static void wait_for_entries(struct call *call, const struct read_args *args,
                             const struct source *sources)
{
    size_t count = args->keys.count;
    struct id_text *texts = memory_resize(NULL, count, sizeof(*texts));
    struct args_builder retry;

    args_builder_init(&retry, call->argc);
    args_builder_add(&retry, call_args(call));
    for (size_t i = 0; i < count; i++) {
        struct bytes *id = &retry.at[call->argc - count + i];

        if (bytes_is(*id, "$"))
            *id = stream_id_format(&texts[i], sources[i].after);
    }
    call_block(call, (struct block){args->keys, TYPE_STREAM, args->timeout_ms, args_built(&retry),
                                    .wakes_if_gone = args->group.data});
    args_builder_release(&retry);
    memory_free(texts);
}

static void read_sources(struct call *call, const struct read_args *args, struct source *sources)
{
    struct args keys = args->keys;
    struct output_place begun = reply_begin(call);
    size_t served = 0;

    for (size_t i = 0; i < keys.count; i++) {
        struct bytes id = keys.at[keys.count + i];

        if (args->group.data ? !find_group_source(call, keys.at[i], args->group, id, &sources[i])
                             : !find_source(call, keys.at[i], id, &sources[i]))
            return;
    }
    for (size_t i = 0; i < keys.count; i++)
        served += serve(call, args, &sources[i]);
    if (served)
        (reply_is_resp3(call) ? reply_end_map : reply_end_array)(call, begun, served);
    else if (args->timeout_ms >= 0)
        wait_for_entries(call, args, sources);
    else
        reply_null_array(call);
}

static void cmd_xread(struct call *call)
{
    struct source few[FEW_SOURCES], *sources = few;
    struct read_args args;

    if (!read_arguments(call, &args))
        return;
    if (args.keys.count > FEW_SOURCES)
        sources = memory_resize(NULL, args.keys.count, sizeof(*sources));
    read_sources(call, &args, sources);
    if (sources != few)
        memory_free(sources);
}

const struct command stream_read_commands[] = {
    {"xread", cmd_xread, .arity = -4, .variant = ALONE, .flags = CMD_READ | CMD_BLOCKING,
     .acl = ACL_STREAM, .find_keys = find_keys,
     .syntax = "[COUNT count] [BLOCK milliseconds] STREAMS key [key ...] id [id ...]",
     .summary = "Reads the entries after an ID in each of several streams, and may wait for some."},
    {"xreadgroup", cmd_xread, .arity = -7, .variant = IN_GROUP, .flags = CMD_WRITE | CMD_BLOCKING,
     .acl = ACL_STREAM, .find_keys = find_keys,
     .syntax = "GROUP group consumer [COUNT count] [BLOCK milliseconds] [NOACK] STREAMS key "
               "[key ...] id [id ...]",
     .summary = "Gives a consumer the entries that are new to its group, or its pending ones."},
    {0},
};
