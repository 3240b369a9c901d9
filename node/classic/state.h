/* What the parts of a classic node share and ask of each other. Private to this folder. */
#pragma once
#include "node/classic/classic.h"
#include "node/lone.h"
#include "replication/classic/switchover.h"
#include "replication/classic/sync.h"

/* Its section of the state file. */
struct classic_record {
    bool was_told;          /* its role, which then outranks the config */
    struct address primary; /* as told, or else as configured; port 0 for none */
    struct address source;  /* the primary that its data came from, until the next REPLICAOF */
    struct peer_list peers; /* of the quorum group that it follows, if it does */
    bool has_replicated;    /* it has had or been a replica */
};

/* uplink.c: a replica's link to its primary. */
struct uplink {
    enum uplink_phase {
        UPLINK_DOWN,
        UPLINK_ASKING,
        UPLINK_RECEIVING,
        UPLINK_CHECKING, /* the snapshot that has come */
        UPLINK_CHECKED,  /* which waits for a script to end */
        UPLINK_LOADING,
        UPLINK_STREAMING,
    } phase;
    struct connection *connection;
    struct client *client; /* from UPLINK_STREAMING on */
    struct sync sync;
    struct timer tick;
    int64_t heard_ms, spoke_ms, retry_ms;
    int64_t lost_ms; /* when the stream last ended; 0 if it has never begun */
    uint64_t told_synced_offset;
    bool awaits_script;

    struct error problem; /* why the last link failed; empty once the stream flows */
    bool refuses_sync;
    struct replid refused_id;
};

struct classic {
    struct classic_parts parts;
    struct lone lone;
    struct classic_record record;
    size_t unsaved_roles;

    bool has_history; /* and so the lineage is stored, and the backlog is kept */
    struct lineage lineage;
    struct backlog backlog;
    struct deferred take_early;

    bool has_strayed;      /* the keyspace has changes that the stream lacks */
    struct onlooker local; /* of a writable replica's own writes */

    bool may_have_forgotten; /* it has been a primary ever since it started */
    int64_t refused_ms;      /* when a replica last held what it has forgotten; 0 for never */
    const char *announced_health;

    struct feeds feeds;
    struct uplink uplink;
    struct switchover switchover;
    struct timer switchover_tick;
};

static inline struct keyspace *classic_keyspace(const struct classic *classic)
{
    return classic->parts.node.dispatch->keyspace;
}

/* ---- classic.c: the stream ---- */

void classic_append(struct classic *classic, struct bytes stream);

/* Appends what has been run; on a replica, drops it. */
void classic_take_effects(struct classic *classic);

/* The stream goes on under another id, which is new if `id` is null. Unless the data `continues`
 * what the stream held before, no replica can resume. */
void classic_rename(struct classic *classic, const struct replid *id, bool continues);

/* ---- role.c ---- */

MUST_USE bool role_start(struct classic *classic, struct error *error);

/* Makes `record` the current one, and stores it if that is a change. */
void role_store(struct classic *classic, struct classic_record record);

/* Stores that this node has had or been a replica, which ends its locks for good. */
void role_note_replication(struct classic *classic);

/* Follows `primary`, or with port 0 becomes one. A new role closes all clients but `asker`. */
void role_change(struct classic *classic, struct address primary, const struct client *asker);

void role_begin_switchover(struct classic *classic, struct switchover switchover);
void role_advance_switchover(struct classic *classic);

/* `failure` is why it was called off, or null. */
void role_end_switchover(struct classic *classic, const char *failure, const struct client *asker);

/* ---- admission.c ---- */

extern const struct feeds_host classic_feeds_host;

/* ---- health.c ---- */

/* "ok", or why sentinels should take this node for down. */
const char *health_of(const struct classic *classic);

/* Tells the sentinels that listen to a primary if that has changed. */
void health_announce(struct classic *classic);

/* ---- uplink.c ---- */

void uplink_init(struct classic *classic);

/* Ends the link, and begins another if the node has a primary. */
void uplink_restart(struct classic *classic);
void uplink_release(struct classic *classic);

/* Tells the primary of an fsync, and goes on with what has waited for a script. */
void uplink_settle(struct classic *classic);

/* For the hooks of persistence. */
void uplink_snapshot_checked(void *owner, const struct error *failure_or_null);
void uplink_data_ready(struct classic *classic);

/* ---- info.c; their owner is the `struct classic` ---- */

extern const struct command classic_role_command[];
extern const struct info_field classic_fields[];
