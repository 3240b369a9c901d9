#include "cli/lease.h"

#include "cli/discovery.h"
#include "cli/query.h"
#include "common/base/number.h"
#include "common/io/clock.h"

enum {
    RETRY_MS = 50,       /* after a peer has failed */
    PROBE_MS = 500,      /* between signs of life from the peer at which a LOCK waits */
    MOST_HEDGE_MS = 500, /* before another peer is asked as well */
    LEAST_TRY_MS = 3000, /* for a majority, however short --wait is */
};

static void start(struct lease *lease, struct query *query, size_t peer, struct args command)
{
    query->address = lease->peers.at[peer];
    query->credentials = lease->options->credentials;
    query_add(query, command);
    query_start(query);
}

/* ---- LOCK ---- */

/* A LOCK may wait for long, so a PING beside it tells whether its peer still lives. */
static bool wait_for_lock(struct lease *lease, struct query *lock, struct error *error)
{
    struct query probe = {0};
    int64_t probe_at_ms = clock_now_ms() + PROBE_MS;

    while (lock->connection && !probe.failed && !*lease->given_up) {
        if (clock_now_ms() >= probe_at_ms) {
            probe_at_ms = clock_now_ms() + PROBE_MS;
            if (!probe.connection) {
                query_release(&probe);
                start(lease, &probe, lease->peer, ARGV(BYTES("PING")));
            }
        }
        query_turn_until(probe_at_ms);
    }
    if (lock->connection)
        error_set(error, "%s", probe.failed ? probe.error.text : "interrupted");
    query_release(&probe);
    return !lock->connection && query_succeeded(lock, error);
}

static enum lease_outcome read_grant(struct lease *lease, struct bytes reply, int64_t sent_ms,
                                     struct error *error)
{
    if (resp_next(&reply).type != '*') {
        error_set(error, "someone else holds it");
        return LEASE_DENIED;
    }
    lease->token = resp_next(&reply).number;
    lease->safe_until_ms = sent_ms + resp_next(&reply).number; /* validity */
    lease->safe_until_ms += resp_next(&reply).number;          /* waited */
    return LEASE_HELD;
}

/* Asking this peer again would be of no use. */
static bool is_refused(const struct query *query)
{
    struct bytes reply = buffer_bytes(&query->replies);

    return query->login_refused || bytes_starts_with(reply, BYTES("-ERR")) ||
           bytes_starts_with(reply, BYTES("-NOAUTH")) || bytes_starts_with(reply, BYTES("-NOPERM"));
}

static bool find_peers(struct lease *lease, struct error *error)
{
    struct sentinel_view view;

    if (!discovery_find(lease->options, &view, error))
        return false;
    address_list_add(&lease->peers, &view.primary);
    for (size_t i = 0; i < view.replicas.count; i++)
        address_list_add(&lease->peers, &view.replicas.at[i]);
    return true;
}

static enum lease_outcome ask_for_lock(struct lease *lease, struct error *error)
{
    const struct options *options = lease->options;
    int64_t began_ms = clock_now_ms(), end_ms = began_ms + options->wait_ms;
    enum lease_outcome outcome = LEASE_UNKNOWN;
    struct digits ttl, wait;

    if (!find_peers(lease, error))
        return LEASE_UNKNOWN;
    lease->owner = identity_new_run_id();
    for (size_t refusals = 0;; lease->peer = (lease->peer + 1) % lease->peers.count) {
        struct query lock = {.may_block = true};
        int64_t sent_ms = clock_now_ms();

        start(lease, &lock, lease->peer,
              ARGV(BYTES("LOCK"), bytes_of(options->subject), bytes_of(lease->owner.text),
                   number_format(&ttl, options->ttl_ms), BYTES("WAIT"),
                   number_format(&wait, MAX(end_ms - sent_ms, 0))));
        if (wait_for_lock(lease, &lock, error))
            outcome = read_grant(lease, buffer_bytes(&lock.replies), sent_ms, error);
        refusals = is_refused(&lock) ? refusals + 1 : 0;
        query_release(&lock);
        if (outcome != LEASE_UNKNOWN || *lease->given_up || refusals == lease->peers.count ||
            clock_now_ms() > MAX(end_ms, began_ms + LEAST_TRY_MS))
            return outcome;
        query_turn_until(clock_now_ms() + RETRY_MS);
    }
}

