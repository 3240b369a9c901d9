/* The hash commands that say FIELDS, most of which are about the fields' deadlines. */
#include "common/base/args_builder.h"
#include "node/commands/field_options.h"
#include "node/commands/tables.h"

/* What is replied for a field. */
enum { NO_FIELD = -2, NO_DEADLINE = -1, CONDITION_UNMET = 0, CHANGED = 1, REMOVED = 2 };

typedef bool options_reader(struct call *call, struct field_options *options);

/* Begins the reply, which has an element for each field. A wrong type is reported before a wrong
 * option. */
static bool begin(struct call *call, options_reader *read, struct field_options *options,
                  struct entry **entry)
{
    *options = (struct field_options){0};
    if (!call_find(call, call->argv[1], TYPE_HASH, entry) || !read(call, options))
        return false;
    call_expire_fields(call, entry, options->names);
    reply_array(call, options->names.count);
    return true;
}

/* States a change by a command that is `head` and then `tail`. */
static void state_joined(struct call *call, struct entry *entry, const char *event,
                         struct args head, struct args tail)
{
    struct args_builder command;

    args_builder_init(&command, head.count + tail.count);
    args_builder_add(&command, head);
    args_builder_add(&command, tail);
    call_hash_effect(call, entry, event, args_built(&command));
    args_builder_release(&command);
}

/* One deadline that is being given to some fields: 0 clears theirs, and one that has come removes
 * them. */
struct retiming {
    struct call *call;
    struct entry *entry;
    int64_t deadline_ms;
    bool removes;
    struct buffer changed; /* names */
};

static struct retiming retiming_to(struct call *call, struct entry *entry, int64_t deadline_ms)
{
    return (struct retiming){call, entry, deadline_ms,
                             .removes = deadline_ms && deadline_has_come(call, deadline_ms)};
}

/* For a field that is there. */
static void retime(struct retiming *retiming, struct bytes name)
{
    if (retiming->removes)
        hash_remove(entry_value(retiming->entry), name);
    else
        hash_set_deadline(entry_value(retiming->entry), name, retiming->deadline_ms);
    BUFFER_PUSH(&retiming->changed, struct bytes, name);
}

static void end_retiming(struct retiming *retiming)
{
    struct args names = {BUFFER_ITEMS(&retiming->changed, struct bytes),
                         BUFFER_COUNT(&retiming->changed, struct bytes)};
    struct call *call = retiming->call;
    struct bytes key = call->argv[1];
    struct digits digits[2];

    if (!names.count)
        return;

    struct bytes count = number_format(&digits[0], (int64_t)names.count);
    struct bytes time = number_format(&digits[1], retiming->deadline_ms);

    if (retiming->removes)
        state_joined(call, retiming->entry, "hdel", ARGV(BYTES("HDEL"), key), names);
    else if (retiming->deadline_ms)
        state_joined(call, retiming->entry, "hexpire",
                     ARGV(BYTES("HPEXPIREAT"), key, time, BYTES("FIELDS"), count), names);
    else
        state_joined(call, retiming->entry, "hpersist",
                     ARGV(BYTES("HPERSIST"), key, BYTES("FIELDS"), count), names);
    buffer_release(&retiming->changed);
}

/* Gives the field the options' deadline, or with none clears its own, and tells what happened. */
static int retime_if_allowed(struct retiming *retiming, const struct field_options *options,
                             struct bytes name)
{
    struct hash_field field;

    if (!call_get_field(retiming->call, retiming->entry, name, &field))
        return NO_FIELD;
    if (!options->deadline_ms && !field.deadline_ms)
        return NO_DEADLINE;
    if (!deadline_allows(&options->condition, field.deadline_ms, options->deadline_ms))
        return CONDITION_UNMET;
    retime(retiming, name);
    return retiming->removes ? REMOVED : CHANGED;
}

static void retime_each(struct call *call, options_reader *read)
{
    struct field_options options;
    struct entry *entry;

    if (!begin(call, read, &options, &entry))
        return;

    struct retiming retiming = retiming_to(call, entry, options.deadline_ms);

    for (size_t i = 0; i < options.names.count; i++)
        reply_integer(call, retime_if_allowed(&retiming, &options, field_name(options.names, i)));
    end_retiming(&retiming);
}

static void cmd_hexpire(struct call *call)
{
    retime_each(call, field_options_expire);
}

static void cmd_hpersist(struct call *call)
{
    retime_each(call, field_options_plain);
}

static void cmd_httl(struct call *call)
{
    struct field_options options;
    struct hash_field field;
    struct entry *entry;

    if (!begin(call, field_options_plain, &options, &entry))
        return;
    for (size_t i = 0; i < options.names.count; i++) {
        if (!call_get_field(call, entry, field_name(options.names, i), &field))
            reply_integer(call, NO_FIELD);
        else
            reply_integer(call, field.deadline_ms
                                    ? deadline_as_asked(call, field.deadline_ms, ROUND_UP)
                                    : NO_DEADLINE);
    }
}

static void cmd_hgetex(struct call *call)
{
    struct field_options options;
    struct entry *entry;

    if (!begin(call, field_options_getex, &options, &entry))
        return;

    struct retiming retiming = retiming_to(call, entry, options.deadline_ms);

    for (size_t i = 0; i < options.names.count; i++) {
        struct bytes name = field_name(options.names, i);

        if (reply_field_value(call, entry, name) && (options.deadline_ms || options.persist))
            retime_if_allowed(&retiming, &options, name);
    }
    end_retiming(&retiming);
}

