#include "common/io/connection.h"

#include "common/base/memory.h"
#include "common/io/dial.h"
#include "common/io/resolve.h"
#include "common/io/tls.h"
#include "common/io/tls_context.h"
#include "common/io/turn.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    READ_BYTES = 64 * 1024,
    LARGEST_READ = 1024 * 1024,  /* one connection's share of a turn */
    LARGEST_WRITE = 1024 * 1024, /* likewise */
    MOST_PARTS = 64,
    KEEPALIVE_SECONDS = 300,
    PROBES = 3,
};

struct connection {
    const struct connection_handlers *handlers; /* null once it is closed */
    void *owner;
    struct dial *dial;
    struct tls *tls; /* null for a plain one */
    ev_io readable;  /* its descriptor is -1 unless connected */
    ev_io writable;
    struct deferred read, send;
    struct buffer input;
    struct output output;
    uint64_t held_from;
    bool reading;
    bool receiving; /* `received` is running */
};

/* An input buffer that no connection needs between reads. One buffer, hot in the cache, then serves
 * all that get whole requests, and an idle connection holds none. */
static struct buffer spare_input;

static void give_up_input(struct connection *connection)
{
    buffer_clear(&connection->input);
    if (connection->input.capacity > spare_input.capacity) { /* it takes more in one read */
        buffer_release(&spare_input);
        spare_input = connection->input;
        connection->input = (struct buffer){0};
    }
    buffer_release(&connection->input);
}

static void destroy(struct connection *connection)
{
    give_up_input(connection);
    output_release(&connection->output);
    memory_free(connection);
}

static ssize_t send_parts(int fd, const struct bytes *parts, size_t count)
{
    struct iovec vector[MOST_PARTS];

    if (count <= 1)
        return count ? send(fd, parts[0].data, parts[0].length, MSG_NOSIGNAL) : 0;
    for (size_t i = 0; i < count; i++)
        vector[i] = (struct iovec){(void *)parts[i].data, parts[i].length};
    return sendmsg(fd, &(struct msghdr){.msg_iov = vector, .msg_iovlen = count}, MSG_NOSIGNAL);
}

/* Returns the number of bytes written, or -1. */
static ssize_t write_some(struct connection *connection)
{
    struct output *output = &connection->output;
    struct bytes parts[MOST_PARTS];
    uint64_t end = MIN(connection->held_from, output->start + LARGEST_WRITE);
    size_t count = output_peek(output, end, parts, MOST_PARTS);
    int fd = connection_fd(connection);

    if (fd < 0)
        return 0;

    ssize_t written = UNLIKELY(connection->tls) ? tls_send(connection->tls, parts, count)
                                                : send_parts(fd, parts, count);

    if (written <= 0)
        return !written || errno == EAGAIN || errno == EINTR ? 0 : -1;
    output_consume(output, (size_t)written);
    return written;
}

void connection_close(struct connection *connection)
{
    int fd = connection_fd(connection);

    ev_io_stop(EV_DEFAULT, &connection->readable);
    ev_io_stop(EV_DEFAULT, &connection->writable);
    deferred_cancel(&connection->read);
    deferred_cancel(&connection->send);
    connection->handlers = NULL;
    if (connection->receiving)
        return; /* deliver() comes back */
    write_some(connection);
    if (connection->dial)
        dial_cancel(connection->dial);
    if (connection->tls)
        tls_free(connection->tls);
    if (fd >= 0)
        close(fd);
    destroy(connection);
}

static void fail(struct connection *connection, int code, const struct error *cause)
{
    const struct connection_handlers *handlers = connection->handlers;
    void *owner = connection->owner;

    connection->held_from = connection->output.start;
    connection_close(connection);
    handlers->closed(owner, code, cause);
}

static void fail_with(struct connection *connection, int code)
{
    struct error cause;

    error_set(&cause, "%s", code ? strerror(code) : "closed by the other side");
    if (connection->tls && tls_problem(connection->tls)) {
        cause = *tls_problem(connection->tls);
        code = EPROTO;
    }
    fail(connection, code, &cause);
}

static bool has_sendable(const struct connection *connection)
{
    const struct output *output = &connection->output;
    bool has_bytes = output->start < MIN(connection->held_from, output_end(output));

    return UNLIKELY(connection->tls) ? tls_wants_to_send(connection->tls, has_bytes) : has_bytes;
}

