/* Every snapshot goes the same way: a child writes a draft, and the worker puts that in its place.
 *
 * A rewrite first has the worker add an empty segment to the log. At the fork the stream moves on
 * to that segment, so the snapshot and that segment are a whole log, which the final manifest
 * names. Until then the old files and the new segment are one too. If the log was off or is
 * unreliable, the old files are no use, and the new segment is in no manifest before the final one.
 * If the log is still off, as BGREWRITEAOF allows, that segment stays empty. */
#include "common/io/clock.h"
#include "common/io/log.h"
#include "node/persistence/state.h"
#include "node/replay.h"
#include "node/timing/latency.h"

#include <unistd.h>

enum { FIRST_RETRY_MS = 500, LONGEST_RETRY_MS = 5000, LONGEST_REWRITE_RETRY_MS = 5 * 60 * 1000 };

static const char *const job_names[] = {
    [JOB_SHARE] = "take a snapshot for a follower",
    [JOB_REWRITE] = "rewrite the log",
    [JOB_SAVE] = "save a snapshot",
};

static void record_outcome(struct persistence *persistence, const struct error *failure)
{
    struct saver *saver = &persistence->saver;
    struct job_record *record = &saver->records[saver->kind];
    int64_t now_ms = clock_now_ms();
    /* Each failed rewrite of a working log leaves it one more file. */
    int64_t longest_ms = saver->kind == JOB_REWRITE && persistence->journal.listed
                             ? LONGEST_REWRITE_RETRY_MS
                             : LONGEST_RETRY_MS;

    record->last_seconds = (now_ms - saver->began_ms) / 1000;
    if (!failure) {
        record->failures = 0;
        record->retry_at_ms = 0;
        record->count++;
        return;
    }
    if (!record->failures || strcmp(failure->text, record->failure.text) != 0)
        log_warning("cannot %s: %s", job_names[saver->kind], failure->text);
    record->failure = *failure;
    record->retry_at_ms = now_ms + MIN(FIRST_RETRY_MS << MIN(record->failures, 16), longest_ms);
    record->failures++;
}

static void end_job(struct persistence *persistence, const struct error *failure)
{
    struct saver *saver = &persistence->saver;

    if (saver->draft_fd >= 0) {
        unlink(SAVED_DRAFT);
        persistence_discard_file(persistence, saver->draft_fd);
    }
    if (saver->segment_fd >= 0)
        close(saver->segment_fd);
    if (saver->kind == JOB_REWRITE && !persistence->journal.listed)
        journal_detach(&persistence->journal);
    saver->busy = saver->awaits_snapshot = false;
    deferred_schedule(&persistence->proceed);
    if (saver->abandoned)
        return;
    record_outcome(persistence, failure);
    if (saver->kind == JOB_SHARE && failure)
        CALL_HOOK(persistence, share_ended, persistence->hooks.owner, NULL);
}

static void commit(void *job)
{
    struct persistence *persistence = job;
    const struct persistence_settings *settings = persistence->parts.settings;
    struct saver *saver = &persistence->saver;

    saver->ok =
        saver->kind == JOB_SAVE
            ? disk_commit_snapshot(settings, SAVED_DRAFT, saver->outdates_log, &saver->error)
            : disk_commit_log(settings, SAVED_DRAFT, saver->manifest, &saver->error);
}

static void after_commit(void *job)
{
    struct persistence *persistence = job;
    struct saver *saver = &persistence->saver;

    if (saver->ok && saver->kind == JOB_SAVE) {
        persistence_note_saved(persistence, saver->changes);
        log_notice("saved %s", persistence->parts.settings->snapshot_name);
    } else if (saver->ok) {
        persistence_set_log(persistence, saver->manifest);
        journal_set_listed(&persistence->journal, saver->offset);
        log_notice("the log now begins with a snapshot of %" PRIu64 " bytes",
                   persistence->base_bytes);
    }
    end_job(persistence, saver->ok ? NULL : &saver->error);
}

static void share_draft(struct persistence *persistence)
{
    struct saver *saver = &persistence->saver;
    struct persistence_shared shared = {saver->draft_fd, disk_size(SAVED_DRAFT)};

    unlink(SAVED_DRAFT);
    saver->draft_fd = -1;
    end_job(persistence, NULL);
    persistence->hooks.share_ended(persistence->hooks.owner, &shared);
}

