/* A request is a series of attempts with pauses between them. An attempt ends as soon as its votes
 * settle the matter. If a majority has voted and they do not, it waits only briefly for the rest,
 * so that a paused peer slows no one for long; each further attempt is twice as patient.
 *
 * A LOCK that is refused and may wait takes a place in the name's queue, and sleeps until a
 * majority of the voters have given it the turn.
 *
 * A request that has won outlives its answer while votes are due, to repair the late voters. */
#include "lock/coordinator.h"

#include "common/base/memory.h"
#include "lock/ballot.h"

enum {
    FIRST_PATIENCE_MS = 10,
    MAX_DOUBLINGS = 5, /* of the patience, and of the pause between attempts */
    MAX_SPLITS = 5,    /* then the owner that is in the way is taken to hold the lock */
    CONFIRM_MS = 100,  /* until a waiter that only our own voter refused looks for the majority */
};

struct lock_request {
    struct lock_message ask; /* of the latest attempt */
    struct lock_ballot ballot;
    struct peer_set asked; /* empty unless it is in `by_attempt` */
    int64_t arrived_ms;
    int64_t waits_until_ms;
    int64_t gives_up_ms; /* for want of a majority */
    int64_t began_ms;    /* the current attempt */
    int64_t ends_ms;
    unsigned pauses;
    unsigned splits;
    bool has_won;
    bool has_released; /* an earlier attempt of an UNLOCK or LOCKBREAK, at some voter */
    bool is_asleep;
    struct lock_waiter waiter; /* in use while `ask.waiter` is set */
    struct deadline timer;     /* set until it has an answer and awaits no vote */
    struct lock_answer answer;
    struct link answered;
    char name[];
};

static struct bytes attempt_of(const void *request)
{
    return lock_id_bytes(&((const struct lock_request *)request)->ask.attempt);
}

static int64_t validity_ms(const struct lock_request *request, int64_t now_ms)
{
    int64_t ttl_ms = request->ask.ttl_ms;

    return ttl_ms - (now_ms - request->began_ms) - lock_drift_ms(ttl_ms);
}

static bool is_majority(const struct lock_coordinator *coordinator, struct peer_set voters)
{
    return peer_set_count(voters) >= peers_majority(coordinator->voter->config->peer_count);
}

/* Whether its votes make records, and so must come within the ttl. */
static bool takes_lock(const struct lock_request *request)
{
    return request->ask.kind == LOCK_ACCEPT || request->ask.kind == LOCK_RENEW;
}

/* ---- Ending ---- */

static void stop_listening(struct lock_coordinator *coordinator, struct lock_request *request)
{
    if (request->asked.bits)
        table_delete(&coordinator->by_attempt, request);
    request->asked = (struct peer_set){0};
    deadlines_cancel(&coordinator->timers, &request->timer);
}

static void free_if_done(struct lock_coordinator *coordinator, struct lock_request *request)
{
    if (!request->timer.place && !list_holds(&coordinator->answered, &request->answered))
        memory_free(request);
}

/* Rule 5: ends an attempt that no client will hear of. */
static void withdraw(struct lock_coordinator *coordinator, struct lock_request *request,
                     int64_t now_ms, struct lock_orders *out)
{
    struct lock_message message = {LOCK_WITHDRAW, .attempt = request->ask.attempt,
                                   .name = request->ask.name};
    struct peer_set voters = request->ballot.awaited;

    voters.bits |= request->ballot.said[LOCK_YES].bits | request->ballot.said[LOCK_NOT_READY].bits;

    /* L4: a voter that accepted has dropped its place, and would give the turn to the next. */
    if (request->ask.waiter)
        lock_waiters_announce(
            &coordinator->waiters, &request->waiter,
            (struct peer_set){voters.bits | request->ballot.said[LOCK_TOO_LOW].bits}, now_ms, out);
    if (takes_lock(request))
        lock_voter_tell(coordinator->voter, voters, &message, now_ms, out);
    stop_listening(coordinator, request);
    request->ballot = (struct lock_ballot){0};
}