static void flush(void *context)
{
    struct connection *connection = context;
    ssize_t written = write_some(connection);

    if (written < 0) {
        fail_with(connection, errno);
        return;
    }
    if (has_sendable(connection) && connection_fd(connection) >= 0)
        ev_io_start(EV_DEFAULT, &connection->writable);
    else if (ev_is_active(&connection->writable))
        ev_io_stop(EV_DEFAULT, &connection->writable);
    if (written && connection->handlers->sent)
        connection->handlers->sent(connection->owner);
}

static void on_writable(struct ev_loop *loop, ev_io *writable, int events)
{
    connection_send(CONTAINER_OF(writable, connection, writable));
}

static void deliver(struct connection *connection)
{
    connection->receiving = true;
    if (connection->input.length)
        connection->handlers->received(connection->owner, &connection->input);
    connection->receiving = false;
    if (!connection->handlers)
        connection_close(connection);
    else if (!connection->input.length)
        give_up_input(connection);
}

/* `count` and errno are as recv() left them. */
static void take_read(struct connection *connection, ssize_t count)
{
    if (count > 0) {
        connection->input.length += (size_t)count;
        deliver(connection);
    } else if (count == 0 && connection->handlers->input_ended &&
               output_length(&connection->output)) {
        connection_set_reading(connection, false);
        connection->handlers->input_ended(connection->owner);
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        fail_with(connection, count ? errno : 0);
    }
}

static void read_tls(struct connection *connection, char *end, size_t room)
{
    bool was_ready = tls_is_ready(connection->tls);
    ssize_t count = tls_receive(connection->tls, end, room);
    int code = errno;

    if (has_sendable(connection)) /* the handshake's next step, or what has waited for its last */
        connection_send(connection);
    if (count <= 0 && !connection->input.length)
        give_up_input(connection);
    if (was_ready || !tls_is_ready(connection->tls)) {
        errno = code;
        take_read(connection, count);
        return;
    }
    connection->receiving = true; /* so that a close waits for deliver() */
    if (connection->handlers->connected)
        connection->handlers->connected(connection->owner);
    if (connection->handlers && count > 0)
        connection->input.length += (size_t)count;
    deliver(connection); /* the next read finds an end or a failure again */
}

static void read_some(void *context)
{
    struct connection *connection = context;
    struct buffer *input = &connection->input;

    if (connection->receiving) /* a handler that takes long is running the loop meanwhile */
        return;
    if (!input->data) {
        *input = spare_input;
        spare_input = (struct buffer){0};
    }

    char *end = buffer_reserve(input, input->data ? READ_BYTES / 2 : READ_BYTES);
    size_t room = MIN(input->capacity - input->length, LARGEST_READ);

    if (UNLIKELY(connection->tls))
        read_tls(connection, end, room);
    else
        take_read(connection, recv(connection_fd(connection), end, room, 0));
}

/* libev calls the newest event first. Putting each read off by a stage reverses that, so that
 * sockets are read in the order in which they became ready. */
static void on_readable(struct ev_loop *loop, ev_io *readable, int events)
{
    struct connection *connection = CONTAINER_OF(readable, connection, readable);

    if (connection->receiving)
        return;
    if (events & EV_CUSTOM) /* the socket will still be readable in the next turn */
        deliver(connection);
    else
        deferred_schedule(&connection->read);
}

void connection_set_keepalive(struct connection *connection, int seconds)
{
    int fd = connection_fd(connection);

    setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){seconds > 0}, sizeof(int));
    if (!seconds)
        return;
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &seconds, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPINTVL, &(int){MAX(seconds / PROBES, 1)}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_KEEPCNT, &(int){PROBES}, sizeof(int));
}

static void attach(struct connection *connection, int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    ev_io_set(&connection->readable, fd, EV_READ);
    ev_io_set(&connection->writable, fd, EV_WRITE);
    connection_set_reading(connection, connection->reading);
    if (connection->tls)
        tls_start(connection->tls, fd);
}

static struct connection *create(const struct connection_handlers *handlers, void *owner)
{
    struct connection *connection = NEW(connection);

    connection->handlers = handlers;
    connection->owner = owner;
    connection->held_from = UINT64_MAX;
    connection->reading = true;
    ev_io_init(&connection->readable, on_readable, -1, EV_READ);
    ev_set_priority(&connection->readable, TURN_NOTICE);
    ev_io_init(&connection->writable, on_writable, -1, EV_WRITE);
    deferred_init(&connection->read, TURN_RUN, read_some, connection);
    deferred_init(&connection->send, TURN_SEND, flush, connection);
    return connection;
}

