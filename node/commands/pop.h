/* What the commands that pop from lists, sets and sorted sets share. Whatever returns false has
 * replied the error. */
#pragma once
#include "node/keyspace/access.h"

struct pop_args {
    struct args keys;
    bool second_end; /* a list's tail, or a sorted set's highest */
    int64_t count;
    int64_t timeout_ms; /* if the row is CMD_BLOCKING */
};

/* The count in `key count`. */
MUST_USE bool pop_read_count(struct call *call, int64_t *count);

/* `key [key ...] timeout`, for one element. The row's variant is the end: 0 or 1. */
MUST_USE bool pop_read_blocking(struct call *call, struct pop_args *out);

/* `[timeout] numkeys key [key ...] <first_end | second_end> [COUNT count]` */
MUST_USE bool pop_read_multi(struct call *call, const char *first_end, const char *second_end,
                             struct pop_args *out);

/* The first of the keys that exists. Null once the command has replied, or is waiting. */
struct entry *pop_find_or_wait(struct call *call, const struct pop_args *args, enum type type,
                               struct bytes *key);