static void after_writing(void *owner, const struct error *failure)
{
    struct persistence *persistence = owner;
    struct saver *saver = &persistence->saver;

    if (failure) {
        end_job(persistence, failure);
    } else if (saver->kind == JOB_SHARE) {
        share_draft(persistence);
    } else {
        saver->manifest =
            (struct aof_manifest){saver->offset, saver->manifest.last, saver->manifest.last};
        saver->outdates_log = !persistence->parts.settings->log;
        worker_submit(persistence->worker, commit, after_commit, persistence);
    }
}

static bool write_draft(void *owner, struct error *error)
{
    struct saver *saver = &((struct persistence *)owner)->saver;

    return snapshot_write(&saver->writer, saver->draft_fd, saver->kind != JOB_SHARE, error);
}

/* Leaves the log with all that the keyspace has run. */
static struct snapshot_label make_label(struct persistence *persistence)
{
    const struct persistence_hooks *hooks = &persistence->hooks;
    enum job_kind kind = persistence->saver.kind;
    struct snapshot_label label = {.stream_db = replay_db_index(persistence->parts.replay)};

    label.continued = hooks->describe(hooks->owner, &label.history) || kind == JOB_SHARE;
    label.offset = persistence->journal.offset;
    effects_forget_db(&persistence->parts.keyspace->effects);
    if (persistence->phase == PHASE_OPENING)
        label.fingerprint = persistence->loader.found.fingerprint;
    if (kind == JOB_SAVE && persistence->parts.settings->log) { /* only a backup */
        buffer_release(&label.history);
        label = (struct snapshot_label){0};
    }
    return label;
}

static bool move_to_new_segment(struct persistence *persistence, struct error *error)
{
    struct saver *saver = &persistence->saver;
    struct journal *journal = &persistence->journal;

    if (!persistence->parts.settings->log)
        return true;
    if (saver->log_was_listed && journal->health != LOG_HEALTHY)
        return FAIL(error, "%s", journal->failure.text);
    persistence->full_segment_bytes += journal->file_bytes;
    journal_attach(journal, saver->segment_fd, saver->log_was_listed);
    saver->segment_fd = -1;
    return true;
}

static bool start_child(struct persistence *persistence, struct error *error)
{
    struct saver *saver = &persistence->saver;
    int64_t began_us = clock_now_us();
    bool ok =
        fork_start(&saver->child, saver->draft_fd, write_draft, after_writing, persistence, error);

    saver->fork_us = clock_now_us() - began_us;
    latency_note(persistence->parts.latency, LATENCY_FORK, saver->fork_us);
    return ok;
}

static void take_snapshot(struct persistence *persistence)
{
    struct saver *saver = &persistence->saver;
    struct snapshot_label label = make_label(persistence);
    struct error error;

    saver->awaits_snapshot = false;
    saver->offset = persistence->journal.offset;
    saver->changes = persistence->parts.keyspace->effects.changes;
    snapshot_writer_init(&saver->writer, persistence->parts.keyspace, persistence->parts.catalog,
                         &label, persistence->parts.settings->compress);
    buffer_release(&label.history);
    if (saver->kind == JOB_SHARE)
        CALL_HOOK(persistence, share_began, persistence->hooks.owner, saver->offset);
    saver->draft_fd = disk_create_draft(SAVED_DRAFT, &error);

    bool ok = saver->draft_fd >= 0 &&
              (saver->kind != JOB_REWRITE || move_to_new_segment(persistence, &error)) &&
              (saver->in_foreground ? write_draft(persistence, &error)
                                    : start_child(persistence, &error));

    snapshot_writer_release(&saver->writer);
    if (!ok || saver->in_foreground)
        after_writing(persistence, ok ? NULL : &error);
}

static void add_segment(void *job)
{
    struct persistence *persistence = job;
    const struct persistence_settings *settings = persistence->parts.settings;
    struct saver *saver = &persistence->saver;

    if (!saver->spares_log || disk_spare_unloaded_log(settings, &saver->error))
        saver->segment_fd = disk_create_segment(settings, saver->manifest.last, &saver->error);
    saver->ok =
        saver->segment_fd >= 0 &&
        (!saver->log_was_listed || disk_commit_log(settings, NULL, saver->manifest, &saver->error));
}

