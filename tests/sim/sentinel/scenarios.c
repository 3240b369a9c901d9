/* What users are promised about time, in simulated time, and faults too particular for chance. */
#include "tests/sim/sentinel/sentinels.h"

enum { NEW_GROUP_MS = 2000, AFTER_CRASH_MS = 700, AFTER_SILENCE_MS = 1900 };

static struct watched_group *whole_group(struct sim *sim, unsigned size)
{
    struct watched_group *world = watched_group_new(sim, size, size, size / 2 + 1);

    for (unsigned i = 0; i < size; i++) {
        world->nodes.at[i].load_ms = 1;
        sim_set_sync_ms(world->nodes.at[i].host, 2);
    }
    SIM_RUN_UNTIL(sim, watched_group_named_primary(world), NEW_GROUP_MS);
    SIM_CHECK(sim, watched_group_named_primary(world) == &world->nodes.at[0],
              "a new group's primary is not its first peer");
    sim_run_for(sim, sim_between(sim, 1000, 1100));
    return world;
}

/* Within the time, and at the first attempt. */
static void expect_failover(struct watched_group *world, int64_t within_ms)
{
    const struct sim_node *old = &world->nodes.at[0];
    int64_t deadline_us = sim_time_us(world->sim) + within_ms * 1000;

    SIM_AWAIT(world->sim, "R3: ",
              watched_group_named_primary(world) && watched_group_named_primary(world) != old,
              RECOVERY_MS);
    SIM_CHECK(world->sim, sim_time_us(world->sim) <= deadline_us, "the failover was too slow");
    SIM_CHECK(world->sim, world->takeovers == 2, "a start and a failover took %u takeovers",
              world->takeovers);
}

static void primary_crashes(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, sim_chance(sim, 50) ? 3 : 5);

    sim_crash(world->nodes.at[0].host);
    expect_failover(world, AFTER_CRASH_MS);
}

static void primary_crashes_with_the_favourite_sentinel(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 3);

    for (unsigned i = 0; i < world->sentinel_count; i++) {
        const struct group *group = &world->sentinels[i].group;

        if (strcmp(group->election.backs, group->fellows.own_id) == 0)
            sim_crash(world->sentinels[i].host);
    }
    sim_crash(world->nodes.at[0].host);
    expect_failover(world, AFTER_CRASH_MS);
}

static void primary_is_cut_off(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 3);

    sim_isolate(world->nodes.at[0].host);
    expect_failover(world, AFTER_SILENCE_MS);
}

/* The sentinels still hear it, and it still has the highest position. */
static void primary_is_cut_off_from_its_peers(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 3);

    for (unsigned peer = 1; peer < 3; peer++)
        sim_cut(world->nodes.at[0].host, world->nodes.at[peer].host);
    expect_failover(world, 500 + AFTER_SILENCE_MS);
}

/* Only the sentinels hear it, and that keeps it from winning although it has the best priority. */
static void the_first_choice_cannot_win(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 5);

    world->nodes.clients_rest = true;
    world->nodes.at[1].config.priority = 1;
    sim_run_for(sim, 200);
    for (unsigned peer = 2; peer < 5; peer++)
        sim_hold(world->nodes.at[1].host, world->nodes.at[peer].host, LANE_CONTROL);
    sim_crash(world->nodes.at[0].host);
    SIM_AWAIT(sim, "R3: ", sim_nodes_serving(&world->nodes), RECOVERY_MS);
    SIM_CHECK(sim, world->takeovers > 2, "the first choice was not tried");
}

static void primary_has_a_full_disk(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 3);
    size_t told = world->nodes.told.length;

    sim_node_set_disk_full(&world->nodes.at[0], true);
    SIM_AWAIT(sim, "R3: ", world->nodes.told.length > told + 20, AFTER_SILENCE_MS);
    expect_failover(world, AFTER_CRASH_MS);
}

