#include "cli/diagnosis.h"

#include "cli/differences.h"
#include "cli/text.h"
#include "common/base/resp_reply.h"

#include <inttypes.h>

enum {
    /* The nodes are not asked at one instant, so a busy group always shows some lag. */
    NOTABLE_LAG_BYTES = 1 << 20,
    HARMFUL_LAG_BYTES = 64 << 20,
    SLOW_DISK_MS = 500, /* a primary's lease */
    STUCK_DISK_MS = 10000,
    SPARE_DISK_BYTES = 64 << 20,
    RECENT_COMMAND_S = 300,
    ADVISED_SENTINELS = 3,
};

/* One node under examination. */
struct exam {
    const struct survey *survey;
    const struct node_view *node;
    const char *name;
    struct findings *findings;
};

/* A server that knows a remedy gives it after a semicolon. */
static const char *unless_remedied(struct bytes cause, const char *remedy)
{
    return bytes_contain(cause, ';') ? "" : remedy;
}

/* ---- Following and voting ---- */

/* Of a node that is no peer. False if it has none of the troubles that only such nodes tell of. */
static bool judge_plain_node(struct exam exam)
{
    const struct node_view *primary = exam.survey->primary;
    struct bytes link_error = survey_info(exam.node, "master_link_error");
    bool follows = bytes_is(exam.node->role, "follower");

    if (bytes_is(survey_info(exam.node, "picket_health"), "history_lost"))
        findings_add(exam.findings, PROBLEM,
                     "%s has restarted without data that a replica holds; see its log", exam.name);
    else if (!follows && link_error.length)
        findings_add(exam.findings, PROBLEM, "%s has no link to its primary: %.*s%s", exam.name,
                     (int)link_error.length, link_error.data,
                     unless_remedied(link_error, "; if that lasts, see the logs of both"));
    else if (follows && exam.survey->classic && primary &&
             !bytes_equal(survey_info(exam.node, "master_replid"),
                          survey_info(primary, "master_replid")))
        findings_add(exam.findings, PROBLEM,
                     "%s follows another primary; if that lasts, see the sentinels' logs",
                     exam.name);
    else
        return false;
    return true;
}

static void judge_lag(struct exam exam)
{
    int64_t lag_bytes = exam.node->lag_bytes;

    if (lag_bytes >= NOTABLE_LAG_BYTES)
        findings_add(exam.findings, lag_bytes >= HARMFUL_LAG_BYTES ? PROBLEM : NOTE,
                     "%s is %s behind the primary; if that grows, check its link, its disk and "
                     "its load",
                     exam.name, text_of_size(lag_bytes).text);
}

static void judge_following(struct exam exam)
{
    const struct node_view *node = exam.node, *primary = exam.survey->primary;
    struct bytes problem = survey_info(node, "quorum_problem");

    if (problem.length)
        findings_add(exam.findings, PROBLEM, "%s: %.*s%s", exam.name, (int)problem.length,
                     problem.data,
                     bytes_starts_with(problem, BYTES("it reaches"))
                         ? "; start the others, or mend its links"
                         : unless_remedied(problem, "; if that lasts, see its log"));
    else if (!survey_is_peer(node) && judge_plain_node(exam))
        return;
    else if (node->progress.task)
        findings_add(exam.findings, PROBLEM, "%s cannot serve during its %s; let it finish",
                     exam.name, node->progress.task);
    else if (primary && node != primary && !bytes_is(node->role, "follower"))
        findings_add(exam.findings, PROBLEM,
                     "%s does not follow the primary (%.*s); if that lasts, see its log", exam.name,
                     BYTES_SHOWN(node->role));
    else if (survey_number(node, "quorum_complete") == 0)
        findings_add(exam.findings, PROBLEM,
                     "%s may lack writes, so it cannot take over; let it catch up", exam.name);
    else
        judge_lag(exam);
}

