/* The random faults of a seeded run. Each run draws its own pace and its own subset of the kinds,
 * since a bug that needs three crashes in a row is rare among faults of every kind. */
#include "tests/sim/kernel.h"

/* Shorter than a heartbeat, around a lease, or past every timeout. */
static int64_t pick_duration_us(struct sim *sim)
{
    static const int64_t longest_ms[] = {50, 700, 700, 4000};

    return sim_between(sim, MS, longest_ms[random_below(&sim->random, COUNT_OF(longest_ms))] * MS);
}

static bool recover(struct sim *sim, const struct event *event)
{
    struct machine *machine = event->subject;

    if (machine->life != event->tag)
        return false;
    sim_resume(&machine->host);
    sim_start(&machine->host);
    return true;
}

static bool heal(struct sim *sim, const struct event *event)
{
    sim_heal(event->subject, sim_host(sim, (unsigned)event->tag));
    return false;
}

static void heal_after(struct sim_host *from, struct sim_host *to, int64_t duration_us)
{
    event_schedule(from->sim, duration_us,
                   (struct event){.run = heal, .subject = from, .tag = to->id});
}

/* Cuts what leaves the hosts whose bits are in `senders` for those in `receivers`. */
static void cut_sets(struct sim *sim, uint64_t senders, uint64_t receivers, int64_t duration_us)
{
    for (unsigned from = 0; from < sim->machine_count; from++) {
        for (unsigned to = 0; to < sim->machine_count; to++) {
            if (senders >> from & receivers >> to & 1) {
                sim_cut(sim_host(sim, from), sim_host(sim, to));
                heal_after(sim_host(sim, from), sim_host(sim, to), duration_us);
            }
        }
    }
}

static void partition(struct sim *sim, uint64_t side, uint64_t other_side)
{
    int64_t duration_us = pick_duration_us(sim);
    int64_t directions = sim_between(sim, 0, 3);

    if (directions != 0)
        cut_sets(sim, side, other_side, duration_us);
    if (directions != 1)
        cut_sets(sim, other_side, side, duration_us);
}

static uint64_t bit_of(const struct sim_host *host)
{
    return (uint64_t)1 << host->id;
}

static void jump_wall(struct sim_host *host)
{
    sim_jump_wall(host, sim_between(host->sim, -3600 * 1000, 3600 * 1000));
}

static void break_links(const struct sim_fault *fault)
{
    sim_break(fault->host, fault->other);
}

static void cut_pair(const struct sim_fault *fault)
{
    partition(fault->host->sim, bit_of(fault->host), bit_of(fault->other));
}

static void isolate(const struct sim_fault *fault)
{
    partition(fault->host->sim, bit_of(fault->host), ~bit_of(fault->host));
}

static void split(const struct sim_fault *fault)
{
    struct sim *sim = fault->host->sim;
    uint64_t side = (random_next(&sim->random) | bit_of(fault->host)) & ~bit_of(fault->other);

    partition(sim, side, ~side);
}

static void delay(const struct sim_fault *fault)
{
    struct sim *sim = fault->host->sim;

    for (unsigned lane = 0; lane < SIM_LANES; lane++)
        if (sim_chance(sim, 70))
            sim_hold(fault->host, fault->other, lane);
    heal_after(fault->host, fault->other, pick_duration_us(sim));
}

static const struct fault_row {
    const char *plural;
    void (*hit_host)(struct sim_host *host);
    void (*hit_links)(const struct sim_fault *fault);
} fault_rows[SIM_FAULT_KINDS] = {
    [SIM_CRASH] = {"crashes", sim_crash},
    [SIM_MACHINE_CRASH] = {"machine crashes", sim_machine_crash},
    [SIM_WIPE] = {"wipes", sim_wipe},
    [SIM_PAUSE] = {"pauses", sim_pause},
    [SIM_WALL_JUMP] = {"clock jumps", jump_wall},
    [SIM_BREAK] = {"broken links", .hit_links = break_links},
    [SIM_CUT] = {"partitions", .hit_links = cut_pair},
    [SIM_ISOLATE] = {"partitions", .hit_links = isolate},
    [SIM_SPLIT] = {"partitions", .hit_links = split},
    [SIM_DELAY] = {"delays", .hit_links = delay},
};

static struct sim_fault pick_fault(struct sim *sim)
{
    unsigned count = sim->machine_count;
    unsigned host = (unsigned)random_below(&sim->random, count);
    unsigned other = (host + 1 + (unsigned)random_below(&sim->random, count - 1)) % count;
    enum sim_fault_kind kind;

    do
        kind = (enum sim_fault_kind)random_below(&sim->random, SIM_FAULT_KINDS);
    while (!(sim->fault_kinds >> kind & 1));
    return (struct sim_fault){kind, sim_host(sim, host), sim_host(sim, other)};
}

static bool is_allowed(struct sim *sim, const struct sim_fault *fault)
{
    if (fault_rows[fault->kind].hit_links && fault->host == fault->other)
        return false;
    return !sim->kind->allows || sim->kind->allows(sim->world, fault);
}

static bool strike(struct sim *sim, const struct event *event)
{
    if (!sim->stormy)
        return false;

    struct sim_fault fault = pick_fault(sim);
    const struct fault_row *row = &fault_rows[fault.kind];
    struct machine *machine = machine_of(fault.host);
    int64_t gap_ms = sim_chance(sim, 20) ? 10 : 2 * sim->fault_gap_ms; /* faults come in bursts */

    event_schedule(sim, sim_between(sim, 1, gap_ms * MS), (struct event){.run = strike});
    if (!is_allowed(sim, &fault))
        return false;
    sim_count(sim, row->plural);
    if (row->hit_links) {
        row->hit_links(&fault);
        return true;
    }
    row->hit_host(fault.host);
    if (fault.kind != SIM_WALL_JUMP)
        event_schedule(sim, pick_duration_us(sim),
                       (struct event){.run = recover, .subject = machine, .tag = machine->life});
    return true;
}

void storm_begin(struct sim *sim)
{
    uint64_t all_kinds = (1 << SIM_FAULT_KINDS) - 1;

    sim->fault_kinds =
        (unsigned)(sim_chance(sim, 25) ? all_kinds : 1 + random_below(&sim->random, all_kinds));
    sim->fault_gap_ms = sim_between(sim, 100, 1500);
    event_schedule(sim, sim_between(sim, 0, 2 * sim->fault_gap_ms * MS),
                   (struct event){.run = strike});
}

void storm_end(struct sim *sim)
{
    sim->stormy = false;
    sim_heal_all(sim);
    for (unsigned i = 0; i < sim->machine_count; i++) {
        struct machine *machine = sim->machines[i];

        event_schedule(sim, 0,
                       (struct event){.run = recover, .subject = machine, .tag = machine->life});
    }
}
