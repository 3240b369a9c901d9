/* The members of a sorted set, by name. */
#include "common/base/real.h"
#include "node/commands/sample.h"
#include "node/commands/scan.h"
#include "node/commands/tables.h"
#include "node/commands/zset_access.h"

#include <math.h>

static const struct option_spec zadd_options[] = {
    {"NX", OPT_FLAG, FIELD(zadd, if_absent)},
    {"XX", OPT_FLAG, FIELD(zadd, if_present)},
    {"GT", OPT_FLAG, FIELD(zadd, if_greater)},
    {"LT", OPT_FLAG, FIELD(zadd, if_less)},
    {"CH", OPT_FLAG, FIELD(zadd, counts_changed)},
    {"INCR", OPT_FLAG, FIELD(zadd, increments)},
    {0},
};

static bool zadd_makes_sense(struct call *call, const struct zadd *zadd, struct args pairs)
{
    double score;

    if (!pairs.count || pairs.count % 2)
        return REFUSE(call, "ERR syntax error");
    if (zadd->if_absent && zadd->if_present)
        return REFUSE(call, "ERR XX and NX options at the same time are not compatible");
    if (zadd->if_absent + zadd->if_greater + zadd->if_less > 1)
        return REFUSE(call, "ERR GT, LT, and/or NX options at the same time are not compatible");
    if (zadd->increments && pairs.count > 2)
        return REFUSE(call, "ERR INCR option supports a single increment-element pair");
    for (size_t i = 0; i < pairs.count; i += 2)
        if (!call_double(call, pairs.at[i], &score))
            return false;
    return true;
}

static void cmd_zadd(struct call *call)
{
    struct zadd zadd = {.increments = call->command->variant};
    struct arg_cursor cursor = {call, 2};
    bool scored = false;
    double score = 0;

    if (!cursor_options(&cursor, zadd_options, &zadd))
        return;

    struct args pairs = args_after(call_args(call), cursor.next);

    if (!zadd_makes_sense(call, &zadd, pairs) || !zadd_begin(call, &zadd, pairs.count / 2))
        return;
    for (size_t i = 0; i < pairs.count && real_parse(pairs.at[i], &score); i += 2)
        scored = zadd_member(call, &zadd, pairs.at[i + 1], &score);

    size_t count = zadd_finish(call, &zadd);

    if (!zadd.increments)
        reply_count(call, count);
    else if (scored)
        reply_double(call, score);
    else if (isnan(score))
        reply_error(call, "ERR resulting score is not a number (NaN)");
    else
        reply_null(call);
}

static void cmd_zrem(struct call *call)
{
    struct entry *entry;
    size_t removed = 0;

    if (!call_find(call, call->argv[1], TYPE_ZSET, &entry))
        return;
    for (size_t i = 2; entry && i < call->argc; i++) {
        struct zset_spot spot = zset_find(*entry_value(entry), call->argv[i]);

        if (spot.found)
            zset_remove(entry_value(entry), &spot);
        removed += spot.found;
    }
    if (removed) {
        call_effect(call, call->argv[1], EVENT(ZSET, "zrem"), AS_CALLED);
        if (!zset_count(*entry_value(entry)))
            call_delete(call, call->argv[1], entry, NO_COMMAND);
    }
    reply_count(call, removed);
}

static void cmd_zcard(struct call *call)
{
    struct value zset;

    if (call_find_zset(call, call->argv[1], &zset))
        reply_count(call, zset_count(zset));
}

static void cmd_zscore(struct call *call)
{
    bool takes_several = call->command->arity < 0;
    struct value zset;

    if (!call_find_zset(call, call->argv[1], &zset))
        return;
    if (takes_several)
        reply_array(call, call->argc - 2);
    for (size_t i = 2; i < call->argc; i++) {
        struct zset_spot spot = zset_find(zset, call->argv[i]);

        if (spot.found)
            reply_double(call, spot.score);
        else
            reply_null(call);
    }
}

