/* Where every change to the keyspace is stated, once. From here it goes two ways: as a command into
 * the stream, which the log and the followers get at the end of the turn, and as an event to the
 * observers: WATCH, blocked clients, tracking and notifications.
 *
 * A command in the stream must do the same wherever and whenever it runs: it has absolute times,
 * and names what was picked at random. The commands of one unit (a request, a transaction, a
 * script) are wrapped in MULTI and EXEC if there are several. */
#pragma once
#include "common/base/buffer.h"
#include "common/base/list.h"
#include "common/io/turn.h"

struct db;

/* The classes of notify-keyspace-events. */
enum event_class {
    EVENT_NONE = 0, /* a change that is not announced */
    EVENT_GENERIC = 1 << 0,
    EVENT_STRING = 1 << 1,
    EVENT_LIST = 1 << 2,
    EVENT_SET = 1 << 3,
    EVENT_HASH = 1 << 4,
    EVENT_ZSET = 1 << 5,
    EVENT_STREAM = 1 << 6,
    EVENT_EXPIRED = 1 << 7,
    EVENT_EVICTED = 1 << 8,
    EVENT_NEW = 1 << 9,   /* no change in itself: the event of the change follows */
    EVENT_MISS = 1 << 10, /* no change: a read found no such key */
};

struct event {
    enum event_class class;
    const char *name;
    bool is_aside; /* about a stream's bookkeeping, and so of interest only to subscribers */
    bool wakes;    /* and yet to blocked clients */
};

#define EVENT(class, name) ((struct event){EVENT_##class, name})

/* Whether it matters to a client that watches the key, waits for it or has it cached. */
static inline bool event_changes_key(struct event event)
{
    return !(event.class & (EVENT_NEW | EVENT_MISS)) && !event.is_aside;
}

/* An observer must not change the keyspace from these calls. It stays in the list only while it has
 * something to look out for, so that an unused feature costs one branch. */
struct observer {
    struct link link;
    void (*event)(void *owner, struct db *db, struct bytes key, struct event event);

    /* Optional: all of `db` is about to be dropped, or exchanged with `other` if that is given. */
    void (*replacing)(void *owner, struct db *db, struct db *other);
    void *owner;
};

struct effects {
    struct list observers;
    uint64_t changes; /* ever */
    bool replaying;   /* the commands come from the stream, and do not go into it again */

    struct buffer stream;
    struct deferred *settle;     /* takes the stream */
    struct deferred *take_early; /* optional: is told when it has grown long */
    const struct db *selected;
    size_t unit_start;
    size_t unit_commands;
};

void effects_init(struct effects *effects, struct deferred *settle);
void effects_release(struct effects *effects);

/* Adds or removes an observer. Doing either twice does nothing. */
void effects_observe(struct effects *effects, struct observer *observer, bool observing);

void effects_tell_each(struct effects *effects, struct db *db, struct bytes key,
                       struct event event);
void effects_tell_replacing(struct effects *effects, struct db *db, struct db *other);

static inline void effects_tell(struct effects *effects, struct db *db, struct bytes key,
                                struct event event)
{
    if (UNLIKELY(effects->observers.first))
        effects_tell_each(effects, db, key, event);
}

/* Adds a command to the open unit. `db` is null for one that uses no database. `resp`, unless it
 * is empty, is the same command already encoded. */
void effects_record(struct effects *effects, const struct db *db, struct args command,
                    struct bytes resp);

void effects_end_unit(struct effects *effects);

/* Forgets the open unit. The keyspace must never be served or saved again. */
void effects_drop_unit(struct effects *effects);

/* Has the next command preceded by a SELECT, for a reader that starts here or has come by another
 * way: before a snapshot, and on becoming the primary. */
void effects_forget_db(struct effects *effects);

/* Lends the whole units that have not been taken, and drops that many bytes. */
struct bytes effects_peek(const struct effects *effects);
void effects_consume(struct effects *effects, size_t length);
