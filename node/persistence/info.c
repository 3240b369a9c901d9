/* What INFO says about persistence. */
#include "common/io/clock.h"
#include "node/persistence/state.h"

#include <sys/statvfs.h>

static const struct persistence *state(const void *owner)
{
    return owner;
}

static int64_t is_loading(const void *owner)
{
    return persistence_is_loading(owner);
}

static bool while_loading(const void *owner)
{
    return persistence_is_loading(owner);
}

static int64_t loading_ms(const void *owner)
{
    return clock_now_ms() - state(owner)->loader.began_ms;
}

static int64_t loading_start_time(const void *owner)
{
    return (clock_unix_ms() - loading_ms(owner)) / 1000;
}

static double loaded_percent(const void *owner)
{
    const struct loader *loader = &state(owner)->loader;

    return 100 * (double)loader->done_bytes / (double)MAX(loader->total_bytes, 1);
}

static double loading_seconds_left(const void *owner)
{
    double done = loaded_percent(owner);

    return done > 0 ? (double)loading_ms(owner) / 1000 * (100 - done) / done : 1;
}

static int64_t unsaved_changes(const void *owner)
{
    return (int64_t)(state(owner)->parts.keyspace->effects.changes - state(owner)->saved_changes);
}

static int64_t is_saving(const void *owner)
{
    return persistence_is_saving(owner);
}

static int64_t last_save_time(const void *owner)
{
    return state(owner)->saved_unix_ms / 1000;
}

static int64_t running_seconds(const struct saver *saver, enum job_kind kind)
{
    return saver_is_doing(saver, kind) ? (clock_now_ms() - saver->began_ms) / 1000 : -1;
}

static int64_t saving_seconds(const void *owner)
{
    return running_seconds(&state(owner)->saver, JOB_SAVE);
}

static int64_t rewriting_seconds(const void *owner)
{
    return running_seconds(&state(owner)->saver, JOB_REWRITE);
}

static const char *const statuses[] = {"ok", "err", NULL};

static int64_t has_save_failed(const void *owner)
{
    return state(owner)->saver.records[JOB_SAVE].failures != 0;
}

static int64_t has_rewrite_failed(const void *owner)
{
    return state(owner)->saver.records[JOB_REWRITE].failures != 0;
}

static int64_t has_log_failed(const void *owner)
{
    return persistence_health(owner) != LOG_HEALTHY;
}

static int64_t is_rewriting(const void *owner)
{
    return saver_is_doing(&state(owner)->saver, JOB_REWRITE);
}

static int64_t is_rewrite_waiting(const void *owner)
{
    const struct persistence *persistence = owner;

    return persistence->saver.records[JOB_REWRITE].wanted ||
           (persistence->logs && !persistence->journal.listed && !is_rewriting(owner));
}

static bool while_logging(const void *owner)
{
    return state(owner)->logs;
}

static int64_t log_bytes(const void *owner)
{
    return (int64_t)persistence_log_bytes(owner);
}

static void write_log_error(const void *owner, struct buffer *out)
{
    const struct journal *journal = &state(owner)->journal;

    if (journal->health != LOG_HEALTHY)
        buffer_append_printable(out, bytes_of(journal->failure.text));
}

static int64_t sync_wait_ms(const void *owner)
{
    return journal_sync_wait_ms(&state(owner)->journal);
}

static int64_t slowest_ms(const void *owner)
{
    return journal_slowest_ms(&state(owner)->journal);
}

static int64_t free_bytes(const void *owner)
{
    struct statvfs disk;

    return statvfs(".", &disk) == 0 && disk.f_blocks ? (int64_t)(disk.f_bavail * disk.f_frsize)
                                                     : -1;
}

#define STATE(member) FIELD(persistence, member)