static void primary_runs_an_endless_script(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 3);

    SIM_CHECK(sim, sim_node_run_script(&world->nodes.at[0], 60000), "no script has begun");
    expect_failover(world, BUSY_THRESHOLD_MS + AFTER_SILENCE_MS);
}

static void primary_hands_over(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 3);
    struct error refusal;

    SIM_CHECK(sim, sim_node_hand_over(&world->nodes.at[0], (struct peer_set){0}, &refusal), "%s",
              refusal.text);
    SIM_RUN_UNTIL(sim,
                  watched_group_named_primary(world) == &world->nodes.at[1] ||
                      watched_group_named_primary(world) == &world->nodes.at[2],
                  300);
    sim_run_for(sim, 3000);
    SIM_CHECK(sim, world->takeovers == 1, "the sentinels have interfered");
}

static void sentinels_pause_and_then_the_primary_crashes(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 3);

    for (unsigned i = 0; i < 2; i++)
        sim_pause(world->sentinels[i].host);
    sim_run_for(sim, 5000);
    for (unsigned i = 0; i < 2; i++)
        sim_resume(world->sentinels[i].host);
    sim_run_for(sim, 500);
    sim_crash(world->nodes.at[0].host);
    expect_failover(world, AFTER_CRASH_MS);
}

static void a_sentinel_is_replaced_five_times(struct sim *sim)
{
    struct watched_group *world = whole_group(sim, 3);
    struct sim_sentinel *replaced = &world->sentinels[2];

    for (unsigned i = 0; i < 5; i++) {
        sim_wipe(replaced->host);
        if (sim_chance(sim, 50))
            replaced = watched_group_add_sentinel(world, 2);
        sim_start(replaced->host);
        sim_run_for(sim, sim_between(sim, 200, 3000));
    }
    sim_run_for(sim, 3000);
    /* The newest has met none of the dead, so it must not always be there to lead. */
    sim_crash(sim_chance(sim, 75) ? replaced->host : world->sentinels[0].host);
    sim_crash(world->nodes.at[0].host);
    expect_failover(world, AFTER_CRASH_MS);
}

/* The sentinels learn the id of a first mark that then vanishes, and the next one is lonely too. */
static void the_first_mark_is_lost(struct sim *sim)
{
    struct watched_group *world = watched_group_new(sim, 3, 3, 2);

    for (uint64_t epoch = 1; epoch <= 2; epoch++) {
        SIM_RUN_UNTIL(sim, BUFFER_COUNT(&world->nodes.winners, struct mark) == epoch, 15000);

        struct sim_node *first = sim_nodes_in_phase(&world->nodes, PHASE_LEADING);

        SIM_CHECK(sim, first, "the winner does not lead");
        for (unsigned peer = 0; peer < 3; peer++) {
            if (&world->nodes.at[peer] != first)
                sim_cut(first->host, world->nodes.at[peer].host);
        }
        sim_run_for(sim, 300);
        if (epoch == 1)
            sim_wipe(first->host);
        else
            sim_crash(first->host);
        sim_run_for(sim, 2500);
        sim_heal_all(sim);
        sim_start(first->host);
    }
    SIM_RUN_UNTIL(sim, watched_group_named_primary(world), 10000);
}

const struct sim_scenario sentinel_scenarios[] = {
    SIM_SCENARIO(primary_crashes),
    SIM_SCENARIO(primary_crashes_with_the_favourite_sentinel),
    SIM_SCENARIO(primary_is_cut_off),
    SIM_SCENARIO(primary_is_cut_off_from_its_peers),
    SIM_SCENARIO(the_first_choice_cannot_win),
    SIM_SCENARIO(primary_has_a_full_disk),
    SIM_SCENARIO(primary_runs_an_endless_script),
    SIM_SCENARIO(primary_hands_over),
    SIM_SCENARIO(sentinels_pause_and_then_the_primary_crashes),
    SIM_SCENARIO(a_sentinel_is_replaced_five_times),
    SIM_SCENARIO(the_first_mark_is_lost),
    {0},
};
