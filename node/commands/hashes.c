/* Hashes, apart from the commands that say FIELDS. */
#include "common/base/real.h"
#include "node/commands/hash_access.h"
#include "node/commands/sample.h"
#include "node/commands/scan.h"
#include "node/commands/tables.h"
#include "node/keyspace/parts.h"

#include <math.h>

static struct field_names one_name(const struct call *call)
{
    return (struct field_names){call->argv + 2, 1, 1};
}

static struct field_names all_names(const struct call *call, size_t step)
{
    return (struct field_names){call->argv + 2, (call->argc - 2) / step, step};
}

enum hset_variant { REPLIES_COUNT, REPLIES_OK };

static void cmd_hset(struct call *call)
{
    struct entry *entry;

    if (call->argc % 2) {
        reply_wrong_arity(call);
        return;
    }
    if (!call_find_hash(call, all_names(call, 2), &entry))
        return;

    size_t added = call_set_fields(call, &entry, all_names(call, 2), 0);

    call_hash_effect(call, entry, "hset", AS_CALLED);
    if (call->command->variant == REPLIES_OK)
        reply_ok(call);
    else
        reply_count(call, added);
}

static void cmd_hsetnx(struct call *call)
{
    struct hash_field field;
    struct entry *entry;

    if (!call_find_hash(call, one_name(call), &entry))
        return;

    bool is_new = !call_get_field(call, entry, call->argv[2], &field);

    if (is_new) {
        call_set_fields(call, &entry, all_names(call, 2), 0);
        call_hash_effect(call, entry, "hset", AS_CALLED);
    }
    reply_integer(call, is_new);
}

static void cmd_hdel(struct call *call)
{
    struct entry *entry;
    size_t removed = 0;

    if (!call_find_hash(call, all_names(call, 1), &entry))
        return;
    for (size_t i = 2; entry && i < call->argc; i++)
        removed += hash_remove(entry_value(entry), call->argv[i]);
    if (removed)
        call_hash_effect(call, entry, "hdel", AS_CALLED);
    reply_count(call, removed);
}

/* The field that an increment names. A missing one is 0, with no deadline. */
static bool find_counter(struct call *call, struct entry **entry, struct hash_field *field)
{
    if (!call_find_hash(call, one_name(call), entry))
        return false;
    if (!call_get_field(call, *entry, call->argv[2], field))
        *field = (struct hash_field){.value = BYTES("0")};
    return true;
}

static void set_counter(struct call *call, struct entry *entry, struct bytes text,
                        struct args command)
{
    hash_set(call_edit_hash(call, &entry), call->argv[2], text, HASH_KEEP_DEADLINE,
             call_keyspace(call)->limits);
    call_hash_effect(call, entry, call->command->name, command);
}

static void cmd_hincrby(struct call *call)
{
    struct hash_field field;
    struct digits digits;
    struct entry *entry;
    int64_t amount, number;

    if (!call_integer(call, call->argv[3], &amount) || !find_counter(call, &entry, &field))
        return;
    if (!number_parse(field.value, &number)) {
        reply_error(call, "ERR hash value is not an integer");
    } else if (__builtin_add_overflow(number, amount, &number)) {
        reply_error(call, "ERR increment or decrement would overflow");
    } else {
        set_counter(call, entry, number_format(&digits, number), AS_CALLED);
        reply_integer(call, number);
    }
}

static bool read_finite(struct call *call, struct bytes text, long double *number)
{
    if (!real_parse_long(text, number))
        return REFUSE(call, "ERR value is not a valid float");
    return isfinite(*number) || REFUSE(call, "ERR value is NaN or Infinity");
}

/* The stream gets the result, since another machine may round differently. */
static void cmd_hincrbyfloat(struct call *call)
{
    struct bytes key = call->argv[1], name = call->argv[2];
    long double amount, number;
    struct hash_field field;
    struct entry *entry;

    if (!read_finite(call, call->argv[3], &amount) || !find_counter(call, &entry, &field))
        return;
    if (!real_parse_long(field.value, &number)) {
        reply_error(call, "ERR hash value is not a float");
        return;
    }
    if (!isfinite(number + amount)) {
        reply_error(call, "ERR increment would produce NaN or Infinity");
        return;
    }

    struct buffer text = {0};

    real_append_long(&text, number + amount);

    struct bytes sum = buffer_bytes(&text);

    set_counter(call, entry, sum,
                field.deadline_ms ? ARGV(BYTES("HSETEX"), key, BYTES("KEEPTTL"), BYTES("FIELDS"),
                                         BYTES("1"), name, sum)
                                  : ARGV(BYTES("HSET"), key, name, sum));
    reply_bulk(call, sum);
    buffer_release(&text);
}

