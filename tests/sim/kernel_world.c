/* The kernel's own test: hosts that count to each other and to their disks, and check that links,
 * files and clocks keep the promises of sim.h. */
#include "common/base/memory.h"
#include "tests/sim/worlds.h"

enum { HOSTS = 3, BULK = 1, TICK_MS = 50, LOG = 0, STATE = 1 };

struct count {
    uint64_t session; /* new at each link_up of the sender */
    uint64_t number;
};

static const struct wire_field count_fields[] = {
    {1, "session", WIRE_UNSIGNED, FIELD(count, session)},
    {2, "number", WIRE_UNSIGNED, FIELD(count, number)},
    {0},
};

struct end {
    bool up;
    bool dialling;
    struct count sent;
    struct count received;
};

struct counter {
    struct end ends[HOSTS][SIM_LANES];
    int64_t wake_ms;

    /* What the disk has promised, remembered across crashes. */
    uint64_t boot_id;
    uint64_t written;
    uint64_t durable[SIM_FILES];
};

struct counting {
    struct sim *sim;
    struct sim_host *hosts[HOSTS];
    struct counter counters[HOSTS];
    uint64_t sessions;
};

static struct end *end_of(const struct sim_host *host, unsigned other, unsigned lane)
{
    return &((struct counter *)host->data)->ends[other][lane];
}

static uint64_t length_of(const struct sim_host *host, unsigned file)
{
    return sim_file_read(host, file).length;
}

static void tick(struct sim_host *host, unsigned timer)
{
    struct counter *counter = host->data;

    SIM_CHECK(host->sim, !host->paused, "a paused process ran");
    SIM_CHECK(host->sim, sim_now_ms(host) >= counter->wake_ms, "a timer rang early");
    for (unsigned other = 0; other < HOSTS; other++) {
        for (unsigned lane = 0; lane <= BULK && other != host->id; lane++) {
            struct end *end = end_of(host, other, lane);

            end->sent.number++;
            sim_send_record(host, other, lane, count_fields, &end->sent);
            if (lane == BULK && !end->up && !end->dialling) {
                end->dialling = true;
                sim_dial(host, other, lane);
            }
        }
    }
    sim_file_append(host, LOG, BYTES("x"));
    counter->written = length_of(host, LOG);
    if (counter->written % 8 == 0) {
        sim_file_sync(host, LOG, counter->written);
        sim_file_replace(host, STATE, sim_file_read(host, LOG), counter->written);
    }
    counter->wake_ms = sim_now_ms(host) + TICK_MS;
    sim_wake_at(host, 0, counter->wake_ms);
}

static void start(struct sim_host *host)
{
    struct counter *counter = host->data;

    if (host->boot_id == counter->boot_id)
        SIM_CHECK(host->sim, length_of(host, LOG) == counter->written, "kill -9 lost a write");
    if (!sim_file_exists(host, LOG))
        memset(counter->durable, 0, sizeof(counter->durable));
    else if (length_of(host, LOG) < counter->written)
        sim_count(host->sim, "lost tails");
    for (unsigned file = LOG; file <= STATE; file++)
        SIM_CHECK(host->sim, length_of(host, file) >= counter->durable[file], "a sync was undone");
    SIM_CHECK(host->sim, length_of(host, STATE) % 8 == 0, "a replacement was torn");
    memset(counter->ends, 0, sizeof(counter->ends));
    counter->boot_id = host->boot_id;
    counter->wake_ms = 0;
    tick(host, 0);
}

static void synced(struct sim_host *host, unsigned file, uint64_t tag)
{
    ((struct counter *)host->data)->durable[file] = tag;
}

static void link_up(struct sim_host *host, unsigned other, unsigned lane)
{
    struct counting *world = sim_world(host->sim);
    struct end *end = end_of(host, other, lane);

    SIM_CHECK(host->sim, !end->up, "a link came up twice");
    *end = (struct end){.up = true, .sent.session = ++world->sessions};
}

static void link_down(struct sim_host *host, unsigned other, unsigned lane)
{
    struct end *end = end_of(host, other, lane);

    SIM_CHECK(host->sim, end->up || end->dialling, "a link went down twice");
    end->up = false;
    end->dialling = false;
}

static void message(struct sim_host *host, unsigned from, unsigned lane, struct bytes payload)
{
    struct end *end = end_of(host, from, lane);
    struct count count;

    sim_decode(host, payload, count_fields, &count);
    SIM_CHECK(host->sim, end->up && !host->paused, "a message came at the wrong time");
    SIM_CHECK(host->sim, count.number == end->received.number + 1, "a link skipped a message");
    SIM_CHECK(host->sim, count.number == 1 || count.session == end->received.session,
              "two links were spliced");
    end->received = count;
}