/* The drift that is taken off a long wait can leave little of the lease, or nothing. */
enum lease_outcome lease_acquire(struct lease *lease, struct error *error)
{
    enum lease_outcome outcome = ask_for_lock(lease, error);

    if (outcome == LEASE_HELD && clock_now_ms() >= lease_extend_at_ms(lease))
        return lease_extend(lease, error);
    return outcome;
}

/* ---- EXTEND and UNLOCK ---- */

/* Both may be repeated, so the next peer is asked while a slow one still has its chance. False if
 * none has answered by `end_ms`, or by the time that `*given_up` is true. */
static bool ask_any(struct lease *lease, struct args command, int64_t end_ms, const bool *given_up,
                    struct resp_value *reply, struct error *error)
{
    int64_t hedge_ms = MIN(lease->options->ttl_ms / 10, MOST_HEDGE_MS), next_at_ms = 0;
    struct query queries[COUNT_OF(lease->peers.at)] = {0};
    size_t count = lease->peers.count, next = lease->peer;
    bool answered = false;

    error_set(error, "no peer answers");
    while (!answered && !*given_up && clock_now_ms() < end_ms) {
        if (clock_now_ms() >= next_at_ms) {
            if (!queries[next].connection)
                start(lease, &queries[next], next, command);
            next = (next + 1) % count;
            next_at_ms = clock_now_ms() + hedge_ms;
        }
        query_turn_until(MIN(next_at_ms, end_ms));
        for (size_t i = 0; i < count && !answered; i++) {
            struct bytes replies = buffer_bytes(&queries[i].replies);

            if (queries[i].connection || !(queries[i].failed || replies.length))
                continue;
            answered = query_succeeded(&queries[i], error);
            if (answered) {
                *reply = resp_next(&replies);
                lease->peer = i;
            }
            next_at_ms = MIN(next_at_ms, clock_now_ms() + RETRY_MS);
            query_release(&queries[i]);
        }
    }
    for (size_t i = 0; i < count; i++)
        query_release(&queries[i]);
    return answered;
}

int64_t lease_extend_at_ms(const struct lease *lease)
{
    return lease->safe_until_ms - lease->options->ttl_ms * 3 / 4;
}

enum lease_outcome lease_extend(struct lease *lease, struct error *error)
{
    int64_t sent_ms = clock_now_ms();
    struct digits token, ttl;
    struct resp_value reply;

    if (!ask_any(lease,
                 ARGV(BYTES("EXTEND"), bytes_of(lease->options->subject),
                      bytes_of(lease->owner.text), number_format(&token, lease->token),
                      number_format(&ttl, lease->options->ttl_ms)),
                 MAX(lease->safe_until_ms, sent_ms + lease->options->ttl_ms / 2), lease->given_up,
                 &reply, error))
        return LEASE_UNKNOWN;
    if (reply.type != ':') {
        error_set(error, "it has ended, or was broken");
        return LEASE_DENIED;
    }
    lease->safe_until_ms = MAX(lease->safe_until_ms, sent_ms + reply.number);
    return LEASE_HELD;
}

bool lease_release(struct lease *lease, struct error *error)
{
    struct resp_value reply;

    return !lease->peers.count ||
           ask_any(lease,
                   ARGV(BYTES("UNLOCK"), bytes_of(lease->options->subject),
                        bytes_of(lease->owner.text)),
                   clock_now_ms() + QUERY_TIMEOUT_MS, &(const bool){false}, &reply, error);
}
