#include "node/client/held.h"

#include "common/io/connection.h"

/* One turn's output to one client. It begins where the client's previous hold ends. */
struct hold {
    struct client *client; /* null if that has gone */
    uint64_t end;
    uint64_t offset;
};

static struct hold *holds_of(const struct held *held)
{
    return BUFFER_ITEMS(&held->holds, struct hold);
}

static size_t count_of(const struct held *held)
{
    return BUFFER_COUNT(&held->holds, struct hold);
}

void held_init(struct held *held, struct deferred *settle)
{
    *held = (struct held){.settle = settle};
}

void held_release(struct held *held)
{
    buffer_release(&held->holds);
}

void held_add(struct held *held, struct client *client)
{
    if (!client->connection)
        return;
    if (client->session->holds++ == 0)
        connection_hold(client->connection, output_end(client->out));
    client->session->marked = true;
    BUFFER_PUSH(&held->holds, struct hold, {client});
    held->unstamped++;
    deferred_schedule(held->settle);
}

void held_stamp(struct held *held, uint64_t offset)
{
    for (; held->unstamped && !held->postpones_stamps; held->unstamped--) {
        struct hold *hold = &holds_of(held)[count_of(held) - held->unstamped];

        if (!hold->client)
            continue;

        struct session *session = hold->client->session;

        if (session->ran_fence)
            session->fenced_offset = offset;
        hold->offset = held->only_fences_wait ? session->fenced_offset : offset;
        hold->end = output_end(hold->client->out);
        session->marked = false;
        /* R2: a long script may still write under its fence. */
        session->ran_fence &= hold->client->running;
    }
}

static void let_go(const struct hold *hold)
{
    struct client *client = hold->client;

    /* R2: one that was closed on stepping down lives on for as long as its script runs. */
    if (!client || client->state == CLIENT_CLOSED)
        return;
    client->session->holds--;
    connection_hold(client->connection, client->session->holds ? hold->end : UINT64_MAX);
}

void held_let_go(struct held *held, uint64_t offset)
{
    struct hold *holds = holds_of(held);
    size_t stamped = count_of(held) - held->unstamped, seen = 0, kept = 0;

    for (; seen < stamped; seen++) {
        if (holds[seen].offset <= offset)
            let_go(&holds[seen]);
        else if (held->only_fences_wait)
            holds[kept++] = holds[seen]; /* other clients pass it */
        else
            break;
    }
    if (kept)
        memmove(holds + seen - kept, holds, kept * sizeof(*holds));
    buffer_consume(&held->holds, (seen - kept) * sizeof(*holds));
}

void held_forget(struct held *held, struct client *client)
{
    for (size_t i = count_of(held); i && client->session->holds; i--) {
        if (holds_of(held)[i - 1].client == client) {
            holds_of(held)[i - 1].client = NULL;
            client->session->holds--;
        }
    }
}
