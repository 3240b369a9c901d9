/* Single bits of a string, and whole strings as sets of bits. */
#include "node/commands/bitmaps.h"

#include "node/commands/tables.h"
#include "node/structures/bitmap.h"

bool call_bit_offset(struct call *call, struct bytes text, unsigned unit_bits, uint64_t *offset)
{
    const struct keyspace *keyspace = call_keyspace(call);
    bool in_units = unit_bits && bytes_starts_with(text, BYTES("#"));
    uint64_t longest =
        keyspace->effects.replaying ? UINT32_MAX : (uint64_t)*keyspace->max_string_bytes;

    return (number_parse_unsigned(bytes_after(text, in_units), offset) &&
            !__builtin_mul_overflow(*offset, in_units ? unit_bits : 1, offset) &&
            *offset / 8 < longest) ||
           REFUSE(call, "ERR bit offset is not an integer or out of range");
}

static void cmd_getbit(struct call *call)
{
    struct entry *entry;
    uint64_t at;

    if (call_bit_offset(call, call->argv[2], 0, &at) &&
        call_find(call, call->argv[1], TYPE_STRING, &entry))
        reply_count(call, bitmap_read(bitmap_of(entry), at, 1));
}

static void cmd_setbit(struct call *call)
{
    struct bytes key = call->argv[1];
    struct entry *entry;
    uint64_t at;
    int64_t bit;

    if (!call_bit_offset(call, call->argv[2], 0, &at) ||
        !call_integer_in(call, call->argv[3], 0, 1, "ERR bit is not an integer or out of range",
                         &bit) ||
        !call_find(call, key, TYPE_STRING, &entry) ||
        !call_allows_length(call, at / 8 + 1, bitmap_of(entry).length))
        return;

    uint64_t old = bitmap_read(bitmap_of(entry), at, 1);

    if (old != (uint64_t)bit || at / 8 >= bitmap_of(entry).length) {
        bitmap_write(keyspace_edit_string(call->db, &entry, key, at / 8 + 1), at, 1, (uint64_t)bit);
        call_effect(call, key, EVENT(STRING, "setbit"), AS_CALLED);
    }
    reply_count(call, old);
}

/* "first last [BYTE | BIT]", both included. */
struct span {
    int64_t first, last;
    unsigned unit_bits;
};

static const struct span whole_string = {0, -1, 8};

/* The unit, if the request goes on to `at`, where it must end. */
static bool read_unit(struct call *call, size_t at, struct span *span)
{
    struct arg_cursor cursor = {call, MIN(at, call->argc)};

    if (cursor_skip(&cursor, "BIT"))
        span->unit_bits = 1;
    else
        cursor_skip(&cursor, "BYTE");
    return !cursor_left(&cursor) || REFUSE(call, "ERR syntax error");
}

/* Unlike in a list, an end that lies before the string means its first unit. */
static struct bit_range range_of(struct span span, struct bytes bitmap)
{
    int64_t length = (int64_t)(bitmap.length * 8 / span.unit_bits);
    int64_t first = span.first < 0 ? MAX(span.first + length, 0) : span.first;
    int64_t last = MIN(span.last < 0 ? MAX(span.last + length, 0) : span.last, length - 1);

    if (first > last)
        return (struct bit_range){0};
    return (struct bit_range){(uint64_t)first * span.unit_bits,
                              (uint64_t)(last + 1) * span.unit_bits};
}

static void cmd_bitcount(struct call *call)
{
    struct span span = whole_string;
    struct entry *entry;

    if (call->argc == 3 || call->argc > 5) {
        reply_syntax_error(call);
        return;
    }
    if (call->argc > 2 && (!call_integer(call, call->argv[2], &span.first) ||
                           !call_integer(call, call->argv[3], &span.last)))
        return;
    if (!read_unit(call, 4, &span) || !call_find(call, call->argv[1], TYPE_STRING, &entry))
        return;
    if (span.first < 0 && span.first > span.last)
        reply_count(call, 0);
    else
        reply_count(call, bitmap_count(bitmap_of(entry), range_of(span, bitmap_of(entry))));
}

static bool read_bitpos_args(struct call *call, int64_t *bit, struct span *span)
{
    if (!call_integer(call, call->argv[2], bit))
        return false;
    if (*bit != 0 && *bit != 1)
        return REFUSE(call, "ERR The bit argument must be 1 or 0.");
    if (call->argc > 6)
        return REFUSE(call, "ERR syntax error");
    return (call->argc < 4 || call_integer(call, call->argv[3], &span->first)) &&
           read_unit(call, 5, span) &&
           (call->argc < 5 || call_integer(call, call->argv[4], &span->last));
}

