/* A host's clocks, and the timers that run by them. */
#include "common/base/assert.h"
#include "tests/sim/kernel.h"

#include <inttypes.h>

enum { MILLION = 1000 * 1000, MAX_DRIFT_PPM = 10 * 1000 };

static const int64_t WALL_START_MS = 1700000000000;
static const int64_t NEVER_MS = (int64_t)1 << 32;

void clock_boot(struct machine *machine)
{
    struct sim *sim = machine->host.sim;
    int64_t drift_ppm = sim_between(sim, -MAX_DRIFT_PPM, 2 * MAX_DRIFT_PPM);

    machine->drift_ppm = MIN(MAX(drift_ppm, 0), MAX_DRIFT_PPM); /* the extremes are likely */
    machine->booted_us = sim->now_us;
    machine->clock_origin_us = sim_between(sim, MS, (int64_t)100 * MILLION);
}

void sim_set_drift(struct sim_host *host, int64_t fast_ppm)
{
    ASSERT(!host->starts && fast_ppm >= 0 && fast_ppm <= MAX_DRIFT_PPM);
    machine_of(host)->drift_ppm = fast_ppm;
}

int64_t sim_now_ms(const struct sim_host *host)
{
    const struct machine *machine = machine_of(host);
    int64_t elapsed_us = host->sim->now_us - machine->booted_us;

    return (machine->clock_origin_us + elapsed_us + elapsed_us * machine->drift_ppm / MILLION) / MS;
}

/* The true time at which the host's clock comes to read `clock_ms`. */
static int64_t true_time_us(const struct sim_host *host, int64_t clock_ms)
{
    const struct machine *machine = machine_of(host);
    int64_t counted_us = MIN(MAX(clock_ms, 0), NEVER_MS) * MS - machine->clock_origin_us;
    int64_t rate = MILLION + machine->drift_ppm;

    return machine->booted_us + (counted_us * MILLION + rate - 1) / rate;
}

int64_t sim_wall_ms(const struct sim_host *host)
{
    return WALL_START_MS + machine_of(host)->wall_origin_ms + host->sim->now_us / MS;
}

void sim_jump_wall(struct sim_host *host, int64_t by_ms)
{
    sim_trace(host, "* wall clock jumps %+" PRId64 " ms", by_ms);
    machine_of(host)->wall_origin_ms += by_ms;
}

static bool ring(struct sim *sim, const struct event *event);

static void schedule_ring(struct machine *machine, struct timer *timer)
{
    struct sim *sim = machine->host.sim;
    int64_t delay_us = MAX(true_time_us(&machine->host, timer->clock_ms) - sim->now_us, 0);

    timer->event_id = ++sim->last_id;
    timer->event_clock_ms = timer->clock_ms;
    event_schedule(
        sim, delay_us + sim_between(sim, 10, 300),
        (struct event){.run = ring, .process = machine, .subject = timer, .tag = timer->event_id});
}

static bool ring(struct sim *sim, const struct event *event)
{
    struct machine *machine = event->process;
    struct timer *timer = event->subject;

    if (timer->event_id != event->tag)
        return false;
    timer->event_id = 0;
    if (timer->is_set && timer->clock_ms > timer->event_clock_ms)
        schedule_ring(machine, timer);
    if (!timer->is_set || timer->event_id)
        return false;
    timer->is_set = false;
    if (machine->program->timer)
        machine->program->timer(&machine->host, (unsigned)(timer - machine->timers));
    return true;
}

/* A timer that is put off keeps its event, since most are put off again before they ring. */
void sim_wake_at(struct sim_host *host, unsigned timer, int64_t clock_ms)
{
    ASSERT(timer < SIM_TIMERS);

    struct timer *slot = &machine_of(host)->timers[timer];

    slot->is_set = true;
    slot->clock_ms = clock_ms;
    if (!slot->event_id || clock_ms < slot->event_clock_ms)
        schedule_ring(machine_of(host), slot);
}

void sim_wake_cancel(struct sim_host *host, unsigned timer)
{
    ASSERT(timer < SIM_TIMERS);
    machine_of(host)->timers[timer].is_set = false;
}
