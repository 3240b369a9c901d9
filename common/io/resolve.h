/* Turns a host name into socket addresses without blocking the loop. A look-up that hangs holds up
 * only that name, until there are too many for the threads. Nothing is cached. Main thread only. */
#pragma once
#include "common/base/address.h"
#include "common/base/list.h"

#include <netinet/in.h>

enum { RESOLVE_MAX_ENDPOINTS = 8, RESOLVE_CROWD = 16 };

union endpoint {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

struct endpoints {
    size_t count; /* 0 if the look-up failed, and then `error` says why */
    union endpoint at[RESOLVE_MAX_ENDPOINTS];
    struct error error;
};

/* A wait for one answer. Zeroed, it waits for nothing. */
struct resolution {
    struct link link;
    struct list *list; /* that it waits in */
    struct address address;
    void (*done)(void *owner, const struct endpoints *endpoints);
    void *owner;
};

/* Calls `done` once: before it returns if the host is an IP address, otherwise in a later turn. */
void resolve_start(struct resolution *resolution, const struct address *address,
                   void (*done)(void *owner, const struct endpoints *endpoints), void *owner);
void resolve_cancel(struct resolution *resolution);

/* False for a name while RESOLVE_CROWD others are being looked up. Ask before starting on one that
 * a client chose, so that the server's own names always find a thread. */
bool resolve_has_room(const struct address *address);

/* Blocks. For a program's start, and for other threads. */
void resolve_now(const struct address *address, struct endpoints *out);

struct address endpoint_address(const union endpoint *endpoint);