static void judge_voting(struct exam exam)
{
    int64_t wait_ms = survey_number(exam.node, "locks_wait_ms");

    if (survey_number(exam.node, "locks_voting") != 0)
        return;
    if (wait_ms > 0)
        findings_add(exam.findings, PROBLEM,
                     "%s may have forgotten locks; it votes again in %" PRId64 " s", exam.name,
                     wait_ms / 1000 + 1);
    else
        findings_add(exam.findings, PROBLEM,
                     "%s votes on locks once it has heard from the other peers; start them",
                     exam.name);
}

static bool is_silent(const struct survey *survey, struct bytes address)
{
    for (size_t i = 0; i < survey->node_count; i++)
        if (bytes_is(address, address_format(&survey->nodes[i].address).text))
            return !survey->nodes[i].answered;
    return false;
}

/* From lines such as "peer1:addr=db2:6379,link=down,problem=it wants a password". */
static void judge_links(struct exam exam)
{
    for (struct bytes info = buffer_bytes(&exam.node->info), name; info.length;) {
        struct bytes rest = survey_next_line(&info, &name);
        struct bytes address = {0};
        bool is_down = false;

        while (bytes_starts_with(name, BYTES("peer")) && rest.length &&
               !bytes_starts_with(rest, BYTES("problem="))) {
            struct bytes value = bytes_cut(&rest, ',');
            struct bytes key = bytes_cut(&value, '=');

            address = bytes_is(key, "addr") ? value : address;
            is_down |= bytes_is(key, "link") && bytes_is(value, "down");
        }
        bytes_cut(&rest, '=');
        if (is_down && !is_silent(exam.survey, address))
            findings_add(exam.findings, PROBLEM, "%s has no link to %.*s: %.*s%s", exam.name,
                         BYTES_SHOWN(address), (int)rest.length, rest.data,
                         unless_remedied(rest, "; check the network between them, and both logs"));
    }
}

/* ---- The disk ---- */

static bool has_failed(const struct node_view *node, const char *status)
{
    return bytes_is(survey_info(node, status), "err");
}

/* False if the node can write its files. */
static bool judge_unwritable(struct exam exam)
{
    struct bytes cause = survey_info(exam.node, "aof_last_write_error");

    if (!has_failed(exam.node, "aof_last_write_status") &&
        !bytes_is(survey_info(exam.node, "picket_health"), "cannot_log"))
        return false;
    findings_add(exam.findings, PROBLEM,
                 "%s cannot write its files%s%.*s; free space on its disk, or mend it", exam.name,
                 cause.length ? ": " : "", BYTES_SHOWN(cause));
    return true;
}

static void judge_disk_room(struct exam exam)
{
    int64_t free_bytes = survey_number(exam.node, "disk_free_bytes");

    if (has_failed(exam.node, "rdb_last_bgsave_status"))
        findings_add(exam.findings, PROBLEM,
                     "%s cannot save snapshots; free some disk space, or see its log", exam.name);
    if (has_failed(exam.node, "aof_last_bgrewrite_status"))
        findings_add(exam.findings, NOTE,
                     "%s could not rewrite its log, which keeps growing; free some disk space, "
                     "and send it BGREWRITEAOF",
                     exam.name);
    if (free_bytes != UNKNOWN && free_bytes - SPARE_DISK_BYTES < exam.node->memory_bytes)
        findings_add(exam.findings, NOTE,
                     "%s has only %s free on its disk, and a snapshot may take %s; free some space",
                     exam.name, text_of_size(free_bytes).text,
                     text_of_size(exam.node->memory_bytes).text);
}

