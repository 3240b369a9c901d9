#include "node/keyspace/prefetch.h"

enum {
    MOST_KEYS = 4 * BATCH_MAX_REQUESTS, /* more would push the first out of the cache */
    LONGEST_SOUGHT = 256,               /* a longer one is not worth hashing twice */
    CACHE_LINE = 64,
    VALUE_HEAD_BYTES = 4 * CACHE_LINE, /* all of a usual small collection */
};

_Static_assert((int)MOST_SOUGHT >= BATCH_MAX_REQUESTS, "a whole batch may look into one value");

struct wanted {
    uint64_t hashes[MOST_KEYS];
    size_t count;
    const char *first_key; /* of the request at hand, and already among them */
};

static void want_further_key(void *context, struct bytes key, unsigned access)
{
    struct wanted *wanted = context;

    if (key.data != wanted->first_key && wanted->count < MOST_KEYS - BATCH_MAX_REQUESTS)
        wanted->hashes[wanted->count++] = hash_bytes(key);
}

static bool looks_inside(const struct request *request)
{
    return prefetch_first_key(request).length &&
           (request->command->row->member_at || request->command->row->score_at);
}

static struct bytes hinted_argument(struct args args, int hint)
{
    size_t at = hint < 0 ? args.count - (size_t)-hint : (size_t)hint;

    return at && at < args.count && args.at[at].length <= LONGEST_SOUGHT ? args.at[at]
                                                                         : (struct bytes){0};
}

/* Fetches the value of the first request's key, and what it and the next requests for the same key
 * will look for there. Returns how many those are. */
static size_t prefetch_inside(const struct db *db, const struct request *requests, size_t most)
{
    const struct entry *entry =
        table_find(&db->table, prefetch_first_key(requests), requests->key_hash);
    struct sought sought[MOST_SOUGHT];
    size_t count = 0;

    if (!entry || !entry->has_value)
        return 1;
    for (const struct request *request = requests;
         count < most && looks_inside(request) && request->key_hash == requests->key_hash;
         request++)
        sought[count++] =
            (struct sought){hinted_argument(request->args, request->command->row->member_at),
                            hinted_argument(request->args, request->command->row->score_at)};
    if (count > 1 && value_types[entry->type]->prefetch)
        value_types[entry->type]->prefetch(*entry_value(entry), sought, count);
    else
        for (size_t at = 0; at < VALUE_HEAD_BYTES; at += CACHE_LINE)
            __builtin_prefetch((const char *)value_object(*entry_value(entry)) + at);
    return count;
}

void prefetch_batch(const struct db *db, struct batch *batch)
{
    struct wanted wanted;
    int hints = 0;

    wanted.count = 0;
    for (size_t i = 0; i < batch->count; i++) {
        struct request *request = &batch->requests[i];
        struct bytes key = prefetch_first_key(request);

        if (!key.length)
            continue;

        const struct command *row = request->command->row;

        request->key_hash = wanted.hashes[wanted.count++] = hash_bytes(key);
        wanted.first_key = key.data;
        hints |= row->member_at | row->score_at;
        if (UNLIKELY(row->keys[0].last != row->keys[0].first || row->keys[1].first) &&
            command_takes(row, request->args.count))
            command_keys(row, request->args, want_further_key, &wanted);
    }
    if (wanted.count <= 1)
        return;
    table_prefetch(&db->table, wanted.hashes, wanted.count);
    for (size_t i = 0; hints && i < batch->count;)
        i += looks_inside(&batch->requests[i])
                 ? prefetch_inside(db, &batch->requests[i], batch->count - i)
                 : 1;
}