static void cmd_hget(struct call *call)
{
    struct entry *entry;

    if (call_find_hash(call, one_name(call), &entry))
        reply_field_value(call, entry, call->argv[2]);
}

static void cmd_hmget(struct call *call)
{
    struct entry *entry;

    if (!call_find_hash(call, all_names(call, 1), &entry))
        return;
    reply_array(call, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        reply_field_value(call, entry, call->argv[i]);
}

static void cmd_hexists(struct call *call)
{
    struct hash_field field;
    struct entry *entry;

    if (call_find_hash(call, one_name(call), &entry))
        reply_integer(call, call_get_field(call, entry, call->argv[2], &field));
}

static void cmd_hstrlen(struct call *call)
{
    struct hash_field field;
    struct entry *entry;

    if (call_find_hash(call, one_name(call), &entry))
        reply_count(call,
                    call_get_field(call, entry, call->argv[2], &field) ? field.value.length : 0);
}

/* Like DBSIZE, it counts what is past its time until that has been removed. */
static void cmd_hlen(struct call *call)
{
    struct entry *entry;

    if (call_find_hash(call, NO_FIELDS, &entry))
        reply_count(call, hash_count(entry_value_or_none(entry)));
}

/* The elements that are not past their time. `live` holds their list. */
static struct elements keep_live(const struct call *call, struct value hash,
                                 struct elements elements, struct buffer *live)
{
    struct hash_field field;

    for (struct element_walk walk = element_walk(elements); element_next(&walk);) {
        hash_read(hash, walk.at, &field);
        if (!keyspace_is_past(call_keyspace(call), field.deadline_ms))
            BUFFER_PUSH(live, union element, walk.at);
    }
    return elements_listed(live);
}

static bool hides_fields(const struct call *call, const struct entry *entry)
{
    return entry && parts_are_due(call_keyspace(call), entry);
}

enum listing { NAMES = 1, VALUES = 2, BOTH = NAMES | VALUES };

static void reply_parts(struct call *call, const struct hash_field *field, enum listing listing)
{
    if (listing & NAMES)
        reply_bulk(call, field->name);
    if (listing & VALUES)
        reply_bulk(call, field->value);
}

static void cmd_list(struct call *call)
{
    enum listing listing = call->command->variant;
    struct buffer live = {0};
    struct hash_field field;
    struct entry *entry;

    if (!call_find_hash(call, NO_FIELDS, &entry))
        return;

    struct value hash = entry_value_or_none(entry);
    struct elements elements = hash_elements(hash);

    if (hides_fields(call, entry))
        elements = keep_live(call, hash, elements, &live);
    (listing == BOTH ? reply_map : reply_array)(call, elements.count);
    for (struct element_walk walk = element_walk(elements); element_next(&walk);) {
        hash_read(hash, walk.at, &field);
        reply_parts(call, &field, listing);
    }
    buffer_release(&live);
}

static void reply_field(struct call *call, struct value hash, union element element,
                        bool with_value)
{
    struct hash_field field;

    hash_read(hash, element, &field);
    reply_parts(call, &field, with_value ? BOTH : NAMES);
}

/* Listing the live fields takes a walk, so that is done only if a first draw meets a hidden one. */
static void sample_live_fields(struct call *call, const struct sample_args *args, struct value hash)
{
    struct elements all = hash_elements(hash);
    struct buffer drawn = {0}, live = {0};

    if (sample_draw(call, args, all, &drawn)) {
        struct elements sample = elements_listed(&drawn);

        if (keep_live(call, hash, sample, &live).count == sample.count) {
            sample_reply_drawn(call, args, hash, all.count, sample, reply_field);
        } else {
            buffer_clear(&live);
            sample_reply(call, args, hash, keep_live(call, hash, all, &live), reply_field);
        }
    }
    buffer_release(&drawn);
    buffer_release(&live);
}

static void cmd_hrandfield(struct call *call)
{
    struct sample_args args;
    struct entry *entry;

    if (!sample_read_args(call, "WITHVALUES", &args) || !call_find_hash(call, NO_FIELDS, &entry))
        return;

    struct value hash = entry_value_or_none(entry);

    if (hides_fields(call, entry))
        sample_live_fields(call, &args, hash);
    else
        sample_reply(call, &args, hash, hash_elements(hash), reply_field);
}

static size_t reply_if_matching(struct call *call, const struct scan_args *args, struct value hash,
                                union element element)
{
    struct hash_field field;

    hash_read(hash, element, &field);
    if (!scan_matches(args, field.name) || keyspace_is_past(call_keyspace(call), field.deadline_ms))
        return 0;
    reply_parts(call, &field, args->no_values ? NAMES : BOTH);
    return args->no_values ? 1 : 2;
}

static void cmd_hscan(struct call *call)
{
    struct scan_args args;
    struct entry *entry;

    if (!scan_read_cursor(call, &args) || !call_find_hash(call, NO_FIELDS, &entry))
        return;

    struct value hash = entry_value_or_none(entry);

    scan_elements(call, &args, hash, hash_elements(hash), reply_if_matching);
}

#define READS(how, access) .flags = CMD_READ | (how), .acl = ACL_HASH, .keys = {ONE_KEY(access)}
#define WRITES(how, access)                                                                        \
    .flags = CMD_WRITE | CMD_FAST | (how), .acl = ACL_HASH, .keys = {ONE_KEY(access)}

const struct command hash_commands[] = {
    {"hset", cmd_hset, .variant = REPLIES_COUNT, .arity = -4, WRITES(CMD_GROWS, KEY_UPDATE),
     .member_at = 2, .syntax = "key field value [field value ...]",
     .summary = "Sets fields, clearing their deadlines, and counts the new ones."},
    {"hmset", cmd_hset, .variant = REPLIES_OK, .arity = -4, WRITES(CMD_GROWS, KEY_UPDATE),
     .member_at = 2, .syntax = "key field value [field value ...]",
     .summary = "The same as HSET, but replies OK."},
    {"hsetnx", cmd_hsetnx, .arity = 4, WRITES(CMD_GROWS, KEY_INSERT), .member_at = 2,
     .syntax = "key field value", .summary = "Sets a field unless it is there."},
    {"hdel", cmd_hdel, .arity = -3, WRITES(0, KEY_DELETE), .member_at = 2,
     .syntax = "key field [field ...]", .summary = "Removes fields, and counts them."},
    {"hincrby", cmd_hincrby, .arity = 4, WRITES(CMD_GROWS, KEY_READ | KEY_UPDATE), .member_at = 2,
     .syntax = "key field amount", .summary = "Adds to a field that holds an integer."},
    {"hincrbyfloat", cmd_hincrbyfloat, .arity = 4, WRITES(CMD_GROWS, KEY_READ | KEY_UPDATE),
     .member_at = 2, .syntax = "key field amount",
     .summary = "Adds to a field whose number may have a fraction."},
    {"hget", cmd_hget, .arity = 3, READS(CMD_FAST, KEY_READ), .member_at = 2, .syntax = "key field",
     .summary = "Reads a field."},
    {"hmget", cmd_hmget, .arity = -3, READS(CMD_FAST, KEY_READ), .syntax = "key field [field ...]",
     .summary = "Reads several fields."},
    {"hexists", cmd_hexists, .arity = 3, READS(CMD_FAST, 0), .member_at = 2, .syntax = "key field",
     .summary = "Tells whether a field is there."},
    {"hstrlen", cmd_hstrlen, .arity = 3, READS(CMD_FAST, 0), .member_at = 2, .syntax = "key field",
     .summary = "Tells the length of a field's value."},
    {"hlen", cmd_hlen, .arity = 2, READS(CMD_FAST, 0), .syntax = "key",
     .summary = "Counts the fields."},
    {"hkeys", cmd_list, .variant = NAMES, .arity = 2, READS(0, KEY_READ), .syntax = "key",
     .summary = "Lists the names of all the fields."},
    {"hvals", cmd_list, .variant = VALUES, .arity = 2, READS(0, KEY_READ), .syntax = "key",
     .summary = "Lists the values of all the fields."},
    {"hgetall", cmd_list, .variant = BOTH, .arity = 2, READS(0, KEY_READ), .syntax = "key",
     .summary = "Lists all the fields with their values."},
    {"hrandfield", cmd_hrandfield, .arity = -2, READS(0, KEY_READ),
     .syntax = "key [count [WITHVALUES]]",
     .summary = "Draws fields at random: distinct ones, or with repeats if the count is negative."},
    {"hscan", cmd_hscan, .arity = -3, READS(0, KEY_READ), .options = scan_options,
     .options_from = 3, .syntax = "key cursor [MATCH pattern] [COUNT count] [NOVALUES]",
     .summary = "Lists the fields a few at a time."},
    {0},
};
