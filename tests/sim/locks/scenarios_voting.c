/* Scenarios for rules 1 to 5 and 9: attempts, withdrawals, repairs and breaks that cross. */
#include "tests/sim/locks/stage.h"

/* The first attempt made every record, and is withdrawn only after the second has won on them. */
static void a_vanished_client_locks_again_elsewhere(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);
    struct lock_command command = lock_world_new_lock(world, 0, 2000);

    hold(sim, 1, 0);
    hold(sim, 2, 0);

    struct lock_call *vanished = lock_peer_ask(&world->peers[0], command);

    sim_run_for(sim, 5);
    command.token = lock_peer_expect(&world->peers[1], command, LOCK_DONE);
    lock_peer_hang_up(&world->peers[0], vanished);
    sim_heal_all(sim);
    sim_run_for(sim, 5);
    lock_peer_expect(&world->peers[2], lock_world_new_lock(world, 0, 2000), LOCK_DENIED);
    lock_peer_expect(&world->peers[0], as_kind(command, LOCK_RENEW), LOCK_DONE);
    lock_peer_expect(&world->peers[2], as_kind(command, LOCK_RELEASE), LOCK_DONE);
    lock_and_unlock(world, 2, 0);
}

/* Peer 2 refuses a short lock for its floor, and its repair is held up. Returns that lock. */
static struct lock_command delay_a_repair(struct lock_world *world)
{
    struct sim *sim = world->sim;
    struct lock_command command = lock_world_new_lock(world, 0, 50);

    restart_after(sim, 2, sim_crash);
    sim_run_for(sim, 500);
    hold(sim, 1, 0);
    hold(sim, 2, 0);

    const struct lock_call *call = lock_peer_ask(&world->peers[0], command);

    sim_run_for(sim, 5);
    hold(sim, 0, 2);
    heal(sim, 1, 0);
    SIM_RUN_UNTIL(sim, !call->request, 5);
    command.token = call->answer.token;
    heal(sim, 2, 0);
    sim_run_for(sim, 5);
    return command;
}

/* Sends an EXTEND that only peer 0 gets, so that its record there outlives the lock. */
static const struct lock_call *linger_at_peer_0(struct lock_world *world, struct lock_command held)
{
    for (unsigned other = 1; other < 3; other++)
        hold(world->sim, 0, other);
    held.ttl_ms = MAX_TTL_MS;
    return lock_peer_ask(&world->peers[0], as_kind(held, LOCK_RENEW));
}

/* With the repaired record and peer 0's, which missed the rival, the EXTEND would win. */
static void a_repair_comes_after_another_holder(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);
    const struct lock_call *call = linger_at_peer_0(world, delay_a_repair(world));

    hold(sim, 1, 0);
    sim_run_for(sim, 60);
    lock_and_unlock(world, 1, 0);
    heal(sim, 0, 2);
    SIM_RUN_UNTIL(sim, !call->request, 1000);
}

/* If the repair widened the rival's record, the old token would break the rival's lock. */
static void a_repair_comes_during_another_holder(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);
    struct lock_command old = delay_a_repair(world);

    sim_run_for(sim, 60);
    take_lock(world, 2, MAX_TTL_MS);
    heal(sim, 0, 2);
    sim_run_for(sim, 5);
    lock_peer_expect(&world->peers[2], as_kind(old, LOCK_BREAK), LOCK_DENIED);
}

static void a_repaired_voter_stands_in_for_one_that_dies(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);

    sim_crash(sim_host(sim, 2));

    struct lock_command extend = as_kind(take_lock(world, 0, MAX_TTL_MS), LOCK_RENEW);

    sim_start(sim_host(sim, 2));
    sim_run_for(sim, 1100);
    lock_peer_expect(&world->peers[0], extend, LOCK_DONE);
    sim_run_for(sim, 20);
    sim_crash(sim_host(sim, 0));
    lock_peer_expect(&world->peers[1], extend, LOCK_DONE);
}

/* The owner has lost the lock to a rival and got it again. Peer 0 vouches for its old token. */
static void an_owner_extends_with_the_token_of_its_earlier_lock(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);
    struct lock_command held = take_lock(world, 0, 50);
    const struct lock_call *call = linger_at_peer_0(world, held);

    sim_run_for(sim, 60);
    lock_and_unlock(world, 1, 0);
    held.ttl_ms = MAX_TTL_MS;
    lock_peer_expect(&world->peers[1], held, LOCK_DONE);
    sim_heal_all(sim);
    SIM_RUN_UNTIL(sim, !call->request, 1000);
    SIM_CHECK(sim, call->answer.outcome == LOCK_DENIED, "L3: the old token was not refused");
}

/* Peer 0 has not heard of the first grant, and so picks a token below it. */
static void an_owner_locks_again_at_a_peer_that_lags(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);

    hold(sim, 2, 0);
    lock_peer_expect(&world->peers[0], take_lock(world, 2, MAX_TTL_MS), LOCK_DONE);
}

/* A LOCKBREAK reaches peers 0 and 1, then an EXTEND wins on peers 2 to 4, and then the break wins
 * on peer 2. If the EXTEND has repaired peer 1, the lock is on a majority again. */
