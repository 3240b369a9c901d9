/* The node's data on disk: snapshots, and the append-only log that holds the replication stream
 * byte for byte. An offset counts the bytes of that stream. Main thread only.
 *
 *     persistence_start -> began, replayed... -> found -> persistence_accept -> ready
 *     persistence_receive_begin, _receive..., _end -> received -> _install -> began -> ready
 *
 * From persistence_start() or persistence_receive_install() until `ready`, the node is loading: it
 * works in slices of about 1 ms, and nothing may be appended. Files that cannot be loaded end the
 * process, with the reason in its log. The numbered rules are those of docs/replication.md. */
#pragma once
#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/server/info.h"
#include "node/persistence/settings.h"

#define PERSISTENCE_LOADING "LOADING Redis is loading the dataset in memory"

struct persistence;

struct persistence_parts {
    const struct persistence_settings *settings;
    struct server *server;
    struct keyspace *keyspace;
    struct replay *replay;
    struct catalog *catalog;
    struct latency *latency;
};

/* Borrows the parts. Null on failure. */
MUST_USE struct persistence *persistence_new(struct persistence_parts parts, struct error *error);
void persistence_free(struct persistence *persistence);

/* Their owner is the `struct persistence`. */
extern const struct info_field persistence_fields[], persistence_stats_fields[];

enum persistence_source {
    SOURCE_NOTHING,   /* an empty directory */
    SOURCE_SNAPSHOT,  /* `dbfilename` alone: an import, unless its history says otherwise */
    SOURCE_LOG,       /* our own log */
    SOURCE_REDIS_LOG, /* Redis's append-only files: an import */
    SOURCE_PRIMARY,   /* a received snapshot */
};

/* The snapshot that a load begins with. */
struct persistence_origin {
    enum persistence_source source;
    uint64_t offset;      /* 0 if it names none */
    struct bytes history; /* from `describe`; empty if another program wrote the snapshot */
};

/* What a start found. A peer is incomplete (rule 8) unless this is a log with neither flaw. */
struct persistence_found {
    enum persistence_source source;
    uint64_t offset;
    uint64_t fingerprint; /* of the snapshot: the same wherever one file was imported */
    bool has_data;        /* there is a key or a function library */
    bool torn;            /* the log's tail is torn, and will be cut */
    bool unsynced;        /* it was left without an fsync before a reboot, or has been repaired */
};

/* A snapshot for a follower, in a file without a name. */
struct persistence_shared {
    int fd; /* the hook's, to end with persistence_discard_file() */
    uint64_t size_bytes;
};

/* Only `noted` and `found` may be null. None is called from within a call to this module, except
 * for those that block: persistence_save() and persistence_stop(). */
struct persistence_hooks {
    void *owner;

    /* A snapshot is about to be taken. Appends to the log all that the keyspace has run, then
     * writes to `history` what `began` is to get back. Returns whether another node's stream may
     * continue from here, so that the snapshot must keep the keys that are past their time. */
    bool (*describe)(void *owner, struct buffer *history);

    void (*began)(void *owner, const struct persistence_origin *origin);
    /* The log's bytes after the snapshot, in order, in the pieces in which they were appended. */
    void (*replayed)(void *owner, struct bytes stream);
    /* Among those, what was given to persistence_note_history(). */
    void (*noted)(void *owner, struct bytes history);
    /* All is loaded and no file has changed. Stores what must outlive the evidence, then, at once
     * or afterwards, calls persistence_accept(). Without this hook everything is accepted. */
    void (*found)(void *owner, const struct persistence_found *found);
    /* The keyspace and the files agree, at persistence_offset(). */
    void (*ready)(void *owner);

    /* An offset or the health below has changed in the background. */
    void (*changed)(void *owner);

    /* The answers to persistence_share(). The stream after `offset` is what the follower needs.
     * A snapshot that a blocking save has interrupted begins again, at a later offset. */
    void (*share_began)(void *owner, uint64_t offset);
    void (*share_ended)(void *owner, const struct persistence_shared *snapshot_or_null);

