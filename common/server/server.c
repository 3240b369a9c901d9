#include "common/server/server.h"

#include "common/base/hash.h"
#include "common/base/memory.h"
#include "common/base/version.h"
#include "common/io/clock.h"
#include "common/io/file.h"
#include "common/io/identity.h"
#include "common/io/turn.h"
#include "common/server/acl/acl_commands.h"
#include "common/server/acl/user_files.h"
#include "common/server/client_commands.h"
#include "common/server/config_commands.h"
#include "common/server/describe_commands.h"
#include "common/server/entrances.h"
#include "common/server/handshake_commands.h"
#include "common/server/options.h"
#include "common/server/process_info.h"
#include "common/server/reply.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define SHUTDOWN_FAILED "ERR Errors trying to SHUTDOWN. Check logs."

struct server {
    struct config *config;
    struct server_settings *settings;
    const struct program *program;
    void *owner;
    struct entrances entrances;
    struct registry *registry;
    struct info *info;
    struct pubsub *pubsub;
    struct clients *clients;
    struct access access;
    struct service service;
    struct run_id run_id;
    int64_t started_ms;
    ev_signal signals[2];
    bool failed;
    bool ending;

    bool awaits_stop;
    struct stop_request awaited_request;
    struct client *stopping_client;
};

/* ---- Stopping ---- */

/* No client runs another command: one that did would be told of a write that was never saved. */
static void end_loop(struct server *server)
{
    LIST_EACH(client, clients_list(server->clients), client, link)
        client_close(client);
    server->ending = true;
    service_stopping(&server->service);
    ev_break(EV_DEFAULT, EVBREAK_ALL);
}

static bool try_to_stop(struct server *server, struct stop_request request)
{
    struct error error;

    if (server->program->stop && !server->program->stop(server->owner, request, &error)) {
        log_warning("not stopping: %s", error.text);
        return false;
    }
    end_loop(server);
    return true;
}

static bool delay_stop(struct server *server, struct stop_request request)
{
    if (request.now || server->awaits_stop || !server->program->delays_stop ||
        !server->program->delays_stop(server->owner, request))
        return false;
    server->awaits_stop = true;
    server->awaited_request = request;
    return true;
}

static void forget_stopping_client(void *owner)
{
    ((struct server *)owner)->stopping_client = NULL;
}

static void give_up_stopping(struct server *server)
{
    struct client *client = server->stopping_client;

    server->awaits_stop = false;
    server->stopping_client = NULL;
    if (!client)
        return;

    struct call call = call_for(client);

    reply_error(&call, SHUTDOWN_FAILED);
    client_resume(client);
}

void server_go_on_stopping(struct server *server)
{
    if (server->awaits_stop && !try_to_stop(server, server->awaited_request))
        give_up_stopping(server);
}

bool server_awaits_stop(const struct server *server)
{
    return server->awaits_stop;
}

const struct client *server_stopping_client(const struct server *server)
{
    return server->stopping_client;
}

static void on_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    struct server *server = watcher->data;
    bool is_sigint = watcher->signum == SIGINT;
    struct stop_request request =
        is_sigint ? server->settings->on_sigint : server->settings->on_sigterm;

    log_notice("stopping on %s", is_sigint ? "SIGINT" : "SIGTERM");
    if (!delay_stop(server, request))
        try_to_stop(server, request);
}

struct shutdown_args {
    struct stop_request request;
    bool abort;
};

static const struct option_spec shutdown_options[] = {
    {"SAVE", OPT_FLAG, FIELD(shutdown_args, request.save), .one_of = 1},
    {"NOSAVE", OPT_FLAG, FIELD(shutdown_args, request.no_save), .one_of = 1},
    {"NOW", OPT_FLAG, FIELD(shutdown_args, request.now), .one_of = 2},
    {"FORCE", OPT_FLAG, FIELD(shutdown_args, request.force), .one_of = 4},
    {"ABORT", OPT_FLAG, FIELD(shutdown_args, abort), .one_of = 1 | 2 | 4},
    {0},
};