static const struct sim_program counter_program = {
    .start = start,
    .timer = tick,
    .link_up = link_up,
    .link_down = link_down,
    .message = message,
    .synced = synced,
};

static void create(struct sim *sim)
{
    static const char *const names[HOSTS] = {"a", "b", "c"};
    struct counting *world = NEW(counting);

    world->sim = sim;
    sim_set_world(sim, world);
    for (unsigned i = 0; i < HOSTS; i++) {
        world->hosts[i] = sim_add_host(sim, names[i], &counter_program, &world->counters[i]);
        for (unsigned other = 0; other < i; other++)
            sim_connect(world->hosts[i], world->hosts[other]);
    }
}

static bool all_links_work(const struct counting *world)
{
    for (unsigned i = 0; i < HOSTS; i++) {
        for (unsigned other = 0; other < HOSTS; other++) {
            for (unsigned lane = 0; lane <= BULK && other != i; lane++) {
                const struct end *end = end_of(world->hosts[i], other, lane);

                if (!end->up || end->received.number < 2)
                    return false;
            }
        }
    }
    return true;
}

static void finish(void *state)
{
    struct counting *world = state;

    SIM_CHECK(world->sim, all_links_work(world), "a link is still down after the calm");
}

static struct sim_host **create_connected(struct sim *sim)
{
    create(sim);

    struct counting *world = sim_world(sim);

    SIM_RUN_UNTIL(sim, all_links_work(world), 1000);
    return world->hosts;
}

static void a_held_message_outlives_its_sender(struct sim *sim)
{
    struct sim_host **hosts = create_connected(sim);
    const struct end *receiver = end_of(hosts[1], 0, 0);

    sim_hold(hosts[0], hosts[1], 0);
    sim_run_for(sim, 3000);

    struct count last = end_of(hosts[0], 1, 0)->sent;

    sim_machine_crash(hosts[0]);
    sim_start(hosts[0]);
    sim_run_for(sim, 3000);
    SIM_CHECK(sim, receiver->up && receiver->received.number < last.number, "nothing was held");
    sim_heal_all(sim);
    SIM_RUN_UNTIL(sim, !receiver->up, 100);
    SIM_CHECK(sim, receiver->received.number == last.number, "held messages were lost");
}

static void only_a_long_cut_ends_a_link(struct sim *sim)
{
    struct sim_host **hosts = create_connected(sim);
    const struct end *end = end_of(hosts[1], 0, 0);
    uint64_t session = end->sent.session;

    sim_cut(hosts[0], hosts[1]);
    sim_run_for(sim, 900);
    sim_heal_all(sim);
    sim_run_for(sim, 2000);
    SIM_CHECK(sim, end->up && end->sent.session == session, "a short cut ended the link");
    sim_cut(hosts[0], hosts[1]);
    sim_run_for(sim, 2001);
    SIM_CHECK(sim, !end->up && !sim_is_up(hosts[0], 1, 0), "the link survived a long cut");
}

static void a_power_cut_keeps_only_what_was_synced(struct sim *sim)
{
    struct sim_host *host = create_connected(sim)[0];
    const struct counter *counter = host->data;

    SIM_RUN_UNTIL(sim, counter->written == 12, 1000);
    sim_power_cut(host);
    SIM_CHECK(sim, length_of(host, LOG) == 8, "the log was not cut back to its last sync");
    sim_wipe(host);
    SIM_CHECK(sim, !sim_file_exists(host, LOG), "a file survived a wipe");
}

static void a_clock_runs_through_a_pause_within_its_drift(struct sim *sim)
{
    struct sim_host *host = create_connected(sim)[0];
    int64_t before_ms = sim_now_ms(host);

    sim_pause(host);
    sim_run_for(sim, 10000);

    int64_t counted_ms = sim_now_ms(host) - before_ms;

    SIM_CHECK(sim, counted_ms >= 10000 && counted_ms <= 10100, "the clock is over 1%% off");
}

static const struct sim_scenario scenarios[] = {
    SIM_SCENARIO(a_held_message_outlives_its_sender),
    SIM_SCENARIO(only_a_long_cut_ends_a_link),
    SIM_SCENARIO(a_power_cut_keeps_only_what_was_synced),
    SIM_SCENARIO(a_clock_runs_through_a_pause_within_its_drift),
    {0},
};

const struct sim_world kernel_world = {
    .name = "kernel",
    .create = create,
    .destroy = memory_free,
    .finish = finish,
    .stormy_ms = 10000,
    .calm_ms = 4000,
    .default_seeds = 50,
    .scenarios = {scenarios},
};
