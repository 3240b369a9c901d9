/* Where clients come in: a plain port, a TLS port, a Unix socket and a port for metrics, of which a
 * server has any. */
#pragma once
#include "common/server/settings.h"

/* Zeroed is closed. */
struct entrances {
    struct listener *plain, *tls, *local;
    struct metrics_port *metrics;
};

/* Ports come before the server claims its directory, so that a second start names the port. */
MUST_USE bool entrances_open_ports(struct entrances *entrances,
                                   const struct server_settings *settings, struct clients *clients,
                                   struct error *error);
MUST_USE bool entrances_open_metrics(struct entrances *entrances,
                                     const struct server_settings *settings,
                                     const struct info *info, struct error *error);
MUST_USE bool entrances_open_socket(struct entrances *entrances,
                                    const struct server_settings *settings, struct clients *clients,
                                    struct error *error);
void entrances_close(struct entrances *entrances);

/* Appends such as "port 6379 and TLS port 6380". */
void entrances_describe(const struct server_settings *settings, struct buffer *out);