const struct info_field persistence_fields[] = {
    {"loading", .number = is_loading, .doc = "Whether data is being loaded."},
    {"loading_start_time", .number = loading_start_time, .when = while_loading,
     .unit = UNIT_SECONDS, .doc = "Unix time at which the load began."},
    {"loading_total_bytes", STATE(loader.total_bytes), .when = while_loading, .unit = UNIT_BYTES,
     .doc = "How much there is to load."},
    {"loading_loaded_bytes", STATE(loader.done_bytes), .when = while_loading, .unit = UNIT_BYTES,
     .doc = "How much has been loaded."},
    {"loading_loaded_perc", .real = loaded_percent, .decimals = 2, .when = while_loading,
     .no_metric = true, .doc = "The same in percent."},
    {"loading_eta_seconds", .real = loading_seconds_left, .when = while_loading,
     .unit = UNIT_SECONDS, .doc = "An estimate of how long the load will still take."},
    {"rdb_changes_since_last_save", .number = unsaved_changes,
     .doc = "Changes that `dbfilename` lacks."},
    {"rdb_bgsave_in_progress", .number = is_saving, .doc = "Whether a snapshot is being saved."},
    {"rdb_last_save_time", .number = last_save_time, .unit = UNIT_SECONDS,
     .doc = "Unix time of the last save, or of the start."},
    {"rdb_last_bgsave_status", .number = has_save_failed, .states = statuses,
     .doc = "Whether the last save worked: ok or err."},
    {"rdb_last_bgsave_time_sec", STATE(saver.records[JOB_SAVE].last_seconds), .unit = UNIT_SECONDS,
     .doc = "How long the last save took, or -1."},
    {"rdb_current_bgsave_time_sec", .number = saving_seconds, .unit = UNIT_SECONDS,
     .doc = "How long the save under way has taken, or -1."},
    {"rdb_saves", STATE(saver.records[JOB_SAVE].count), .counter = true, .doc = "Snapshots saved."},
    {"rdb_last_load_keys_expired", STATE(loader.expired_keys),
     .doc = "Keys dropped at the last load."},
    {"rdb_last_load_keys_loaded", STATE(loader.loaded_keys),
     .doc = "Keys in the snapshot last loaded."},
    {"aof_enabled", STATE(logs), .doc = "Whether the log is on."},
    {"aof_rewrite_in_progress", .number = is_rewriting,
     .doc = "Whether the log is being rewritten."},
    {"aof_rewrite_scheduled", .number = is_rewrite_waiting,
     .doc = "Whether a rewrite waits for its turn."},
    {"aof_last_rewrite_time_sec", STATE(saver.records[JOB_REWRITE].last_seconds),
     .unit = UNIT_SECONDS, .doc = "How long the last rewrite took, or -1."},
    {"aof_current_rewrite_time_sec", .number = rewriting_seconds, .unit = UNIT_SECONDS,
     .doc = "How long the rewrite under way has taken, or -1."},
    {"aof_last_bgrewrite_status", .number = has_rewrite_failed, .states = statuses,
     .doc = "Whether the last rewrite worked: ok or err."},
    {"aof_rewrites", STATE(saver.records[JOB_REWRITE].count), .counter = true,
     .doc = "Rewrites done, the one that makes the log included."},
    {"aof_last_write_status", .number = has_log_failed, .states = statuses,
     .doc = "Whether the log can be written: ok or err."},
    {"aof_last_write_error", .text = write_log_error, .doc = "Why it cannot, if so."},
    {"aof_fsync_wait_ms", .number = sync_wait_ms, .unit = UNIT_MS,
     .doc = "How long the log's fsync that is under way has taken so far."},
    {"aof_slowest_io_ms", .number = slowest_ms, .unit = UNIT_MS,
     .doc = "The log's slowest write or fsync, which is forgotten after a minute."},
    {"disk_free_bytes", .number = free_bytes, .unit = UNIT_BYTES,
     .doc = "The room that is left in `dir`, or -1."},
    {"aof_current_size", .number = log_bytes, .when = while_logging, .unit = UNIT_BYTES,
     .doc = "The log's size."},
    {"aof_base_size", STATE(base_bytes), .when = while_logging, .unit = UNIT_BYTES,
     .doc = "The size of the snapshot that the log begins with."},
    {"aof_buffer_length", STATE(journal.unwritten.length), .when = while_logging,
     .unit = UNIT_BYTES, .doc = "What waits to be written to the log."},
    {"aof_pending_bio_fsync", STATE(journal.syncs_running), .when = while_logging,
     .doc = "Syncs of the log that are under way."},
    {0},
};

const struct info_field persistence_stats_fields[] = {
    {"latest_fork_usec", FIELD(persistence, saver.fork_us), .unit = UNIT_US,
     .doc = "How long the last fork took."},
    {0},
};
