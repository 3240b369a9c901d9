/* The simulator's kernel: hosts with clocks and disks, a network between them, and faults, all
 * driven by one seed. A world puts programs on the hosts and checks its invariants after each step.
 *
 * A seeded run is `create`, random faults for `stormy_ms`, then none for `calm_ms` with everything
 * healed and running, then `finish`. A scenario is a function that brings about its own faults.
 *
 * A step is one callback. The kernel never calls a program from within a call that a program made.
 * A paused process gets its callbacks when it resumes, and a dead one's are dropped. */
#pragma once
#include "common/base/random.h"
#include "common/peer/wire.h"

enum { SIM_MAX_HOSTS = 24, SIM_LANES = 3, SIM_TIMERS = 8, SIM_FILES = 4, SIM_SCENARIO_TABLES = 6 };

struct sim;
struct sim_host;

/* What runs on a host. Any callback may be null. */
struct sim_program {
    void (*start)(struct sim_host *host); /* knows only what is on the disk */
    void (*stop)(struct sim_host *host);  /* the process is dead: only free its memory */
    void (*timer)(struct sim_host *host, unsigned timer);
    void (*link_up)(struct sim_host *host, unsigned other, unsigned lane);
    void (*link_down)(struct sim_host *host, unsigned other, unsigned lane);
    void (*message)(struct sim_host *host, unsigned from, unsigned lane, struct bytes payload);
    void (*synced)(struct sim_host *host, unsigned file, uint64_t tag);
};

/* Worlds read these, and write only `data` and `retired`. */
struct sim_host {
    struct sim *sim;
    unsigned id; /* from 0, in the order of adding */
    char name[16];
    void *data;
    bool retired; /* nothing starts it, not even the calm */
    bool running; /* also while paused */
    bool paused;
    unsigned starts;
    uint64_t boot_id;
};

static inline struct bytes sim_boot_id(const struct sim_host *host)
{
    return (struct bytes){(const char *)&host->boot_id, sizeof(host->boot_id)};
}

enum sim_fault_kind {
    SIM_CRASH,         /* kill -9: the disk keeps all that was written */
    SIM_MACHINE_CRASH, /* also loses unsynced writes, and changes the boot id and the clock */
    SIM_WIPE,          /* a machine crash that empties the disk */
    SIM_PAUSE,
    SIM_WALL_JUMP,
    SIM_BREAK,   /* the links between `host` and `other` */
    SIM_CUT,     /* from `host` to `other`, and maybe back */
    SIM_ISOLATE, /* `host`, in one direction or both */
    SIM_SPLIT,   /* all hosts, into two sides */
    SIM_DELAY,   /* from `host` to `other`, without the links noticing */
    SIM_FAULT_KINDS,
};

struct sim_fault {
    enum sim_fault_kind kind;
    struct sim_host *host;
    struct sim_host *other;
};

struct sim_scenario {
    const char *name;
    void (*run)(struct sim *sim); /* adds its own hosts and calls sim_set_world() */
};

// clang-format off
#define SIM_SCENARIO(function) {#function, function}
// clang-format on

/* A row of the table in worlds.c. `world` is what was given to sim_set_world(). All callbacks but
 * `create` may be null. */
struct sim_world {
    const char *name;
    void (*create)(struct sim *sim); /* for a seeded run: adds hosts, calls sim_set_world() */
    void (*destroy)(void *world);    /* after every program's `stop` */
    void (*check)(void *world);      /* after every step */

    /* Asked just before a random fault. False for one that is outside the fault model. */
    bool (*allows)(void *world, const struct sim_fault *fault);
    void (*finish)(void *world); /* checks liveness after a seeded run; may run it further */
    int64_t stormy_ms;
    int64_t calm_ms;
    uint64_t default_seeds; /* for a world whose runs are slow; 0 for the usual number */

    /* Tables, each ended by {0}. A scenario is run under several seeds. */
    const struct sim_scenario *scenarios[SIM_SCENARIO_TABLES];
};

/* ---- The run ---- */

void sim_set_world(struct sim *sim, void *world);
void *sim_world(const struct sim *sim);

/* The host starts in a step of its own within a few ms, unless it is crashed first. */
struct sim_host *sim_add_host(struct sim *sim, const char *name, const struct sim_program *program,
                              void *data);
struct sim_host *sim_host(struct sim *sim, unsigned id);

struct random *sim_random(struct sim *sim);
int64_t sim_between(struct sim *sim, int64_t least, int64_t most);
bool sim_chance(struct sim *sim, unsigned percent);

/* True time, for checks and never for programs. No host's clock is slower. */
int64_t sim_time_us(const struct sim *sim);
bool sim_is_calm(const struct sim *sim);

/* A step that belongs to no host, such as a world's own kind of fault. */
void sim_after(struct sim *sim, int64_t delay_ms, void (*run)(struct sim *sim, uint64_t tag),
               uint64_t tag);

/* Ends the run as failed. */
_Noreturn PRINTF_LIKE(2) void sim_fail(struct sim *sim, const char *format, ...);
#define SIM_CHECK(sim, condition, ...) ((condition) ? (void)0 : sim_fail(sim, __VA_ARGS__))

/* A line of --trace. Ask sim_is_tracing() before costly formatting. */
PRINTF_LIKE(2) void sim_trace(const struct sim_host *host, const char *format, ...);
bool sim_is_tracing(const struct sim *sim);

/* Counts something that the runs should reach, such as a failover. The totals are printed.
 * `what` is a literal. */
void sim_count(struct sim *sim, const char *what);

/* ---- Clocks ---- */

