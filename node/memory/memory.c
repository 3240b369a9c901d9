#include "node/memory/memory.h"

#include "common/base/number.h"
#include "common/io/file.h"
#include "node/keyspace/footprint.h"
#include "node/memory/memory_commands.h"
#include "node/memory/memory_info.h"

#include <unistd.h>

void node_memory_start(struct node_memory *memory, struct server *server, struct keyspace *keyspace,
                       void (*room_made)(void *owner), void *owner)
{
    memory->eviction = (struct eviction){keyspace, &memory->config, room_made, owner};
    memory->clients = (struct client_memory){&memory->config, server_clients(server)};
    memory->startup_bytes = footprint_counted_bytes();
    eviction_start(&memory->eviction);
    client_memory_start(&memory->clients);
    config_bind(server_config(server), memory_directives, &memory->eviction);
    registry_add(server_commands(server), memory_commands, memory);
    info_add(server_info(server), "Memory", memory_fields, memory);
    info_add(server_info(server), "Stats", eviction_stats_fields, &memory->eviction);
    info_add(server_info(server), "Stats", client_memory_fields, &memory->clients);
}

void node_memory_stop(struct node_memory *memory)
{
    eviction_stop(&memory->eviction);
    client_memory_stop(&memory->clients);
}

void node_memory_settle(struct node_memory *memory)
{
    memory->peak_bytes = MAX(memory->peak_bytes, footprint_used_bytes());
    eviction_settle(&memory->eviction);
}

size_t node_memory_resident_bytes(void)
{
    struct buffer file = {0};
    struct error error;
    uint64_t pages = 0;
    bool ok = file_read("/proc/self/statm", 4096, &file, &error);
    struct bytes counts = buffer_bytes(&file);

    bytes_cut(&counts, ' ');
    ok = ok && number_parse_unsigned(bytes_cut(&counts, ' '), &pages);
    buffer_release(&file);
    return ok ? pages * (size_t)getpagesize() : 0;
}

size_t node_memory_dataset_bytes(const struct node_memory *memory)
{
    size_t counted = footprint_counted_bytes();

    return counted - MIN(memory->startup_bytes, counted);
}

double node_memory_fragmentation(void)
{
    return (double)node_memory_resident_bytes() / (double)footprint_used_bytes();
}
