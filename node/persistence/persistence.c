/* The life of the files from start to stop. The parts that do the work are named in state.h. */
#include "common/base/assert.h"
#include "common/base/memory.h"
#include "common/io/clock.h"
#include "common/io/identity.h"
#include "common/io/log.h"
#include "common/server/server.h"
#include "node/persistence/state.h"

#include <unistd.h>

enum { TICK_MS = 100 };

void persistence_note_saved(struct persistence *persistence, uint64_t changes)
{
    persistence->saved_changes = changes;
    persistence->saved_ms = clock_now_ms();
    persistence->saved_unix_ms = clock_unix_ms();
}

void persistence_set_log(struct persistence *persistence, struct aof_manifest manifest)
{
    persistence->manifest = manifest;
    persistence->base_bytes =
        disk_size(disk_base_path(persistence->parts.settings, manifest.first).text);
    persistence->full_segment_bytes = 0;
}

uint64_t persistence_log_bytes(const struct persistence *persistence)
{
    return persistence->base_bytes + persistence->full_segment_bytes +
           persistence->journal.file_bytes;
}

static bool resume_log(struct persistence *persistence)
{
    const struct persistence_settings *settings = persistence->parts.settings;
    struct aof_manifest manifest = persistence->manifest;
    struct error error;
    int fd = disk_resume_log(settings, manifest, persistence->loader.end, &error);

    if (fd < 0) {
        server_fail(persistence->parts.server, &error);
        return false;
    }
    persistence_set_log(persistence, manifest);
    for (uint64_t sequence = manifest.first; sequence <= manifest.last; sequence++)
        persistence->full_segment_bytes += disk_size(disk_segment_path(settings, sequence).text);
    journal_attach(&persistence->journal, fd, true);
    return true;
}

/* Its log is made at once, so that a new node's first client is not told that it is loading. */
static bool is_new_and_empty(const struct persistence *persistence)
{
    return persistence->phase == PHASE_OPENING && persistence->logs &&
           persistence->loader.found.source == SOURCE_NOTHING &&
           !persistence->saver.records[JOB_REWRITE].failures;
}

/* Never inside a command, so that a snapshot cannot split a transaction. */
static void proceed(void *owner)
{
    struct persistence *persistence = owner;
    struct error error;

    if (persistence->parts.keyspace->in_command)
        return;
    if (persistence->resumes_log && !resume_log(persistence))
        return;
    persistence->resumes_log = false;
    if (is_new_and_empty(persistence) && !saver_run_now(persistence, JOB_REWRITE, &error))
        return; /* it has been logged, and is tried again */
    if (persistence->phase == PHASE_OPENING &&
        (persistence->journal.listed || !persistence->parts.settings->log)) {
        persistence->phase = PHASE_READY;
        CALL_HOOK(persistence, ready, persistence->hooks.owner);
    }
    saver_proceed(persistence);
}

static void tick(void *owner)
{
    struct persistence *persistence = owner;

    journal_tick(&persistence->journal, clock_now_ms());
    deferred_schedule(&persistence->proceed);
}

static void tell_of_change(void *owner)
{
    struct persistence *persistence = owner;

    if (persistence->phase == PHASE_READY)
        CALL_HOOK(persistence, changed, persistence->hooks.owner);
}

struct persistence *persistence_new(struct persistence_parts parts, struct error *error)
{
    uint64_t boot_id;

    if (!identity_of_boot(&boot_id, error))
        return NULL;

    struct persistence *persistence = NEW(persistence);

    unlink(SAVED_DRAFT);
    unlink(RECEIVED_DRAFT);
    persistence->parts = parts;
    persistence->logs = parts.settings->log;
    persistence->worker = worker_new("picket-files");
    persistence->journal = (struct journal){parts.settings, persistence->worker,
                                            &persistence->changed, boot_id, .fd = -1};
    for (size_t kind = 0; kind < JOB_KINDS; kind++)
        persistence->saver.records[kind].last_seconds = -1;
    persistence_note_saved(persistence, 0);
    receiver_init(persistence);
    deferred_init(&persistence->changed, TURN_RUN, tell_of_change, persistence);
    deferred_init(&persistence->proceed, TURN_SETTLE, proceed, persistence);
    timer_init(&persistence->tick, tick, persistence);
    timer_every(&persistence->tick, TICK_MS);
    return persistence;
}

void persistence_free(struct persistence *persistence)
{
    persistence->hooks = (struct persistence_hooks){0};
    saver_abandon(persistence);
    receiver_release(persistence);
    loader_release(&persistence->loader);
    journal_detach(&persistence->journal);
    worker_free(persistence->worker);
    timer_stop(&persistence->tick);
    deferred_cancel(&persistence->changed);
    deferred_cancel(&persistence->proceed);
    memory_free(persistence);
}

void persistence_start(struct persistence *persistence, const struct persistence_hooks *hooks)
{
    persistence->hooks = *hooks;
    loader_start(persistence);
}

static void open_log(struct persistence *persistence)
{
    persistence->phase = PHASE_OPENING;
    deferred_schedule(&persistence->proceed);
}

void persistence_loaded(struct persistence *persistence)
{
    const struct persistence_found *found = &persistence->loader.found;

    persistence->saved_changes = persistence->parts.keyspace->effects.changes;
    if (found->source == SOURCE_PRIMARY) {
        open_log(persistence);
        return;
    }
    journal_restart(&persistence->journal, found->offset);
    persistence->phase = PHASE_FOUND;
    if (persistence->hooks.found)
        persistence->hooks.found(persistence->hooks.owner, found);
    else
        persistence_accept(persistence);
}

