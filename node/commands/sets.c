/* Sets, apart from their algebra. */
#include "node/commands/pop.h"
#include "node/commands/sample.h"
#include "node/commands/scan.h"
#include "node/commands/tables.h"
#include "node/keyspace/set_value.h"

enum { MEMBERS_PER_SREM = 256 }; /* in the stream, for one SPOP */

static bool find_set(struct call *call, struct value *set)
{
    struct entry *entry;

    if (!call_find(call, call->argv[1], TYPE_SET, &entry))
        return false;
    *set = entry_value_or_none(entry);
    return true;
}

static void reply_member(struct call *call, struct value set, union element element,
                         bool with_value)
{
    struct digits digits;

    reply_bulk(call, set_member(set, element, &digits));
}

static void reply_members(struct call *call, struct value set)
{
    reply_set(call, set_count(set));
    for (struct set_walk walk = set_walk(set); set_next(&walk);)
        reply_bulk(call, walk.member);
}

static size_t add(struct call *call, struct bytes key, struct entry *entry, struct args members)
{
    struct value set = entry_value_or_none(entry);
    size_t added = set_add_all(&set, members, call_keyspace(call)->limits);

    if (entry)
        *entry_value(entry) = set;
    else
        keyspace_put(call->db, NULL, key, TYPE_SET, set);
    if (added)
        call_effect(call, key, EVENT(SET, "sadd"), AS_CALLED);
    return added;
}

static void state_removal(struct call *call, struct entry *entry, const char *event,
                          struct args command)
{
    call_effect(call, call->argv[1], EVENT(SET, event), command);
    if (!set_count(entry_value_or_none(entry)))
        call_delete(call, call->argv[1], entry, NO_COMMAND);
}

static void cmd_sadd(struct call *call)
{
    struct entry *entry;

    if (call_find(call, call->argv[1], TYPE_SET, &entry))
        reply_count(call, add(call, call->argv[1], entry, args_after(call_args(call), 2)));
}

static void cmd_srem(struct call *call)
{
    struct entry *entry;
    size_t removed = 0;

    if (!call_find(call, call->argv[1], TYPE_SET, &entry))
        return;
    for (size_t i = 2; entry && i < call->argc; i++)
        removed += set_remove(entry_value(entry), call->argv[i]);
    if (removed)
        state_removal(call, entry, "srem", AS_CALLED);
    reply_count(call, removed);
}

static void cmd_smove(struct call *call)
{
    struct bytes member = call->argv[3];
    struct entry *from, *to = NULL;

    if (!call_find(call, call->argv[1], TYPE_SET, &from) ||
        (from && !call_find(call, call->argv[2], TYPE_SET, &to)))
        return;

    bool found = set_contains(entry_value_or_none(from), member);

    if (found && from != to) {
        set_remove(entry_value(from), member);
        state_removal(call, from, "srem", AS_CALLED);
        add(call, call->argv[2], to, ARGV(member));
    }
    reply_integer(call, found);
}

static void cmd_scard(struct call *call)
{
    struct value set;

    if (find_set(call, &set))
        reply_count(call, set_count(set));
}

static void cmd_sismember(struct call *call)
{
    struct value set;

    if (find_set(call, &set))
        reply_integer(call, set_contains(set, call->argv[2]));
}

static void cmd_smismember(struct call *call)
{
    struct value set;

    if (!find_set(call, &set))
        return;
    reply_array(call, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++)
        reply_integer(call, set_contains(set, call->argv[i]));
}

static void cmd_smembers(struct call *call)
{
    struct value set;

    if (find_set(call, &set))
        reply_members(call, set);
}

static void cmd_srandmember(struct call *call)
{
    struct sample_args args;
    struct value set;

    if (sample_read_args(call, NULL, &args) && find_set(call, &set))
        sample_reply(call, &args, set, set_elements(set), reply_member);
}

/* Replies and removes elements that were drawn distinct. */
static void pop_drawn(struct call *call, struct entry *entry, const union element *drawn,
                      size_t count)
{
    struct bytes srem[2 + MEMBERS_PER_SREM];
    struct digits digits[MEMBERS_PER_SREM];

    srem[0] = BYTES("SREM");
    srem[1] = call->argv[1];
    for (size_t i = 0; i < count; i++) {
        size_t slot = i % MEMBERS_PER_SREM;

        srem[2 + slot] = set_member(entry_value_or_none(entry), drawn[i], &digits[slot]);
        reply_bulk(call, srem[2 + slot]);
        if (slot + 1 == MEMBERS_PER_SREM || i + 1 == count)
            call_record(call, (struct args){srem, 2 + slot + 1});
    }
    while (count--)
        set_remove_element(entry_value(entry), drawn[count]);
    state_removal(call, entry, "spop", NO_COMMAND);
}