static void judge_disk_speed(struct exam exam)
{
    int64_t waited_ms = survey_number(exam.node, "aof_fsync_wait_ms");
    int64_t slowest_ms = survey_number(exam.node, "aof_slowest_io_ms");

    if (waited_ms >= SLOW_DISK_MS)
        findings_add(exam.findings, waited_ms >= STUCK_DISK_MS ? PROBLEM : NOTE,
                     "%s has a slow disk: an fsync has run for %.1f s, and a power cut would lose "
                     "the writes since; check the disk, and what else uses it",
                     exam.name, (double)waited_ms / 1000);
    else if (slowest_ms >= SLOW_DISK_MS)
        findings_add(exam.findings, NOTE,
                     "%s had a slow disk in the last minute: a write or fsync took %.1f s; check "
                     "the disk, and what else uses it",
                     exam.name, (double)slowest_ms / 1000);
}

/* ---- Slow commands ---- */

struct slow_command {
    int64_t unix_s;
    int64_t duration_us;
    struct bytes name; /* its arguments are the application's data */
};

static struct slow_command read_slow_command(struct bytes entry)
{
    struct slow_command command;

    resp_next(&entry);
    resp_next(&entry); /* the id */
    command.unix_s = resp_next(&entry).number;
    command.duration_us = resp_next(&entry).number;
    resp_next(&entry);
    command.name = resp_next(&entry).text;
    return command;
}

/* What the survey and the other servers send is nothing that an application could change. */
static bool is_our_own(struct bytes name)
{
    static const char *const names[] = {"auth", "info",  "config",   "acl",   "slowlog",
                                        "peer", "probe", "takeover", "psync", "replconf"};

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (bytes_is(name, names[i]))
            return true;
    return false;
}

static void judge_slow_commands(struct exam exam)
{
    struct bytes entries = survey_detail(exam.node, DETAIL_SLOW_COMMANDS);
    int64_t since_s = survey_number(exam.node, "server_time_usec") / 1000000 - RECENT_COMMAND_S;
    struct slow_command slowest = {0};

    resp_next(&entries);
    for (struct bytes entry; (entry = resp_next_whole(&entries)).length;) {
        struct slow_command command = read_slow_command(entry);

        if (command.unix_s >= since_s && command.duration_us > slowest.duration_us &&
            !is_our_own(command.name))
            slowest = command;
    }
    if (slowest.duration_us)
        findings_add(exam.findings, NOTE,
                     "%s ran a slow command in the last %d minutes: %.*s held up its other clients "
                     "for %.1f ms; see SLOWLOG GET there, and do such work in smaller steps",
                     exam.name, RECENT_COMMAND_S / 60, BYTES_SHOWN(slowest.name),
                     (double)slowest.duration_us / 1000);
}

static void judge_node(const struct survey *survey, const struct node_view *node,
                       struct findings *findings)
{
    struct address_text name = address_format(&node->address);
    struct exam exam = {survey, node, name.text, findings};
    struct bytes slowing = survey_info(node, "writes_slowed");

    if (bytes_is(node->role, "busy")) {
        findings_add(findings, PROBLEM,
                     "%s is held up by a script that has run past busy-reply-threshold; wait, or "
                     "send it SCRIPT KILL or FUNCTION KILL",
                     name.text);
        return;
    }
    if (!node->answered) {
        findings_add(
            findings, PROBLEM, "%s%s", node->error.text,
            bytes_is(node->role, "down")
                ? unless_remedied(bytes_of(node->error.text), "; start that node, or see its log")
                : "");
        return;
    }
    if (!judge_unwritable(exam))
        judge_following(exam);
    judge_voting(exam);
    if (slowing.length)
        findings_add(findings, PROBLEM, "%s slows writes: %.*s", name.text, (int)slowing.length,
                     slowing.data);
    judge_links(exam);
    judge_disk_room(exam);
    judge_disk_speed(exam);
    judge_slow_commands(exam);
}

/* ---- The sentinels ---- */

