/* What INFO's Replication section has in common on a peer and on a classic node. */
#pragma once
#include "common/server/info.h"
#include "replication/classic/replicas.h"

/* Indexed by "is the primary", and by "is up". */
extern const char *const role_states[], *const link_states[];

/* An item of the list of followers. */
struct follower_view {
    const struct address *address, *direct;
    enum replica_state state;
    uint64_t offset;
    int64_t silence_ms;
};

extern const struct info_field follower_columns[];

/* Lists the replicas, numbered on from the items so far. */
void role_info_list_replicas(const struct replicas *replicas, struct info_items *items);

/* The lines of PRIMARY_FIELD. */
void role_info_write_primary(const struct address *primary, struct buffer *out);

/* Rows that both have, each still to be given its value. */
#define ROLE_FIELD                                                                                 \
    "role", .states = role_states, .doc = "master on a primary, slave on every other node."
#define PRIMARY_FIELD "master_host, master_port", .doc = "Whom this node follows."
#define LINK_STATUS_FIELD                                                                          \
    "master_link_status", .states = link_states,                                                   \
                          .doc = "Whether this node receives its primary's stream."
#define LINK_SILENCE_FIELD                                                                         \
    "master_last_io_seconds_ago",                                                                  \
        .unit = UNIT_SECONDS, .doc = "Since the primary was last heard, or -1 without its stream."
#define SYNCING_FIELD                                                                              \
    "master_sync_in_progress", .doc = "Whether this node is receiving a full sync."
#define SYNC_TOTAL_FIELD                                                                           \
    "master_sync_total_bytes",                                                                     \
        .unit = UNIT_BYTES,                                                                        \
        .doc = "The size of the snapshot that is arriving; 0 if it is not known."
#define SYNC_READ_FIELD                                                                            \
    "master_sync_read_bytes", .unit = UNIT_BYTES, .doc = "How much of that snapshot has come."
#define FOLLOWER_COUNT_FIELD "connected_slaves", .doc = "Followers that this node feeds."
#define FOLLOWERS_FIELD                                                                            \
    "slave", .columns = follower_columns, .metric = "follower", .doc = "Each follower."
#define OFFSET_FIELD "master_repl_offset", .unit = UNIT_BYTES, .doc = "Bytes of the stream so far."
#define BACKLOG_SIZE_FIELD "repl_backlog_size", .unit = UNIT_BYTES, .doc = "repl-backlog-size."
#define BACKLOG_LENGTH_FIELD                                                                       \
    "repl_backlog_histlen", .unit = UNIT_BYTES, .doc = "Bytes in the backlog."
#define SLOWING_FIELD                                                                              \
    "writes_slowed", .is_alarm = true, .doc = "Whether a full sync slows writers; INFO says why."
