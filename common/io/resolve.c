/* A look-up takes a thread for as long as it lasts, and everyone who asks for that name meanwhile
 * shares the answer. A thread is made only when all are busy, and stays. Their number is
 * bounded: beyond it, look-ups queue. */
#include "common/io/resolve.h"

#include "common/io/worker.h"

#include <netdb.h>

enum { MOST_THREADS = 2 * RESOLVE_CROWD };

struct resolver {
    struct worker *worker; /* null until it is first needed */
    bool busy;
    struct address address;
    struct endpoints found; /* the worker's while `busy` */
    struct list waiting;
};

static struct resolver resolvers[MOST_THREADS];
static struct list queued; /* the resolutions for which no thread is free */

static void set_port(struct endpoints *endpoints, uint16_t port)
{
    for (size_t i = 0; i < endpoints->count; i++)
        endpoints->at[i].v4.sin_port = htons(port); /* at the same offset in both families */
}

static void look_up(const struct address *address, int flags, struct endpoints *out)
{
    struct addrinfo hints = {.ai_flags = flags, .ai_socktype = SOCK_STREAM}, *list;
    int status = getaddrinfo(address->host, NULL, &hints, &list);

    *out = (struct endpoints){0};
    if (status != 0) {
        error_set(&out->error, "cannot resolve %s: %s", address->host, gai_strerror(status));
        return;
    }
    for (struct addrinfo *one = list; one && out->count < COUNT_OF(out->at); one = one->ai_next)
        memcpy(&out->at[out->count++], one->ai_addr, MIN(one->ai_addrlen, sizeof(out->at[0])));
    freeaddrinfo(list);
    set_port(out, address->port);
}

void resolve_now(const struct address *address, struct endpoints *out)
{
    look_up(address, 0, out);
}

static void work(void *job)
{
    struct resolver *resolver = job;

    resolve_now(&resolver->address, &resolver->found);
}

static void wait_in(struct list *list, struct resolution *resolution)
{
    resolve_cancel(resolution);
    resolution->list = list;
    list_append(list, &resolution->link);
}

static bool assign(struct resolution *resolution);

static void answer(void *job)
{
    struct resolver *resolver = job;

    for (size_t left = resolver->waiting.count; left && resolver->waiting.first; left--) {
        struct resolution *resolution = LIST_ITEM(resolver->waiting.first, resolution, link);

        resolve_cancel(resolution);
        set_port(&resolver->found, resolution->address.port);
        resolution->done(resolution->owner, &resolver->found);
    }
    resolver->busy = false;
    LIST_EACH(again, &resolver->waiting, resolution, link) /* started on hearing this answer */
        wait_in(&queued, again);
    while (queued.first && assign(LIST_ITEM(queued.first, resolution, link)))
        continue;
}

/* The one that is looking this name up, or else the first that is idle, or null. */
static struct resolver *resolver_for(const char *host)
{
    struct resolver *idle = NULL;

    for (struct resolver *each = resolvers; each < resolvers + MOST_THREADS; each++) {
        if (each->busy && strcmp(each->address.host, host) == 0)
            return each;
        if (!each->busy && !idle)
            idle = each;
    }
    return idle;
}

/* False if every thread is busy with another name. */
static bool assign(struct resolution *resolution)
{
    struct resolver *resolver = resolver_for(resolution->address.host);

    if (!resolver)
        return false;
    wait_in(&resolver->waiting, resolution);
    if (resolver->busy)
        return true;
    if (!resolver->worker)
        resolver->worker = worker_new("resolve");
    resolver->busy = true;
    resolver->address = resolution->address;
    worker_submit(resolver->worker, work, answer, resolver);
    return true;
}

void resolve_start(struct resolution *resolution, const struct address *address,
                   void (*done)(void *owner, const struct endpoints *endpoints), void *owner)
{
    struct endpoints numeric;

    look_up(address, AI_NUMERICHOST, &numeric);
    if (numeric.count) {
        done(owner, &numeric);
        return;
    }
    *resolution = (struct resolution){.address = *address, .done = done, .owner = owner};
    if (!assign(resolution))
        wait_in(&queued, resolution);
}

bool resolve_has_room(const struct address *address)
{
    struct endpoints numeric;
    size_t busy = 0;

    for (size_t i = 0; i < MOST_THREADS; i++)
        busy += resolvers[i].busy;
    if (busy < RESOLVE_CROWD)
        return true;
    look_up(address, AI_NUMERICHOST, &numeric);
    return numeric.count > 0;
}

void resolve_cancel(struct resolution *resolution)
{
    if (resolution->list)
        list_remove(resolution->list, &resolution->link);
    resolution->list = NULL;
}

struct address endpoint_address(const union endpoint *endpoint)
{
    struct address address = {.port = ntohs(endpoint->v4.sin_port)};

    if (getnameinfo(&endpoint->any, sizeof(*endpoint), address.host, sizeof(address.host), NULL, 0,
                    NI_NUMERICHOST) != 0)
        address = (struct address){.host = "?"};
    return address;
}