static void pop_one(struct call *call, struct entry *entry)
{
    struct elements elements = set_elements(entry_value_or_none(entry));

    if (!entry) {
        reply_null(call);
        return;
    }

    union element drawn = elements_draw(&elements, &call_keyspace(call)->random);

    pop_drawn(call, entry, &drawn, 1);
}

static void pop_several(struct call *call, struct entry *entry, size_t count)
{
    struct elements elements = set_elements(entry_value_or_none(entry));
    struct bytes key = call->argv[1];
    struct buffer drawn = {0};

    if (!entry || !count) {
        reply_set(call, 0);
    } else if (count >= elements.count) {
        reply_members(call, entry_value_or_none(entry));
        call_effect(call, key, EVENT(SET, "spop"), NO_COMMAND);
        call_delete(call, key, entry, ARGV(BYTES("DEL"), key));
    } else {
        elements_draw_distinct(&elements, count, &call_keyspace(call)->random, &drawn);
        reply_set(call, count);
        pop_drawn(call, entry, BUFFER_ITEMS(&drawn, union element), count);
        buffer_release(&drawn);
    }
}

static void cmd_spop(struct call *call)
{
    struct entry *entry;
    int64_t count;

    if (call->argc > 3) {
        reply_syntax_error(call);
    } else if (call->argc == 2) {
        if (call_find(call, call->argv[1], TYPE_SET, &entry))
            pop_one(call, entry);
    } else if (pop_read_count(call, &count) && call_find(call, call->argv[1], TYPE_SET, &entry)) {
        pop_several(call, entry, (size_t)count);
    }
}

static size_t reply_if_matching(struct call *call, const struct scan_args *args, struct value set,
                                union element element)
{
    struct digits digits;
    struct bytes member = set_member(set, element, &digits);

    if (!scan_matches(args, member))
        return 0;
    reply_bulk(call, member);
    return 1;
}

static void cmd_sscan(struct call *call)
{
    struct scan_args args;
    struct value set;

    if (scan_read_cursor(call, &args) && find_set(call, &set))
        scan_elements(call, &args, set, set_elements(set), reply_if_matching);
}

#define READS(how) .flags = CMD_READ | (how), .acl = ACL_SET
#define WRITES(how) .flags = CMD_WRITE | CMD_FAST | (how), .acl = ACL_SET

const struct command set_commands[] = {
    {"sadd", cmd_sadd, .arity = -3, WRITES(CMD_GROWS), .keys = {ONE_KEY(KEY_INSERT)},
     .member_at = 2, .syntax = "key member [member ...]",
     .summary = "Adds members, and counts the new ones."},
    {"srem", cmd_srem, .arity = -3, WRITES(0), .keys = {ONE_KEY(KEY_DELETE)}, .member_at = 2,
     .syntax = "key member [member ...]", .summary = "Removes members, and counts them."},
    {"smove", cmd_smove, .arity = 4, WRITES(0),
     .keys = {ONE_KEY(KEY_READ | KEY_DELETE), KEY_AT(2, KEY_INSERT)},
     .syntax = "source destination member", .summary = "Moves a member to another set."},
    {"spop", cmd_spop, .arity = -2, WRITES(0), .keys = {ONE_KEY(KEY_READ | KEY_DELETE)},
     .syntax = "key [count]", .summary = "Takes members out at random."},
    {"scard", cmd_scard, .arity = 2, READS(CMD_FAST), .keys = {ONE_KEY(0)}, .syntax = "key",
     .summary = "Counts the members."},
    {"sismember", cmd_sismember, .arity = 3, READS(CMD_FAST), .keys = {ONE_KEY(0)}, .member_at = 2,
     .syntax = "key member", .summary = "Tells whether a member is there."},
    {"smismember", cmd_smismember, .arity = -3, READS(CMD_FAST), .keys = {ONE_KEY(KEY_READ)},
     .syntax = "key member [member ...]", .summary = "Tells for each member whether it is there."},
    {"smembers", cmd_smembers, .arity = 2, READS(0), .keys = {ONE_KEY(KEY_READ)}, .syntax = "key",
     .summary = "Lists all the members."},
    {"srandmember", cmd_srandmember, .arity = -2, READS(0), .keys = {ONE_KEY(KEY_READ)},
     .syntax = "key [count]",
     .summary =
         "Draws members at random: distinct ones, or with repeats if the count is negative."},
    {"sscan", cmd_sscan, .arity = -3, READS(0), .keys = {ONE_KEY(KEY_READ)},
     .options = scan_options, .options_from = 3,
     .syntax = "key cursor [MATCH pattern] [COUNT count]",
     .summary = "Lists the members a few at a time."},
    {0},
};
