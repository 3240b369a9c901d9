/* A value that lives outside its entry, and what the keyspace needs from each type of them. */
#pragma once
#include "common/base/bytes.h"

struct compact_limits;
struct rdb_value;
struct rdb_writer;
struct timed_parts;

enum type { TYPE_STRING, TYPE_LIST, TYPE_SET, TYPE_ZSET, TYPE_HASH, TYPE_STREAM, TYPE_ANY };

/* A pointer, with the type's own number for its encoding (0 to 7) in the low bits. So a small
 * collection is its pack and nothing else. Zeroed is no value. */
struct value {
    uintptr_t word;
};

enum { VALUE_ENCODING_MASK = 7 };

static inline struct value value_of(void *object, unsigned encoding)
{
    return (struct value){(uintptr_t)object | encoding};
}

static inline void *value_object(struct value value)
{
    return (void *)(value.word & ~(uintptr_t)VALUE_ENCODING_MASK);
}

static inline unsigned value_encoding(struct value value)
{
    return value.word & VALUE_ENCODING_MASK;
}

/* What a request is about to look for in a collection. Either may be absent, or be nonsense. */
struct sought {
    struct bytes member, score;
};

enum { MOST_SOUGHT = 32 };

struct value_type {
    /* What OBJECT ENCODING says: the name of the nearest thing in Redis. */
    const char *(*encoding_name)(struct value value);

    /* An estimate, in constant time or from a few samples. */
    size_t (*size_bytes)(struct value value);

    struct value (*copy)(struct value value);

    /* Frees about `budget` allocations. True once nothing is left; until then the value is good
     * only for another call. */
    bool (*free_some)(struct value *value, size_t budget);

    /* Writes the RDB type and body. */
    void (*save)(struct value value, struct rdb_writer *writer);

    /* Builds `*value`, which starts as none, and is called again after each of the source's pauses.
     * It stays none if the source has no element. */
    void (*load)(struct value *value, struct rdb_value *source,
                 const struct compact_limits *limits);

    /* Asserts that a collection is sound, and null for a string. For tests. */
    void (*verify)(struct value value);

    /* Optional: starts to bring into the cache what these look-ups will read. */
    void (*prefetch)(struct value value, const struct sought *sought, size_t count);

    /* Null unless parts of a value can have deadlines of their own. See parts.h. */
    const struct timed_parts *timed_parts;
};

/* By `enum type`. */
extern const struct value_type *const value_types[TYPE_ANY];
extern const char *const type_names[TYPE_ANY];

/* The type that an opened source holds. */
enum type type_of_source(const struct rdb_value *source);