static void cmd_shutdown(struct call *call)
{
    struct server *server = call->owner;
    struct shutdown_args args = {0};

    if (!call_options(call, &args))
        return;
    if (args.abort && server->awaits_stop) {
        log_notice("not stopping: SHUTDOWN ABORT");
        give_up_stopping(server);
        reply_ok(call);
        return;
    }
    if (args.abort) {
        reply_error(call, "ERR No shutdown in progress.");
        return;
    }
    log_notice("stopping on SHUTDOWN");
    if (delay_stop(server, args.request)) {
        server->stopping_client = call->client;
        client_pause(call->client, forget_stopping_client, server);
    } else if (!try_to_stop(server, args.request)) {
        reply_error(call, SHUTDOWN_FAILED);
    }
}

static const struct command server_rows[] = {
    {"shutdown", cmd_shutdown, .arity = -1,
     .flags = CMD_ADMIN | CMD_NO_DATA | CMD_NO_SCRIPT | CMD_NO_MULTI | CMD_WHILE_BUSY,
     .options = shutdown_options, .options_from = 1,
     .syntax = "[NOSAVE | SAVE] [NOW] [FORCE] [ABORT]",
     .summary = "Saves what has to be saved, and stops the server."},
    {0},
};

/* ---- INFO ---- */

static void write_redis_version(const void *owner, struct buffer *out)
{
    buffer_append(out, BYTES(REDIS_VERSION));
}

static void write_version(const void *owner, struct buffer *out)
{
    buffer_append(out, BYTES(PICKET_VERSION));
}

static void write_identity(const void *owner, struct buffer *out)
{
    const struct server *server = owner;

    info_line(out, "redis_mode:%s", server->program->mode);
    info_line(out, "run_id:%s", server->run_id.text);
    info_line(out, "tcp_port:%" PRId64,
              server->settings->port ? server->settings->port : server->settings->tls.port);
    info_line(out, "config_file:%s",
              config_file(server->config) ? config_file(server->config) : "");
}

static int64_t uptime_seconds(const void *owner)
{
    return (clock_now_ms() - ((const struct server *)owner)->started_ms) / 1000;
}

static int64_t uptime_days(const void *owner)
{
    return uptime_seconds(owner) / (24 * 60 * 60);
}

static const struct info_field server_fields[] = {
    {"redis_version", .text = write_redis_version,
     .doc = "The version that clients are to expect."},
    {"picket_version", .text = write_version, .label = "version", .doc = "Picket's own version."},
    {"redis_mode, run_id, tcp_port, config_file", .lines = write_identity,
     .doc = "What this server is. The run id is new at every start."},
    {"uptime_in_seconds", .number = uptime_seconds, .unit = UNIT_SECONDS, .metric = "uptime",
     .doc = "Since the process started."},
    {"uptime_in_days", .number = uptime_days, .no_metric = true, .doc = "The same in whole days."},
    {0},
};

/* ---- Starting, running and ending ---- */

static void add_tables(struct server *server)
{
    config_bind(server->config, server_directives, server->settings);
    config_bind(server->config, clients_directives, server->clients);
    config_bind(server->config, access_directives, &server->access);
    config_bind(server->config, tls_directives, &server->settings->tls);
    registry_add(server->registry, acl_commands, &server->access);
    registry_add(server->registry, handshake_commands, server);
    registry_add(server->registry, client_commands, server->clients);
    registry_add(server->registry, server_rows, server);
    registry_add(server->registry, config_commands, server);
    registry_add(server->registry, describe_commands, server->registry);
    registry_add(server->registry, info_commands, server->info);
    registry_add(server->registry, pubsub_commands, server->pubsub);
    info_add(server->info, "Server", server_fields, server);
    info_add(server->info, "Server", process_fields, NULL);
    info_add(server->info, "CPU", process_cpu_fields, NULL);
    info_add(server->info, "Clients", clients_info, server->clients);
    info_add(server->info, "Stats", clients_stats_info, server->clients);
    statistics_add_info(server->info, server->registry, clients_errors(server->clients));
    info_add(server->info, "Stats", denials_info, &server->access.denials);
    info_add(server->info, "Stats", pubsub_info, server->pubsub);
}

