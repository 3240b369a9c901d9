/* A key that comes twice is found by its hash. Each rehearsal has a seed of its own, so two keys
 * that collide fail only one. The hashes are spread over many piles, each quick to sort. */
#include "node/persistence/rehearsal.h"

#include "common/base/memory.h"
#include "common/io/clock.h"
#include "common/io/file.h"

#include <stdlib.h>

enum { PILES = 4096 };

struct rehearsal {
    struct bytes file;
    struct snapshot_loader loader;
    struct catalog catalog;
    uint64_t seed;
    struct buffer piles[PILES];
    size_t checked_piles;
};

static void note_key(struct snapshot_loader *loader)
{
    struct rehearsal *rehearsal = CONTAINER_OF(loader, rehearsal, loader);
    struct hash_seed seed = {{rehearsal->seed, loader->record.database}};
    uint64_t hash = hash_with(seed, loader->record.name);

    BUFFER_PUSH(&rehearsal->piles[hash % PILES], uint64_t, hash);
}

struct rehearsal *rehearsal_new(struct keyspace *keyspace, const struct catalog *catalog,
                                struct bytes file)
{
    struct rehearsal *rehearsal = NEW(rehearsal);

    rehearsal->file = file;
    rehearsal->catalog.runner = catalog->runner;
    rehearsal->seed = hash_bytes(BYTES("")) + (uint64_t)clock_now_us();
    snapshot_loader_open(&rehearsal->loader, keyspace, &rehearsal->catalog, file, true);
    rehearsal->loader.instead_of_insert = note_key;
    return rehearsal;
}

void rehearsal_free(struct rehearsal *rehearsal)
{
    snapshot_loader_release(&rehearsal->loader);
    catalog_flush(&rehearsal->catalog);
    for (size_t i = 0; i < PILES; i++)
        buffer_release(&rehearsal->piles[i]);
    file_unmap(&rehearsal->file);
    memory_free(rehearsal);
}

static void check_pile(struct buffer *pile, struct rdb_reader *reader)
{
    uint64_t *hashes = BUFFER_ITEMS(pile, uint64_t);
    size_t count = BUFFER_COUNT(pile, uint64_t);

    if (count > 1)
        qsort(hashes, count, sizeof(*hashes), hash_compare);
    for (size_t i = 1; i < count; i++)
        if (hashes[i] == hashes[i - 1])
            rdb_fail(reader, "a key has come twice");
    buffer_release(pile);
}

bool rehearsal_step(struct rehearsal *rehearsal)
{
    struct rdb_reader *reader = &rehearsal->loader.reader;
    size_t from = reader->at;

    if (snapshot_load_some(&rehearsal->loader))
        file_forget(rehearsal->file, from, reader->at);
    else
        check_pile(&rehearsal->piles[rehearsal->checked_piles++], reader);
    return !reader->failed && rehearsal->checked_piles < PILES;
}

bool rehearsal_succeeded(const struct rehearsal *rehearsal, struct error *error)
{
    const struct rdb_reader *reader = &rehearsal->loader.reader;

    return !reader->failed || FAIL(error, "%s", reader->error.text);
}
