/* A stream's entries: adding, trimming, deleting and ranges. */
#include "common/base/args_builder.h"
#include "node/commands/stream_access.h"
#include "node/commands/tables.h"

enum { PACKS_PER_TRIM = 100, USUAL_TRIM = 10000, LARGEST_TRIM = 1000000 };

/* The options of XTRIM, which XADD has too. */
struct trim_args {
    bool given;
    struct stream_trim trim;
    bool keeps_all; /* MINID 0 */
    int64_t limit;  /* -1 if not given */
    bool no_new_stream;
};

static bool read_threshold(struct arg_cursor *cursor, bool by_length, struct trim_args *args)
{
    struct call *call = cursor->call;
    int64_t length = 0;

    if (args->given)
        return REFUSE(call, "ERR syntax error, MAXLEN and MINID options at the same time are not "
                            "compatible");
    args->given = true;
    if (cursor_left(cursor) > 1 && !cursor_skip(cursor, "="))
        args->trim.whole_packs = cursor_skip(cursor, "~");
    if (by_length) {
        if (!cursor_integer(cursor, &length))
            return false;
        args->trim.keep_length = (size_t)length;
        return length >= 0 || REFUSE(call, "ERR The MAXLEN argument must be >= 0.");
    }
    if (!call_id(call, call->argv[cursor->next++], &args->trim.through))
        return false;
    args->keeps_all = !stream_id_decrement(&args->trim.through);
    return true;
}

/* Stops at the first word that is none of them. */
static bool read_trim_options(struct arg_cursor *cursor, bool adding, struct trim_args *args)
{
    *args = (struct trim_args){.trim.through = STREAM_ID_MAX, .limit = -1};
    for (bool ok = true; ok;) {
        bool has_value = cursor_left(cursor) > 1;

        if (has_value && cursor_skip(cursor, "MAXLEN"))
            ok = read_threshold(cursor, true, args);
        else if (has_value && cursor_skip(cursor, "MINID"))
            ok = read_threshold(cursor, false, args);
        else if (has_value && cursor_skip(cursor, "LIMIT"))
            ok = cursor_integer(cursor, &args->limit) &&
                 (args->limit >= 0 || REFUSE(cursor->call, "ERR The LIMIT argument must be >= 0."));
        else if (adding && cursor_skip(cursor, "NOMKSTREAM"))
            args->no_new_stream = true;
        else
            return true;
    }
    return false;
}

static bool settle_trim(struct call *call, bool required, struct trim_args *args)
{
    const struct keyspace *keyspace = call_keyspace(call);
    size_t pack_entries = (size_t)MIN(keyspace->limits->stream_node_entries, LARGEST_TRIM);

    if (args->limit > 0 && !args->given)
        return REFUSE(call, "ERR syntax error, LIMIT cannot be used without specifying a trimming "
                            "strategy");
    if (required && !args->given)
        return REFUSE(call, "ERR syntax error, XTRIM must be called with a trimming strategy");
    if (keyspace->effects.replaying) /* Redis makes a trim exact, and leaves its LIMIT in */
        return true;
    if (!args->trim.whole_packs)
        return args->limit < 0 ||
               REFUSE(call, "ERR syntax error, LIMIT cannot be used without the special ~ option");
    if (args->limit >= 0)
        args->trim.most = (size_t)args->limit;
    else
        args->trim.most =
            pack_entries ? MIN(PACKS_PER_TRIM * pack_entries, LARGEST_TRIM) : USUAL_TRIM;
    return true;
}

static size_t trim(struct stream *stream, const struct trim_args *args)
{
    return args->given && !args->keeps_all ? stream_trim(stream, &args->trim) : 0;
}

/* A follower's packs may be cut elsewhere, so it is told the length that came out. */
static void cmd_xtrim(struct call *call)
{
    struct arg_cursor cursor = {call, 2};
    struct bytes key = call->argv[1];
    struct trim_args args;
    struct stream *stream;
    struct digits digits;

    if (!read_trim_options(&cursor, false, &args))
        return;
    if (cursor_left(&cursor)) {
        reply_syntax_error(call);
        return;
    }
    if (!settle_trim(call, true, &args) || !call_stream(call, key, &stream))
        return;

    size_t count = stream ? trim(stream, &args) : 0;

    if (count)
        call_effect(call, key, EVENT(STREAM, "xtrim"),
                    ARGV(BYTES("XTRIM"), key, BYTES("MAXLEN"),
                         number_format(&digits, (int64_t)stream->length)));
    reply_count(call, count);
}

struct new_id {
    enum { ID_GIVEN, ID_NEXT_SEQ, ID_NEXT } how;
    struct stream_id id;
};

static bool read_new_id(struct call *call, struct bytes text, struct new_id *wanted)
{
    struct bytes seq = text, ms = bytes_cut(&seq, '-');

    *wanted = (struct new_id){ID_GIVEN};
    if (bytes_is(text, "*"))
        wanted->how = ID_NEXT;
    else if (bytes_is(seq, "*"))
        wanted->how = ID_NEXT_SEQ;
    return wanted->how == ID_NEXT ||
           call_id(call, wanted->how == ID_NEXT_SEQ ? ms : text, &wanted->id);
}

