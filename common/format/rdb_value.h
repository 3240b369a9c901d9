/* Reads one RDB value as plain elements, whatever its encoding. A type builds itself like this:
 *
 *     const struct listpack *pack = rdb_value_adopt(source, max_count, max_length, SIZE_MAX);
 *     struct rdb_element element;
 *
 *     if (pack)
 *         set = set_of_pack(listpack_copy(pack));
 *     while (rdb_value_next(source, &element))
 *         if (!set_add(&set, element.member))
 *             rdb_fail(source->reader, "a set has a member twice");
 *
 * A large value pauses every so often, so that loading it stalls nothing: rdb_value_next() says
 * false, and the builder is called again, with what it has built, if rdb_value_resume() says so. A
 * collection may turn out to have no element. Failures are the reader's. */
#pragma once
#include "common/format/listpack.h"
#include "common/format/rdb_reader.h"

enum rdb_kind {
    RDB_KIND_STRING, /* one element */
    RDB_KIND_LIST,
    RDB_KIND_SET,
    RDB_KIND_ZSET,
    RDB_KIND_HASH,
    RDB_KIND_STREAM, /* no elements: its builder reads the body from `reader`, by `type` */
};

/* Its bytes are lent until the next one. */
struct rdb_element {
    struct bytes member; /* or a hash's field */
    struct bytes value;  /* of a field */
    double score;        /* never NaN */
    int64_t deadline_ms; /* of a field, in Unix time; 0 for none */
};

/* A zeroed one can be opened, for one value after another. */
struct rdb_value {
    struct rdb_reader *reader;
    enum rdb_type type;
    enum rdb_kind kind;
    size_t remaining; /* elements, or packs of them; a stream's builder may count its nodes here */
    struct buffer scratch[2]; /* a stream's builder may use these too */

    bool paused;
    size_t pause_at;
    int64_t earliest_ms;
    const struct listpack *pack;
    size_t place;
    struct digits digits[2];
};

void rdb_value_open(struct rdb_value *value, struct rdb_reader *reader, enum rdb_type type);
void rdb_value_release(struct rdb_value *value);

/* False at the end, at a pause and at a failure. */
MUST_USE bool rdb_value_next(struct rdb_value *value, struct rdb_element *element);

/* If the next elements are one whole pack within these limits, passes over them and lends the pack,
 * until the next read; otherwise null. Only a list has more than one. The pack is not empty, and
 * holds: a list's elements; a set's distinct members; a hash's distinct fields, each followed by
 * its value, and no deadlines; or a sorted set's distinct members in order, each followed by its
 * score as text. A pair counts once, and `max_length` does not apply to scores. */
MUST_USE const struct listpack *rdb_value_adopt(struct rdb_value *value, size_t max_count,
                                                size_t max_length, size_t max_pack_bytes);

/* For a builder that reads from `reader` itself: true if it is to return now, for a pause. */
MUST_USE bool rdb_value_pauses(struct rdb_value *value);

/* Whether the builder returned for a pause, which this ends. */
MUST_USE bool rdb_value_resume(struct rdb_value *value);