    /* The answer to persistence_receive_end(). Unless it failed, the snapshot is durable and known
     * to load, and waits to be installed or cancelled. */
    void (*received)(void *owner, const struct error *failure_or_null);
};

/* Copies `hooks` and begins to load. */
void persistence_start(struct persistence *persistence, const struct persistence_hooks *hooks);

/* Repairs or creates the log. */
void persistence_accept(struct persistence *persistence);

bool persistence_is_loading(const struct persistence *persistence);

/* Logs `stream` with one write, and one fsync under `appendfsync always`; with the log off it only
 * counts. Call it seldom, with whole commands and whole transactions: after a crash the log has
 * all of a call's bytes or none. What cannot be written is kept and tried again. */
void persistence_append(struct persistence *persistence, struct bytes stream);
bool persistence_syncs_each_append(const struct persistence *persistence);

/* Logs that `describe` now gives this line of words, for a change that the stream does not show. */
void persistence_note_history(struct persistence *persistence, struct bytes history);

/* The end of what has been appended; of what the log holds (rule 2), which with the log off is the
 * same; and of what an fsync has covered. */
uint64_t persistence_offset(const struct persistence *persistence);
uint64_t persistence_held_offset(const struct persistence *persistence);
uint64_t persistence_synced_offset(const struct persistence *persistence);

enum log_health {
    LOG_HEALTHY,
    LOG_UNWRITABLE, /* the held offset stands still until a write succeeds */
    LOG_UNRELIABLE, /* an fsync failed, so held bytes may be lost, until a rewrite succeeds */
};

enum log_health persistence_health(const struct persistence *persistence);

/* Why a client's write must be refused, as the text of the error reply; otherwise null. */
const char *persistence_refusal(const struct persistence *persistence);

/* Asks for a snapshot for followers. Requests made before `share_began` get the same one. */
void persistence_share(struct persistence *persistence);

/* Closes a file in the background, since dropping a large one is slow. */
void persistence_discard_file(struct persistence *persistence, int fd);

/* Takes in a primary's snapshot as of `offset`. Nothing changes until it is installed: then it
 * replaces the old files in one step, and the keyspace is emptied and loaded (rule 7). Before that,
 * a failure, persistence_receive_cancel() or a new beginning drops what has arrived. */
MUST_USE bool persistence_receive_begin(struct persistence *persistence, uint64_t offset,
                                        struct error *error);
MUST_USE bool persistence_receive(struct persistence *persistence, struct bytes part,
                                  struct error *error);
void persistence_receive_end(struct persistence *persistence);
void persistence_receive_install(struct persistence *persistence); /* not while loading */
void persistence_receive_cancel(struct persistence *persistence);

/* When a follower may ask its primary again, by clock_now_ms(). Each snapshot costs the primary a
 * fork, so the wait grows with every one in a row that fails here. */
int64_t persistence_receive_retry_ms(const struct persistence *persistence);

/* One snapshot is taken at a time: at the end of this turn, or after the one under way. */
enum job_answer { JOB_STARTED, JOB_SCHEDULED, JOB_UNDER_WAY, JOB_REFUSED };

enum job_answer persistence_ask_to_save(struct persistence *persistence, bool may_wait);
enum job_answer persistence_ask_to_rewrite(struct persistence *persistence);
bool persistence_is_saving(const struct persistence *persistence);
int64_t persistence_last_save_unix_ms(const struct persistence *persistence);

/* Saves on this thread, between two units of effects and not while loading. */
MUST_USE bool persistence_save(struct persistence *persistence, struct error *error);

enum stop_save { STOP_SAVE_IF_CONFIGURED, STOP_SAVE, STOP_NO_SAVE };

/* Before the process exits: syncs the log, marks it as cleanly closed, and saves a snapshot. It
 * blocks. After a failure the node can go on. */
MUST_USE bool persistence_stop(struct persistence *persistence, enum stop_save save,
                               struct error *error);
