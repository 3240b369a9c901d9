/* Runs of a sorted set's members. A range by score or by name is first turned into ranks, so that
 * counting, reading, storing and removing are each written once. */
#include "common/base/real.h"
#include "node/commands/index_range.h"
#include "node/commands/tables.h"
#include "node/commands/zset_access.h"

/* A row's variant. */
enum { RANKS = 0, SCORES = 1, NAMES = 2, KIND = SCORES | NAMES, BACKWARDS = 4, CHOOSES = 8 };

struct bound {
    int64_t index;
    struct cut cut;
    bool is_past_all; /* "+" among names */
};

struct range {
    unsigned kind;
    bool backwards;
    struct bound low, high;
    int64_t offset, limit; /* a negative limit is none */
    bool with_scores;
};

static bool parse_score(struct bytes text, bool is_high, struct bound *bound)
{
    bool excluded = bytes_starts_with(text, BYTES("("));

    bound->cut = (struct cut){BY_SCORE, .after = is_high != excluded};
    return real_parse_loosely(bytes_after(text, excluded), &bound->cut.score);
}

static bool parse_name(struct bytes text, bool is_high, struct bound *bound)
{
    bool excluded = bytes_starts_with(text, BYTES("("));

    if (excluded || bytes_starts_with(text, BYTES("["))) {
        bound->cut = (struct cut){BY_NAME, is_high != excluded, .name = bytes_after(text, 1)};
        return true;
    }
    bound->cut = (struct cut){BY_NAME, .name = BYTES("")};
    bound->is_past_all = bytes_equal(text, BYTES("+"));
    return bound->is_past_all || bytes_equal(text, BYTES("-"));
}

static bool read_bound(struct call *call, unsigned kind, struct bytes text, bool is_high,
                       struct bound *bound)
{
    if (kind == SCORES)
        return parse_score(text, is_high, bound) || REFUSE(call, "ERR min or max is not a float");
    if (kind == NAMES)
        return parse_name(text, is_high, bound) ||
               REFUSE(call, "ERR min or max not valid string range item");
    return call_integer(call, text, &bound->index);
}

/* The two arguments after the key. Backwards, scores and names have the high one first. */
static bool read_bounds(struct call *call, size_t key_at, struct range *range)
{
    bool swapped = range->backwards && range->kind != RANKS;

    return read_bound(call, range->kind, call->argv[key_at + 1 + swapped], false, &range->low) &&
           read_bound(call, range->kind, call->argv[key_at + 2 - swapped], true, &range->high);
}

static bool read_options(struct arg_cursor *cursor, bool stores, struct range *range)
{
    struct call *call = cursor->call;
    bool chooses = call->command->variant & CHOOSES;

    while (cursor_left(cursor)) {
        if (!stores && cursor_skip(cursor, "WITHSCORES")) {
            range->with_scores = true;
        } else if (cursor_left(cursor) >= 3 && cursor_skip(cursor, "LIMIT")) {
            if (!cursor_integer(cursor, &range->offset) || !cursor_integer(cursor, &range->limit))
                return false;
        } else if (chooses && !range->backwards && cursor_skip(cursor, "REV")) {
            range->backwards = true;
        } else if (chooses && range->kind == RANKS && cursor_skip(cursor, "BYSCORE")) {
            range->kind = SCORES;
        } else if (chooses && range->kind == RANKS && cursor_skip(cursor, "BYLEX")) {
            range->kind = NAMES;
        } else {
            return REFUSE(call, "ERR syntax error");
        }
    }
    if (range->kind == RANKS && range->limit != -1)
        return REFUSE(call, "ERR syntax error, LIMIT is only supported in combination with either "
                            "BYSCORE or BYLEX");
    if (range->kind == NAMES && range->with_scores)
        return REFUSE(call, "ERR syntax error, WITHSCORES not supported in combination with BYLEX");
    return true;
}

/* Reads all that follows the key. */
static bool read_range(struct call *call, size_t key_at, struct range *range)
{
    unsigned variant = call->command->variant;
    struct arg_cursor cursor = {call, key_at + 3};

    *range = (struct range){variant & KIND, variant & BACKWARDS, .limit = -1};
    return read_options(&cursor, key_at > 1, range) && read_bounds(call, key_at, range);
}

static size_t rank_at(struct value zset, const struct bound *bound)
{
    return bound->is_past_all ? zset_count(zset) : zset_rank(zset, &bound->cut);
}

static struct ranks ranks_in(struct value zset, const struct range *range)
{
    size_t first = 0, end = zset_count(zset);
    size_t skipped, count; /* from the end at which the range starts */

    if (range->kind == RANKS) {
        struct index_range part = index_range_of(range->low.index, range->high.index, end);

        skipped = part.first;
        count = part.count;
    } else {
        first = rank_at(zset, &range->low);
        end = rank_at(zset, &range->high);
        skipped = (size_t)range->offset; /* a negative one skips all */
        count = end > first && end - first > skipped ? end - first - skipped : 0;
        count = MIN(count, (size_t)range->limit);
    }
    if (!count)
        return (struct ranks){0};
    return (struct ranks){range->backwards ? end - skipped - count : first + skipped, count};
}

static void cmd_zrange(struct call *call)
{
    struct range range;
    struct value zset;

    if (read_range(call, 1, &range) && call_find_zset(call, call->argv[1], &zset))
        reply_members(call, zset, ranks_in(zset, &range), range.backwards,
                      range.with_scores ? WITH_SCORES : NAMES_ONLY);
}

