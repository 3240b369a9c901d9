/* Scenarios for rules 6 and 7: voters that restart, with their files or without. */
#include "tests/sim/locks/stage.h"

/* Peers 0 and 1 have accepted, and the ACCEPT that will make the majority is on its way to peer 2.
 * No one else could tell peer 1 of its vote, yet a rival at peer 4 must not get it. */
static void fail_a_voter_under_an_accept(struct sim *sim, void (*fail)(struct sim_host *host))
{
    struct lock_world *world = used_group(sim, 5);

    for (unsigned to = 2; to < 5; to++)
        hold(sim, 0, to);
    hold(sim, 4, 0);
    hold(sim, 4, 2);

    const struct lock_call *first =
        lock_peer_ask(&world->peers[0], lock_world_new_lock(world, 0, 2000));

    sim_run_for(sim, 5);
    restart_after(sim, 1, fail);
    SIM_RUN_UNTIL(sim, sim_is_up(sim_host(sim, 4), 1, 0), 300);

    const struct lock_call *rival =
        lock_peer_ask(&world->peers[4], lock_world_new_lock(world, 0, 2000));

    sim_run_for(sim, 150);
    heal(sim, 0, 2);
    SIM_RUN_UNTIL(sim, !first->request && !rival->request, 1000);
    SIM_CHECK(sim, first->answer.outcome == LOCK_DONE, "the delayed ACCEPT did not win");
}

static void restart_under_an_accept(struct sim *sim)
{
    fail_a_voter_under_an_accept(sim, sim_crash);
}

static void power_cut_under_an_accept(struct sim *sim)
{
    fail_a_voter_under_an_accept(sim, sim_power_cut);
}

static void wipe_under_an_accept(struct sim *sim)
{
    fail_a_voter_under_an_accept(sim, sim_wipe);
}

static void reservations_rise_while_a_wiped_voter_waits(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);
    const struct locks *wiped = &world->peers[2].locks;
    uint64_t early = world->peers[0].locks.reservation.wanted.reserved;
    uint64_t token = 0;

    restart_after(sim, 2, sim_wipe);
    sim_run_for(sim, 500);
    hold(sim, 0, 2);
    while (token < early + 2 * TOKEN_BLOCK)
        token = lock_and_unlock(world, 0, 0);
    SIM_CHECK(sim, !locks_is_voting(wiped), "the wiped voter did not wait");
    heal(sim, 0, 2);
    SIM_RUN_UNTIL(sim, locks_is_voting(wiped), MAX_TTL_MS);
    SIM_CHECK(sim, wiped->voter.records.floors[0] >= token,
              "L2: its floor is below a granted token");
    sim_crash(sim_host(sim, 0));
    lock_and_unlock(world, 2, 0);
}

static void every_machine_reboots_after_a_clean_stop(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);
    struct lock_command command = take_lock(world, 0, 2000);

    for (unsigned i = 0; i < 3; i++) {
        lock_peer_stop_cleanly(&world->peers[i]);
        sim_power_cut(sim_host(sim, i));
        sim_start(sim_host(sim, i));
    }
    lock_peer_expect(&world->peers[1], lock_world_new_lock(world, 0, 2000), LOCK_DENIED);
    lock_peer_expect(&world->peers[2], as_kind(command, LOCK_RENEW), LOCK_DONE);
}

/* Peer 0's tokens are far above what the others have reserved, and they die before their slow
 * disks have more. If they had accepted one, they would now grant a lower one. */
static void voters_die_while_they_reserve(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);

    for (unsigned restarts = 0; restarts < 4; restarts++) {
        restart_after(sim, 0, sim_crash);
        sim_run_for(sim, 300);
    }
    sim_set_sync_ms(sim_host(sim, 1), 5000);
    sim_set_sync_ms(sim_host(sim, 2), 5000);

    const struct lock_call *call =
        lock_peer_ask(&world->peers[0], lock_world_new_lock(world, 0, 100));

    SIM_RUN_UNTIL(sim, !call->request, 1000);
    sim_run_for(sim, 200);
    for (unsigned i = 0; i < 3; i++) {
        sim_set_sync_ms(sim_host(sim, i), 0);
        sim_crash(sim_host(sim, i));
    }
    sim_start(sim_host(sim, 1));
    sim_start(sim_host(sim, 2));
    lock_and_unlock(world, 1, 0);
}