static void prepare_process(void)
{
    struct hash_seed seed;
    struct rlimit files;

    identity_random_bytes(&seed, sizeof(seed));
    hash_set_seed(seed);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN); /* a write past the limit then fails like any other */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static bool enter_directory(struct server_settings *settings, struct error *error)
{
    if (!file_claim_directory(settings->dir, error))
        return false;

    char *absolute = get_current_dir_name();

    if (!absolute)
        return FAIL_ERRNO(error, "cannot use the directory %s", settings->dir);
    memory_free(settings->dir);
    settings->dir = bytes_to_string(bytes_of(absolute));
    free(absolute);
    return log_open(settings->log_file, error);
}

static void log_start(const struct server *server)
{
    const struct server_settings *settings = server->settings;
    struct buffer places = {0}, inert = {0};

    entrances_describe(settings, &places);
    log_notice("%s %s is listening on %s, with its files in %s", program_invocation_short_name,
               PICKET_VERSION, buffer_string(&places), settings->dir);
    buffer_release(&places);
    config_list_inert(server->config, &inert);
    if (inert.length)
        log_notice("these directives tune Redis's internals and change nothing here: %s",
                   buffer_string(&inert));
    buffer_release(&inert);
}

struct server *server_new(struct config *config, struct server_settings *settings,
                          const struct program *program, void *owner, struct error *error)
{
    struct service service;

    log_set_style(settings->log_level, settings->log_format);
    if (!service_begin(&service, &settings->service, error))
        return NULL;

    struct server *server = NEW(server);

    prepare_process();
    *server = (struct server){config, settings, program, owner, .service = service};
    server->run_id = identity_new_run_id();
    server->started_ms = clock_now_ms();
    server->registry = registry_new();
    server->info = info_new();
    server->pubsub = pubsub_new();
    access_init(&server->access, &settings->access, server->registry, settings->clients.password);
    server->clients = clients_new(&settings->clients, server->registry, &server->access);
    for (size_t i = 0; i < COUNT_OF(server->signals); i++) {
        ev_signal_init(&server->signals[i], on_signal, i ? SIGINT : SIGTERM);
        server->signals[i].data = server;
        ev_signal_start(EV_DEFAULT, &server->signals[i]);
    }
    add_tables(server);
    if (!entrances_open_ports(&server->entrances, settings, server->clients, error) ||
        !entrances_open_metrics(&server->entrances, settings, server->info, error) ||
        !enter_directory(settings, error) || !tls_config_load(&settings->tls, error) ||
        !entrances_open_socket(&server->entrances, settings, server->clients, error)) {
        server_free(server);
        return NULL;
    }
    log_start(server);
    return server;
}

bool server_run(struct server *server)
{
    struct error error;

    if (!server->failed && !user_files_load(&server->access, &error))
        server_fail(server, &error);
    if (server->failed)
        return false;
    service_ready(&server->service);
    ev_run(EV_DEFAULT, 0);
    return !server->failed;
}

void server_fail(struct server *server, const struct error *error)
{
    log_fatal(error);
    server->failed = true;
    end_loop(server);
}

bool server_is_ending(const struct server *server)
{
    return server->ending;
}

void server_close_clients(struct server *server)
{
    entrances_close(&server->entrances);
    clients_close_all(server->clients);
}

void server_free(struct server *server)
{
    server_close_clients(server);
    for (size_t i = 0; i < COUNT_OF(server->signals); i++)
        ev_signal_stop(EV_DEFAULT, &server->signals[i]);
    clients_free(server->clients);
    access_release(&server->access);
    service_end(&server->service);
    pubsub_free(server->pubsub);
    info_free(server->info);
    registry_free(server->registry);
    memory_free(server);
}

/* ---- Its parts ---- */

struct registry *server_commands(const struct server *server)
{
    return server->registry;
}

struct info *server_info(const struct server *server)
{
    return server->info;
}

struct pubsub *server_pubsub(const struct server *server)
{
    return server->pubsub;
}

struct clients *server_clients(const struct server *server)
{
    return server->clients;
}

struct access *server_access(const struct server *server)
{
    return clients_access(server->clients);
}

struct config *server_config(const struct server *server)
{
    return server->config;
}

const struct server_settings *server_settings(const struct server *server)
{
    return server->settings;
}

const char *server_mode(const struct server *server)
{
    return server->program->mode;
}

const char *server_role(const struct server *server)
{
    return server->program->role ? server->program->role(server->owner) : NULL;
}

const char *server_run_id(const struct server *server)
{
    return server->run_id.text;
}