static void leave_queue(struct lock_coordinator *coordinator, struct lock_request *request,
                        int64_t now_ms, struct lock_orders *out)
{
    const struct lock_ballot *ballot = &request->ballot;
    struct peer_set voters = coordinator->reachable;

    /* A winner's place goes with each vote for it. A late refuser learns when it gives the turn. */
    voters.bits &= (uint8_t) ~(ballot->said[LOCK_YES].bits | ballot->awaited.bits);
    if (request->ask.waiter)
        lock_waiters_remove(&coordinator->waiters, &request->waiter, voters, now_ms, out);
}

static void answer(struct lock_coordinator *coordinator, struct lock_request *request,
                   enum lock_outcome outcome, int64_t now_ms, struct lock_orders *out)
{
    leave_queue(coordinator, request, now_ms, out);
    if (!request->has_won)
        deadlines_cancel(&coordinator->timers, &request->timer);
    request->answer.outcome = outcome;
    list_append(&coordinator->answered, &request->answered);
}

/* ---- Attempts ---- */

static void pause_attempts(struct lock_coordinator *coordinator, struct lock_request *request,
                           int64_t now_ms)
{
    uint64_t longest_ms = 2U << MIN(request->pauses, MAX_DOUBLINGS);
    int64_t until_ms = now_ms + 1 + (int64_t)random_below(&coordinator->random, longest_ms);

    request->pauses++;
    deadlines_set(&coordinator->timers, &request->timer, MIN(until_ms, request->gives_up_ms));
}

MUST_USE static bool prepare(struct lock_coordinator *coordinator, struct lock_message *ask,
                             int64_t now_ms, struct lock_orders *out)
{
    struct lock_voter *voter = coordinator->voter;

    if (!is_majority(coordinator, coordinator->reachable))
        return false;
    if (ask->kind == LOCK_RENEW)
        ask->proven = lock_voter_shows(voter, ask->name, ask->owner, ask->token, now_ms);
    if (ask->kind != LOCK_ACCEPT)
        return true;
    ask->proven = false;

    /* A token used before the whole of a new group is up would make the rest wait (rule 7). */
    return (voter->admitted || lock_reservation_is_used(voter->reservation)) &&
           lock_reservation_pick(voter->reservation, &ask->token, out);
}

static void attempt(struct lock_coordinator *coordinator, struct lock_request *request,
                    int64_t now_ms, struct lock_orders *out)
{
    struct lock_message *ask = &request->ask;

    request->is_asleep = false;
    request->waiter.turns = (struct peer_set){0};
    if (now_ms >= request->gives_up_ms) {
        answer(coordinator, request, request->answer.outcome, now_ms, out);
        return;
    }
    if (!prepare(coordinator, ask, now_ms, out)) {
        pause_attempts(coordinator, request, now_ms);
        return;
    }
    ask->attempt = random_next(&coordinator->random) | 1;
    request->asked = coordinator->reachable;
    request->ballot =
        (struct lock_ballot){ask->kind, coordinator->voter->config->peer_count, request->asked};
    request->began_ms = now_ms;
    request->ends_ms = MIN(now_ms + LOCK_ATTEMPT_MS, request->gives_up_ms);
    if (takes_lock(request))
        request->ends_ms = MIN(request->ends_ms, now_ms + validity_ms(request, now_ms));
    table_add(&coordinator->by_attempt, request);
    deadlines_set(&coordinator->timers, &request->timer, request->ends_ms);
    lock_voter_tell(coordinator->voter, request->asked, ask, now_ms, out);
}

/* ---- Waiting for a turn (rule 8) ---- */

static void wake(struct lock_coordinator *coordinator, struct lock_request *request, int64_t now_ms,
                 struct lock_orders *out)
{
    request->gives_up_ms = now_ms + LOCK_REQUEST_MS;
    request->pauses = 0;
    attempt(coordinator, request, now_ms, out);
}

/* False if there are too many waiters. */
MUST_USE static bool join_queue(struct lock_coordinator *coordinator, struct lock_request *request,
                                int64_t now_ms, struct lock_orders *out)
{
    if (request->ask.waiter)
        return true;
    if (!lock_waiters_add(&coordinator->waiters, &request->waiter, &request->ask,
                          random_next(&coordinator->random) | 1))
        return false;
    lock_waiters_announce(&coordinator->waiters, &request->waiter, coordinator->reachable, now_ms,
                          out);
    return true;
}

static void sleep_until(struct lock_coordinator *coordinator, struct lock_request *request,
                        int64_t until_ms)
{
    request->is_asleep = true;
    deadlines_set(&coordinator->timers, &request->timer, MIN(until_ms, request->waits_until_ms));
}

