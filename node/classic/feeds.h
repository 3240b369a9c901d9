/* Feeds the replicas that come by PSYNC, for a classic node and for a peer alike, and counts who
 * holds a write: WAIT, WAITAOF and min-replicas-to-write. Main thread only. */
#pragma once
#include "node/classic/settings.h"
#include "node/dispatch.h"
#include "node/persistence/persistence.h"
#include "replication/classic/replicas.h"
#include "replication/driver/replication.h"

/* What a client has said with REPLCONF, and then asks for. */
struct applicant {
    struct address announced; /* its host is empty unless one was given */
    uint16_t real_port;       /* only Picket gives that */
    bool has_followed;
    bool takes_new_id;
    bool wants_only_snapshot;

    bool has_place;
    struct stream_place place;
    bool promotes;
};

struct feeds_host {
    /* Whether this node may feed the applicant now. If not, the refusal has been replied. */
    bool (*admits)(void *owner, struct call *call, const struct applicant *applicant);
    bool (*is_primary)(void *owner);

    /* Adds to the log and the backlog. */
    void (*append)(void *owner, struct bytes stream);
};

struct feeds_parts {
    struct server *server;
    struct dispatch *dispatch;
    struct persistence *persistence;
    const struct persistence_settings *files;
    const struct classic_settings *settings;
    const struct replication_config *config;
    const struct peer_list *peers;
};

struct feeds {
    struct feeds_parts parts;
    const struct feeds_host *host;
    void *owner;
    const struct backlog *backlog; /* the host keeps it from replicas_first_needed() on */
    const struct lineage *lineage;
    const struct replication *voters; /* null in a classic node */

    struct replicas replicas;
    struct list waits;
    struct timer timer;
    bool slows_writers;
};

/* Adds its commands, once the members up to `voters` are set and the rest is zero. */
void feeds_start(struct feeds *feeds);

/* After the clients have been closed. */
void feeds_release(struct feeds *feeds);

/* Call it once per turn, after the turn's stream has reached the backlog. While a primary `leads`
 * it adds pings to the stream, and asks who holds it up to `wanted_offset`. */
void feeds_settle(struct feeds *feeds, bool leads, uint64_t wanted_offset);

/* Adds to a primary's gate what its replicas call for. */
void feeds_guard(const struct feeds *feeds, struct gate *gate);

/* For the hooks of persistence_share(). The snapshot is only lent. */
void feeds_share_began(struct feeds *feeds, uint64_t offset);
void feeds_share_ended(struct feeds *feeds, const struct persistence_shared *snapshot_or_null);

void feeds_drop_all(struct feeds *feeds, const char *why);

/* ROLE's row, for which a classic node and a peer each have a handler. */
#define ROLE_COMMAND(handler)                                                                      \
    {                                                                                              \
        "role", handler,                                                                           \
            .arity = 1, .flags = CMD_NO_DATA | CMD_FAST | CMD_NO_SCRIPT, .acl = ACL_DANGEROUS,     \
            .summary = "Tells whether this node is the primary, and who follows whom."             \
    }

/* Appends ROLE's entry for each replica that is online, and returns how many they are. */
size_t feeds_reply_replicas(const struct feeds *feeds, struct call *call);

/* ---- Within this folder ---- */

/* Takes over the client of a SYNC or, if it `acknowledges`, of a PSYNC. */
void feeds_open(struct feeds *feeds, struct client *client, const struct applicant *applicant,
                bool acknowledges);

/* Has feeds_settle() called in this turn. */
static inline void feeds_wake(const struct feeds *feeds)
{
    deferred_schedule(feeds->parts.dispatch->held->settle);
}

/* Answers the waits that are over. Returns the highest offset that one still wants of a replica. */
uint64_t waits_settle(struct feeds *feeds);

/* Their owner is the `struct feeds`. */
extern const struct command psync_commands[], wait_commands[];
extern const struct info_field wait_fields[];
