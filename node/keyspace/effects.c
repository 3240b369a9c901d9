#include "node/keyspace/effects.h"

#include "common/base/resp.h"
#include "node/keyspace/keyspace.h"

enum { LONG_STREAM_BYTES = 96 * 1024 }; /* much more would leave the cache before it is taken */

void effects_init(struct effects *effects, struct deferred *settle)
{
    *effects = (struct effects){.settle = settle};
}

void effects_release(struct effects *effects)
{
    buffer_release(&effects->stream);
}

void effects_observe(struct effects *effects, struct observer *observer, bool observing)
{
    if (observing == list_holds(&effects->observers, &observer->link))
        return;
    if (observing)
        list_append(&effects->observers, &observer->link);
    else
        list_remove(&effects->observers, &observer->link);
}

void effects_tell_each(struct effects *effects, struct db *db, struct bytes key, struct event event)
{
    LIST_EACH(observer, &effects->observers, observer, link)
        observer->event(observer->owner, db, key, event);
}

void effects_tell_replacing(struct effects *effects, struct db *db, struct db *other)
{
    LIST_EACH(observer, &effects->observers, observer, link)
        if (observer->replacing)
            observer->replacing(observer->owner, db, other);
}

void effects_record(struct effects *effects, const struct db *db, struct args command,
                    struct bytes resp)
{
    struct buffer *stream = &effects->stream;

    if (effects->replaying)
        return;
    if (effects->unit_commands == 1)
        buffer_insert(stream, effects->unit_start, BYTES("*1\r\n$5\r\nMULTI\r\n"));
    if (UNLIKELY(db && db != effects->selected)) {
        struct digits digits;

        resp_write_command(stream, ARGV(BYTES("SELECT"), number_format(&digits, db->index)));
        effects->selected = db;
    }
    if (effects->unit_commands++ == 0)
        effects->unit_start = stream->length;
    if (resp.length)
        buffer_append(stream, resp);
    else
        resp_write_command(stream, command);
}

void effects_end_unit(struct effects *effects)
{
    if (!effects->unit_commands)
        return;
    if (effects->unit_commands > 1)
        buffer_append(&effects->stream, BYTES("*1\r\n$4\r\nEXEC\r\n"));
    effects->unit_commands = 0;
    deferred_schedule(effects->settle);
    if (UNLIKELY(effects->stream.length > LONG_STREAM_BYTES) && effects->take_early)
        deferred_schedule(effects->take_early);
}

void effects_drop_unit(struct effects *effects)
{
    effects->stream.length = effects_peek(effects).length;
    effects->unit_commands = 0;
}

void effects_forget_db(struct effects *effects)
{
    effects->selected = NULL;
}

struct bytes effects_peek(const struct effects *effects)
{
    return (struct bytes){effects->stream.data,
                          effects->unit_commands ? effects->unit_start : effects->stream.length};
}

void effects_consume(struct effects *effects, size_t length)
{
    buffer_consume(&effects->stream, length);
    if (effects->unit_commands)
        effects->unit_start -= length;
    else if (!effects->stream.length)
        buffer_clear(&effects->stream);
}
