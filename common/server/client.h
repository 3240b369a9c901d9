/* Whoever commands run for: a connection, or inside a node the log, the stream or a script, which
 * have none. clients.c reads a connection's requests and ends it. */
#pragma once
#include "common/base/list.h"
#include "common/base/output.h"
#include "common/server/batch.h"

enum client_kind { CLIENT_ORDINARY, CLIENT_PRIMARY, CLIENT_REPLICA };

struct client {
    struct output *out;
    int protocol; /* 2 or 3 */
    bool authenticated;
    bool is_restricted;            /* is not authenticated, or its user lacks some right */
    struct subscriber *subscriber; /* null unless it has subscriptions */
    struct session *session;       /* what the program keeps for it */

    struct user *user; /* null without a connection, or once its user has been deleted */
    struct link in_user;
    const struct client *acts_for; /* for a script's commands: whose rights they have */

    uint64_t id;
    char *name, *library, *library_version; /* each null until it is set */
    const struct command *last_command;
    int64_t opened_ms, active_ms; /* by clock_coarse_ms() */
    enum client_kind kind;
    bool no_evict, no_touch;
    uint64_t requests;    /* that have begun, so the number of the latest */
    uint64_t muted_below; /* requests with a lower number get no reply */
    size_t claimed_bytes; /* see budget.h */
    const char *overrun;  /* why some of its output had no room, or null */

    /* The rest is for clients.c. */
    struct connection *connection;
    struct clients *clients;
    struct link link;
    struct batch_source source;
    enum client_state { CLIENT_READY, CLIENT_PAUSED, CLIENT_FINISHING, CLIENT_CLOSED } state;
    bool running; /* one of its commands is */
    bool answering;
    bool keeps_request;
    void (*left)(void *context);
    void *left_context;
    struct output unheard; /* muted replies */
    struct output pushes;  /* that wait for the end of a reply */
};

/* Where the reply to its latest request goes. */
static inline struct output *client_replies(struct client *client)
{
    return UNLIKELY(client->requests < client->muted_below) ? &client->unheard : client->out;
}

/* Around the running of a paused client's command, so that no push lands inside its reply. */
void client_begin_answer(struct client *client);
void client_end_answer(struct client *client);

/* For a handler that will reply later: runs none of the client's further requests until
 * client_resume(). If the client goes away first, `left` is called instead, unless it is null. */
void client_pause(struct client *client, void (*left)(void *context), void *context);

/* Pauses the client before the request that is running, which has not replied and runs again. */
void client_postpone(struct client *client, void (*left)(void *context), void *context);

/* Sends what has been replied, and carries on. It may be called by the handler that paused. */
void client_resume(struct client *client);

/* See call_for_push(). */
MUST_USE struct output *client_begin_push(struct client *client);

/* Runs no more requests, and closes the connection once the replies have left. */
void client_finish(struct client *client);

/* Runs no more requests, and closes the connection at the end of this turn. Until then the client
 * is still there, with the state CLIENT_CLOSED. */
void client_close(struct client *client);

/* Closes it for a cause that is logged, and frees its buffers at once. Not inside a command. */
void client_drop(struct client *client, const char *cause);

/* Its output has a gap: no more is sent, and it is dropped once the running command has ended. */
void client_overrun(struct client *client, const char *cause);

/* For a handler whose command begins another protocol: closes the client, and gives the caller its
 * connection for connection_hand_over(). The input then begins after this request. */
MUST_USE struct connection *client_detach(struct client *client);

/* Makes it a replication link, whose owner reads and writes the connection. It stays a client only
 * to be listed and killed: then `left` is called, and must call client_end_link(). */
void client_become_link(struct client *client, enum client_kind kind, void (*left)(void *context),
                        void *context);

/* Closes the client, but leaves the connection to its owner. */
void client_end_link(struct client *client);