static void cmd_hgetdel(struct call *call)
{
    struct field_options options;
    struct entry *entry;

    if (!begin(call, field_options_plain, &options, &entry))
        return;

    struct retiming removal = {call, entry, .removes = true};

    for (size_t i = 0; i < options.names.count; i++)
        if (reply_field_value(call, entry, field_name(options.names, i)))
            retime(&removal, field_name(options.names, i));
    end_retiming(&removal);
}

static bool may_set(const struct call *call, const struct entry *entry,
                    const struct field_options *options)
{
    struct hash_field field;

    if (!options->if_none_exists && !options->if_all_exist)
        return true;
    for (size_t i = 0; i < options->names.count; i++)
        if (call_get_field(call, entry, field_name(options->names, i), &field) !=
            options->if_all_exist)
            return false;
    return true;
}

static void set_with_deadline(struct call *call, struct entry *entry,
                              const struct field_options *options)
{
    struct retiming retiming = retiming_to(call, entry, options->deadline_ms);
    struct field_names names = options->names;
    struct digits digits[2];

    call_set_fields(call, &retiming.entry, names, retiming.removes ? 0 : options->deadline_ms);
    call_effect(call, call->argv[1], EVENT(HASH, "hset"), NO_COMMAND);
    if (retiming.removes) {
        for (size_t i = 0; i < names.count; i++)
            retime(&retiming, field_name(names, i));
        end_retiming(&retiming);
        return;
    }
    state_joined(call, retiming.entry, "hexpire",
                 ARGV(BYTES("HSETEX"), call->argv[1], BYTES("PXAT"),
                      number_format(&digits[0], options->deadline_ms), BYTES("FIELDS"),
                      number_format(&digits[1], (int64_t)names.count)),
                 (struct args){names.first, names.count * names.step});
}

static void cmd_hsetex(struct call *call)
{
    struct field_options options = {0};
    struct entry *entry;
    struct digits digits;

    if (!field_options_setex(call, &options) || !call_find_hash(call, options.names, &entry))
        return;

    bool sets = may_set(call, entry, &options);

    if (sets && options.deadline_ms) {
        set_with_deadline(call, entry, &options);
    } else if (sets) {
        call_set_fields(call, &entry, options.names,
                        options.keep_deadline ? HASH_KEEP_DEADLINE : 0);
        /* Not as called: Valkey takes options only in front of the fields. */
        state_joined(call, entry, "hset",
                     options.keep_deadline
                         ? ARGV(BYTES("HSETEX"), call->argv[1], BYTES("KEEPTTL"), BYTES("FIELDS"),
                                number_format(&digits, (int64_t)options.names.count))
                         : ARGV(BYTES("HSET"), call->argv[1]),
                     (struct args){options.names.first, options.names.count * options.names.step});
    }
    reply_integer(call, sets);
}

#define FIELDS "FIELDS count field [field ...]"
#define TIMES "EX seconds | PX ms | EXAT unix-seconds | PXAT unix-ms"
#define WRITES(access) .flags = CMD_WRITE | CMD_FAST, .acl = ACL_HASH, .keys = {ONE_KEY(access)}
#define SETS_TIME(form, time)                                                                      \
    cmd_hexpire, .variant = (form), .arity = -6, WRITES(KEY_UPDATE),                               \
                 .syntax = "key " time " [NX | XX | GT | LT] " FIELDS
#define TELLS_TIME(form)                                                                           \
    cmd_httl, .variant = (form), .arity = -5, .flags = CMD_READ | CMD_FAST, .acl = ACL_HASH,       \
              .keys = {ONE_KEY(KEY_READ)}, .syntax = "key " FIELDS

const struct command hash_field_commands[] = {
    {"hexpire", SETS_TIME(OPT_IN_SECONDS, "seconds"),
     .summary = "Gives fields a time to live, in seconds."},
    {"hpexpire", SETS_TIME(OPT_IN_MILLIS, "ms"),
     .summary = "Gives fields a time to live, in milliseconds."},
    {"hexpireat", SETS_TIME(OPT_AT_SECONDS, "unix-seconds"),
     .summary = "Gives fields a deadline, in seconds."},
    {"hpexpireat", SETS_TIME(OPT_AT_MILLIS, "unix-ms"),
     .summary = "Gives fields a deadline, in milliseconds."},
    {"httl", TELLS_TIME(OPT_IN_SECONDS), .summary = "Tells how many seconds fields have left."},
    {"hpttl", TELLS_TIME(OPT_IN_MILLIS),
     .summary = "Tells how many milliseconds fields have left."},
    {"hexpiretime", TELLS_TIME(OPT_AT_SECONDS), .summary = "Tells fields' deadlines, in seconds."},
    {"hpexpiretime", TELLS_TIME(OPT_AT_MILLIS),
     .summary = "Tells fields' deadlines, in milliseconds."},
    {"hpersist", cmd_hpersist, .arity = -5, WRITES(KEY_UPDATE), .syntax = "key " FIELDS,
     .summary = "Clears fields' deadlines."},
    {"hgetex", cmd_hgetex, .arity = -5, WRITES(KEY_READ | KEY_UPDATE),
     .syntax = "key [" TIMES " | PERSIST] " FIELDS,
     .summary = "Reads fields and sets or clears their deadlines."},
    {"hgetdel", cmd_hgetdel, .arity = -5, WRITES(KEY_READ | KEY_DELETE), .syntax = "key " FIELDS,
     .summary = "Reads fields and removes them."},
    {"hsetex", cmd_hsetex, .arity = -6, .flags = CMD_WRITE | CMD_GROWS | CMD_FAST, .acl = ACL_HASH,
     .keys = {ONE_KEY(KEY_UPDATE)},
     .syntax = "key [FNX | FXX] [" TIMES " | KEEPTTL] FIELDS count field value [field value ...]",
     .summary = "Sets fields with a deadline, perhaps only if none or all of them are there."},
    {0},
};
