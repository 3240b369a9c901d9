/* Seeded runs of the lock world: its shape, the faults that only it has, and what must hold. */
#include "tests/sim/locks/world.h"

#include "common/base/memory.h"
#include "tests/sim/locks/stage.h"
#include "tests/sim/worlds.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LONGEST_TTL_MS = 1200,
    LINKS_UP_MS = 3000,
    ARRIVAL_GAP_MS = 25,               /* above a message's delay in calm weather */
    HANDOVER_MS = LOCK_REMIND_MS - 50, /* so that a reminder cannot hide a lost turn */
};

struct lock_world *lock_world_new(struct sim *sim, struct lock_config config)
{
    struct lock_world *world = NEW(lock_world);
    char name[16];

    world->sim = sim;
    world->config = config;
    sim_set_world(sim, world);
    for (unsigned i = 0; i < config.peer_count; i++) {
        (void)snprintf(name, sizeof(name), "peer%u", i);
        world->peers[i].host = sim_add_host(sim, name, &lock_peer_program, &world->peers[i]);
        for (unsigned other = 0; other < i; other++)
            sim_connect(world->peers[other].host, world->peers[i].host);
    }
    return world;
}

static void destroy(void *context)
{
    struct lock_world *world = context;

    history_release(&world->history);
    memory_free(world);
}

struct lock_command lock_world_new_lock(struct lock_world *world, unsigned name, int64_t ttl_ms)
{
    return (struct lock_command){LOCK_ACCEPT, history_name(name),
                                 history_new_owner(&world->history), .ttl_ms = ttl_ms};
}

bool lock_world_all_vote(const struct lock_world *world)
{
    for (unsigned i = 0; i < world->config.peer_count; i++) {
        if (!world->peers[i].host->running || !locks_is_voting(&world->peers[i].locks))
            return false;
    }
    return true;
}

/* After every step, L1 and L2 must hold for whoever asks next: the voters that would accept a rival
 * of a valid holder, or a token that has been granted, are no majority. */
static void check_name(struct lock_world *world, unsigned name)
{
    const struct tenure *tenure = &world->history.names[name];
    struct lock_key key = lock_key_of(history_name(name));
    unsigned majority = peers_majority(world->config.peer_count);
    unsigned unheld = 0;
    unsigned below = 0;

    for (unsigned i = 0; i < world->config.peer_count; i++) {
        const struct lock_peer *peer = &world->peers[i];
        const struct lock_records *records = &peer->locks.voter.records;

        if (!peer->host->running || !peer->locks.voter.admitted)
            continue;

        const struct lock_record *record = table_find(&records->by_name, key.name, key.hash);

        unheld += !record || record->owner.high != tenure->owner ||
                  record->deadline.at_ms <= sim_now_ms(peer->host);
        below += MAX(lock_records_floor(records, key), record ? record->last_token : 0) <
                 tenure->highest_token;
    }
    SIM_CHECK(world->sim, unheld < majority || sim_time_us(world->sim) >= tenure->valid_until_us,
              "L1: a majority would give away the valid lock of owner %" PRIu64, tenure->owner);
    SIM_CHECK(world->sim, below < majority, "L2: a majority would accept token %" PRIu64 " again",
              tenure->highest_token);
}

static void check_voters(void *context)
{
    struct lock_world *world = context;

    for (unsigned name = 0; name < HISTORY_NAMES; name++) {
        if (world->history.names[name].owner)
            check_name(world, name);
    }
}

/* Only a minority may be without its disk at a time. True commits the caller to the wipe. */
static bool claim_wipe(struct lock_world *world, struct lock_peer *peer)
{
    unsigned wiped = 1;

    for (unsigned i = 0; i < world->config.peer_count; i++)
        wiped += &world->peers[i] != peer && world->peers[i].was_wiped;
    if (wiped >= peers_majority(world->config.peer_count))
        return false;
    peer->was_wiped = true;
    return true;
}

static bool allows(void *context, const struct sim_fault *fault)
{
    struct lock_world *world = context;

    return fault->kind != SIM_WIPE || fault->host->id >= world->config.peer_count ||
           claim_wipe(world, fault->host->data);
}

/* The peer is back at once, while the votes that it gave still matter. */
static void restart(struct lock_world *world, struct lock_peer *peer)
{
    struct sim *sim = world->sim;

    if (sim_chance(sim, 30))
        lock_peer_stop_cleanly(peer);
    else
        sim_crash(peer->host);
    if (sim_chance(sim, 10))
        lock_peer_damage_file(peer);
    if (sim_chance(sim, 15) && claim_wipe(world, peer))
        sim_wipe(peer->host);
    else if (sim_chance(sim, 25))
        sim_machine_crash(peer->host);
    sim_start(peer->host);
    sim_count(sim, "quick restarts");
}

static void trouble_a_peer(struct sim *sim, uint64_t longest_gap_ms)
{
    struct lock_world *world = sim_world(sim);
    struct lock_peer *peer = &world->peers[random_below(sim_random(sim), world->config.peer_count)];

    for (unsigned i = 0; i < world->config.peer_count; i++) {
        world->peers[i].disk_is_full = false;
        world->peers[i].save_delay_ms = 0;
        sim_set_sync_ms(world->peers[i].host, 0);
    }
    if (sim_is_calm(sim))
        return;
    if (sim_chance(sim, 10))
        peer->disk_is_full = true;
    else if (sim_chance(sim, 15))
        sim_set_sync_ms(peer->host, sim_between(sim, 10, 700));
    else if (sim_chance(sim, 15))
        peer->save_delay_ms = sim_between(sim, 10, 700);
    if (sim_chance(sim, 70))
        restart(world, peer);
    sim_after(sim, sim_between(sim, 1, (int64_t)longest_gap_ms), trouble_a_peer, longest_gap_ms);
}