static void cmd_zcount(struct call *call)
{
    struct range range;
    struct value zset;

    if (read_range(call, 1, &range) && call_find_zset(call, call->argv[1], &zset))
        reply_count(call, ranks_in(zset, &range).count);
}

/* Where scores differ, a range of names depends on how the set is laid out, which is not the same
 * on every node. So the stream gets the ranks that were found. */
static struct bytes last_rank(struct ranks ranks, struct digits *digits)
{
    return number_format(digits, (int64_t)(ranks.first + ranks.count - 1));
}

static void cmd_zrangestore(struct call *call)
{
    struct value source;
    struct range range;

    if (!read_range(call, 2, &range) || !call_find_zset(call, call->argv[2], &source))
        return;

    struct ranks ranks = ranks_in(source, &range);
    struct value result = zset_copy_ranks(source, ranks, call_keyspace(call)->limits);
    struct digits first, last;
    struct args by_rank =
        ranks.count ? ARGV(BYTES("ZRANGESTORE"), call->argv[1], call->argv[2],
                           number_format(&first, (int64_t)ranks.first), last_rank(ranks, &last))
                    : ARGV(BYTES("DEL"), call->argv[1]);

    reply_count(call, zset_count(result));
    call_store(call, call->argv[1], TYPE_ZSET, result, EVENT(ZSET, "zrangestore"),
               range.kind == NAMES ? by_rank : AS_CALLED);
}

static void cmd_zremrange(struct call *call)
{
    struct range range;
    struct entry *entry;

    if (!read_range(call, 1, &range) || !call_find(call, call->argv[1], TYPE_ZSET, &entry))
        return;

    struct ranks ranks = entry ? ranks_in(*entry_value(entry), &range) : (struct ranks){0};
    struct digits first, last;

    if (ranks.count)
        zset_remove_run(call, call->argv[1], entry, ranks, call->command->name,
                        range.kind == NAMES ? ARGV(BYTES("ZREMRANGEBYRANK"), call->argv[1],
                                                   number_format(&first, (int64_t)ranks.first),
                                                   last_rank(ranks, &last))
                                            : AS_CALLED);
    reply_count(call, ranks.count);
}

#define READS_KEY .acl = ACL_SORTEDSET, .keys = {ONE_KEY(KEY_READ)}
#define REMOVES .arity = 4, .flags = CMD_WRITE, .acl = ACL_SORTEDSET, .keys = {ONE_KEY(KEY_DELETE)}

const struct command zset_range_commands[] = {
    {"zrange", cmd_zrange, .variant = CHOOSES, .arity = -4, .flags = CMD_READ, READS_KEY,
     .score_at = 2,
     .syntax = "key start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count] [WITHSCORES]",
     .summary = "Reads a range of members, by rank, score or name."},
    {"zrevrange", cmd_zrange, .variant = BACKWARDS, .arity = -4, .flags = CMD_READ, READS_KEY,
     .syntax = "key start stop [WITHSCORES]", .summary = "An older form of ZRANGE with REV."},
    {"zrangebyscore", cmd_zrange, .variant = SCORES, .arity = -4, .flags = CMD_READ, READS_KEY,
     .score_at = 2, .syntax = "key min max [WITHSCORES] [LIMIT offset count]",
     .summary = "An older form of ZRANGE with BYSCORE."},
    {"zrevrangebyscore", cmd_zrange, .variant = SCORES | BACKWARDS, .arity = -4, .flags = CMD_READ,
     READS_KEY, .score_at = 2, .syntax = "key max min [WITHSCORES] [LIMIT offset count]",
     .summary = "An older form of ZRANGE with BYSCORE and REV."},
    {"zrangebylex", cmd_zrange, .variant = NAMES, .arity = -4, .flags = CMD_READ, READS_KEY,
     .syntax = "key min max [LIMIT offset count]",
     .summary = "An older form of ZRANGE with BYLEX."},
    {"zrevrangebylex", cmd_zrange, .variant = NAMES | BACKWARDS, .arity = -4, .flags = CMD_READ,
     READS_KEY, .syntax = "key max min [LIMIT offset count]",
     .summary = "An older form of ZRANGE with BYLEX and REV."},
    {"zcount", cmd_zcount, .variant = SCORES, .arity = 4, .flags = CMD_READ | CMD_FAST, READS_KEY,
     .score_at = 2, .syntax = "key min max", .summary = "Counts the members in a range of scores."},
    {"zlexcount", cmd_zcount, .variant = NAMES, .arity = 4, .flags = CMD_READ | CMD_FAST, READS_KEY,
     .syntax = "key min max",
     .summary = "Counts the members in a range of names, where all scores are equal."},
    {"zrangestore", cmd_zrangestore, .variant = CHOOSES, .arity = -5,
     .flags = CMD_WRITE | CMD_GROWS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_UPDATE | KEY_OVERWRITE), KEY_AT(2, KEY_READ)},
     .syntax = "destination source start stop [BYSCORE | BYLEX] [REV] [LIMIT offset count]",
     .summary = "Copies a range of members to another key."},
    {"zremrangebyrank", cmd_zremrange, .variant = RANKS, REMOVES, .syntax = "key start stop",
     .summary = "Removes the members in a range of ranks."},
    {"zremrangebyscore", cmd_zremrange, .variant = SCORES, REMOVES, .syntax = "key min max",
     .summary = "Removes the members in a range of scores."},
    {"zremrangebylex", cmd_zremrange, .variant = NAMES, REMOVES, .syntax = "key min max",
     .summary = "Removes the members in a range of names, where all scores are equal."},
    {0},
};
