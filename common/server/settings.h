/* The settings that every server has. */
#pragma once
#include "common/base/config.h"
#include "common/io/log.h"
#include "common/server/acl/access.h"
#include "common/server/clients.h"
#include "common/server/service.h"
#include "common/server/tls_directives.h"

/* What SHUTDOWN or a signal asks for. */
struct stop_request {
    bool save, no_save, now, force;
};

struct server_settings {
    int64_t port, metrics_port;
    struct args bind;
    char *socket_path;
    unsigned socket_mode;
    char *dir;
    char *log_file;
    enum log_level log_level;
    enum log_format log_format;
    struct stop_request on_sigint, on_sigterm;
    struct clients_config clients;
    struct access_settings access;
    struct service_settings service;
    struct tls_config tls;
};

/* Those that no module of the server owns. Bind them to their struct server_settings. */
extern const struct directive server_directives[];

/* Adds those and the modules' directives, which fills `settings` with the defaults. */
void server_add_directives(struct config *config, struct server_settings *settings, uint16_t port);

/* The port that other servers know this one by: tls-port if they speak TLS to each other, or if
 * there is no other. */
uint16_t server_known_port(const struct server_settings *settings);
