/* What one sentinel knows of a group's nodes, of either kind, and what it tells clients of them.
 * It is fed by reports.h for peers, and by survey.h and vitals.h for plain nodes. */
#pragma once
#include "sentinel/contact.h"
#include "sentinel/node_info.h"

enum {
    WATCH_MAX_NAME = 128,
    WATCH_LEAST_DOWN_AFTER_MS = 100,
    WATCH_QUORUM_DOWN_AFTER_MS = 1000, /* a needless failover loses nothing there */
    WATCH_CLASSIC_DOWN_AFTER_MS = 30000,
};

struct watch_config {
    char name[WATCH_MAX_NAME + 1];
    struct address monitored; /* any node */
    unsigned quorum;
    int64_t down_after_ms; /* 0 if not given */
    int64_t failover_timeout_ms;
    int64_t parallel_syncs;
};

struct watched_peer {
    struct contact contact;
    struct report report;    /* the newest that was accepted */
    uint64_t other_group_id; /* what a stranger with the same peer list claims; else 0 */
    int64_t role_since_ms;
    int64_t progress_ms; /* when it last changed its role or was seen to be sending a full sync */
};

struct watched_plain {
    struct contact contact;
    struct contact hello;
    struct node_info info;    /* the newest that was accepted */
    struct address listed_as; /* in the primary's INFO; port 0 if it is not there */
    int64_t role_since_ms;    /* when this run of it was first seen in this role */
    bool trusted;             /* to be this group's; else it is a stranger, or still in doubt */

    /* Outside sentinels that have announced this run of it as their primary. */
    char claimant[REPORT_ID_LENGTH + 1];
    bool claimed;
};

enum down_cause {
    DOWN_NOT,
    DOWN_SILENT, /* no node has reported serving for down-after-milliseconds */

    /* In a quorum group: */
    DOWN_REFUSED,   /* the primary refuses connections */
    DOWN_UNELECTED, /* every peer is heard, and there has never been a primary */

    /* In a classic group: */
    DOWN_UNLOGGED,  /* it cannot write its log, and a replica can */
    DOWN_FORGETFUL, /* it has restarted without data that a replica holds */
    DOWN_LEAVING,   /* it has got SIGTERM */
    DOWN_SUCCEEDED, /* a replica has been made primary already */
    DOWN_FORCED,    /* it does not answer, and SENTINEL FAILOVER was sent */
};

struct watch {
    struct watch_config config;
    struct roster roster;
    bool unsaved;                /* the roster has changed */
    struct address seed_address; /* the node to ask until the roster is known */
    struct contact seed;
    struct contact census; /* see LINK_CENSUS */
    unsigned census_peer;
    struct watched_peer peers[PEERS_MAX];
    struct watched_plain plain[ROSTER_MAX_PLAIN];
    int64_t served_ms;    /* when the primary was last known to serve */
    enum down_cause down; /* stays until a node serves */
    int64_t down_since_ms;

    /* Of a classic group's primary: */
    int64_t named_ms;  /* what it said before then was said as a replica */
    const char *unfit; /* why clients should keep away, although it is not down */
    bool has_served;   /* since this sentinel started */
};

/* A plain node by its number, as an lvalue; and its entry in the roster. */
#define WATCHED(watch, node) ((watch)->plain[(node)-NODE_FIRST_PLAIN])
#define ENTRY(watch, node) ((watch)->roster.plain[(node)-NODE_FIRST_PLAIN])

/* A node of either kind, as it last answered. */
struct node_view {
    const struct contact *contact;
    const char *run_id;
    const struct address *followed; /* as clients know it; null if none */
    int64_t role_since_ms;
    uint64_t offset;
    uint32_t priority;
    bool serving;
    bool handing_over;
    bool hidden;
};

/* `stored` is ignored if the config has since been pointed at a node outside that group. */
void watch_init(struct watch *watch, const struct watch_config *config, const struct roster *stored,
                int64_t now_ms);

/* What SENTINEL RESET keeps: a classic group's primary, without what the group has been through; or
 * a quorum group's peers, unless none of them answers as one. */
struct roster watch_reset_roster(const struct watch *watch);

int64_t watch_down_after_ms(const struct watch *watch);
struct group_identity watch_identity(const struct watch *watch);
struct node_view watch_view(const struct watch *watch, unsigned node);

/* Keeps an earlier cause. */
void watch_go_down(struct watch *watch, enum down_cause cause, int64_t now_ms);

/* Takes an answer of the primary's that shows it serving. */
void watch_see_serving(struct watch *watch, const struct contact *contact, int64_t now_ms);

/* Forgets which nodes the primary has listed as its replicas. */
void watch_clear_listings(struct watch *watch);

/* Whether a plain node is a replica of the primary, with its link up or not. */
bool watch_follows_primary(const struct watch *watch, unsigned node);

/* The address that clients are given. */
const struct address *watch_primary_address(const struct watch *watch);

/* Why clients should not use the primary, or read from another node; null if they may. */
const char *watch_primary_fault(const struct watch *watch);
const char *watch_replica_fault(const struct watch *watch, unsigned node, struct pace pace);
