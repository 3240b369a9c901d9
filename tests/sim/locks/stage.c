#include "tests/sim/locks/stage.h"

uint64_t lock_and_unlock(struct lock_world *world, unsigned peer, unsigned name)
{
    struct lock_command command = lock_world_new_lock(world, name, 100);
    uint64_t token = lock_peer_expect(&world->peers[peer], command, LOCK_DONE);

    lock_peer_expect(&world->peers[peer], as_kind(command, LOCK_RELEASE), LOCK_DONE);
    return token;
}

struct lock_world *used_group(struct sim *sim, unsigned peer_count)
{
    struct lock_config config = {
        .peer_count = peer_count,
        .max_ttl_ms = MAX_TTL_MS,
        .max_count = 10,
        .slot_count = 1,
        .token_block = TOKEN_BLOCK,
        .max_waiters = 10,
    };
    struct lock_world *world = lock_world_new(sim, config);

    SIM_RUN_UNTIL(sim, lock_world_all_vote(world), 1000);
    sim_run_for(sim, 1100); /* past repairs_from_ms */
    lock_and_unlock(world, 0, 0);
    sim_run_for(sim, 200);
    return world;
}

struct lock_command take_lock(struct lock_world *world, unsigned peer, int64_t ttl_ms)
{
    struct lock_command command = lock_world_new_lock(world, 0, ttl_ms);

    command.token = lock_peer_expect(&world->peers[peer], command, LOCK_DONE);
    return command;
}

void restart_after(struct sim *sim, unsigned peer, void (*fail)(struct sim_host *host))
{
    fail(sim_host(sim, peer));
    sim_start(sim_host(sim, peer));
}
