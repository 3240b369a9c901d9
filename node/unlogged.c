#include "node/unlogged.h"

#include "common/base/assert.h"
#include "common/base/hash.h"
#include "common/base/resp_request.h"

#include <stdlib.h>

static void add_key(void *unlogged, struct bytes key, unsigned access)
{
    BUFFER_PUSH(&((struct unlogged *)unlogged)->hashes, uint64_t, hash_bytes(key));
}

static void add_command(struct unlogged *unlogged, const struct registered *command,
                        struct args args)
{
    size_t before = unlogged->hashes.length;

    ASSERT(command);
    if (command->row->flags & CMD_PUBSUB || !(command->row->flags & (CMD_WRITE | CMD_REPLICATES)))
        return;
    if (!command_keys(command->row, args, add_key, unlogged) || unlogged->hashes.length == before)
        unlogged->everything = true;
}

void unlogged_add(struct unlogged *unlogged, const struct registry *commands, struct bytes stream)
{
    struct buffer views = {0};
    struct error error;

    while (stream.length) {
        buffer_clear(&views);

        enum resp_status status =
            resp_parse_request(&stream, RESP_NO_LIMITS, &(struct resp_progress){0}, &views, &error);
        struct args args = {BUFFER_ITEMS(&views, struct bytes), BUFFER_COUNT(&views, struct bytes)};

        ASSERT(status == RESP_COMPLETE);
        add_command(unlogged, registry_find(commands, args), args);
    }
    buffer_release(&views);
    if (unlogged->hashes.length)
        qsort(unlogged->hashes.data, BUFFER_COUNT(&unlogged->hashes, uint64_t), sizeof(uint64_t),
              hash_compare);
}

void unlogged_release(struct unlogged *unlogged)
{
    buffer_release(&unlogged->hashes);
    unlogged->everything = false;
}

struct search {
    const struct buffer *hashes;
    bool has_key, found;
};

static void look_for_key(void *context, struct bytes key, unsigned access)
{
    struct search *search = context;
    uint64_t hash = hash_bytes(key);

    search->has_key = true;
    if (bsearch(&hash, search->hashes->data, BUFFER_COUNT(search->hashes, uint64_t), sizeof(hash),
                hash_compare))
        search->found = true;
}

bool unlogged_may_show(const struct unlogged *unlogged, const struct command *command,
                       struct args args)
{
    struct search search = {&unlogged->hashes};
    /* SORT's patterns read other keys too, but as a write it is refused while the log fails. */
    bool reads_unnamed_keys = command->flags & (CMD_RUNS_QUEUE | CMD_RUNS_SCRIPT) ||
                              strcmp(command->name, "sort_ro") == 0;

    if (unlogged->everything || !unlogged->hashes.length)
        return unlogged->everything;
    return reads_unnamed_keys || !command_keys(command, args, look_for_key, &search) ||
           search.found || (command->flags & CMD_READ && !search.has_key);
}
