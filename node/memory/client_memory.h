/* Keeps the sum of clients' buffers within `maxmemory-clients`, by closing those with the most. */
#pragma once
#include "common/io/turn.h"
#include "common/server/clients.h"
#include "node/memory/memory_config.h"

struct client_memory {
    const struct memory_config *config;
    struct clients *clients;
    ev_check each_turn;
    struct deferred review;
    int64_t counted_ms;
    uint64_t closed;
};

/* Once the first two members are set and the rest is zero. */
void client_memory_start(struct client_memory *memory);
void client_memory_stop(struct client_memory *memory);

/* Their unread input, unsent output, queued transactions and claims. */
size_t client_memory_total(const struct clients *clients);

/* Their owner is the `struct client_memory`. */
extern const struct info_field client_memory_fields[];
