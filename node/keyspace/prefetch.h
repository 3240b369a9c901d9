/* Fetches the buckets, entries and members that a batch of requests will need, all at once. With
 * a large keyspace, waiting for each in turn would take longer than all else that a GET does. */
#pragma once
#include "common/server/batch.h"
#include "node/keyspace/keyspace.h"

void prefetch_batch(const struct db *db, struct batch *batch);

/* The key whose hash prefetch_batch() leaves in the request; empty if there is none. */
static inline struct bytes prefetch_first_key(const struct request *request)
{
    size_t at = request->command ? (size_t)request->command->row->keys[0].first : 0;

    return at && at < request->args.count ? request->args.at[at] : (struct bytes){0};
}

/* Around the running of one request of the batch. */
static inline void keyspace_enter(struct keyspace *keyspace, const struct request *request,
                                  int64_t now_ms)
{
    keyspace->now_ms = now_ms;
    keyspace->in_command = true;
    keyspace->hashed_key = prefetch_first_key(request);
    keyspace->hashed_to = request->key_hash;
}

static inline void keyspace_leave(struct keyspace *keyspace)
{
    keyspace->in_command = false;
    keyspace->hashed_key.length = 0;
    effects_end_unit(&keyspace->effects);
}
