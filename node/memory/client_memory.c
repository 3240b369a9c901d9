#include "node/memory/client_memory.h"

#include "common/io/clock.h"
#include "common/io/connection.h"
#include "common/server/budget.h"
#include "node/client/session.h"
#include "node/keyspace/footprint.h"

static size_t client_memory_of(const struct client *client)
{
    return connection_input_length(client->connection) + output_own_bytes(client->out) +
           client->session->transaction.queued.length + client->claimed_bytes;
}

size_t client_memory_total(const struct clients *clients)
{
    size_t total = 0;

    LIST_EACH(client, clients_list(clients), client, link)
        total += client_memory_of(client);
    return total;
}

/* Returns how much it had, or 0 if there is none to close. */
static size_t close_largest(struct client_memory *memory)
{
    struct client *largest = NULL;
    size_t most = 0;

    LIST_EACH(client, clients_list(memory->clients), client, link) {
        size_t bytes = client->no_evict ? 0 : client_memory_of(client);

        if (bytes > most) {
            most = bytes;
            largest = client;
        }
    }
    if (largest) {
        client_drop(largest,
                    "all clients' buffers are over maxmemory-clients, and its are the most");
        memory->closed++;
    }
    return most;
}

/* The clients are counted only when all buffers together, others' too, are over the limit; and then
 * only every few milliseconds, as the coarse clock moves. */
static void review(void *owner)
{
    struct client_memory *memory = owner;
    struct client_budget *budget = clients_budget(memory->clients);
    size_t limit = budget->bytes = memory_for_clients(memory->config);

    if (!limit || footprint_transit_bytes() + budget->claimed_bytes <= limit ||
        memory->counted_ms == clock_coarse_ms())
        return;
    memory->counted_ms = clock_coarse_ms();
    for (size_t total = client_memory_total(memory->clients), freed = 1; total > limit && freed;) {
        freed = close_largest(memory);
        total -= freed;
    }
}

static void on_turn(struct ev_loop *loop, ev_check *each_turn, int events)
{
    review(CONTAINER_OF(each_turn, client_memory, each_turn));
}

void client_memory_start(struct client_memory *memory)
{
    deferred_init(&memory->review, TURN_RUN, review, memory);
    clients_budget(memory->clients)->review = &memory->review;
    ev_check_init(&memory->each_turn, on_turn);
    ev_set_priority(&memory->each_turn, TURN_NOTICE); /* before any request */
    ev_check_start(EV_DEFAULT, &memory->each_turn);
}

void client_memory_stop(struct client_memory *memory)
{
    ev_check_stop(EV_DEFAULT, &memory->each_turn);
    deferred_cancel(&memory->review);
}

const struct info_field client_memory_fields[] = {
    {"evicted_clients", FIELD(client_memory, closed), .counter = true,
     .doc = "Clients closed because of maxmemory-clients."},
    {0},
};