/* Monotonic, up to 1% fast, running through pauses; it starts anew when the machine does. */
int64_t sim_now_ms(const struct sim_host *host);
int64_t sim_wall_ms(const struct sim_host *host);

/* For a host that has just been added: up to 10000, until its machine next crashes. */
void sim_set_drift(struct sim_host *host, int64_t fast_ppm);

/* Sets one of the process's timers by its own clock, in place of any earlier setting. */
void sim_wake_at(struct sim_host *host, unsigned timer, int64_t clock_ms);
void sim_wake_cancel(struct sim_host *host, unsigned timer);

/* ---- The network ----
 *
 * Two hosts have up to one link in each lane. A link is a connection: ordered, delayed, and losing
 * what is in flight when it breaks. Each end learns of `up` and `down` in its own time. What a
 * process sent before it died may arrive after its restart, but before `down` and the next `up`. */

/* Keeps lane 0 between the two connected whenever possible, as the mesh does. */
void sim_connect(struct sim_host *a, struct sim_host *b);

/* Makes one attempt at a link, in place of any that this end has in the lane. Both ends get
 * `link_up`, or the dialler gets `link_down`. */
void sim_dial(struct sim_host *host, unsigned other, unsigned lane);

/* Ends a link or a dial. Only the other end gets `link_down`, after what was sent. */
void sim_close(struct sim_host *host, unsigned other, unsigned lane);

bool sim_is_up(const struct sim_host *host, unsigned other, unsigned lane);

/* Both copy the message, or drop it if this end is not up. A record is also traced. */
void sim_send(struct sim_host *host, unsigned to, unsigned lane, struct bytes payload);
void sim_send_record(struct sim_host *host, unsigned to, unsigned lane,
                     const struct wire_field *fields, const void *record);

/* Decodes and traces what sim_send_record() sent, or fails the run. */
void sim_decode(struct sim_host *host, struct bytes payload, const struct wire_field *fields,
                void *record);

/* Whether records pass through the real codec in this run, or are only copied. */
bool sim_uses_codec(const struct sim *sim);

/* ---- The disk ----
 *
 * Writes are seen at once. After a machine crash a file has what was synced, and some prefix of
 * what was appended since. Syncs and replacements take a while, and finish in order. */

bool sim_file_exists(const struct sim_host *host, unsigned file);

/* Lends the contents until the file next changes. */
struct bytes sim_file_read(const struct sim_host *host, unsigned file);
void sim_file_append(struct sim_host *host, unsigned file, struct bytes data);

/* These three are durable at once. sim_file_set() also suits a scenario's preparations. */
void sim_file_truncate(struct sim_host *host, unsigned file, size_t length);
void sim_file_remove(struct sim_host *host, unsigned file);
void sim_file_set(struct sim_host *host, unsigned file, struct bytes data);

/* Calls `synced` with `tag` once all that the file holds now is durable. */
void sim_file_sync(struct sim_host *host, unsigned file, uint64_t tag);

/* Write, fsync, rename: the file changes atomically and durably at some moment before `synced` is
 * called, so a crash in between leaves either version. */
void sim_file_replace(struct sim_host *host, unsigned file, struct bytes data, uint64_t tag);

/* ---- Faults and time, for scenarios and for sim_after() steps; never from a program ---- */

/* The host stays down until sim_start(), or until the calm. */
void sim_crash(struct sim_host *host);
void sim_machine_crash(struct sim_host *host);
void sim_wipe(struct sim_host *host);

/* A machine crash that is sure to lose every unsynced byte. */
void sim_power_cut(struct sim_host *host);

/* Calls `start` at once, unless the host is running. */
void sim_start(struct sim_host *host);

void sim_pause(struct sim_host *host);
void sim_resume(struct sim_host *host);
void sim_jump_wall(struct sim_host *host, int64_t by_ms);

/* Syncs and replacements that begin from now on take this long; 0 for the usual random time. */
void sim_set_sync_ms(struct sim_host *host, int64_t duration_ms);

/* Breaks every link between the two. */
void sim_break(struct sim_host *a, struct sim_host *b);

/* Nothing passes in this direction: messages wait, dials fail, and links time out in 1 to 2 s. */
void sim_cut(struct sim_host *from, struct sim_host *to);

/* Cuts both directions between the host and every other. */
void sim_isolate(struct sim_host *host);

/* Messages in this direction and lane wait, however long, and the link stays up. They outlive the
 * sender's crash. */
void sim_hold(struct sim_host *from, struct sim_host *to, unsigned lane);

/* Ends the cut and the holds in this direction; or everywhere. */
void sim_heal(struct sim_host *from, struct sim_host *to);
void sim_heal_all(struct sim *sim);

/* For scenarios and `finish`. Runs the next step if there is one by `deadline_us`; otherwise moves
 * the time there and returns false. */
bool sim_step(struct sim *sim, int64_t deadline_us);
void sim_run_for(struct sim *sim, int64_t duration_ms);

/* Stops right after the step that makes `condition` true; fails if that takes over `within_ms`. */
#define SIM_RUN_UNTIL(sim, condition, within_ms) SIM_AWAIT(sim, "", condition, within_ms)

/* The same, where to time out breaks an invariant: `label` is such as "R3: ". */
#define SIM_AWAIT(sim, label, condition, within_ms)                                                \
    for (int64_t until_us = sim_time_us(sim) + (int64_t)(within_ms)*1000; !(condition);)           \
    SIM_CHECK(sim, sim_step(sim, until_us) || (condition),                                         \
              label "%s:%d: timed out waiting for %s", __FILE__, __LINE__, #condition)
