/* The mesh: a control link to each other peer, kept up for as long as that is possible, and shared
 * by the protocols, each on a channel of its own. A node without `peers` is a mesh of one.
 *
 * A link is one connection. Between `up` and `down` its messages arrive in order and once each;
 * the last ones before `down` may be lost. Handlers are called from the loop, never from within a
 * mesh_ function. Main thread only. */
#pragma once
#include "common/peer/driver/peer_config.h"
#include "common/peer/wire.h"
#include "common/server/command.h"

struct connection;
struct mesh;
struct mesh_dial;

/* These numbers are on the wire. Channel 0 is the mesh's own. */
enum mesh_channel { MESH_REPLICATION = 1, MESH_LOCKS = 2, MESH_CHANNELS };

struct mesh_handler {
    /* Either may be null. */
    void (*up)(void *owner, unsigned peer);
    void (*down)(void *owner, unsigned peer);

    /* `payload` is lent for the call, for wire_decode(). False drops the link, and logs why. */
    bool (*message)(void *owner, unsigned peer, struct bytes payload, struct error *error);
};

/* PEER, the command that begins a link. Its owner is the mesh. */
extern const struct command mesh_commands[];

/* Borrows `config`. Dialling begins once the loop runs. */
struct mesh *mesh_new(const struct peer_config *config, unsigned self);
void mesh_free(struct mesh *mesh);

/* The list is empty for a node without `peers`, whose count is still 1. */
const struct peer_list *mesh_peers(const struct mesh *mesh);
unsigned mesh_count(const struct mesh *mesh);
unsigned mesh_self(const struct mesh *mesh);

/* Sets a channel's handler, and calls its `up` for no link that is up already: so do this before
 * the loop runs. */
void mesh_listen(struct mesh *mesh, enum mesh_channel channel, const struct mesh_handler *handler,
                 void *owner);

/* Queues a message for another peer, to leave in the turn's one write; drops it if the link is
 * down. A peer that falls too far behind loses its link. */
void mesh_send(struct mesh *mesh, enum mesh_channel channel, unsigned peer,
               const struct wire_field *fields, const void *record);

bool mesh_is_up(const struct mesh *mesh, unsigned peer);

/* Why the link to another peer is down, as one line of text; empty while it is up. */
const char *mesh_problem(const struct mesh *mesh, unsigned peer);

/* From now on, peers with another id that is not 0 are refused. With 0, none is. */
void mesh_set_group_id(struct mesh *mesh, uint64_t group_id);

/* Bulk links are further connections to a peer, made by the same handshake, for what must not
 * delay control messages. The mesh then lets go of them: the receiver owns the connection, sets its
 * handler, and looks at its input, which may already hold bytes. */

/* Names who takes the bulk links that peers dial. `request` is lent for the call. */
void mesh_accept_bulk(struct mesh *mesh,
                      void (*accepted)(void *owner, unsigned peer, struct connection *connection,
                                       struct bytes request),
                      void *owner);

/* Copies `request`, which may be empty. Unless cancelled first, calls `done` once, with either a
 * connection or an error, and that ends the dial. */
struct mesh_dial *mesh_dial_bulk(struct mesh *mesh, unsigned peer, struct bytes request,
                                 void (*done)(void *context, struct connection *connection,
                                              const struct error *error),
                                 void *context);
void mesh_dial_cancel(struct mesh_dial *dial);
