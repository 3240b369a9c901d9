/* The node's memory as a whole: the owner of its two limits, of MEMORY and of INFO's fields. */
#pragma once
#include "common/server/server.h"
#include "node/memory/client_memory.h"
#include "node/memory/eviction.h"

struct node_memory {
    struct memory_config config;
    struct eviction eviction;
    struct client_memory clients;
    size_t startup_bytes;
    size_t peak_bytes;
};

/* Once `config` is loaded and the rest is zero. `room_made` is as in struct eviction. */
void node_memory_start(struct node_memory *memory, struct server *server, struct keyspace *keyspace,
                       void (*room_made)(void *owner), void *owner);
void node_memory_stop(struct node_memory *memory);

/* Once per turn in which commands ran. */
void node_memory_settle(struct node_memory *memory);

/* The size of the process in RAM; 0 if the kernel does not tell. */
size_t node_memory_resident_bytes(void);

/* What counts towards `maxmemory` and was not there at the start. */
size_t node_memory_dataset_bytes(const struct node_memory *memory);

/* The size in RAM, divided by the memory in use. */
double node_memory_fragmentation(void);