static bool choose_id(struct call *call, struct stream_id last, struct new_id *wanted)
{
    struct stream_id next = last;

    if (!stream_id_increment(&next))
        return REFUSE(call, "ERR The stream has exhausted the last possible ID, unable to add more "
                            "items");
    if (wanted->how == ID_NEXT)
        wanted->id.ms = MAX((uint64_t)call->now_ms, next.ms);
    if (wanted->how != ID_GIVEN && wanted->id.ms == next.ms)
        wanted->id = next;
    return stream_id_less(last, wanted->id) ||
           REFUSE(call, "ERR The ID specified in XADD is equal or smaller than the target stream "
                        "top item");
}

static bool read_xadd(struct call *call, struct trim_args *args, struct new_id *wanted,
                      struct args *pairs)
{
    struct arg_cursor cursor = {call, 2};

    if (!read_trim_options(&cursor, true, args) ||
        (cursor_left(&cursor) && !read_new_id(call, call->argv[cursor.next++], wanted)) ||
        !settle_trim(call, false, args))
        return false;
    *pairs = args_after(call_args(call), cursor.next);
    if (!pairs->count || pairs->count % 2) {
        reply_wrong_arity(call);
        return false;
    }
    return wanted->how != ID_GIVEN || !stream_id_is_zero(wanted->id) ||
           REFUSE(call, "ERR The ID specified in XADD must be greater than 0-0");
}

static void state_addition(struct call *call, const struct stream *stream, struct bytes id,
                           struct args pairs, bool trimmed)
{
    struct bytes key = call->argv[1];
    struct args_builder command;
    struct digits digits;

    args_builder_init(&command, pairs.count + 5);
    args_builder_add(&command, ARGV(BYTES("XADD"), key));
    if (trimmed)
        args_builder_add(&command,
                         ARGV(BYTES("MAXLEN"), number_format(&digits, (int64_t)stream->length)));
    args_builder_add(&command, ARGV(id));
    args_builder_add(&command, pairs);
    call_effect(call, key, EVENT(STREAM, "xadd"), args_built(&command));
    if (trimmed)
        call_effect(call, key, EVENT(STREAM, "xtrim"), NO_COMMAND);
    args_builder_release(&command);
}

static void cmd_xadd(struct call *call)
{
    const struct compact_limits *limits = call_keyspace(call)->limits;
    struct new_id wanted = {0};
    struct trim_args args;
    struct stream *stream;
    struct args pairs;
    struct id_text text;

    if (!read_xadd(call, &args, &wanted, &pairs) || !call_stream(call, call->argv[1], &stream))
        return;
    if (!stream && args.no_new_stream) {
        reply_null(call);
        return;
    }
    if (!choose_id(call, stream ? stream->last_id : STREAM_ID_MIN, &wanted))
        return;
    if (!stream_can_hold(pairs)) {
        reply_error(call, "ERR Elements are too large to be stored");
        return;
    }
    if (!stream)
        stream = call_new_stream(call, call->argv[1]);
    stream_append(stream, wanted.id, pairs,
                  (struct pack_limits){(size_t)limits->stream_node_entries,
                                       (size_t)limits->stream_node_bytes});

    struct bytes id = stream_id_format(&text, wanted.id);

    state_addition(call, stream, id, pairs, trim(stream, &args));
    reply_bulk(call, id);
}

static void cmd_xdel(struct call *call)
{
    struct stream *stream;
    size_t count = 0;

    if (!call_stream(call, call->argv[1], &stream) || (stream && !call_all_ids(call, 2)))
        return;
    for (size_t i = 2; stream && i < call->argc; i++)
        count += stream_delete(stream, checked_id(call->argv[i]));
    if (count)
        call_effect(call, call->argv[1], EVENT(STREAM, "xdel"), AS_CALLED);
    reply_count(call, count);
}

struct setid_args {
    int64_t entries_added; /* -1 if not given */
    struct stream_id max_deleted_id;
};

static bool read_entries_added(struct arg_cursor *cursor, void *field)
{
    return cursor_integer(cursor, field) &&
           (*(int64_t *)field >= 0 || REFUSE(cursor->call, "ERR entries_added must be positive"));
}

static bool read_max_deleted(struct arg_cursor *cursor, void *field)
{
    struct call *call = cursor->call;
    struct bytes text;

    return cursor_take(cursor, &text) && call_id(call, text, field) &&
           (!stream_id_less(checked_id(call->argv[2]), *(struct stream_id *)field) ||
            REFUSE(call, "ERR The ID specified in XSETID is smaller than the provided "
                         "max_deleted_entry_id"));
}

static const struct option_spec setid_options[] = {
    {"ENTRIESADDED", OPT_CUSTOM, FIELD(setid_args, entries_added), .parse = read_entries_added},
    {"MAXDELETEDID", OPT_CUSTOM, FIELD(setid_args, max_deleted_id), .parse = read_max_deleted},
    {0},
};