static void restart_all(struct lock_world *world, void (*fail)(struct sim_host *host),
                        int64_t max_ttl_ms)
{
    for (unsigned i = 0; i < world->config.peer_count; i++) {
        world->peers[i].max_ttl_ms = max_ttl_ms;
        restart_after(world->sim, i, fail);
    }
}

/* If they had accepted the longer ttl before it was stored, their silence would be too short. */
static void the_power_fails_while_a_raised_max_ttl_is_stored(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);

    restart_all(world, sim_crash, MAX_TTL_MS / 4);
    sim_run_for(sim, 500);

    struct lock_command held = take_lock(world, 0, MAX_TTL_MS / 4);

    for (unsigned i = 0; i < 3; i++)
        world->peers[i].save_delay_ms = 5000;
    restart_all(world, sim_crash, MAX_TTL_MS);
    held.ttl_ms = MAX_TTL_MS;

    const struct lock_call *call = lock_peer_ask(&world->peers[0], as_kind(held, LOCK_RENEW));

    SIM_RUN_UNTIL(sim, !call->request, 1000);
    restart_all(world, sim_power_cut, MAX_TTL_MS);
    SIM_AWAIT(sim, "L4: ", lock_world_all_vote(world), MAX_TTL_MS);
}

/* Peer 2 is gone for good, and never saw the lock that peers 0 and 1 granted. */
static void an_operator_forces_a_wiped_voter_in(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);
    struct locks *wiped = &world->peers[1].locks;

    sim_isolate(sim_host(sim, 2));
    take_lock(world, 0, MAX_TTL_MS);
    restart_after(sim, 1, sim_wipe);
    sim_run_for(sim, 2 * MAX_TTL_MS);
    SIM_CHECK(sim, !locks_is_voting(wiped), "L2: one peer's answer was enough");

    restart_after(sim, 1, sim_wipe);
    lock_admission_force(&wiped->admission, (struct peer_set){1 << 0});
    sim_run_for(sim, MAX_TTL_MS);
    SIM_CHECK(sim, !locks_is_voting(wiped), "L1: force cut the silence short");
    SIM_AWAIT(sim, "L4: ", locks_is_voting(wiped), 1000);
    sim_run_for(sim, 200);
    lock_and_unlock(world, 1, 0);
}

/* A change of `peers` does this: no one has state, yet the group is not new. */
static void every_peer_loses_its_state_but_not_its_lock_file(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);

    take_lock(world, 0, MAX_TTL_MS);
    world->has_wall_clocks = true;
    for (unsigned i = 0; i < 3; i++) {
        sim_power_cut(sim_host(sim, i));
        sim_file_remove(sim_host(sim, i), LOCK_STATE_FILE);
    }
    for (unsigned i = 0; i < 3; i++)
        sim_start(sim_host(sim, i));
    SIM_AWAIT(sim, "L4: ", lock_world_all_vote(world), 2 * MAX_TTL_MS);
    sim_run_for(sim, 200);
    lock_and_unlock(world, 2, 0);
}

/* Outside the fault model, as a restored backup is. Only the wall clock keeps tokens growing. */
static void every_disk_is_lost(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);

    world->has_wall_clocks = true;
    for (unsigned i = 0; i < 3; i++)
        sim_wipe(sim_host(sim, i));
    for (unsigned i = 0; i < 3; i++)
        sim_start(sim_host(sim, i));
    SIM_AWAIT(sim, "L4: ", lock_world_all_vote(world), 1000);
    sim_run_for(sim, 200);
    lock_and_unlock(world, 2, 0);
}

const struct sim_scenario lock_restart_scenarios[] = {
    SIM_SCENARIO(restart_under_an_accept),
    SIM_SCENARIO(power_cut_under_an_accept),
    SIM_SCENARIO(wipe_under_an_accept),
    SIM_SCENARIO(reservations_rise_while_a_wiped_voter_waits),
    SIM_SCENARIO(every_machine_reboots_after_a_clean_stop),
    SIM_SCENARIO(voters_die_while_they_reserve),
    SIM_SCENARIO(the_power_fails_while_a_raised_max_ttl_is_stored),
    SIM_SCENARIO(an_operator_forces_a_wiped_voter_in),
    SIM_SCENARIO(every_peer_loses_its_state_but_not_its_lock_file),
    SIM_SCENARIO(every_disk_is_lost),
    {0},
};