static void cmd_bitpos(struct call *call)
{
    struct span span = whole_string;
    struct entry *entry;
    int64_t bit;

    if (!read_bitpos_args(call, &bit, &span) ||
        !call_find(call, call->argv[1], TYPE_STRING, &entry))
        return;
    if (!entry) {
        reply_integer(call, bit ? -1 : 0);
        return;
    }

    struct bit_range range = range_of(span, entry_string(entry));
    uint64_t found = bitmap_find(entry_string(entry), range, bit);
    /* Unless an end was given, the string counts as going on with zeros. */
    bool zeros_follow = !bit && call->argc < 5 && range.to;

    reply_integer(call, found < range.to || zeros_follow ? (int64_t)found : -1);
}

static bool read_operation(struct call *call, enum bit_operation *operation)
{
    static const char *const names[] = {
        [BITS_AND] = "AND", [BITS_OR] = "OR", [BITS_XOR] = "XOR", [BITS_NOT] = "NOT"};

    for (*operation = 0; *operation < COUNT_OF(names); ++*operation)
        if (bytes_is(call->argv[1], names[*operation]))
            return *operation != BITS_NOT || call->argc == 4 ||
                   REFUSE(call, "ERR BITOP NOT must be called with a single source key.");
    return REFUSE(call, "ERR syntax error");
}

/* Shorter strings go on with zeros, to `length`. */
static struct blob *combine(struct db *db, struct args keys, enum bit_operation operation,
                            size_t length)
{
    struct blob *result = blob_edit(blob_new(bitmap_of(keyspace_find(db, keys.at[0]))), length);

    for (size_t i = operation != BITS_NOT; i < keys.count; i++) {
        struct bytes operand = bitmap_of(keyspace_find(db, keys.at[i]));

        if (operation == BITS_AND) { /* what lies past the shortest operand is zero for good */
            operand.length = MIN(operand.length, length);
            memset(result->data + operand.length, 0, length - operand.length);
            length = operand.length;
        }
        bitmap_combine(result->data, operand, operation);
    }
    return result;
}

static void cmd_bitop(struct call *call)
{
    struct args keys = args_after(call_args(call), 3);
    enum bit_operation operation;
    struct entry *entry;
    size_t length = 0;

    if (!read_operation(call, &operation))
        return;
    for (size_t i = 0; i < keys.count; i++) {
        if (!call_find(call, keys.at[i], TYPE_STRING, &entry))
            return;
        length = MAX(length, bitmap_of(entry).length);
    }
    call_store(call, call->argv[2], TYPE_STRING,
               value_of(length ? combine(call->db, keys, operation, length) : NULL, 0),
               EVENT(STRING, "set"), AS_CALLED);
    reply_count(call, length);
}

const struct command bitmap_commands[] = {
    {"getbit", cmd_getbit, .arity = 3, .flags = CMD_READ | CMD_FAST, .acl = ACL_BITMAP,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key offset", .summary = "Reads one bit of a string."},
    {"setbit", cmd_setbit, .arity = 4, .flags = CMD_WRITE | CMD_GROWS, .acl = ACL_BITMAP,
     .keys = {ONE_KEY(KEY_READ | KEY_UPDATE)}, .syntax = "key offset bit",
     .summary = "Sets one bit of a string, which grows if need be, and tells what it was."},
    {"bitcount", cmd_bitcount, .arity = -2, .flags = CMD_READ, .acl = ACL_BITMAP,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key [start end [BYTE | BIT]]",
     .summary = "Counts the bits that are set."},
    {"bitpos", cmd_bitpos, .arity = -3, .flags = CMD_READ, .acl = ACL_BITMAP,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key bit [start [end [BYTE | BIT]]]",
     .summary = "Finds the first bit with this value."},
    {"bitop", cmd_bitop, .arity = -4, .flags = CMD_WRITE | CMD_GROWS, .acl = ACL_BITMAP,
     .keys = {KEY_AT(2, KEY_UPDATE | KEY_OVERWRITE), {.first = 3, .last = -1, .access = KEY_READ}},
     .syntax = "<AND | OR | XOR | NOT> destination key [key ...]",
     .summary = "Combines strings bit by bit, and stores the result."},
    {0},
};