static bool allows_setid(struct call *call, const struct stream *stream, struct stream_id id,
                         int64_t entries_added)
{
    struct stream_entry last;

    if (stream_id_less(id, stream->max_deleted_id))
        return REFUSE(
            call, "ERR The ID specified in XSETID is smaller than current max_deleted_entry_id");
    if (stream_end(stream, true, &last) && stream_id_less(id, last.id))
        return REFUSE(call,
                      "ERR The ID specified in XSETID is smaller than the target stream top item");
    return entries_added < 0 || (size_t)entries_added >= stream->length ||
           REFUSE(call, "ERR The entries_added specified in XSETID is smaller than the target "
                        "stream length");
}

static void cmd_xsetid(struct call *call)
{
    struct setid_args args = {.entries_added = -1};
    struct stream *stream;
    struct stream_id id;

    if (!call_id(call, call->argv[2], &id) || !call_options(call, &args) ||
        !call_existing_stream(call, call->argv[1], &stream) ||
        !allows_setid(call, stream, id, args.entries_added))
        return;
    stream->last_id = id;
    if (!stream_id_is_zero(args.max_deleted_id))
        stream->max_deleted_id = args.max_deleted_id;
    if (args.entries_added >= 0) {
        stream->entries_added = args.entries_added;
        SORTED_MAP_EACH(group, &stream->groups, stream_group)
            stream_group_seek(stream, group, group->last_id, group->entries_read);
    }
    call_effect(call, call->argv[1], STREAM_ASIDE("xsetid"), AS_CALLED);
    reply_ok(call);
}

static void cmd_xlen(struct call *call)
{
    struct stream *stream;

    if (call_stream(call, call->argv[1], &stream))
        reply_count(call, stream ? stream->length : 0);
}

struct range_args {
    int64_t count;
};

static const struct option_spec range_options[] = {
    {"COUNT", OPT_INT, FIELD(range_args, count)},
    {0},
};

enum { FORWARDS, BACKWARDS };

static void cmd_xrange(struct call *call)
{
    bool backwards = call->command->variant == BACKWARDS;
    struct range_args args = {INT64_MAX};
    struct id_range range;
    struct stream *stream;

    if (!call_id_range(call, call->argv[2 + backwards], call->argv[3 - backwards], &range) ||
        !call_options(call, &args) || !call_stream(call, call->argv[1], &stream))
        return;
    if (!stream)
        reply_array(call, 0);
    else if (args.count <= 0)
        reply_null_array(call);
    else
        reply_entries(call, stream_walk(stream, range, backwards), (size_t)args.count);
}

#define TRIM_SYNTAX "<MAXLEN | MINID> [= | ~] threshold [LIMIT count]"
#define READS_RANGE                                                                                \
    .arity = -4, .flags = CMD_READ, .acl = ACL_STREAM, .keys = {ONE_KEY(KEY_READ)},                \
    .options = range_options, .options_from = 4

const struct command stream_commands[] = {
    {"xadd", cmd_xadd, .arity = -5, .flags = CMD_WRITE | CMD_GROWS | CMD_FAST, .acl = ACL_STREAM,
     .keys = {ONE_KEY(KEY_UPDATE)},
     .syntax = "key [NOMKSTREAM] [" TRIM_SYNTAX "] <* | id> field value [field value ...]",
     .summary = "Adds an entry to the end of a stream, and may trim its front."},
    {"xtrim", cmd_xtrim, .arity = -4, .flags = CMD_WRITE, .acl = ACL_STREAM,
     .keys = {ONE_KEY(KEY_DELETE)}, .syntax = "key " TRIM_SYNTAX,
     .summary = "Drops a stream's oldest entries; with ~, only whole packs of them."},
    {"xdel", cmd_xdel, .arity = -3, .flags = CMD_WRITE | CMD_FAST, .acl = ACL_STREAM,
     .keys = {ONE_KEY(KEY_DELETE)}, .syntax = "key id [id ...]",
     .summary = "Deletes entries of a stream."},
    {"xsetid", cmd_xsetid, .arity = -3, .flags = CMD_WRITE | CMD_GROWS | CMD_FAST,
     .acl = ACL_STREAM, .keys = {ONE_KEY(KEY_UPDATE)}, .options = setid_options, .options_from = 3,
     .syntax = "key last-id [ENTRIESADDED entries-added] [MAXDELETEDID max-deleted-id]",
     .summary = "Sets a stream's last ID and its counters."},
    {"xlen", cmd_xlen, .arity = 2, .flags = CMD_READ | CMD_FAST, .acl = ACL_STREAM,
     .keys = {ONE_KEY(0)}, .syntax = "key", .summary = "Counts a stream's entries."},
    {"xrange", cmd_xrange, .variant = FORWARDS, READS_RANGE,
     .syntax = "key start end [COUNT count]",
     .summary = "Reads the entries between two IDs, oldest first."},
    {"xrevrange", cmd_xrange, .variant = BACKWARDS, READS_RANGE,
     .syntax = "key end start [COUNT count]",
     .summary = "Reads the entries between two IDs, newest first."},
    {0},
};