void persistence_accept(struct persistence *persistence)
{
    struct error error;

    ASSERT(persistence->phase == PHASE_FOUND);
    if (!disk_spare_unlisted_log(persistence->parts.settings, &error)) {
        server_fail(persistence->parts.server, &error);
        return;
    }
    persistence->resumes_log =
        persistence->parts.settings->log && persistence->loader.found.source == SOURCE_LOG;
    open_log(persistence);
}

bool persistence_is_loading(const struct persistence *persistence)
{
    return persistence->phase != PHASE_READY;
}

void persistence_append(struct persistence *persistence, struct bytes stream)
{
    ASSERT(persistence->phase == PHASE_READY || !stream.length);
    journal_append(&persistence->journal, stream);
}

bool persistence_syncs_each_append(const struct persistence *persistence)
{
    return persistence->journal.settings->fsync_policy == FSYNC_ALWAYS;
}

void persistence_note_history(struct persistence *persistence, struct bytes history)
{
    journal_note_history(&persistence->journal, history);
}

uint64_t persistence_offset(const struct persistence *persistence)
{
    return persistence->journal.offset;
}

uint64_t persistence_held_offset(const struct persistence *persistence)
{
    return persistence->journal.held_offset;
}

uint64_t persistence_synced_offset(const struct persistence *persistence)
{
    return persistence->journal.synced_offset;
}

enum log_health persistence_health(const struct persistence *persistence)
{
    return persistence->journal.health;
}

const char *persistence_refusal(const struct persistence *persistence)
{
    const struct persistence_settings *settings = persistence->parts.settings;

    if (persistence->journal.health != LOG_HEALTHY)
        return persistence->journal.refusal.text;
    /* A peer's writes are safe in a majority's logs, and to refuse them would stop its group. */
    if (persistence->saver.records[JOB_SAVE].failures && settings->refuse_after_failed_save &&
        settings->save_points.count && !settings->log_required)
        return "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to "
               "persist to disk. Commands that may modify the data set are disabled, because this "
               "instance is configured to report errors during writes if RDB snapshotting fails "
               "(stop-writes-on-bgsave-error option). Please check the Redis logs for details "
               "about the RDB error.";
    return NULL;
}

static void ask_for(struct persistence *persistence, enum job_kind kind)
{
    persistence->saver.records[kind].wanted = true;
    deferred_schedule(&persistence->proceed);
}

void persistence_share(struct persistence *persistence)
{
    ask_for(persistence, JOB_SHARE);
}

static enum job_answer ask_once_for(struct persistence *persistence, enum job_kind kind,
                                    bool may_wait)
{
    const struct saver *saver = &persistence->saver;

    if (saver_is_doing(saver, kind) || (!saver->busy && saver->records[kind].wanted))
        return JOB_UNDER_WAY;
    if (saver->busy && !may_wait)
        return JOB_REFUSED;
    ask_for(persistence, kind);
    return saver->busy ? JOB_SCHEDULED : JOB_STARTED;
}

enum job_answer persistence_ask_to_save(struct persistence *persistence, bool may_wait)
{
    return ask_once_for(persistence, JOB_SAVE, may_wait);
}

enum job_answer persistence_ask_to_rewrite(struct persistence *persistence)
{
    return ask_once_for(persistence, JOB_REWRITE, true);
}

bool persistence_is_saving(const struct persistence *persistence)
{
    const struct saver *saver = &persistence->saver;

    return saver->busy ? saver->kind == JOB_SAVE : saver->records[JOB_SAVE].wanted;
}

bool persistence_save(struct persistence *persistence, struct error *error)
{
    return saver_run_now(persistence, JOB_SAVE, error);
}

int64_t persistence_last_save_unix_ms(const struct persistence *persistence)
{
    return persistence->saved_unix_ms;
}

static void close_file(void *fd)
{
    close(*(int *)fd);
}

void persistence_discard_file(struct persistence *persistence, int fd)
{
    int *copy = memory_alloc(sizeof(*copy));

    *copy = fd;
    worker_submit(persistence->worker, close_file, memory_free, copy);
}

/* Switching on needs nothing here: a log that is wanted but not there is due for a rewrite. */
bool persistence_switch_log(void *owner, struct error *error)
{
    struct persistence *persistence = owner;
    const struct persistence_settings *settings = persistence->parts.settings;
    struct journal *journal = &persistence->journal;

    if (settings->log == persistence->logs)
        return true;
    if (settings->log_required)
        return FAIL(error, "a node with peers needs its log");
    if (persistence->phase != PHASE_READY)
        return FAIL(error, "the data is being loaded");
    persistence->logs = settings->log;
    deferred_schedule(&persistence->proceed);
    if (settings->log)
        return true;
    if (saver_is_doing(&persistence->saver, JOB_REWRITE))
        saver_abandon(persistence);
    journal_detach(journal);
    journal_restart(journal, journal->offset);
    return true;
}

bool persistence_change_fsync_policy(void *owner, struct error *error)
{
    journal_begin_session(&((struct persistence *)owner)->journal);
    return true;
}

bool persistence_stop(struct persistence *persistence, enum stop_save save, struct error *error)
{
    const struct persistence_settings *settings = persistence->parts.settings;
    struct journal *journal = &persistence->journal;
    bool saves =
        save == STOP_SAVE || (save == STOP_SAVE_IF_CONFIGURED && settings->save_points.count);

    if (persistence->phase != PHASE_READY)
        return true; /* the files hold more than the keyspace does */
    if (settings->log && !journal->listed && !saver_run_now(persistence, JOB_REWRITE, error) &&
        save != STOP_NO_SAVE)
        return false;
    if (saves && !saver_run_now(persistence, JOB_SAVE, error) &&
        (save == STOP_SAVE || !journal->listed))
        return false;
    journal_end_session(journal);
    return true;
}