static void break_under_an_extend(struct sim *sim, bool peer_1_restarts)
{
    struct lock_world *world = used_group(sim, 5);
    struct lock_command held = take_lock(world, 4, MAX_TTL_MS);

    sim_run_for(sim, 5);
    for (unsigned to = 2; to < 5; to++)
        hold(sim, 0, to);

    const struct lock_call *breaking = lock_peer_ask(&world->peers[0], as_kind(held, LOCK_BREAK));

    sim_run_for(sim, 5);
    if (peer_1_restarts) {
        restart_after(sim, 1, sim_crash);
        SIM_RUN_UNTIL(
            sim, sim_is_up(sim_host(sim, 4), 1, 0) && world->peers[1].locks.voter.file_ready, 400);
    }
    lock_peer_expect(&world->peers[4], as_kind(held, LOCK_RENEW), LOCK_DONE);
    sim_run_for(sim, 20);
    heal(sim, 0, 2);
    SIM_RUN_UNTIL(sim, !breaking->request, 20);
    SIM_CHECK(sim, breaking->answer.outcome == LOCK_DONE, "the break did not win");
    sim_run_for(sim, 5);
    lock_peer_expect(&world->peers[4], as_kind(held, LOCK_RENEW), LOCK_NO_QUORUM);
    sim_heal_all(sim);
    lock_peer_expect(&world->peers[2], as_kind(held, LOCK_RENEW), LOCK_DENIED);
    take_lock(world, 1, 100);
}

static void a_break_reaches_a_bare_majority_while_the_holder_extends(struct sim *sim)
{
    break_under_an_extend(sim, false);
}

static void a_voter_restarts_between_a_break_and_an_extend(struct sim *sim)
{
    break_under_an_extend(sim, true);
}

/* The break's majority is peer 0 and peer 2, which never had the lock. Peer 1 keeps it, and with
 * peer 2 would have a majority for an EXTEND. */
static void break_where_there_is_no_record(struct sim *sim, bool peer_2_dies_reserving)
{
    struct lock_world *world = used_group(sim, 3);
    struct lock_peer *absent = &world->peers[2];

    hold(sim, 0, 2);
    while (peer_2_dies_reserving && lock_and_unlock(world, 0, 0) < 2 * TOKEN_BLOCK)
        continue;

    struct lock_command held = take_lock(world, 0, MAX_TTL_MS);

    sim_break(sim_host(sim, 0), absent->host);
    heal(sim, 0, 2);
    sim_run_for(sim, 400);
    hold(sim, 0, 1);
    absent->save_delay_ms = peer_2_dies_reserving ? 5000 : 0;

    const struct lock_call *call = lock_peer_ask(&world->peers[0], as_kind(held, LOCK_BREAK));

    SIM_RUN_UNTIL(sim, !call->request, 1000);

    bool is_broken = call->answer.outcome == LOCK_DONE;

    SIM_CHECK(sim, is_broken || peer_2_dies_reserving, "L4: the break did not win");
    absent->save_delay_ms = 0;
    if (peer_2_dies_reserving)
        restart_after(sim, 2, sim_crash);
    sim_run_for(sim, 400);
    call = lock_peer_ask(&world->peers[1], as_kind(held, LOCK_RENEW));
    SIM_RUN_UNTIL(sim, !call->request, 1000);
}

static void a_break_counts_on_a_voter_without_the_record(struct sim *sim)
{
    break_where_there_is_no_record(sim, false);
}

static void a_voter_dies_while_it_reserves_for_a_break(struct sim *sim)
{
    break_where_there_is_no_record(sim, true);
}

static void a_break_names_the_last_token_there_is(struct sim *sim)
{
    struct lock_world *world = used_group(sim, 3);
    struct lock_command command = as_kind(lock_world_new_lock(world, 0, 0), LOCK_BREAK);

    command.token = LOCK_MAX_TOKEN;
    lock_peer_expect(&world->peers[0], command, LOCK_DENIED);
    lock_and_unlock(world, 1, 0);
}

const struct sim_scenario lock_voting_scenarios[] = {
    SIM_SCENARIO(a_vanished_client_locks_again_elsewhere),
    SIM_SCENARIO(a_repair_comes_after_another_holder),
    SIM_SCENARIO(a_repair_comes_during_another_holder),
    SIM_SCENARIO(a_repaired_voter_stands_in_for_one_that_dies),
    SIM_SCENARIO(an_owner_extends_with_the_token_of_its_earlier_lock),
    SIM_SCENARIO(an_owner_locks_again_at_a_peer_that_lags),
    SIM_SCENARIO(a_break_reaches_a_bare_majority_while_the_holder_extends),
    SIM_SCENARIO(a_voter_restarts_between_a_break_and_an_extend),
    SIM_SCENARIO(a_break_counts_on_a_voter_without_the_record),
    SIM_SCENARIO(a_voter_dies_while_it_reserves_for_a_break),
    SIM_SCENARIO(a_break_names_the_last_token_there_is),
    {0},
};
