/* `picket failover`. The nodes do the work: this asks one of them, and watches until the sentinels
 * send clients to the new primary. */
#include "cli/diagnosis.h"
#include "cli/query.h"
#include "cli/subcommand.h"
#include "cli/text.h"
#include "common/base/number.h"
#include "common/io/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { PATIENCE_MS = 20000, POLL_MS = 20 };

struct attempt {
    const struct options *options;
    struct survey *survey;
    int64_t deadline_ms;
    struct error error;
};

static bool send_to(struct attempt *attempt, const struct address *address, struct args command,
                    bool is_sentinel)
{
    struct query query = {*address, attempt->options->credentials,
                          .may_stay_anonymous = is_sentinel};

    query_add(&query, command);
    query_start(&query);
    query_wait(&query);

    bool ok = query_succeeded(&query, &attempt->error);

    query_release(&query);
    return ok;
}

static bool ask_peer(struct attempt *attempt, const struct node_view *node, const char *request)
{
    return send_to(attempt, &node->address, ARGV(BYTES("QUORUM"), bytes_of(request)), false);
}

/* Takes a new survey, unless the time is up. */
static bool look_again(struct attempt *attempt)
{
    if (clock_now_ms() > attempt->deadline_ms)
        return false;
    usleep(POLL_MS * 1000);
    survey_free(attempt->survey);
    attempt->survey = survey_take(attempt->options);
    return true;
}

static bool sentinels_agree(const struct survey *survey)
{
    for (size_t i = 0; i < survey->sentinel_count; i++)
        if (survey->sentinels[i].answered && !survey_names_primary(survey, &survey->sentinels[i]))
            return false;
    return survey->primary;
}

/* ---- Planned ---- */

static bool ask_sentinel(struct attempt *attempt)
{
    return send_to(attempt, &survey_any_sentinel(attempt->survey)->sentinel,
                   ARGV(BYTES("SENTINEL"), BYTES("FAILOVER"), bytes_of(attempt->options->name)),
                   true);
}

static bool ask_classic_group(struct attempt *attempt)
{
    const struct address *target = &attempt->options->target;
    struct digits port;

    if (!target->port)
        return ask_sentinel(attempt);
    return send_to(attempt, &attempt->survey->primary->address,
                   ARGV(BYTES("FAILOVER"), BYTES("TO"), bytes_of(target->host),
                        number_format(&port, target->port), BYTES("TIMEOUT"), BYTES("5000")),
                   false);
}

static bool ask_to_hand_over(struct attempt *attempt)
{
    const struct node_view *primary = attempt->survey->primary;
    struct address_text target = address_format(&attempt->options->target);

    if (!survey_is_peer(primary))
        return ask_classic_group(attempt);
    if (!attempt->options->target.port)
        return ask_peer(attempt, primary, "HANDOVER");
    return send_to(attempt, &primary->address,
                   ARGV(BYTES("QUORUM"), BYTES("HANDOVER"), bytes_of(target.text)), false);
}

/* Empty unless the primary, which still serves, has given up. */
static struct bytes calling_off(const struct survey *survey)
{
    struct bytes outcome = survey_info(survey->primary, "quorum_handover");

    /* The sentinel that was asked may have yet to pass the request on. */
    if (survey->classic && !survey_any_sentinel(survey)->is_failing_over &&
        bytes_is(survey_info(survey->primary, "master_failover_state"), "no-failover"))
        return BYTES("called off, and the primary's log says why");
    return bytes_starts_with(outcome, BYTES("called off")) ? outcome : BYTES("");
}

static bool await_switch(struct attempt *attempt, struct address old)
{
    while (look_again(attempt)) {
        const struct node_view *primary = attempt->survey->primary;

        if (!primary)
            continue;

        struct bytes outcome = calling_off(attempt->survey);
        bool has_moved = !address_equal(&primary->address, &old);

        if (has_moved && sentinels_agree(attempt->survey))
            return true;
        if (!has_moved && outcome.length)
            return FAIL(&attempt->error, "the failover was %.*s; %s still serves",
                        (int)outcome.length, outcome.data, address_format(&old).text);
    }
    return FAIL(&attempt->error, "the sentinels name no new primary after %d s",
                PATIENCE_MS / 1000);
}

static bool switch_primary(struct attempt *attempt)
{
    if (!attempt->survey->primary)
        return FAIL(&attempt->error, "no node serves, so none can hand over; see --force");

    struct address old = attempt->survey->primary->address;

    return address_equal(&old, &attempt->options->target) ||
           (ask_to_hand_over(attempt) && await_switch(attempt, old));
}

/* ---- Forced ---- */

static bool is_waiting_to_join(const struct node_view *node)
{
    return bytes_is(node->role, "joining") ||
           (bytes_is(survey_info(node, "locks_voting"), "0") && survey_is_peer(node));
}

static bool needs_force(const struct survey *survey)
{
    bool lacks_a_node = false, waits = false;

    for (size_t i = 0; i < survey->node_count; i++) {
        lacks_a_node |= !survey->nodes[i].answered;
        waits |= is_waiting_to_join(&survey->nodes[i]);
    }
    return !survey->primary || (lacks_a_node && waits);
}

