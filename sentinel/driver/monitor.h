/* Runs one group's state machine (group.h) on real connections and a real timer. */
#pragma once
#include "common/io/timer.h"
#include "sentinel/driver/line.h"
#include "sentinel/group.h"

/* What a monitor needs of the sentinel that it is part of. */
struct monitor_host {
    void *owner;
    const char *id;

    /* Where others reach this sentinel, given the local end of a connection to a node. */
    struct address (*address)(void *owner, const struct address *local);
    struct credentials (*fellow_credentials)(void *owner);
    void (*publish)(void *owner, struct bytes channel, struct bytes payload);
    void (*run_script)(void *owner, struct args command);
    void (*save)(void *owner);
};

struct monitor {
    struct link link;
    struct group group;
    const struct group_settings *settings;
    const struct monitor_host *host;
    int64_t started_ms;
    bool has_led;           /* it has ordered a failover since the last switch */
    bool has_been_declined; /* its PROBE, which is logged once */
    struct error refusal;   /* the last that was logged */
    struct timer timer;
    struct line lines[LINK_COUNT];
    struct error problems[LINK_COUNT]; /* why each link last failed; empty while it works */
};

/* Starts to watch in the next turn. `settings` and `host` must outlast the monitor. */
MUST_USE struct monitor *monitor_new(const struct group_settings *settings,
                                     const struct group_durable *stored,
                                     const struct monitor_host *host);
void monitor_free(struct monitor *monitor);

/* SENTINEL FAILOVER. The error is a reply. */
MUST_USE bool monitor_hand_over(struct monitor *monitor, struct error *error);

/* See group_take_directions(). */
void monitor_take_directions(struct monitor *monitor, const struct address *primary);

/* Call this when its settings have changed. */
void monitor_take_settings(struct monitor *monitor);

/* Starts again, knowing only watch_reset_roster(). */
void monitor_reset(struct monitor *monitor);

/* Tells of an event about the primary. `details` end its payload. */
void monitor_announce(struct monitor *monitor, const char *channel, struct bytes details);
