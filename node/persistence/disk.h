/* Where the snapshot and the log's files are, and the steps that replace them. A log changes from
 * one set of files to another in one step, when its manifest is replaced. These calls block.
 * Any thread: they read only the settings that never change. */
#pragma once
#include "common/format/redis_aof.h"
#include "node/persistence/settings.h"

/* Snapshots on their way to their place. */
#define SAVED_DRAFT "picket-saving.tmp"
#define RECEIVED_DRAFT "picket-receiving.tmp"

struct path {
    char text[512];
};

struct path disk_base_path(const struct persistence_settings *settings, uint64_t sequence);
struct path disk_segment_path(const struct persistence_settings *settings, uint64_t sequence);

enum log_author { LOG_BY_NOBODY, LOG_BY_PICKET, LOG_BY_REDIS };

/* Zeroed is none. */
struct found_log {
    enum log_author author;
    struct aof_manifest manifest; /* of Redis's log only `last`, so that no name is used again */
    struct buffer paths;          /* of Redis's files, in order, each ended by a NUL */
    bool is_too_new;
};

/* Release `paths` even after a failure. */
MUST_USE bool disk_find_log(const struct persistence_settings *settings, struct found_log *log,
                            struct error *error);

/* Each returns a descriptor of a new, empty file, or -1. */
MUST_USE int disk_create_draft(const char *path, struct error *error);
MUST_USE int disk_create_segment(const struct persistence_settings *settings, uint64_t sequence,
                                 struct error *error);

/* Makes these files the log. If `draft` is not null, that synced snapshot becomes its base, and the
 * files of earlier logs go, except Redis's. After a failure the log is the old or the new one, and
 * the call may be repeated. */
MUST_USE bool disk_commit_log(const struct persistence_settings *settings, const char *draft,
                              struct aof_manifest manifest, struct error *error);

/* Makes a synced snapshot `dbfilename`. With `outdates_log`, any log is then moved aside, so
 * that no later start prefers it. The call may be repeated. */
MUST_USE bool disk_commit_snapshot(const struct persistence_settings *settings, const char *draft,
                                   bool outdates_log, struct error *error);

/* Where a log that was read stops being sound. */
struct log_end {
    uint64_t sequence;
    uint64_t length;
};

/* Drops all after `end`, syncs the rest, and returns the last segment for appending, or -1. */
MUST_USE int disk_resume_log(const struct persistence_settings *settings,
                             struct aof_manifest manifest, struct log_end end, struct error *error);

/* Moves aside the files of a log that has no manifest, which a new log would overwrite. A crash
 * while a first log is made leaves them so, and so does a manifest that someone has lost. */
MUST_USE bool disk_spare_unlisted_log(const struct persistence_settings *settings,
                                      struct error *error);

/* Moves aside a log that the start passed over for `dbfilename`, and that may hold later writes. */
MUST_USE bool disk_spare_unloaded_log(const struct persistence_settings *settings,
                                      struct error *error);

/* 0 if it cannot be told. */
uint64_t disk_size(const char *path);