static void await_turn(struct lock_coordinator *coordinator, struct lock_request *request,
                       int64_t now_ms, struct lock_orders *out)
{
    request->answer.outcome = LOCK_NO_QUORUM;
    if (!join_queue(coordinator, request, now_ms, out))
        answer(coordinator, request, LOCK_OVER_MAX_WAITERS, now_ms, out);
    else if (is_majority(coordinator, request->waiter.turns) ||
             !is_majority(coordinator, coordinator->reachable))
        wake(coordinator, request, now_ms, out);
    else
        sleep_until(coordinator, request, DEADLINE_NEVER);
}

void lock_coordinator_called(struct lock_coordinator *coordinator, unsigned from,
                             const struct lock_message *call, int64_t now_ms,
                             struct lock_orders *out)
{
    struct lock_waiter *waiter =
        lock_waiters_called(&coordinator->waiters, from, call, now_ms, out);

    if (!waiter)
        return;

    struct lock_request *request = CONTAINER_OF(waiter, lock_request, waiter);

    if (call->kind == LOCK_DISMISS) {
        withdraw(coordinator, request, now_ms, out);
        answer(coordinator, request, LOCK_DENIED, now_ms, out);
    } else if (request->is_asleep && is_majority(coordinator, waiter->turns)) {
        wake(coordinator, request, now_ms, out);
    }
}

void lock_coordinator_link_up(struct lock_coordinator *coordinator, unsigned peer, int64_t now_ms,
                              struct lock_orders *out)
{
    peer_set_add(&coordinator->reachable, peer);
    lock_waiters_announce_all(&coordinator->waiters, peer, now_ms, out);
}

void lock_coordinator_link_down(struct lock_coordinator *coordinator, unsigned peer, int64_t now_ms,
                                struct lock_orders *out)
{
    peer_set_remove(&coordinator->reachable, peer);
    if (is_majority(coordinator, coordinator->reachable))
        return;
    LIST_EACH(request, &coordinator->waiters.all, lock_request, waiter.link)
        if (request->is_asleep)
            wake(coordinator, request, now_ms, out);
}

/* ---- Results ---- */

static void report_holder(struct lock_request *request)
{
    struct lock_sighting holder = lock_ballot_holder(&request->ballot);

    request->answer.token = holder.token;
    request->answer.validity_ms = holder.ttl_ms;
    request->answer.queue_length = holder.queue_length;
}

/* Ends an attempt that has not won, with an answer or with plans for the next. */
static void conclude(struct lock_coordinator *coordinator, struct lock_request *request,
                     int64_t now_ms, struct lock_orders *out)
{
    enum lock_ruling ruling = lock_ballot_rule(&request->ballot);
    bool is_refused = ruling == RULING_LOST || ruling == RULING_SPLIT;

    /* The lock was held unless a majority had no record, before this request removed any. */
    bool was_held = !takes_lock(request) &&
                    (ruling == RULING_UNSURE || (ruling == RULING_LOST && request->has_released));

    request->has_released |= request->ballot.said[LOCK_YES].bits != 0;
    if (request->ask.kind == LOCK_INSPECT)
        report_holder(request);
    withdraw(coordinator, request, now_ms, out);

    /* What to say if time runs out. */
    request->answer.outcome = ruling == RULING_SPLIT ? LOCK_DENIED : LOCK_NO_QUORUM;
    if (was_held)
        answer(coordinator, request, LOCK_DONE, now_ms, out);
    else if (is_refused && now_ms < request->waits_until_ms)
        await_turn(coordinator, request, now_ms, out);
    else if (ruling == RULING_LOST || (ruling == RULING_SPLIT && ++request->splits == MAX_SPLITS))
        answer(coordinator, request, LOCK_DENIED, now_ms, out);
    else if (ruling == RULING_TOO_LONG)
        answer(coordinator, request, LOCK_OVER_MAX_TTL, now_ms, out);
    else if (ruling == RULING_FULL)
        answer(coordinator, request, LOCK_OVER_MAX_COUNT, now_ms, out);
    else if (ruling == RULING_TOO_LOW)
        attempt(coordinator, request, now_ms, out);
    else
        pause_attempts(coordinator, request, now_ms);
}