static void create(struct sim *sim)
{
    static const unsigned peer_counts[] = {1, 3, 3, 3, 3, 5, 5, 7};
    struct lock_config config = {
        .peer_count = peer_counts[random_below(sim_random(sim), COUNT_OF(peer_counts))]};
    char name[32];

    config.max_ttl_ms = sim_between(sim, 400, LONGEST_TTL_MS);
    config.max_count = (size_t)sim_between(sim, 2, 10);
    config.max_waiters = (size_t)sim_between(sim, 2, 6);
    config.slot_count = (size_t)1 << sim_between(sim, 0, 3);
    config.token_block = (uint64_t)1 << sim_between(sim, 6, 14);

    struct lock_world *world = lock_world_new(sim, config);

    world->name_count = (unsigned)sim_between(sim, 1, HISTORY_NAMES);
    world->has_wall_clocks = sim_chance(sim, 25);
    world->varies_max_ttl = sim_chance(sim, 25);
    for (unsigned i = (unsigned)sim_between(sim, 2, LOCK_WORLD_CLIENTS); i-- > 0;) {
        (void)snprintf(name, sizeof(name), "client%u", i);

        struct sim_host *host = sim_add_host(sim, name, &lock_client_program, &world->clients[i]);

        for (unsigned peer = 0; peer < config.peer_count; peer++)
            sim_connect(host, world->peers[peer].host);
    }
    sim_after(sim, sim_between(sim, 0, 1000), trouble_a_peer,
              (uint64_t)sim_between(sim, 200, 2000));
}

/* Whether every peer votes, and has no record, request or queue left. */
static bool is_at_rest(const struct lock_world *world)
{
    for (unsigned i = 0; i < world->config.peer_count; i++) {
        const struct locks *locks = &world->peers[i].locks;

        if (locks_wake_ms(locks) != DEADLINE_NEVER || locks->voter.queues.by_name.count)
            return false;
    }
    return lock_world_all_vote(world);
}

static struct lock_peer *any_peer(struct lock_world *world)
{
    struct lock_peer *peer = NULL;

    do
        peer = &world->peers[random_below(sim_random(world->sim), world->config.peer_count)];
    while (!peer->host->running || peer->host->paused);
    return peer;
}

/* Up to a minority is killed or paused for good. */
static void lose_some_peers(struct lock_world *world)
{
    for (int64_t left = sim_between(world->sim, 0, world->config.peer_count / 2); left > 0; left--)
        (sim_chance(world->sim, 50) ? sim_crash : sim_pause)(any_peer(world)->host);
}

/* Waiters at any peers get the lock in the order of their arrival, as soon as it is released or has
 * expired, although others keep asking. */
static void check_fairness(struct lock_world *world)
{
    struct sim *sim = world->sim;
    struct lock_command holder = lock_world_new_lock(world, 0, world->config.max_ttl_ms / 4);
    struct lock_call *waiters[2];

    lock_peer_expect(any_peer(world), holder, LOCK_DONE);
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        struct lock_command command = lock_world_new_lock(world, 0, holder.ttl_ms);

        command.wait_ms = LOCK_ENDLESS_WAIT_MS;
        waiters[i] = lock_peer_ask(any_peer(world), command);
        sim_run_for(sim, ARRIVAL_GAP_MS);
    }
    for (size_t i = 0; i < COUNT_OF(waiters); i++) {
        holder.kind = LOCK_RELEASE;
        if (sim_chance(sim, 50))
            lock_peer_ask(any_peer(world), holder);

        struct lock_call *passer =
            lock_peer_ask(any_peer(world), lock_world_new_lock(world, 0, 10));
        int64_t until_us = sim_time_us(sim) + (holder.ttl_ms + HANDOVER_MS) * 1000;

        while (waiters[i]->request && sim_step(sim, until_us))
            continue;
        SIM_CHECK(sim, waiters[i]->answer.outcome == LOCK_DONE && !waiters[i]->request,
                  "L4: a waiter did not get its turn in time");
        SIM_CHECK(sim, i || waiters[1]->request, "L4: waiters were served out of order");
        SIM_CHECK(sim, passer->request || passer->answer.outcome == LOCK_DENIED,
                  "L4: a LOCK passed a waiter");
        holder = waiters[i]->command;
    }
}

/* L4: every peer comes to vote, all who still wait are served, and nothing is left behind. Then
 * each peer can grant a free lock, and a majority alone is fair. */
static void finish(void *context)
{
    struct lock_world *world = context;
    struct sim *sim = world->sim;
    int64_t until_us = sim_time_us(sim) + LOCK_ENDLESS_WAIT_MS / 2 * 1000;

    world->clients_retired = true;
    do
        sim_run_for(sim, 500);
    while (!is_at_rest(world) && sim_time_us(sim) < until_us);
    SIM_CHECK(sim, lock_world_all_vote(world), "L4: a peer still does not vote");
    SIM_CHECK(sim, is_at_rest(world), "L4: a waiter starves, or a record is left");
    sim_run_for(sim, LINKS_UP_MS);
    for (unsigned i = 0; i < world->config.peer_count; i++) {
        lock_and_unlock(world, i, i % world->name_count);
        sim_run_for(sim, 200);
    }
    lose_some_peers(world);
    check_fairness(world);
}

const struct sim_world locks_world = {
    .name = "locks",
    .create = create,
    .destroy = destroy,
    .check = check_voters,
    .allows = allows,
    .finish = finish,
    .stormy_ms = 6000,
    .calm_ms = 1000,
    .scenarios = {lock_voting_scenarios, lock_restart_scenarios, lock_queue_scenarios},
};
