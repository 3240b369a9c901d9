/* BITFIELD: integers of any width at any place in a string. The request is read twice, to check it
 * and then to run it. */
#include "common/format/endian.h"
#include "node/commands/bitmaps.h"
#include "node/commands/tables.h"
#include "node/structures/bitmap.h"

struct step {
    enum { STEP_GET, STEP_SET, STEP_INCRBY, STEP_OVERFLOW } kind;
    enum { WRAP, SATURATE, FAIL_STEP } on_overflow; /* carries over to the next step */
    bool is_signed;
    unsigned width;
    uint64_t at;
    int64_t operand;
};

static bool read_overflow(struct arg_cursor *cursor, struct step *step)
{
    if (cursor_skip(cursor, "WRAP"))
        step->on_overflow = WRAP;
    else if (cursor_skip(cursor, "SAT"))
        step->on_overflow = SATURATE;
    else if (cursor_skip(cursor, "FAIL"))
        step->on_overflow = FAIL_STEP;
    else
        return REFUSE(cursor->call, "ERR Invalid OVERFLOW type specified");
    return true;
}

static bool read_type(struct call *call, struct bytes text, struct step *step)
{
    int64_t width;

    step->is_signed = bytes_starts_with(text, BYTES("i"));
    if ((!step->is_signed && !bytes_starts_with(text, BYTES("u"))) ||
        !number_parse(bytes_after(text, 1), &width) || width < 1 || width > 63 + step->is_signed)
        return REFUSE(call, "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 "
                            "is not supported but i64 is.");
    step->width = (unsigned)width;
    return true;
}

static bool read_step(struct arg_cursor *cursor, struct step *step)
{
    struct call *call = cursor->call;
    size_t left = cursor_left(cursor);

    if (left > 2 && cursor_skip(cursor, "GET"))
        step->kind = STEP_GET;
    else if (left > 3 && cursor_skip(cursor, "SET"))
        step->kind = STEP_SET;
    else if (left > 3 && cursor_skip(cursor, "INCRBY"))
        step->kind = STEP_INCRBY;
    else if (left > 1 && cursor_skip(cursor, "OVERFLOW"))
        step->kind = STEP_OVERFLOW;
    else
        return REFUSE(call, "ERR syntax error");
    if (step->kind == STEP_OVERFLOW)
        return read_overflow(cursor, step);
    return read_type(call, call->argv[cursor->next++], step) &&
           call_bit_offset(call, call->argv[cursor->next++], step->width, &step->at) &&
           (step->kind == STEP_GET || cursor_integer(cursor, &step->operand));
}

static int64_t number_of(const struct step *step, uint64_t bits)
{
    return step->is_signed ? sign_extend(bits, step->width)
                           : (int64_t)(bits & UINT64_MAX >> (64 - step->width));
}

/* What a step that writes makes of `old`. False if it overflows and is to fail. */
static bool result_of(const struct step *step, int64_t old, int64_t *result)
{
    __int128_t most = ((__int128_t)1 << (step->width - step->is_signed)) - 1;
    __int128_t least = step->is_signed ? -most - 1 : 0;
    __int128_t exact = step->operand;

    if (step->kind == STEP_INCRBY)
        exact += old;
    else if (!step->is_signed)
        exact = (uint64_t)step->operand; /* so a negative one is too large */
    if (step->on_overflow == SATURATE)
        exact = MAX(least, MIN(exact, most));
    *result = number_of(step, (uint64_t)exact);
    return *result == exact || step->on_overflow == WRAP;
}

/* Replies, and says whether the string has changed. It is writable unless the step only reads. */
static bool run_step(struct call *call, const struct step *step, struct bytes bitmap)
{
    int64_t old = number_of(step, bitmap_read(bitmap, step->at, step->width)), result = old;

    if (step->kind != STEP_GET && !result_of(step, old, &result)) {
        reply_null(call);
        return false;
    }
    if (result != old)
        bitmap_write((char *)bitmap.data, step->at, step->width, (uint64_t)result);
    reply_integer(call, step->kind == STEP_SET ? old : result);
    return result != old;
}

static void cmd_bitfield(struct call *call)
{
    struct bytes key = call->argv[1];
    struct step step = {0};
    struct entry *entry;
    size_t replies = 0, written_length = 0;

    for (struct arg_cursor cursor = {call, 2}; cursor_left(&cursor);) {
        if (!read_step(&cursor, &step))
            return;
        replies += step.kind != STEP_OVERFLOW;
        if (step.kind == STEP_SET || step.kind == STEP_INCRBY)
            written_length = MAX(written_length, (step.at + step.width + 7) / 8);
    }
    if (written_length && !(call->command->flags & CMD_WRITE)) {
        reply_error(call, "ERR BITFIELD_RO only supports the GET subcommand");
        return;
    }
    if (!call_find(call, key, TYPE_STRING, &entry) ||
        !call_allows_length(call, written_length, bitmap_of(entry).length))
        return;

    bool changed = written_length > bitmap_of(entry).length;

    if (written_length)
        keyspace_edit_string(call->db, &entry, key, written_length);
    reply_array(call, replies);
    step.on_overflow = WRAP;
    for (struct arg_cursor cursor = {call, 2}; cursor_left(&cursor) && read_step(&cursor, &step);)
        if (step.kind != STEP_OVERFLOW)
            changed |= run_step(call, &step, bitmap_of(entry));
    if (changed)
        call_effect(call, key, EVENT(STRING, "setbit"), AS_CALLED);
}

static bool find_bitfield_key(struct args args, key_visitor *visit, void *context)
{
    bool writes = false;

    for (size_t i = 2; i < args.count; i++)
        writes |= bytes_is(args.at[i], "SET") || bytes_is(args.at[i], "INCRBY");
    visit(context, args.at[1], KEY_READ | (writes ? KEY_UPDATE : 0));
    return true;
}

const struct command bitfield_commands[] = {
    {"bitfield", cmd_bitfield, .arity = -2, .flags = CMD_WRITE | CMD_GROWS, .acl = ACL_BITMAP,
     .keys = {ONE_KEY(KEY_READ | KEY_UPDATE | KEY_VARIES)}, .find_keys = find_bitfield_key,
     .syntax = "key [GET type offset | SET type offset value | INCRBY type offset amount | "
               "OVERFLOW <WRAP | SAT | FAIL> ...]",
     .summary =
         "Reads, sets and adds to integers in a string, of the types i1 to i64 and u1 to u63."},
    {"bitfield_ro", cmd_bitfield, .arity = -2, .flags = CMD_READ | CMD_FAST, .acl = ACL_BITMAP,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key [GET type offset ...]",
     .summary = "BITFIELD with only GET, which a replica can run."},
    {0},
};
