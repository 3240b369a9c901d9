#include "node/memory/memory_commands.h"

#include "node/keyspace/access.h"
#include "node/keyspace/footprint.h"
#include "node/memory/allocator.h"
#include "node/memory/memory.h"
#include "node/structures/slab.h"

enum { TABLE_BYTES_PER_KEY = 10, WORTH_A_WORD_BYTES = 32 << 20 };

static bool parse_samples(struct arg_cursor *cursor, void *field)
{
    return cursor_integer(cursor, field) &&
           (*(int64_t *)field >= 0 || REFUSE(cursor->call, "ERR syntax error"));
}

static const struct option_spec usage_options[] = {
    {"SAMPLES", OPT_CUSTOM, {0, sizeof(int64_t)}, .parse = parse_samples},
    {0},
};

/* Each type has its own way to estimate, so SAMPLES is only checked. */
static void cmd_usage(struct call *call)
{
    int64_t samples;

    if (!call_options(call, &samples))
        return;

    const struct entry *entry = keyspace_find(call->db, call->argv[2]);

    if (entry)
        reply_count(call, entry_size_bytes(entry) + TABLE_BYTES_PER_KEY);
    else
        reply_null(call);
}

static size_t count_keys(const struct keyspace *keyspace)
{
    size_t count = 0;

    for (size_t i = 0; i < keyspace->db_count; i++)
        count += keyspace->dbs[i].table.count;
    return count;
}

static void cmd_stats(struct call *call)
{
    const struct node_memory *memory = call->owner;
    size_t used = footprint_used_bytes(), dataset = node_memory_dataset_bytes(memory);
    size_t keys = count_keys(memory->eviction.keyspace);
    const struct {
        const char *name;
        size_t value;
    } stats[] = {
        {"peak.allocated", MAX(memory->peak_bytes, used)},
        {"total.allocated", used},
        {"startup.allocated", memory->startup_bytes},
        {"clients.normal", client_memory_total(memory->clients.clients)},
        {"overhead.total", used - MIN(dataset, used)},
        {"keys.count", keys},
        {"keys.bytes-per-key", keys ? dataset / keys : 0},
        {"dataset.bytes", dataset},
        {"allocator-fragmentation.bytes", slab_idle_bytes()},
    };

    reply_map(call, COUNT_OF(stats) + 1);
    for (size_t i = 0; i < COUNT_OF(stats); i++) {
        reply_text(call, stats[i].name);
        reply_count(call, stats[i].value);
    }
    reply_text(call, "fragmentation");
    reply_double(call, node_memory_fragmentation());
}

static void cmd_doctor(struct call *call)
{
    const struct node_memory *memory = call->owner;
    size_t clients = client_memory_total(memory->clients.clients);
    size_t notable = MAX(footprint_used_bytes() / 2, WORTH_A_WORD_BYTES);
    struct buffer text = {0};

    if (slab_idle_bytes() > notable)
        buffer_printf(&text,
                      "%zu bytes lie unused between small values. New values of those sizes "
                      "will fill them, and a restart gives them back.\n",
                      slab_idle_bytes());
    if (clients > notable)
        buffer_printf(&text, "Clients' buffers hold %zu bytes; CLIENT LIST shows whose.\n",
                      clients);
    reply_verbatim(call, text.length ? buffer_bytes(&text) : BYTES("Nothing stands out.\n"));
    buffer_release(&text);
}

static void cmd_malloc_stats(struct call *call)
{
    struct buffer text = {0};

    allocator_report(&text);
    reply_verbatim(call, buffer_bytes(&text));
    buffer_release(&text);
}

static void cmd_purge(struct call *call)
{
    allocator_purge();
    reply_ok(call);
}

const struct command memory_commands[] = {
    {"memory", .arity = -2, .summary = "Tells where the memory goes."},
    {"memory|usage", cmd_usage, .arity = -3, .flags = CMD_READ, .keys = {KEY_AT(2, 0)},
     .options = usage_options, .options_from = 3, .syntax = "key [SAMPLES count]",
     .summary = "Estimates the bytes that a key takes."},
    {"memory|stats", cmd_stats, .arity = 2, .flags = CMD_NO_DATA,
     .summary = "Gives the memory in use, in parts."},
    {"memory|doctor", cmd_doctor, .arity = 2, .flags = CMD_NO_DATA,
     .summary = "Points out memory that holds no data."},
    {"memory|malloc-stats", cmd_malloc_stats, .arity = 2, .flags = CMD_NO_DATA,
     .summary = "Gives the allocator's own report."},
    {"memory|purge", cmd_purge, .arity = 2, .flags = CMD_NO_DATA,
     .summary = "Gives free pages back to the system at once."},
    {0},
};
