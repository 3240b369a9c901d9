#include "node/memory/memory_info.h"

#include "node/keyspace/footprint.h"
#include "node/memory/allocator.h"
#include "node/memory/memory.h"

static int64_t used_bytes(const void *owner)
{
    return (int64_t)footprint_used_bytes();
}

static int64_t peak_bytes(const void *owner)
{
    return (int64_t)MAX(((const struct node_memory *)owner)->peak_bytes, footprint_used_bytes());
}

static int64_t resident_bytes(const void *owner)
{
    return (int64_t)node_memory_resident_bytes();
}

static int64_t dataset_bytes(const void *owner)
{
    return (int64_t)node_memory_dataset_bytes(owner);
}

static int64_t uncounted_bytes(const void *owner)
{
    size_t used = footprint_used_bytes(), counted = footprint_counted_bytes();

    return (int64_t)(used - MIN(counted, used));
}

static int64_t clients_bytes(const void *owner)
{
    return (int64_t)client_memory_total(((const struct node_memory *)owner)->clients.clients);
}

static double fragmentation(const void *owner)
{
    return node_memory_fragmentation();
}

static void write_allocator(const void *owner, struct buffer *out)
{
    buffer_append(out, bytes_of(allocator_name));
}

static int64_t count_pending(const void *owner)
{
    return (int64_t)reclaim_pending(
        &((const struct node_memory *)owner)->eviction.keyspace->reclaim);
}

const struct info_field memory_fields[] = {
    {"used_memory", .number = used_bytes, .human = true, .unit = UNIT_BYTES,
     .doc = "Memory in use."},
    {"used_memory_peak", .number = peak_bytes, .human = true, .unit = UNIT_BYTES,
     .doc = "The most memory that has been in use."},
    {"used_memory_rss", .number = resident_bytes, .human = true, .unit = UNIT_BYTES,
     .doc = "The size of the process in RAM."},
    {"used_memory_dataset", .number = dataset_bytes, .unit = UNIT_BYTES,
     .doc = "Memory that data uses."},
    {"mem_not_counted_for_evict", .number = uncounted_bytes, .unit = UNIT_BYTES,
     .doc = "Memory in buffers, which does not count towards maxmemory."},
    {"mem_clients_normal", .number = clients_bytes, .unit = UNIT_BYTES,
     .doc = "Memory in clients' buffers."},
    {"mem_fragmentation_ratio", .real = fragmentation, .decimals = 2,
     .doc = "The size in RAM, divided by the memory in use."},
    {"mem_allocator", .text = write_allocator, .doc = "The allocator's name."},
    {"used_memory_startup", FIELD(node_memory, startup_bytes), .unit = UNIT_BYTES,
     .doc = "Memory in use before any data."},
    {"maxmemory", FIELD(node_memory, config.max_bytes), .human = true, .unit = UNIT_BYTES,
     .doc = "The limit on memory; 0 is none."},
    {"maxmemory_policy", FIELD(node_memory, config.policy), .states = eviction_policy_names,
     .doc = "What is evicted at maxmemory."},
    {"lazyfree_pending_objects", .number = count_pending,
     .doc = "Keys and values that are gone but still being freed."},
    {0},
};
