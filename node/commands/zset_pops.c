/* Taking the lowest or the highest members off a sorted set. */
#include "node/commands/pop.h"
#include "node/commands/tables.h"
#include "node/commands/zset_access.h"

enum { LOWEST, HIGHEST }; /* a row's variant */

static struct ranks ranks_at_end(const struct entry *entry, const struct pop_args *pop)
{
    size_t all = zset_count(*entry_value(entry)), count = MIN(all, (size_t)pop->count);

    return (struct ranks){pop->second_end ? all - count : 0, count};
}

static void remove_popped(struct call *call, struct bytes key, struct entry *entry,
                          const struct pop_args *pop)
{
    const char *name = pop->second_end ? "zpopmax" : "zpopmin";
    struct ranks ranks = ranks_at_end(entry, pop);
    struct digits digits;

    zset_remove_run(call, key, entry, ranks, name,
                    ARGV(pop->second_end ? BYTES("ZPOPMAX") : BYTES("ZPOPMIN"), key,
                         number_format(&digits, (int64_t)ranks.count)));
}

static void cmd_zpop(struct call *call)
{
    struct pop_args pop = {.second_end = call->command->variant, .count = 1};
    bool has_count = call->argc == 3;
    struct entry *entry;

    if (call->argc > 3) {
        reply_syntax_error(call);
        return;
    }
    if ((has_count && !pop_read_count(call, &pop.count)) ||
        !call_find(call, call->argv[1], TYPE_ZSET, &entry))
        return;
    if (!entry || !pop.count) {
        reply_array(call, 0);
        return;
    }
    reply_members(call, *entry_value(entry), ranks_at_end(entry, &pop), pop.second_end,
                  has_count ? WITH_SCORES : FLAT_SCORES);
    remove_popped(call, call->argv[1], entry, &pop);
}

static void cmd_bzpop(struct call *call)
{
    struct pop_args pop;
    struct bytes key;

    if (!pop_read_blocking(call, &pop))
        return;

    struct entry *entry = pop_find_or_wait(call, &pop, TYPE_ZSET, &key);

    if (!entry)
        return;
    reply_array(call, 3);
    reply_bulk(call, key);
    for (struct zset_walk walk = zset_walk(*entry_value(entry), ranks_at_end(entry, &pop), false);
         zset_next(&walk);) {
        reply_bulk(call, walk.name);
        reply_double(call, zset_walk_score(&walk));
    }
    remove_popped(call, key, entry, &pop);
}

static void cmd_zmpop(struct call *call)
{
    struct pop_args pop;
    struct bytes key;

    if (!pop_read_multi(call, "MIN", "MAX", &pop))
        return;

    struct entry *entry = pop_find_or_wait(call, &pop, TYPE_ZSET, &key);

    if (!entry)
        return;
    reply_array(call, 2);
    reply_bulk(call, key);
    reply_members(call, *entry_value(entry), ranks_at_end(entry, &pop), pop.second_end,
                  PAIRED_SCORES);
    remove_popped(call, key, entry, &pop);
}

enum { POPS = CMD_WRITE | CMD_FAST, POPPED = KEY_READ | KEY_DELETE };

const struct command zset_pop_commands[] = {
    {"zpopmin", cmd_zpop, .variant = LOWEST, .arity = -2, .flags = POPS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(POPPED)}, .syntax = "key [count]",
     .summary = "Takes the members with the lowest scores."},
    {"zpopmax", cmd_zpop, .variant = HIGHEST, .arity = -2, .flags = POPS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(POPPED)}, .syntax = "key [count]",
     .summary = "Takes the members with the highest scores."},
    {"bzpopmin", cmd_bzpop, .variant = LOWEST, .arity = -3, .flags = POPS | CMD_BLOCKING,
     .acl = ACL_SORTEDSET, .keys = {{.first = 1, .last = -2, .access = POPPED}},
     .syntax = "key [key ...] timeout",
     .summary = "Takes the lowest member of the first set that has one, or waits for one."},
    {"bzpopmax", cmd_bzpop, .variant = HIGHEST, .arity = -3, .flags = POPS | CMD_BLOCKING,
     .acl = ACL_SORTEDSET, .keys = {{.first = 1, .last = -2, .access = POPPED}},
     .syntax = "key [key ...] timeout",
     .summary = "Takes the highest member of the first set that has one, or waits for one."},
    {"zmpop", cmd_zmpop, .arity = -4, .flags = CMD_WRITE, .acl = ACL_SORTEDSET,
     .keys = {{.first = 2, .count_at = 1, .access = POPPED}},
     .syntax = "numkeys key [key ...] <MIN | MAX> [COUNT count]",
     .summary = "Takes members off one end of the first set that has any."},
    {"bzmpop", cmd_zmpop, .arity = -5, .flags = CMD_WRITE | CMD_BLOCKING, .acl = ACL_SORTEDSET,
     .keys = {{.first = 3, .count_at = 2, .access = POPPED}},
     .syntax = "timeout numkeys key [key ...] <MIN | MAX> [COUNT count]",
     .summary = "Does as ZMPOP does, or waits until it can."},
    {0},
};