static void judge_sentinel(const struct survey *survey, const struct sentinel_view *sentinel,
                           struct findings *findings)
{
    if (!sentinel->answered)
        findings_add(findings, PROBLEM, "%s; %s", sentinel->error.text,
                     survey->node_count ? "start that sentinel, or see its log" : DISCOVERY_REMEDY);
    else if (survey->primary && !survey_names_primary(survey, sentinel))
        findings_add(findings, PROBLEM,
                     "sentinel %s does not see the primary; check that it can reach %s",
                     address_format(&sentinel->sentinel).text,
                     address_format(&survey->primary->address).text);
}

/* False if each hears enough of the others. */
static bool judge_electorate(const struct survey *survey, struct findings *findings)
{
    for (size_t i = 0; i < survey->sentinel_count; i++) {
        const struct sentinel_view *sentinel = &survey->sentinels[i];

        if (!sentinel->lacks_sentinels)
            continue;
        findings_add(findings, PROBLEM,
                     "too few sentinels: a failover needs %" PRId64 ", and %s hears fewer; start "
                     "more, or if some are gone for good, lower the quorum and send SENTINEL RESET",
                     sentinel->needed_sentinels, address_format(&sentinel->sentinel).text);
        return true;
    }
    if (survey->sentinel_count < ADVISED_SENTINELS)
        findings_add(findings, NOTE,
                     "too few sentinels to lose one: the group has %zu; run %d, on different "
                     "machines",
                     survey->sentinel_count, ADVISED_SENTINELS);
    return false;
}

/* Peers tell what they lack. Whether a classic group can fail over, only its sentinels know. */
static void judge_outlook(const struct survey *survey, struct findings *findings)
{
    const struct sentinel_view *sentinel = survey_any_sentinel(survey);

    if (sentinel->obstacle.text[0] && (!survey->primary || !findings->sentences[PROBLEM].length))
        findings_add(findings, PROBLEM, "sentinel %s could not fail over: %s",
                     address_format(&sentinel->sentinel).text, sentinel->obstacle.text);
}

/* ---- The group ---- */

/* Null unless a sentinel sees a primary at work that gives us no answer. */
static const struct sentinel_view *find_witness(const struct survey *survey)
{
    for (size_t i = 0; i < survey->sentinel_count; i++) {
        const struct sentinel_view *sentinel = &survey->sentinels[i];

        if (sentinel->answered && !sentinel->primary_is_down &&
            is_silent(survey, bytes_of(address_format(&sentinel->primary).text)))
            return sentinel;
    }
    return NULL;
}

static void judge_no_primary(const struct survey *survey, struct findings *findings)
{
    const struct sentinel_view *witness = find_witness(survey);

    if (survey->classic)
        findings_add(findings, PROBLEM,
                     "no node serves; the sentinels promote a replica after "
                     "down-after-milliseconds, and picket failover --force does so now");
    else if (witness)
        findings_add(findings, PROBLEM,
                     "sentinel %s sees %s serve, but picket gets no status from there; unless a "
                     "failover follows, check that this address and login work from here",
                     address_format(&witness->sentinel).text,
                     address_format(&witness->primary).text);
    else
        findings_add(findings, PROBLEM,
                     "no node serves; that takes a majority of the peers and of the sentinels, and "
                     "every peer for a group's first primary; if a peer is gone for good, see "
                     "picket failover --force");
}

struct findings diagnose(const struct survey *survey)
{
    struct findings findings = {0};

    if (!survey->primary && survey->node_count)
        judge_no_primary(survey, &findings);
    for (size_t i = 0; i < survey->node_count; i++)
        judge_node(survey, &survey->nodes[i], &findings);
    for (size_t i = 0; i < survey->sentinel_count; i++)
        judge_sentinel(survey, &survey->sentinels[i], &findings);
    if (survey->node_count > 1 && !judge_electorate(survey, &findings) && survey->classic)
        judge_outlook(survey, &findings);
    differences_find(survey, &findings);
    findings.health = !survey->primary                     ? HEALTH_NOT_SERVING
                      : findings.sentences[PROBLEM].length ? HEALTH_DEGRADED
                                                           : HEALTH_WHOLE;
    return findings;
}