struct connection *connection_adopt(int fd, bool has_tls,
                                    const struct connection_handlers *handlers, void *owner)
{
    struct connection *connection = create(handlers, owner);

    connection->tls = has_tls ? tls_new(NULL) : NULL;
    attach(connection, fd);
    return connection;
}

static void on_dialled(void *owner, int fd, int code, const struct error *error)
{
    struct connection *connection = owner;

    connection->dial = NULL;
    if (fd < 0) {
        fail(connection, code, error);
        return;
    }
    attach(connection, fd);
    connection_set_keepalive(connection, KEEPALIVE_SECONDS);
    connection_send(connection);
    if (connection->handlers->connected && !connection->tls)
        connection->handlers->connected(connection->owner);
}

static struct connection *dial(const struct address *address, bool has_tls,
                               const struct connection_handlers *handlers, void *owner)
{
    struct connection *connection = create(handlers, owner);

    connection->tls = has_tls ? tls_new(address) : NULL;
    connection->dial = dial_start(address, on_dialled, connection);
    return connection;
}

struct connection *connection_dial(const struct address *address,
                                   const struct connection_handlers *handlers, void *owner)
{
    return dial(address, tls_context()->dials, handlers, owner);
}

struct connection *connection_dial_to_migrate(const struct address *address,
                                              const struct connection_handlers *handlers,
                                              void *owner)
{
    return dial(address, tls_context()->dialling != NULL, handlers, owner);
}

void connection_hand_over(struct connection *connection, const struct connection_handlers *handlers,
                          void *owner)
{
    connection->handlers = handlers;
    connection->owner = owner;
    connection_set_reading(connection, true);
    connection_replay_input(connection);
}

struct output *connection_output(struct connection *connection)
{
    return &connection->output;
}

void connection_send(struct connection *connection)
{
    if (connection->handlers)
        deferred_schedule(&connection->send);
}

void connection_send_now(struct connection *connection)
{
    write_some(connection);
    if (has_sendable(connection)) /* also after an error, which the next write reports */
        connection_send(connection);
}

void connection_hold(struct connection *connection, uint64_t position)
{
    connection->held_from = position;
    if (has_sendable(connection))
        connection_send(connection);
}

void connection_stop_sending(struct connection *connection)
{
    shutdown(connection_fd(connection), SHUT_WR);
}

void connection_set_reading(struct connection *connection, bool reading)
{
    connection->reading = reading;
    if (!reading) {
        int pending = ev_clear_pending(EV_DEFAULT, &connection->readable);

        ev_io_stop(EV_DEFAULT, &connection->readable);
        deferred_cancel(&connection->read);
        if (pending & EV_CUSTOM)
            connection_replay_input(connection);
    } else if (connection_fd(connection) >= 0) {
        ev_io_start(EV_DEFAULT, &connection->readable);
    }
}

void connection_replay_input(struct connection *connection)
{
    if (connection->input.length)
        ev_feed_event(EV_DEFAULT, &connection->readable, EV_CUSTOM);
}

const struct buffer *connection_input(const struct connection *connection)
{
    return &connection->input;
}

size_t connection_input_length(const struct connection *connection)
{
    return connection->input.length;
}

void connection_certified_name(const struct connection *connection, struct buffer *out)
{
    if (connection->tls)
        tls_common_name(connection->tls, out);
}

int connection_fd(const struct connection *connection)
{
    return connection->readable.fd;
}

bool connection_is_unix(const struct connection *connection)
{
    int family = AF_UNSPEC;

    getsockopt(connection_fd(connection), SOL_SOCKET, SO_DOMAIN, &family,
               &(socklen_t){sizeof(family)});
    return family == AF_UNIX;
}

static struct address unix_address(const struct connection *connection)
{
    struct sockaddr_un name = {0};
    struct address address = {0};

    getsockname(connection_fd(connection), (struct sockaddr *)&name, &(socklen_t){sizeof(name)});
    memcpy(address.host, name.sun_path, sizeof(name.sun_path));
    return address;
}

struct address connection_local_address(const struct connection *connection)
{
    union endpoint endpoint = {0};

    getsockname(connection_fd(connection), &endpoint.any, &(socklen_t){sizeof(endpoint)});
    return endpoint.any.sa_family == AF_UNIX ? unix_address(connection)
                                             : endpoint_address(&endpoint);
}

struct address connection_remote_address(const struct connection *connection)
{
    union endpoint endpoint = {0};

    getpeername(connection_fd(connection), &endpoint.any, &(socklen_t){sizeof(endpoint)});
    return endpoint.any.sa_family == AF_UNIX ? unix_address(connection)
                                             : endpoint_address(&endpoint);
}
