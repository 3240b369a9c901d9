/* What a sentinel has learnt about a group: its nodes, and which is the primary. It is stored, and
 * outranks the config.
 *
 * A node is known by a number. Those below PEERS_MAX are a quorum group's peers, which answer
 * PROBE. The others are plain nodes, watched by INFO: all of a classic group, and the non-voting
 * followers of a quorum group. */
#pragma once
#include "common/peer/report.h"

enum {
    ROSTER_MAX_PLAIN = 32,
    NODE_FIRST_PLAIN = PEERS_MAX,
    NODE_NONE = NODE_FIRST_PLAIN + ROSTER_MAX_PLAIN, /* also the number of numbers */
};

/* Some nodes, by number. Zeroed, it is empty. */
struct node_set {
    uint64_t bits;
};

/* A classic group has no id. It is known by the replication ids that its primaries have had. */
struct lineage {
    uint64_t histories[8]; /* the newest first */
    uint32_t count;
};

struct plain_entry {
    struct address address;   /* where sentinels and nodes reach it; port 0 in a free place */
    struct address announced; /* what clients are given; port 0 for the same */
    struct address alias;     /* another address at which the same process has answered */
    bool was_primary;
};

struct roster {
    struct address monitored; /* the config that it was learnt from */
    uint32_t primary;         /* until one is known, the monitored node */
    uint64_t epoch;           /* the primary's; 0 before the first election or failover */
    struct plain_entry plain[ROSTER_MAX_PLAIN];
    uint32_t plain_end; /* every place from here on is free */

    /* Of a quorum group: */
    uint64_t group_id;
    struct report_peer peers[PEERS_MAX];
    uint32_t peer_count;

    /* Of a classic group: */
    bool classic;
    struct lineage lineage;
    uint64_t primary_run;   /* the start of the primary that is trusted; 0 if none has been seen */
    uint64_t highest_epoch; /* that any sentinel is known to have claimed */
};

extern const struct wire_field roster_fields[];
extern const struct wire_field lineage_fields[];

/* False until the monitored address has answered. */
static inline bool roster_is_known(const struct roster *roster)
{
    return roster->classic || roster->peer_count;
}

static inline bool roster_has_primary(const struct roster *roster)
{
    return roster->epoch || roster->primary_run;
}

/* Every node's number is below this. */
static inline unsigned roster_end(const struct roster *roster)
{
    return roster->plain_end ? NODE_FIRST_PLAIN + roster->plain_end : roster->peer_count;
}

static inline bool node_is_plain(unsigned node)
{
    return node >= NODE_FIRST_PLAIN;
}

/* A quorum group's. */
static inline struct group_identity roster_identity(const struct roster *roster)
{
    return group_identity_of(roster->peers, roster->peer_count, roster->group_id);
}

bool roster_has(const struct roster *roster, unsigned node);
bool roster_has_replica(const struct roster *roster, unsigned node);
unsigned roster_replica_count(const struct roster *roster);

/* The node that has this among its addresses, or NODE_NONE. */
unsigned roster_find(const struct roster *roster, const struct address *address);

/* Adds a plain node. NODE_NONE if there is no room. */
unsigned roster_add(struct roster *roster, const struct address *address);

/* Where sentinels and nodes reach a node, and where clients do. */
const struct address *roster_address(const struct roster *roster, unsigned node);
const struct address *roster_announced(const struct roster *roster, unsigned node);

/* 0 for the newest history, 1 for the one before it, and so on; `count` for an unknown one. */
unsigned lineage_age(const struct lineage *lineage, uint64_t history);

/* Makes it the newest, unless it is 0 or known. True if that changed anything. */
bool lineage_add(struct lineage *lineage, uint64_t history);
bool lineage_overlaps(const struct lineage *a, const struct lineage *b);

static inline bool node_set_has(struct node_set set, unsigned node)
{
    return set.bits >> node & 1;
}

static inline void node_set_put(struct node_set *set, unsigned node, bool member)
{
    set->bits = (set->bits & ~(UINT64_C(1) << node)) | (uint64_t)member << node;
}
