#include "node/lone.h"

void lone_log(struct lone *lone, struct bytes stream)
{
    persistence_append(lone->persistence, stream);
    if (UNLIKELY(persistence_held_offset(lone->persistence) <
                 persistence_offset(lone->persistence)))
        unlogged_add(&lone->unlogged, lone->dispatch->commands, stream);
    else if (UNLIKELY(lone->unlogged.hashes.length || lone->unlogged.everything))
        unlogged_release(&lone->unlogged);
}

/* An expiry is a write too, so while the log fails, keys that are past their time are only hidden.
 * Returns whether the log is healthy. */
static bool update_expiry(const struct lone *lone)
{
    bool healthy = persistence_health(lone->persistence) == LOG_HEALTHY;

    lone->dispatch->keyspace->deletes_expired =
        healthy && !lone->keeps_expired && !persistence_is_loading(lone->persistence);
    return healthy;
}

void lone_settle(struct lone *lone)
{
    if (!lone->dispatch->keyspace->in_command)
        update_expiry(lone);
    held_stamp(lone->dispatch->held, persistence_offset(lone->persistence));
    held_let_go(lone->dispatch->held,
                lone->follows ? UINT64_MAX : persistence_held_offset(lone->persistence));
}

struct gate lone_gate(const struct lone *lone)
{
    if (persistence_is_loading(lone->persistence))
        return (struct gate){.data = PERSISTENCE_LOADING};

    bool can_log = update_expiry(lone);
    bool all_is_noted = !can_log && !lone->dispatch->keyspace->effects.stream.length;

    return (struct gate){.writes = persistence_refusal(lone->persistence),
                         .publishes = can_log, /* no snapshot holds a message */
                         .unlogged = all_is_noted ? &lone->unlogged : NULL};
}

void lone_release(struct lone *lone)
{
    unlogged_release(&lone->unlogged);
}
