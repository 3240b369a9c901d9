/* `picket lock`: keeps a job (job.h) within a lease (lease.h). */
#include "cli/job.h"
#include "cli/lease.h"
#include "cli/query.h"
#include "cli/subcommand.h"
#include "cli/text.h"
#include "common/io/clock.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_NO_LOCK = 75, MOST_GRACE_MS = 5000, MOST_MARGIN_MS = 250 };

static const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

struct holder {
    struct lease lease;
    struct job job;
    ev_signal signals[COUNT_OF(passed_on)];
    int interrupted_by; /* a signal that came before there was a command to take it */
};

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    struct holder *holder = watcher->data;

    if (!holder->job.command.pid) {
        holder->interrupted_by = watcher->signum;
        holder->job.has_ended = true;
    } else if (!holder->job.has_ended) {
        job_signal(&holder->job, watcher->signum);
    }
}

/* One that is ignored, as under nohup, stays so for the command too. */
static void catch_signals(struct holder *holder)
{
    for (size_t i = 0; i < COUNT_OF(passed_on); i++) {
        struct sigaction now;

        if (sigaction(passed_on[i], NULL, &now) == 0 && now.sa_handler == SIG_IGN)
            continue;
        ev_signal_init(&holder->signals[i], on_signal, passed_on[i]);
        holder->signals[i].data = holder;
        ev_signal_start(EV_DEFAULT, &holder->signals[i]);
    }
}

/* The command gets some grace after SIGTERM, and SIGKILL some margin in which to take effect. */
static struct job_deadline deadline_of(const struct lease *lease)
{
    int64_t ttl_ms = lease->options->ttl_ms;
    int64_t kill_ms = lease->safe_until_ms - MIN(ttl_ms / 20, MOST_MARGIN_MS);

    return (struct job_deadline){kill_ms - MIN(ttl_ms / 5, MOST_GRACE_MS), kill_ms};
}

static void wait_while_running(const struct job *job, int64_t end_ms)
{
    while (!job->has_ended && clock_now_ms() < end_ms)
        query_turn_until(end_ms);
}

/* Until the command has ended. `why` says what is known of it, should the lease turn out lost. */
static void keep_lease(struct holder *holder, struct error *why)
{
    struct lease *lease = &holder->lease;
    enum lease_outcome outcome = LEASE_HELD;

    while (outcome == LEASE_HELD) {
        error_set(why, "it was not extended in time");
        job_set_deadline(&holder->job, deadline_of(lease));
        wait_while_running(&holder->job, lease_extend_at_ms(lease));
        if (holder->job.has_ended)
            return;
        outcome = lease_extend(lease, why);
    }

    struct job_deadline last = deadline_of(lease);
    int64_t early_ms = MAX(last.term_ms - clock_now_ms(), 0);

    job_set_deadline(&holder->job,
                     (struct job_deadline){last.term_ms - early_ms, last.kill_ms - early_ms});
    while (!holder->job.has_ended)
        ev_run(EV_DEFAULT, EVRUN_ONCE);
}

static int run_command(struct holder *holder)
{
    const struct options *options = holder->lease.options;
    struct error error;
    char token[24];
    int status;

    (void)snprintf(token, sizeof(token), "%" PRId64, holder->lease.token);
    setenv("PICKET_TOKEN", token, 1);
    if (!job_start(&holder->job, options->operands, deadline_of(&holder->lease), &error)) {
        complain("%s", error.text);
        return EXIT_NO_LOCK;
    }
    keep_lease(holder, &error);
    if (job_finish(&holder->job, &status))
        return status;
    complain("lost the lock %s, and stopped the command: %s", options->subject, error.text);
    return EXIT_NO_LOCK;
}

static int run_lock(const struct options *options)
{
    struct holder holder = {.lease = {options, &holder.job.has_ended}};
    struct error error;
    int status = EXIT_NO_LOCK;

    catch_signals(&holder);

    enum lease_outcome outcome = lease_acquire(&holder.lease, &error);

    if (outcome == LEASE_HELD && !holder.interrupted_by)
        status = run_command(&holder);
    else if (!holder.interrupted_by)
        complain("did not get the lock %s: %s", options->subject, error.text);
    if (!lease_release(&holder.lease, &error) && outcome == LEASE_HELD && status != EXIT_NO_LOCK)
        complain("the lock %s stays taken until its ttl is over: %s", options->subject, error.text);
    if (holder.interrupted_by) {
        (void)signal(holder.interrupted_by, SIG_DFL);
        (void)raise(holder.interrupted_by);
    }
    return status;
}

const struct subcommand lock_subcommand = {
    "lock",
    run_lock,
    FLAGS_GROUP | FLAGS_LOGIN | FLAGS_LOCK | FLAGS_AFTER_SUBJECT,
    .operands = "NAME -- COMMAND [ARG ...]",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Runs a command under a lock, as flock does on one machine.",
    .details = "Sets PICKET_TOKEN, extends the lease, and stops the command before that can run\n"
               "out. Exits as the command did, or with 75 if the lock was not got or was lost.",
};