static void cmd_zrank(struct call *call)
{
    bool backwards = call->command->variant, with_score = call->argc == 4;
    struct value zset;

    if (call->argc > 4) {
        reply_wrong_arity(call);
        return;
    }
    if (with_score && !bytes_is(call->argv[3], "WITHSCORE")) {
        reply_syntax_error(call);
        return;
    }
    if (!call_find_zset(call, call->argv[1], &zset))
        return;

    struct zset_spot spot = zset_find(zset, call->argv[2]);

    if (!spot.found) {
        (with_score ? reply_null_array : reply_null)(call);
        return;
    }

    size_t rank = zset_rank_of(zset, &spot);

    if (with_score)
        reply_array(call, 2);
    reply_count(call, backwards ? zset_count(zset) - 1 - rank : rank);
    if (with_score)
        reply_double(call, spot.score);
}

/* The score is a string in RESP3 too. */
static size_t reply_if_matching(struct call *call, const struct scan_args *args, struct value zset,
                                union element element)
{
    struct digits name_digits;
    struct real_digits score_digits;
    struct bytes name = zset_name(zset, element, &name_digits);

    if (!scan_matches(args, name))
        return 0;
    reply_bulk(call, name);
    reply_bulk(call, real_format(&score_digits, zset_score(zset, element)));
    return 2;
}

static void cmd_zscan(struct call *call)
{
    struct scan_args args;
    struct value zset;

    if (scan_read_cursor(call, &args) && call_find_zset(call, call->argv[1], &zset))
        scan_elements(call, &args, zset, zset_elements(zset), reply_if_matching);
}

static void reply_drawn(struct call *call, struct value zset, union element element,
                        bool with_score)
{
    struct digits digits;

    reply_bulk(call, zset_name(zset, element, &digits));
    if (with_score)
        reply_double(call, zset_score(zset, element));
}

static void cmd_zrandmember(struct call *call)
{
    struct sample_args args;
    struct value zset;

    if (sample_read_args(call, "WITHSCORES", &args) && call_find_zset(call, call->argv[1], &zset))
        sample_reply(call, &args, zset, zset_elements(zset), reply_drawn);
}

enum { READS = CMD_READ | CMD_FAST, ADDS = CMD_WRITE | CMD_GROWS | CMD_FAST };

const struct command zset_commands[] = {
    {"zadd", cmd_zadd, .arity = -4, .flags = ADDS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_UPDATE)}, .member_at = -1, .score_at = -2,
     .syntax = "key [NX | XX] [GT | LT] [CH] [INCR] score member [score member ...]",
     .summary = "Adds members to a sorted set, or changes their scores."},
    {"zincrby", cmd_zadd, .variant = true, .arity = 4, .flags = ADDS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_READ | KEY_UPDATE)}, .member_at = 3, .syntax = "key increment member",
     .summary = "Adds to a member's score, which starts at 0."},
    {"zrem", cmd_zrem, .arity = -3, .flags = CMD_WRITE | CMD_FAST, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_DELETE)}, .member_at = 2, .syntax = "key member [member ...]",
     .summary = "Removes members from a sorted set."},
    {"zcard", cmd_zcard, .arity = 2, .flags = READS, .acl = ACL_SORTEDSET, .keys = {ONE_KEY(0)},
     .syntax = "key", .summary = "Counts the members of a sorted set."},
    {"zscore", cmd_zscore, .arity = 3, .flags = READS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_READ)}, .member_at = 2, .syntax = "key member",
     .summary = "Reads a member's score."},
    {"zmscore", cmd_zscore, .arity = -3, .flags = READS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key member [member ...]",
     .summary = "Reads the scores of several members."},
    {"zrank", cmd_zrank, .arity = -3, .flags = READS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_READ)}, .member_at = 2, .syntax = "key member [WITHSCORE]",
     .summary = "Tells how many members come before this one."},
    {"zrevrank", cmd_zrank, .variant = true, .arity = -3, .flags = READS, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_READ)}, .member_at = 2, .syntax = "key member [WITHSCORE]",
     .summary = "Tells how many members come after this one."},
    {"zrandmember", cmd_zrandmember, .arity = -2, .flags = CMD_READ, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_READ)}, .syntax = "key [count [WITHSCORES]]",
     .summary = "Picks members at random; with a negative count they may repeat."},
    {"zscan", cmd_zscan, .arity = -3, .flags = CMD_READ, .acl = ACL_SORTEDSET,
     .keys = {ONE_KEY(KEY_READ)}, .options = scan_options, .options_from = 3,
     .syntax = "key cursor [MATCH pattern] [COUNT count]",
     .summary = "Lists members and their scores, a few at a time."},
    {0},
};
