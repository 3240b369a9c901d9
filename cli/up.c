/* `picket up`: runs a whole group on loopback, and starts again whichever server dies. */
#include "cli/child.h"
#include "cli/diagnosis.h"
#include "cli/query.h"
#include "cli/subcommand.h"
#include "cli/text.h"
#include "common/io/clock.h"
#include "common/io/file.h"
#include "common/io/timer.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define HOST "127.0.0.1"

enum {
    DEFAULT_SENTINEL_PORT = 26379,
    NODES = 3,
    SERVERS = 2 * NODES, /* the nodes, then the sentinels */
    POLL_MS = 25,
    SETTLE_MS = 1000, /* how long a group that serves is given to become whole */
    SLOW_START_MS = 10000,
    RESTART_MS = 3000,
    STOP_MS = 8000,
};

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};

struct supervised {
    struct child child;
    struct supervisor *supervisor;
    struct timer restart;
};

struct supervisor {
    struct options options;
    struct supervised servers[SERVERS];
    ev_signal signals[COUNT_OF(stop_signals)];
    bool has_served;
    bool stopping;
    bool failed;
};

/* ---- Before anything starts ---- */

static bool check_ports(uint16_t first, const char *flag, struct error *error)
{
    for (unsigned port = first; port < first + (unsigned)NODES; port++) {
        struct sockaddr_in address = {AF_INET, htons((uint16_t)port), {htonl(INADDR_LOOPBACK)}};
        int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

        if (fd < 0)
            return FAIL_ERRNO(error, "cannot make a socket");
        setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));

        int code = bind(fd, (struct sockaddr *)&address, sizeof(address)) == 0 ? 0 : errno;

        close(fd);
        if (code)
            return FAIL(error, "cannot listen on " HOST ":%u: %s or set %s", port,
                        code == EADDRINUSE ? "address in use; stop what holds it" : strerror(code),
                        flag);
    }
    return true;
}

/* The ports are in the group's `peers`, which its data is tied to. */
static bool check_directory(const struct options *options, struct error *error)
{
    glob_t found;
    long first_port = LONG_MAX;

    if (glob("node-[0-9]*.log", 0, NULL, &found) != 0)
        return true;
    for (size_t i = 0; i < found.gl_pathc; i++)
        first_port = MIN(first_port, strtol(found.gl_pathv[i] + strlen("node-"), NULL, 10));
    globfree(&found);
    return first_port == options->port ||
           FAIL(error, "%s holds a group that runs with --port %ld; give that, or another --dir",
                options->directory, first_port);
}

static void describe_node(const struct options *options, struct child *child)
{
    child_add_word(child, "--peers");
    for (int i = 0; i < NODES; i++)
        child_add_word(child, HOST ":%d", options->port + i);
}

static void describe_sentinel(const struct options *options, struct child *child)
{
    child_add_word(child, "--sentinel");
    child_add_word(child, "monitor");
    child_add_word(child, "%s", options->name);
    child_add_word(child, HOST);
    child_add_word(child, "%d", options->port);
    child_add_word(child, "%d", NODES / 2 + 1);
}

static bool describe_servers(struct supervisor *supervisor, struct error *error)
{
    const struct options *options = &supervisor->options;

    for (int i = 0; i < SERVERS; i++) {
        struct child *child = &supervisor->servers[i].child;
        const char *kind = i < NODES ? "node" : "sentinel";
        int port = (i < NODES ? options->port : options->sentinel_port) + i % NODES;

        (void)snprintf(child->name, sizeof(child->name), "%s-%d", kind, port);
        if (!child_set_server(child, kind, error))
            return false;
        child_add_word(child, "--port");
        child_add_word(child, "%d", port);
        child_add_word(child, "--bind");
        child_add_word(child, HOST);
        child_add_word(child, "--dir");
        child_add_word(child, "%s", child->name);
        (i < NODES ? describe_node : describe_sentinel)(options, child);
    }
    return true;
}

static bool prepare(struct supervisor *supervisor, struct error *error)
{
    struct options *options = &supervisor->options;

    if (abs(options->port - options->sentinel_port) < NODES)
        return FAIL(error, "--port and --sentinel-port each begin %d ports, and those overlap",
                    NODES);
    options->sentinels.count = NODES;
    for (int i = 0; i < NODES; i++)
        options->sentinels.at[i] = (struct address){HOST, (uint16_t)(options->sentinel_port + i)};
    return describe_servers(supervisor, error) && check_ports(options->port, "--port", error) &&
           check_ports(options->sentinel_port, "--sentinel-port", error) &&
           file_claim_directory(options->directory, error) && check_directory(options, error);
}

/* ---- Running ---- */

static PRINTF_LIKE(1) void announce(const char *format, ...)
{
    struct buffer text = {0};
    struct buffer out = {0};
    va_list values;

    va_start(values, format);
    buffer_vprintf(&text, format, values);
    va_end(values);
    for (struct bytes rest = buffer_bytes(&text); rest.length;) {
        text_append(&out, bytes_cut(&rest, '\n'));
        buffer_append_byte(&out, '\n');
    }
    buffer_release(&text);
    text_flush(&out);
}

static void give_up(struct supervisor *supervisor, const struct error *error)
{
    complain("%s", error->text);
    supervisor->failed = true;
    supervisor->stopping = true;
}

