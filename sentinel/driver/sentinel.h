/* The sentinel as a whole: its id, a monitor for each group, and the state file that they share. */
#pragma once
#include "common/io/turn.h"
#include "common/peer/driver/state_file.h"
#include "common/server/server.h"
#include "sentinel/amendments.h"
#include "sentinel/driver/monitor.h"
#include "sentinel/driver/scripts.h"

struct sentinel {
    char id[REPORT_ID_LENGTH + 1];
    struct list monitors;
    struct server *server;
    struct sentinel_settings *settings;
    struct amendments amendments;
    struct scripts scripts;
    struct state_file *state_file;
    struct list waiters; /* clients whose reply waits for a save, in the order of the saves */
    struct deferred save;
    struct monitor_host host;
};

/* Reads the state file and starts to watch. The arguments must outlast the result. Null on
 * failure. */
MUST_USE struct sentinel *sentinel_new(struct server *server, struct sentinel_settings *settings,
                                       struct error *error);
void sentinel_free(struct sentinel *sentinel);

/* Null if no group has that name. */
struct monitor *sentinel_find(const struct sentinel *sentinel, struct bytes name);

/* Adds a monitor. `stored` is null for a group that is new to this sentinel. */
void sentinel_watch(struct sentinel *sentinel, const struct group_settings *group,
                    const struct group_durable *stored);

enum { SENTINEL_REPLY_OK = -1 };

/* Saves, and then replies with `count`, or with OK for SENTINEL_REPLY_OK. */
void sentinel_reply_when_stored(struct sentinel *sentinel, struct call *call, int64_t count);
