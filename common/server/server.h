/* What the node and the sentinel are both made of: a directory, a log, a port with clients on it,
 * and the commands that every server has. A program's main() goes:
 *
 *     server_add_directives(), config_add() for its own modules, startup_load(),
 *     server_new(), its own modules with their registry_add() and info_add(),
 *     server_run(), server_close_clients(), its own modules' ends, server_free(), config_free() */
#pragma once
#include "common/server/pubsub.h"
#include "common/server/settings.h"

struct server;

struct program {
    const char *mode; /* "standalone" or "sentinel", as Redis says it */

    /* Optional: the role that HELLO names. */
    const char *(*role)(void *owner);

    /* Optional: true if something should happen before `stop`. The server then goes on serving
     * until server_go_on_stopping(). SHUTDOWN NOW and a second request do not wait. */
    bool (*delays_stop)(void *owner, struct stop_request request);

    /* Optional: makes everything safe for an exit, or says why the server has to stay up. */
    bool (*stop)(void *owner, struct stop_request request, struct error *error);
};

/* Seeds the hash, so make no table before this. Enters `dir`, opens the log and listens.
 * The arguments must outlive the result. Null on failure. */
MUST_USE struct server *server_new(struct config *config, struct server_settings *settings,
                                   const struct program *program, void *owner, struct error *error);

/* Loads the users, whose rules may name any command. Then runs the loop until SHUTDOWN, SIGTERM,
 * SIGINT or server_fail(). False after the last, or if the users are refused. */
MUST_USE bool server_run(struct server *server);

/* For a fault that the server cannot live with: logs it and ends the loop, with no `stop`. */
void server_fail(struct server *server, const struct error *error);

/* Ends the wait that `delays_stop` began, unless SHUTDOWN ABORT has. Call it from a timer. */
void server_go_on_stopping(struct server *server);

/* Whether that wait is under way; and the client, if any, whose SHUTDOWN is waiting. */
bool server_awaits_stop(const struct server *server);
const struct client *server_stopping_client(const struct server *server);

/* Whether the loop has been told to end. */
bool server_is_ending(const struct server *server);

/* Stops listening and closes every client, which calls into the modules that know of them. */
void server_close_clients(struct server *server);
void server_free(struct server *server);

struct registry *server_commands(const struct server *server);
struct info *server_info(const struct server *server);
struct pubsub *server_pubsub(const struct server *server);
struct clients *server_clients(const struct server *server);
struct access *server_access(const struct server *server);
struct config *server_config(const struct server *server);
const struct server_settings *server_settings(const struct server *server);
const char *server_mode(const struct server *server);
const char *server_role(const struct server *server); /* null if the program has none */
const char *server_run_id(const struct server *server);