static void win(struct lock_coordinator *coordinator, struct lock_request *request, int64_t now_ms,
                struct lock_orders *out)
{
    int64_t waited_ms = request->began_ms - request->arrived_ms;

    request->has_won = true;
    request->answer.token = request->ask.token;
    request->answer.validity_ms = validity_ms(request, now_ms);
    request->answer.waited_ms = MAX(waited_ms - lock_drift_ms(waited_ms), 0);
    if (request->ask.kind == LOCK_INSPECT)
        report_holder(request);
    answer(coordinator, request, LOCK_DONE, now_ms, out);
    if (request->timer.at_ms != request->ends_ms)
        deadlines_set(&coordinator->timers, &request->timer, request->ends_ms);
}

/* ---- Votes ---- */

/* Once a voter has shown the record, those without it may believe an EXTEND (rule 2) or a LOCKBREAK
 * (rule 9), and let the holder's own LOCK pass their waiters (rule 8). */
static void pass_on_proof(struct lock_coordinator *coordinator, struct lock_request *request,
                          int64_t now_ms, struct lock_orders *out)
{
    struct lock_ballot *ballot = &request->ballot;

    if (!request->ask.proven)
        return;

    struct peer_set doubters =
        lock_ballot_take(ballot, request->ask.kind == LOCK_ACCEPT ? LOCK_QUEUED : LOCK_NO_RECORD);

    ballot->awaited.bits |= doubters.bits;
    lock_voter_tell(coordinator->voter, doubters, &request->ask, now_ms, out);
}

/* Rule 4. */
static void repair(struct lock_coordinator *coordinator, struct lock_request *request,
                   int64_t now_ms, struct lock_orders *out)
{
    struct peer_set refusers = lock_ballot_take(&request->ballot, LOCK_TOO_LOW);

    for (unsigned peer = 0; refusers.bits >> peer; peer++) {
        struct lock_message message = request->ask;

        if (!peer_set_has(refusers, peer))
            continue;
        message.kind = LOCK_REPAIR;
        message.floor = request->ballot.floors[peer];
        lock_voter_tell(coordinator->voter, lock_only(peer), &message, now_ms, out);
    }
}

/* Whether the lock that this request won is over already, as far as our own voter can tell. To
 * spread it further would only block the name. */
static bool has_been_released(struct lock_coordinator *coordinator,
                              const struct lock_request *request, int64_t now_ms)
{
    struct lock_voter *voter = coordinator->voter;
    const struct lock_message *ask = &request->ask;

    return peer_set_has(request->ballot.said[LOCK_YES], voter->config->self) &&
           !lock_voter_shows(voter, ask->name, ask->owner, ask->token, now_ms);
}

static void advance(struct lock_coordinator *coordinator, struct lock_request *request,
                    int64_t now_ms, struct lock_orders *out)
{
    pass_on_proof(coordinator, request, now_ms, out);

    enum lock_ruling ruling = lock_ballot_rule(&request->ballot);

    if (ruling == RULING_WON) {
        if (!request->has_won)
            win(coordinator, request, now_ms, out);
        repair(coordinator, request, now_ms, out);
    } else if (ruling == RULING_LOST || ruling == RULING_TOO_LOW || !request->ballot.awaited.bits) {
        conclude(coordinator, request, now_ms, out);
    } else if (ruling != RULING_NO_QUORUM) {
        int64_t until_ms = now_ms + (FIRST_PATIENCE_MS << MIN(request->pauses, MAX_DOUBLINGS));

        deadlines_set(&coordinator->timers, &request->timer, MIN(until_ms, request->timer.at_ms));
    }
}

void lock_coordinator_vote(struct lock_coordinator *coordinator, unsigned from,
                           const struct lock_message *vote, int64_t now_ms, struct lock_orders *out)
{
    struct lock_request *request =
        table_get(&coordinator->by_attempt, lock_id_bytes(&vote->attempt));

    lock_queues_see_ticket(&coordinator->voter->queues, vote->ticket);
    if (vote->verdict == LOCK_TOO_LOW)
        lock_reservation_see(coordinator->voter->reservation, vote->floor, out);
    if (!request || !peer_set_has(request->ballot.awaited, from) || now_ms >= request->ends_ms)
        return;
    lock_ballot_add(&request->ballot, from, vote);
    peer_set_remove(&request->waiter.turns, from); /* the vote is newer */
    request->ask.proven |= vote->proven;
    if (vote->proven && request->ask.kind == LOCK_BREAK)
        request->ask.owner = vote->owner;
    if (!request->has_won ||
        (vote->verdict != LOCK_YES && !has_been_released(coordinator, request, now_ms)))
        advance(coordinator, request, now_ms, out);
    if (request->has_won && (!request->ballot.awaited.bits || !takes_lock(request))) {
        stop_listening(coordinator, request);
        free_if_done(coordinator, request);
    }
}

