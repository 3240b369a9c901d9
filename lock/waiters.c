#include "lock/waiters.h"

static struct bytes id_of(const void *waiter)
{
    return lock_id_bytes(&((const struct lock_waiter *)waiter)->ask->waiter);
}

static void say_left(struct lock_waiters *waiters, uint64_t id, struct peer_set voters,
                     int64_t now_ms, struct lock_orders *out)
{
    lock_voter_tell(waiters->voter, voters, &(struct lock_message){LOCK_LEAVE, .waiter = id},
                    now_ms, out);
}

void lock_waiters_init(struct lock_waiters *waiters, struct lock_voter *voter)
{
    *waiters = (struct lock_waiters){voter, {id_of}};
}

void lock_waiters_release(struct lock_waiters *waiters)
{
    table_release(&waiters->by_id, NULL);
}

bool lock_waiters_add(struct lock_waiters *waiters, struct lock_waiter *waiter,
                      struct lock_message *ask, uint64_t id)
{
    struct lock_voter *voter = waiters->voter;

    if (waiters->all.count >= voter->config->max_waiters)
        return false;
    ask->waiter = id;
    *waiter =
        (struct lock_waiter){ask, lock_queues_draw_ticket(&voter->queues, ask->name, ask->owner)};
    table_add(&waiters->by_id, waiter);
    list_append(&waiters->all, &waiter->link);
    return true;
}

void lock_waiters_remove(struct lock_waiters *waiters, struct lock_waiter *waiter,
                         struct peer_set voters, int64_t now_ms, struct lock_orders *out)
{
    say_left(waiters, waiter->ask->waiter, voters, now_ms, out);
    table_delete(&waiters->by_id, waiter);
    list_remove(&waiters->all, &waiter->link);
    waiter->ask->waiter = 0;
}

void lock_waiters_announce(struct lock_waiters *waiters, const struct lock_waiter *waiter,
                           struct peer_set voters, int64_t now_ms, struct lock_orders *out)
{
    const struct lock_message *ask = waiter->ask;
    struct lock_message wait = {LOCK_WAIT, .name = ask->name, .owner = ask->owner,
                                .waiter = ask->waiter, .ticket = waiter->ticket};

    lock_voter_tell(waiters->voter, voters, &wait, now_ms, out);
}

void lock_waiters_announce_all(struct lock_waiters *waiters, unsigned voter, int64_t now_ms,
                               struct lock_orders *out)
{
    LIST_EACH(waiter, &waiters->all, lock_waiter, link)
        lock_waiters_announce(waiters, waiter, lock_only(voter), now_ms, out);
}

struct lock_waiter *lock_waiters_called(struct lock_waiters *waiters, unsigned from,
                                        const struct lock_message *call, int64_t now_ms,
                                        struct lock_orders *out)
{
    struct lock_waiter *waiter = table_get(&waiters->by_id, lock_id_bytes(&call->waiter));

    if (call->kind == LOCK_ROLL_CALL)
        lock_waiters_announce_all(waiters, from, now_ms, out);
    else if (!waiter)
        say_left(waiters, call->waiter, lock_only(from), now_ms, out);
    else if (call->kind == LOCK_REMIND)
        lock_waiters_announce(waiters, waiter, lock_only(from), now_ms, out);
    else if (call->kind == LOCK_TURN)
        peer_set_add(&waiter->turns, from);
    return waiter;
}
