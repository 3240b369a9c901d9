/* What the parts of persistence share, and what they ask of each other. Private to this folder. */
#pragma once
#include "common/io/chore.h"
#include "common/io/timer.h"
#include "node/persistence/disk.h"
#include "node/persistence/fork.h"
#include "node/persistence/journal.h"
#include "node/persistence/snapshot.h"

/* In the order in which they get their turn. */
enum job_kind { JOB_SHARE, JOB_REWRITE, JOB_SAVE, JOB_KINDS };

struct job_record {
    bool wanted;
    unsigned failures; /* in a row */
    int64_t retry_at_ms;
    int64_t last_seconds; /* how long the last one took; -1 before the first */
    uint64_t count;
    struct error failure;
};

/* saver.c: takes one snapshot at a time. */
struct saver {
    struct job_record records[JOB_KINDS];
    bool busy;

    /* The job under way. */
    enum job_kind kind;
    bool in_foreground;
    bool abandoned;
    bool awaits_snapshot; /* a rewrite has its segment, and goes on in saver_proceed() */
    int64_t began_ms;
    uint64_t changes; /* that it covers */
    struct fork child;
    int64_t fork_us; /* how long the latest took */
    struct snapshot_writer writer;
    int draft_fd;
    uint64_t offset;
    /* The worker's, while it has the job. */
    struct aof_manifest manifest;
    int segment_fd;
    bool log_was_listed;
    bool outdates_log;
    bool spares_log; /* the start passed one over, and no rewrite has moved that aside yet */
    bool ok;
    struct error error;
};

/* loader.c: a snapshot, then the log after it. */
struct loader {
    struct chore chore;
    enum { LOADER_CHOOSING, LOADER_CHOSEN, LOADER_IN_SNAPSHOT, LOADER_IN_LOG, LOADER_DONE } phase;
    struct persistence_found found;
    struct path path;
    struct bytes file;
    struct snapshot_loader snapshot;

    struct buffer redis_paths; /* of the files of Redis's log that are still to be read */
    uint64_t sequence;
    struct aof_reader log;
    struct bytes unplayed; /* of the current frame */
    size_t shown_bytes;    /* of those, to the replay */
    struct log_end end;

    int64_t began_ms, next_report_ms;
    uint64_t total_bytes, finished_bytes, done_bytes;
    uint64_t loaded_keys, expired_keys;
};

/* receiver.c: a primary's snapshot. */
struct receiver {
    struct draft *draft;
    struct chore check;
    struct timer retry;
    unsigned failures; /* snapshots in a row that could not be stored or used */
    int64_t ask_at_ms;
};

enum persistence_phase {
    PHASE_LOADING,
    PHASE_FOUND,   /* until it is accepted */
    PHASE_OPENING, /* the log is being continued or made */
    PHASE_READY,
};

struct persistence {
    struct persistence_parts parts;
    struct persistence_hooks hooks;
    enum persistence_phase phase;
    struct worker *worker;
    struct timer tick;
    struct deferred changed, proceed;

    bool logs; /* `appendonly`, as last acted on */
    struct journal journal;
    struct aof_manifest manifest; /* the last that is known to be on disk */
    uint64_t last_sequence;       /* the highest that any manifest on disk may name */
    uint64_t base_bytes, full_segment_bytes;
    bool resumes_log; /* while opening: the one that was loaded */

    uint64_t saved_changes;
    int64_t saved_ms, saved_unix_ms;

    struct saver saver;
    struct loader loader;
    struct receiver receiver;
};

/* All hooks are null once persistence_free() has begun, while the worker's last jobs end. */
#define CALL_HOOK(persistence, hook, ...)                                                          \
    ((persistence)->hooks.hook ? (persistence)->hooks.hook(__VA_ARGS__) : (void)0)

/* ---- persistence.c ---- */

/* The `apply` of `appendonly` and of `appendfsync`. */
bool persistence_switch_log(void *owner, struct error *error);
bool persistence_change_fsync_policy(void *owner, struct error *error);

void persistence_loaded(struct persistence *persistence);

/* These files have become the log. */
void persistence_set_log(struct persistence *persistence, struct aof_manifest manifest);
void persistence_note_saved(struct persistence *persistence, uint64_t changes);
uint64_t persistence_log_bytes(const struct persistence *persistence);

/* ---- saver.c ---- */

/* Starts the first job that is wanted or due, unless one is under way. */
void saver_proceed(struct persistence *persistence);
/* Does a job on the main thread, in place of any that is under way. */
MUST_USE bool saver_run_now(struct persistence *persistence, enum job_kind kind,
                            struct error *error);
/* The job under way ends, at once or when the worker has done its present part. */
void saver_abandon(struct persistence *persistence);

static inline bool saver_is_doing(const struct saver *saver, enum job_kind kind)
{
    return saver->busy && saver->kind == kind;
}

/* ---- loader.c ---- */

/* Each calls persistence_loaded() in a later turn. */
void loader_start(struct persistence *persistence);
void loader_start_received(struct persistence *persistence, const char *path, uint64_t offset);
void loader_release(struct loader *loader);

/* ---- receiver.c ---- */

void receiver_init(struct persistence *persistence);
void receiver_release(struct persistence *persistence);