static void after_adding_segment(void *job)
{
    struct persistence *persistence = job;
    struct saver *saver = &persistence->saver;

    if (saver->ok)
        saver->spares_log = false;
    if (saver->ok && saver->log_was_listed)
        persistence->manifest = saver->manifest;
    if (!saver->ok || saver->abandoned) {
        end_job(persistence, &saver->error);
    } else if (saver->in_foreground) {
        take_snapshot(persistence);
    } else { /* a script may be turning the loop, half way through its writes */
        saver->awaits_snapshot = true;
        deferred_schedule(&persistence->proceed);
    }
}

static void begin_job(struct persistence *persistence, enum job_kind kind, bool in_foreground)
{
    struct saver *saver = &persistence->saver;

    saver->records[kind].wanted = false;
    saver->busy = true;
    saver->kind = kind;
    saver->in_foreground = in_foreground;
    saver->abandoned = false;
    saver->began_ms = clock_now_ms();
    saver->draft_fd = saver->segment_fd = -1;
    if (kind != JOB_REWRITE) {
        take_snapshot(persistence);
        return;
    }
    saver->log_was_listed = persistence->journal.listed;
    saver->manifest = persistence->manifest;
    saver->manifest.last =
        1 + (saver->log_was_listed ? saver->manifest.last : persistence->last_sequence);
    persistence->last_sequence = MAX(persistence->last_sequence, saver->manifest.last);
    worker_submit(persistence->worker, add_segment, after_adding_segment, persistence);
}

static bool is_save_due(const struct persistence *persistence, int64_t now_ms)
{
    const struct save_points *points = &persistence->parts.settings->save_points;
    uint64_t changes = persistence->parts.keyspace->effects.changes - persistence->saved_changes;

    if (points->count && persistence->saver.records[JOB_SAVE].failures)
        return true; /* writes may be refused, and then no point is ever reached */
    for (size_t i = 0; i < points->count; i++)
        if (changes >= (uint64_t)points->at[i].changes &&
            (now_ms - persistence->saved_ms) / 1000 >= points->at[i].seconds)
            return true;
    return false;
}

static bool is_rewrite_due(const struct persistence *persistence)
{
    const struct persistence_settings *settings = persistence->parts.settings;
    uint64_t bytes = persistence_log_bytes(persistence);
    uint64_t growth_percent =
        100 * (bytes - persistence->base_bytes) / MAX(persistence->base_bytes, 1);

    if (!settings->log || !persistence->journal.listed)
        return settings->log;
    return settings->rewrite_growth_percent && bytes >= (uint64_t)settings->rewrite_min_bytes &&
           growth_percent >= (uint64_t)settings->rewrite_growth_percent;
}

static bool should_begin(const struct persistence *persistence, enum job_kind kind, int64_t now_ms)
{
    const struct job_record *record = &persistence->saver.records[kind];

    if (persistence->phase != PHASE_READY &&
        (persistence->phase != PHASE_OPENING || kind != JOB_REWRITE))
        return false;
    if (kind == JOB_REWRITE && persistence->journal.health == LOG_UNWRITABLE)
        return false;
    if (record->wanted || kind == JOB_SHARE || now_ms < record->retry_at_ms)
        return record->wanted;
    return kind == JOB_SAVE ? is_save_due(persistence, now_ms) : is_rewrite_due(persistence);
}

void saver_proceed(struct persistence *persistence)
{
    int64_t now_ms = clock_now_ms();

    if (persistence->saver.awaits_snapshot)
        take_snapshot(persistence);
    for (enum job_kind kind = 0; kind < JOB_KINDS && !persistence->saver.busy; kind++)
        if (should_begin(persistence, kind, now_ms))
            begin_job(persistence, kind, false);
}

void saver_abandon(struct persistence *persistence)
{
    struct saver *saver = &persistence->saver;

    if (!saver->busy)
        return;
    saver->abandoned = true;
    if (saver->child.error || saver->awaits_snapshot) {
        fork_kill(&saver->child);
        end_job(persistence, NULL);
    }
}

bool saver_run_now(struct persistence *persistence, enum job_kind kind, struct error *error)
{
    const struct job_record *record = &persistence->saver.records[kind];

    if (persistence->parts.keyspace->effects.unit_commands)
        return FAIL(error, "cannot %s: a script is half way through its writes", job_names[kind]);
    if (persistence->saver.busy)
        persistence->saver.records[persistence->saver.kind].wanted = true;
    saver_abandon(persistence);
    worker_finish(persistence->worker);
    begin_job(persistence, kind, true);
    worker_finish(persistence->worker);
    return !record->failures || FAIL(error, "cannot %s: %s", job_names[kind], record->failure.text);
}