/* ---- Requests ---- */

void lock_coordinator_init(struct lock_coordinator *coordinator, struct lock_voter *voter,
                           uint64_t seed)
{
    *coordinator = (struct lock_coordinator){voter, {seed}, .by_attempt.key_of = attempt_of};
    peer_set_add(&coordinator->reachable, voter->config->self);
    lock_waiters_init(&coordinator->waiters, voter);
}

void lock_coordinator_release(struct lock_coordinator *coordinator)
{
    struct lock_answer ignored;
    struct deadline *timer = NULL;

    while (lock_coordinator_next_answer(coordinator, &ignored))
        continue;
    while ((timer = deadlines_due(&coordinator->timers, DEADLINE_NEVER))) {
        deadlines_cancel(&coordinator->timers, timer);
        memory_free(CONTAINER_OF(timer, lock_request, timer));
    }
    deadlines_release(&coordinator->timers);
    table_release(&coordinator->by_attempt, NULL);
    lock_waiters_release(&coordinator->waiters);
}

struct lock_request *lock_coordinator_submit(struct lock_coordinator *coordinator,
                                             const struct lock_command *command, void *client,
                                             int64_t now_ms, struct lock_orders *out)
{
    struct lock_request *request = memory_alloc(sizeof(*request) + command->name.length);

    *request = (struct lock_request){
        .ask = {command->kind, .name = {request->name, command->name.length},
                .owner = command->owner, .token = command->token, .ttl_ms = command->ttl_ms},
        .arrived_ms = now_ms,
        .waits_until_ms = command->wait_ms ? now_ms + command->wait_ms + 1 : 0, /* never early */
        .gives_up_ms = now_ms + LOCK_REQUEST_MS,
        .answer = {client, command->kind, LOCK_NO_QUORUM},
    };
    bytes_put(request->name, command->name);
    if (command->wait_ms > CONFIRM_MS && is_majority(coordinator, coordinator->reachable) &&
        lock_voter_is_taken(coordinator->voter, command->name, command->owner, now_ms) &&
        join_queue(coordinator, request, now_ms, out))
        sleep_until(coordinator, request, now_ms + CONFIRM_MS);
    else
        attempt(coordinator, request, now_ms, out);
    return request;
}

void lock_coordinator_cancel(struct lock_coordinator *coordinator, struct lock_request *request,
                             int64_t now_ms, struct lock_orders *out)
{
    withdraw(coordinator, request, now_ms, out);
    leave_queue(coordinator, request, now_ms, out);
    if (list_holds(&coordinator->answered, &request->answered))
        list_remove(&coordinator->answered, &request->answered);
    memory_free(request);
}

void lock_coordinator_tick(struct lock_coordinator *coordinator, int64_t now_ms,
                           struct lock_orders *out)
{
    struct deadline *timer = NULL;

    while ((timer = deadlines_due(&coordinator->timers, now_ms))) {
        struct lock_request *request = CONTAINER_OF(timer, lock_request, timer);

        if (request->has_won) {
            stop_listening(coordinator, request);
            free_if_done(coordinator, request);
        } else if (request->asked.bits) {
            conclude(coordinator, request, now_ms, out);
        } else if (request->is_asleep && now_ms >= request->waits_until_ms) {
            answer(coordinator, request, LOCK_DENIED, now_ms, out);
        } else {
            attempt(coordinator, request, now_ms, out);
        }
    }
}

bool lock_coordinator_next_answer(struct lock_coordinator *coordinator, struct lock_answer *out)
{
    struct lock_request *request = LIST_ITEM(coordinator->answered.first, lock_request, answered);

    if (!request)
        return false;
    *out = request->answer;
    list_remove(&coordinator->answered, &request->answered);
    free_if_done(coordinator, request);
    return true;
}