static void warn_of_loss(const struct survey *survey)
{
    for (size_t i = 0; i < survey->node_count; i++)
        if (!survey->nodes[i].answered)
            printf("going on without %s: empty its directory before it ever starts again\n",
                   address_format(&survey->nodes[i].address).text);
    puts("acknowledged writes that no other peer holds will be lost, a lock may be granted while "
         "it is held, and a fencing token may repeat");
    (void)fflush(stdout);
}

/* Compares their positions, which are "epoch:offset". */
static bool is_ahead(const struct node_view *a, const struct node_view *b)
{
    struct bytes positions[] = {survey_info(a, "quorum_position"),
                                survey_info(b, "quorum_position")};
    uint64_t ours = 0, theirs = 0;

    while (ours == theirs && number_parse_unsigned(bytes_cut(&positions[0], ':'), &ours) &&
           number_parse_unsigned(bytes_cut(&positions[1], ':'), &theirs))
        continue;
    return ours > theirs;
}

/* Null if no peer answers. */
static const struct node_view *furthest_peer(const struct attempt *attempt)
{
    const struct node_view *best = NULL;

    for (size_t i = 0; i < attempt->survey->node_count; i++) {
        const struct node_view *node = &attempt->survey->nodes[i];
        bool is_wanted = address_equal(&node->address, &attempt->options->target);

        if (survey_is_peer(node) &&
            (!best || is_ahead(node, best) || (is_wanted && !is_ahead(best, node))))
            best = node;
    }
    return best;
}

static bool force_joins(struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->survey->node_count; i++) {
        const struct node_view *node = &attempt->survey->nodes[i];

        if (survey_is_peer(node) && !ask_peer(attempt, node, "FORCE-JOIN"))
            return false;
    }
    return true;
}

/* Whether all that are up would answer a candidate, and none has won yet. */
static bool is_time_to_stand(const struct survey *survey)
{
    for (size_t i = 0; i < survey->node_count; i++) {
        const struct node_view *node = &survey->nodes[i];

        if (survey_is_peer(node) && !bytes_is(node->role, "waiting") &&
            !bytes_is(node->role, "candidate"))
            return false;
    }
    return true;
}

static bool force_classic_group(struct attempt *attempt)
{
    struct address old = survey_any_sentinel(attempt->survey)->primary;

    if (attempt->options->target.port)
        return FAIL(&attempt->error,
                    "the sentinels choose who replaces a classic primary that does "
                    "not serve; leave out --to, or set replica-priority");
    printf("going on without %s: writes that only it holds will be lost\n",
           address_format(&old).text);
    (void)fflush(stdout);
    return ask_sentinel(attempt) && await_switch(attempt, old);
}

static bool force(struct attempt *attempt)
{
    const struct address *target = &attempt->options->target;
    const struct node_view *furthest = furthest_peer(attempt);

    if (!furthest)
        return FAIL(&attempt->error, "no node answers");
    if (!attempt->survey->primary && target->port && !address_equal(target, &furthest->address))
        return FAIL(&attempt->error, "%s has the furthest log, so only it can be forced to serve",
                    address_format(&furthest->address).text);
    warn_of_loss(attempt->survey);
    if (!force_joins(attempt))
        return false;
    error_set(&attempt->error, "no node serves after %d s", PATIENCE_MS / 1000);

    /* A sentinel's candidate may get in the way, so the request is repeated. */
    while (!sentinels_agree(attempt->survey)) {
        furthest = furthest_peer(attempt);
        if (furthest && is_time_to_stand(attempt->survey))
            ask_peer(attempt, furthest, "FORCE-TAKEOVER");
        if (!look_again(attempt))
            return false;
    }
    return true;
}

static int run_failover(const struct options *options)
{
    struct attempt attempt = {options, survey_take(options), clock_now_ms() + PATIENCE_MS};
    struct buffer problems = {0};
    bool ok;

    if (!attempt.survey->node_count)
        ok = FAIL(&attempt.error, "cannot find the group");
    else if (options->force && needs_force(attempt.survey))
        ok = attempt.survey->classic ? force_classic_group(&attempt) : force(&attempt);
    else
        ok = switch_primary(&attempt);
    if (ok) {
        printf("%s is the primary\n", address_format(&attempt.survey->primary->address).text);
    } else {
        struct findings findings = diagnose(attempt.survey);

        complain("%s", attempt.error.text);
        findings_list_problems(&findings, &problems);
        (void)fputs(buffer_string(&problems), stderr);
        findings_release(&findings);
    }
    buffer_release(&problems);
    survey_free(attempt.survey);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct subcommand failover_subcommand = {
    "failover",
    run_failover,
    FLAGS_FAILOVER | FLAGS_GROUP | FLAGS_LOGIN,
    .summary = "Switches to another primary, losing nothing.",
    .details = "Exits 0 once the new one serves and the sentinels name it, and otherwise 1.",
};
