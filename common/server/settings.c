#include "common/server/settings.h"

static bool apply_log_style(void *owner, struct error *error)
{
    const struct server_settings *settings = owner;

    log_set_style(settings->log_level, settings->log_format);
    return true;
}

static bool parse_stop(const struct directive *row, void *field, struct config_input input,
                       struct error *error)
{
    struct stop_request request = {0};

    for (size_t i = 0; i < input.words.count; i++) {
        struct bytes word = input.words.at[i];
        bool *flag = bytes_is(word, "save")     ? &request.save
                     : bytes_is(word, "nosave") ? &request.no_save
                     : bytes_is(word, "now")    ? &request.now
                     : bytes_is(word, "force")  ? &request.force
                                                : NULL;

        if (flag)
            *flag = true;
        if ((!flag && !bytes_is(word, "default")) || (request.save && request.no_save))
            return FAIL(error, "use default, or any of save or nosave, now and force");
    }
    *(struct stop_request *)field = request;
    return true;
}

static void format_stop(const struct directive *row, const void *field, struct buffer *out)
{
    const struct stop_request *request = field;

    buffer_printf(out, "%s%s%s",
                  request->save      ? "save"
                  : request->no_save ? "nosave"
                                     : "default",
                  request->now ? " now" : "", request->force ? " force" : "");
}

static const struct config_kind stop_kind = {parse_stop, format_stop, .many_words = true,
                                             .syntax = "default|[save|nosave] [now] [force]"};

const struct directive server_directives[] = {
    {"port", CONFIG_INT, FIELD(server_settings, port), .max = UINT16_MAX,
     .doc = "The TCP port, for clients and other servers alike; 0 is none."},
    {"metrics-port", CONFIG_INT, FIELD(server_settings, metrics_port), .initial = "0",
     .max = UINT16_MAX,
     .doc = "The port on which Prometheus gets /metrics, by plain HTTP with no login; 0 is none."},
    {"bind", CONFIG_WORDS, FIELD(server_settings, bind), .initial = "* -::*",
     .doc = "The addresses to listen on. One that begins with - is skipped if it does not exist."},
    {"unixsocket", CONFIG_STRING, FIELD(server_settings, socket_path), .initial = "",
     .doc = "The path of a Unix socket to listen on as well."},
    {"unixsocketperm", CONFIG_MODE, FIELD(server_settings, socket_mode), .initial = "0",
     .doc = "That socket's permissions, in octal; 0 is 700."},
    {"dir", CONFIG_STRING, FIELD(server_settings, dir), .initial = ".", .names_file = true,
     .doc = "Where the server keeps its files. It is created if its parent exists."},
    {"logfile", CONFIG_STRING, FIELD(server_settings, log_file), .initial = "",
     .doc = "Where to log; empty is standard output."},
    {"loglevel", CONFIG_ENUM, FIELD(server_settings, log_level), .initial = "notice",
     .choices = (const char *const[]){"debug", "verbose", "notice", "warning", "nothing", NULL},
     .apply = apply_log_style, .doc = "The least important kind of line to log."},
    {"log-format", CONFIG_ENUM, FIELD(server_settings, log_format), .initial = "legacy",
     .choices = (const char *const[]){"legacy", "logfmt", "json", NULL}, .apply = apply_log_style,
     .doc = "How a line of the log is written; legacy, as Valkey calls it, is plain text."},
    {"shutdown-on-sigint", &stop_kind, FIELD(server_settings, on_sigint), .initial = "default",
     .apply = config_read_on_use,
     .doc = "The options of SHUTDOWN with which SIGINT stops the server."},
    {"shutdown-on-sigterm", &stop_kind, FIELD(server_settings, on_sigterm), .initial = "default",
     .apply = config_read_on_use,
     .doc = "The options of SHUTDOWN with which SIGTERM stops the server."},
    {0},
};

void server_add_directives(struct config *config, struct server_settings *settings, uint16_t port)
{
    settings->port = port;
    config_add(config, server_directives, settings);
    config_add(config, clients_directives, &settings->clients);
    config_add(config, access_directives, &settings->access);
    config_add(config, service_directives, &settings->service);
    config_add(config, tls_directives, &settings->tls);
}

uint16_t server_known_port(const struct server_settings *settings)
{
    bool is_tls = settings->tls.port && (settings->tls.settings.dials || !settings->port);

    return (uint16_t)(is_tls ? settings->tls.port : settings->port);
}