static void start_server(void *owner)
{
    struct supervised *server = owner;
    struct error error;

    if (server->supervisor->stopping)
        return;
    if (!child_start(&server->child, &error))
        give_up(server->supervisor, &error);
    else
        announce("started %-15s pid %d", server->child.name, server->child.pid);
}

static void on_server_exit(struct child *child)
{
    struct supervised *server = CONTAINER_OF(child, supervised, child);
    struct error cause;

    if (server->supervisor->stopping)
        return;
    child_explain_exit(child, &cause);
    if (!server->supervisor->has_served && !WIFSIGNALED(child->watcher.rstatus)) {
        give_up(server->supervisor, &cause);
        return;
    }
    announce("%s; it starts again in %d s", cause.text, RESTART_MS / 1000);
    timer_after(&server->restart, RESTART_MS);
}

static void on_stop_signal(struct ev_loop *loop, ev_signal *watcher, int events)
{
    ((struct supervisor *)watcher->data)->stopping = true;
}

static void say_how_to_connect(const struct options *options, const struct survey *survey)
{
    char flag[sizeof(" --sentinel " HOST ":65535")] = "";
    int port = options->sentinel_port;

    if (port != DEFAULT_SENTINEL_PORT)
        (void)snprintf(flag, sizeof(flag), " --sentinel " HOST ":%d", port);
    announce("\n%s is serving, with its data and logs in %s\n\n"
             "  primary    %s\n"
             "  sentinels  " HOST ":%d " HOST ":%d " HOST ":%d\n\n"
             "  picket call%s SET greeting hello\n"
             "  picket status%s\n"
             "  redis-cli -p %d\n\n"
             "Ctrl-C stops it.",
             options->name, options->directory, address_format(&survey->primary->address).text,
             port, port + 1, port + 2, flag, flag, survey->primary->address.port);
}

static void wait_until_serving(struct supervisor *supervisor)
{
    int64_t slow_at_ms = clock_now_ms() + SLOW_START_MS;
    int64_t settled_at_ms = INT64_MAX;

    while (!supervisor->has_served && !supervisor->stopping) {
        struct survey *survey = survey_take(&supervisor->options);
        struct findings findings = diagnose(survey);
        int64_t now_ms = clock_now_ms();
        struct buffer problems = {0};

        settled_at_ms = survey->primary ? MIN(settled_at_ms, now_ms + SETTLE_MS) : INT64_MAX;
        supervisor->has_served = findings.health == HEALTH_WHOLE || now_ms >= settled_at_ms;
        if (survey->primary && supervisor->has_served)
            say_how_to_connect(&supervisor->options, survey);
        if (supervisor->has_served || now_ms >= slow_at_ms) {
            findings_list_problems(&findings, &problems);
            text_flush(&problems);
            slow_at_ms = INT64_MAX;
        }
        findings_release(&findings);
        survey_free(survey);
        if (!supervisor->stopping)
            query_turn_until(clock_now_ms() + POLL_MS);
    }
}

/* Returns whether any was running, which is all that signal 0 does. */
static bool signal_all(struct supervisor *supervisor, int signal_number)
{
    bool any = false;

    for (int i = 0; i < SERVERS; i++) {
        child_signal(&supervisor->servers[i].child, signal_number);
        any |= supervisor->servers[i].child.pid != 0;
    }
    return any;
}

static void stop_all(struct supervisor *supervisor)
{
    int64_t kill_at_ms = clock_now_ms() + STOP_MS;

    signal_all(supervisor, SIGCONT);
    signal_all(supervisor, SIGTERM);
    while (signal_all(supervisor, clock_now_ms() < kill_at_ms ? 0 : SIGKILL))
        query_turn_until(clock_now_ms() + POLL_MS);
}

static void supervise(struct supervisor *supervisor)
{
    (void)signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        ev_signal_init(&supervisor->signals[i], on_stop_signal, stop_signals[i]);
        supervisor->signals[i].data = supervisor;
        ev_signal_start(EV_DEFAULT, &supervisor->signals[i]);
    }
    for (int i = 0; i < SERVERS; i++) {
        struct supervised *server = &supervisor->servers[i];

        server->supervisor = supervisor;
        server->child.exited = on_server_exit;
        timer_init(&server->restart, start_server, server);
        start_server(server);
    }
    wait_until_serving(supervisor);
    while (!supervisor->stopping)
        ev_run(EV_DEFAULT, EVRUN_ONCE);
    stop_all(supervisor);
}

static int run_up(const struct options *options)
{
    static struct supervisor supervisor; /* its signal watchers last until the exit */
    struct error error;

    supervisor.options = *options;
    if (prepare(&supervisor, &error))
        supervise(&supervisor);
    else
        give_up(&supervisor, &error);
    for (int i = 0; i < SERVERS; i++)
        buffer_release(&supervisor.servers[i].child.words);
    return supervisor.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct subcommand up_subcommand = {
    "up",
    run_up,
    FLAGS_UP,
    .summary = "Runs a group of 3 nodes and 3 sentinels on this machine.",
    .details = "A server that dies is started again after 3 s. Ctrl-C or SIGTERM stops them all.",
};
