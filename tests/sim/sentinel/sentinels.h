/* A quorum group with its sentinels: the real decisions of both, on the kernel's hosts. */
#pragma once
#include "common/peer/watchers.h"
#include "sentinel/group.h"
#include "tests/sim/replication/nodes.h"

enum { SIM_MAX_SENTINELS = 8 };

/* A sentinel's end of one of its group's links. */
struct sim_line {
    enum { LINE_CLOSED, LINE_DIALLING, LINE_UP } state;
    unsigned host;
    unsigned lane;
};

struct sim_sentinel {
    struct sim_host *host;
    struct watch_config config;
    struct group group;
    struct sim_line lines[LINK_COUNT];
    unsigned links[SIM_MAX_HOSTS][SIM_LANES]; /* the one that last dialled there */
};

struct watched_group {
    struct sim_nodes nodes; /* first, for troubles.h */
    struct sim *sim;
    struct {
        struct report report;
        struct watchers watchers;
        unsigned starts; /* of the process that they belong to */
    } memories[PEERS_MAX];
    struct sim_sentinel sentinels[SIM_MAX_SENTINELS];
    unsigned sentinel_count;
    int64_t timer_grain_ms; /* as on a starved machine, timers ring only at multiples of it */
    struct buffer request;
    unsigned takeovers; /* that a peer acted on */
};

/* Also makes it the run's world. */
struct watched_group *watched_group_new(struct sim *sim, unsigned peer_count,
                                        unsigned sentinel_count, unsigned quorum);
struct sim_sentinel *watched_group_add_sentinel(struct watched_group *world, unsigned quorum);

/* The peer that serves, if every running sentinel names it and has it unflagged; or null. */
struct sim_node *watched_group_named_primary(struct watched_group *world);

extern const struct sim_scenario sentinel_scenarios[];
