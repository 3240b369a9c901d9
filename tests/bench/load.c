/* A load generator that costs less than the server that it measures, and checks every reply.
 *
 *     load PORT PID CONNECTIONS PIPELINE KEYS MS RATE TLS REQUEST REPLY END_REQUEST END_REPLY
 *
 * Each connection sends PIPELINE operations and END_REQUEST, then waits for all the replies. An
 * operation is REQUEST, in RESP, with a random number below KEYS in each run of '#', and another in
 * each run of '@'. It must be answered by REPLY, where '#' is the same and '?' stands for any
 * digits. It runs for MS milliseconds; with 0, each number is used once instead.
 *
 * Unless RATE is 0, that many batches are due each second. A batch's latency counts from when it
 * was due, so a stall is charged to all that it delays. If TLS is 1, it speaks that.
 *
 * Prints the operations done, the seconds taken, the CPU seconds that process PID used, and with a
 * RATE the 99th and 99.9th percentiles of latency in microseconds. */
#include "common/base/buffer.h"
#include "common/base/memory.h"
#include "common/base/random.h"
#include "tests/bench/generator.h"

#include <ctype.h>
#include <inttypes.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <sys/epoll.h>

enum { MAX_HOLES = 16, WIDEST_HOLE = 16, SILENCE_LIMIT_MS = 30000 };

/* Text, and where its runs of '#' and '@' are. */
struct pattern {
    struct bytes text;
    struct hole {
        size_t start, end;
    } holes[MAX_HOLES];
    size_t hole_count;
};

struct filler {
    char digits[WIDEST_HOLE];
};

struct load {
    uint64_t pipeline;
    uint64_t keys;
    double duration_s;
    double rate;
    SSL_CTX *tls;
    struct pattern request, reply;
    struct bytes end_request, end_reply;

    struct random random;
    struct buffer batch;
    uint64_t operations;
    struct buffer latencies_us; /* of double */
};

struct client {
    int socket;
    SSL *tls;
    double due_s;
    struct buffer expected; /* the replies to its batch */
    size_t matched;
    bool in_digits; /* a '?' has taken a digit, and may take more */
};

static struct pattern pattern_of(const char *text)
{
    struct pattern pattern = {.text = bytes_of(text)};

    for (size_t at = strcspn(text, "#@"); text[at]; at += strcspn(text + at, "#@")) {
        size_t end = at + strspn(text + at, text[at] == '#' ? "#" : "@");

        if (pattern.hole_count == MAX_HOLES || end - at > WIDEST_HOLE)
            errx(2, "a pattern may have %d runs of up to %d # or @", MAX_HOLES, WIDEST_HOLE);
        pattern.holes[pattern.hole_count++] = (struct hole){at, end};
        at = end;
    }
    return pattern;
}

static struct filler filler_of(uint64_t number)
{
    struct filler filler;

    memset(filler.digits, '0', WIDEST_HOLE);
    for (size_t at = WIDEST_HOLE; number && at; number /= 10)
        filler.digits[--at] = (char)('0' + number % 10);
    return filler;
}

static void pattern_append(const struct pattern *pattern, const struct filler *number,
                           const struct filler *other, struct buffer *out)
{
    char *copy = buffer_reserve(out, pattern->text.length);

    buffer_commit(out, bytes_put(copy, pattern->text));
    for (const struct hole *hole = pattern->holes; hole < pattern->holes + pattern->hole_count;
         hole++) {
        const struct filler *filler = pattern->text.data[hole->start] == '#' ? number : other;
        size_t width = hole->end - hole->start;

        memcpy(copy + hole->start, filler->digits + WIDEST_HOLE - width, width);
    }
}

/* False if the load is over. */
static bool send_batch(struct load *load, struct client *client, double elapsed_s)
{
    bool timed = load->duration_s > 0;
    bool has_other = strchr(load->request.text.data, '@');
    uint64_t count = timed ? load->pipeline : MIN(load->pipeline, load->keys - load->operations);

    if (count == 0 || (timed && elapsed_s >= load->duration_s))
        return false;
    load->batch.length = client->expected.length = client->matched = 0;
    for (; count > 0; count--, load->operations++) {
        struct filler number =
            filler_of(timed ? random_below(&load->random, load->keys) : load->operations);
        struct filler other = filler_of(has_other ? random_below(&load->random, load->keys) : 0);

        pattern_append(&load->request, &number, &other, &load->batch);
        pattern_append(&load->reply, &number, &other, &client->expected);
    }
    buffer_append(&load->batch, load->end_request);
    buffer_append(&client->expected, load->end_reply);

    ssize_t sent = client->tls ? SSL_write(client->tls, load->batch.data, (int)load->batch.length)
                               : write(client->socket, load->batch.data, load->batch.length);

    if (sent != (ssize_t)load->batch.length)
        err(1, "cannot send");
    return true;
}

/* Checks what has arrived. True once the whole batch is answered. */
static bool receive(struct client *client)
{
    static char input[1 << 16];
    ssize_t length = client->tls ? SSL_read(client->tls, input, sizeof(input))
                                 : read(client->socket, input, sizeof(input));
    struct bytes expected = bytes_after(buffer_bytes(&client->expected), client->matched);
    size_t at = 0;

    if (client->tls && SSL_get_error(client->tls, (int)length) == SSL_ERROR_WANT_READ)
        return false; /* a session ticket */
    if (length <= 0)
        errx(1, "the server closed a connection");
    if (!client->in_digits && !memchr(input, '?', (size_t)length) &&
        bytes_starts_with(expected, (struct bytes){input, (size_t)length}))
        at = (size_t)length;
    for (ssize_t i = (ssize_t)at; i < length; i++) {
        if (client->in_digits && isdigit((unsigned char)input[i]))
            continue;
        client->in_digits =
            at < expected.length && expected.data[at] == '?' && isdigit((unsigned char)input[i]);
        if (!client->in_digits && (at == expected.length || input[i] != expected.data[at]))
            errx(1, "wrong reply: got \"%.*s\", expected \"%.*s\"", (int)MIN(length - i, 128),
                 input + i, BYTES_SHOWN(bytes_after(expected, at)));
        at++;
    }
    client->matched += at;
    return at == expected.length;
}

static void dial(const struct load *load, struct client *client, uint16_t port, int poller)
{
    struct epoll_event event = {EPOLLIN, {.ptr = client}};

    client->socket = connect_to(port);
    if (client->socket < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, client->socket, &event) != 0)
        err(1, "cannot connect to port %u", port);
    if (!load->tls)
        return;
    client->tls = SSL_new(load->tls);
    SSL_clear_mode(client->tls, SSL_MODE_AUTO_RETRY);
    if (!SSL_set_fd(client->tls, client->socket) || SSL_connect(client->tls) != 1)
        errx(1, "port %u refuses TLS", port);
}

static void run_flat_out(struct load *load, struct client *clients, size_t count, int poller)
{
    double start_s = seconds_on(CLOCK_MONOTONIC);
    size_t busy = 0;

    for (size_t i = 0; i < count; i++)
        busy += send_batch(load, &clients[i], 0);
    while (busy > 0) {
        struct epoll_event events[64];
        int ready = epoll_wait(poller, events, COUNT_OF(events), SILENCE_LIMIT_MS);
        double elapsed_s = seconds_on(CLOCK_MONOTONIC) - start_s;

        if (ready <= 0)
            errx(1, "no reply for %d ms", SILENCE_LIMIT_MS);
        for (int i = 0; i < ready; i++)
            if (receive(events[i].data.ptr) && !send_batch(load, events[i].data.ptr, elapsed_s))
                busy--;
    }
}

/* The clients take turns. It spins, so that no wake-up of its own is counted. */
static void run_paced(struct load *load, struct client *clients, size_t count, int poller)
{
    size_t total = (size_t)(load->duration_s * load->rate);
    double start_s = seconds_on(CLOCK_MONOTONIC);

    for (size_t sent = 0; BUFFER_COUNT(&load->latencies_us, double) < total;) {
        struct client *next = &clients[sent % count];
        double due_s = start_s + (double)sent / load->rate;
        double late_s = seconds_on(CLOCK_MONOTONIC) - due_s;
        struct epoll_event event;

        if (late_s * 1000 > SILENCE_LIMIT_MS)
            errx(1, "the server is %d ms behind", SILENCE_LIMIT_MS);
        if (sent < total && late_s >= 0 && next->matched == next->expected.length) {
            next->due_s = due_s;
            sent += send_batch(load, next, 0);
        }
        if (epoll_wait(poller, &event, 1, 0) == 1 && receive(event.data.ptr)) {
            const struct client *done = event.data.ptr;

            BUFFER_PUSH(&load->latencies_us, double,
                        (seconds_on(CLOCK_MONOTONIC) - done->due_s) * 1e6);
        }
    }
}

static int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;

    return (a > b) - (a < b);
}

static void print_percentiles(struct buffer *latencies_us)
{
    double *items = BUFFER_ITEMS(latencies_us, double);
    size_t count = BUFFER_COUNT(latencies_us, double);

    qsort(items, count, sizeof(*items), compare_doubles);
    printf("%.1f %.1f\n", items[count * 99 / 100], items[count * 999 / 1000]);
}

static void run(struct load *load, uint16_t port, size_t client_count, clockid_t server_cpu)
{
    if (!client_count)
        errx(2, "it needs a connection");

    struct client *clients = memory_zeroed(client_count, sizeof(*clients));
    int poller = epoll_create1(0);

    for (size_t i = 0; i < client_count; i++)
        dial(load, &clients[i], port, poller);

    double start_s = seconds_on(CLOCK_MONOTONIC);
    double start_cpu_s = seconds_on(server_cpu);

    (load->rate > 0 ? run_paced : run_flat_out)(load, clients, client_count, poller);
    printf("%" PRIu64 " %.6f %.6f\n", load->operations, seconds_on(CLOCK_MONOTONIC) - start_s,
           seconds_on(server_cpu) - start_cpu_s);
    if (load->latencies_us.length)
        print_percentiles(&load->latencies_us);
    for (size_t i = 0; i < client_count; i++)
        buffer_release(&clients[i].expected);
    memory_free(clients);
}

int main(int argc, char **argv)
{
    clockid_t server_cpu;

    if (argc != 13)
        errx(2, "takes 12 arguments; see the top of tests/bench/load.c");
    if (clock_getcpuclockid((pid_t)number_of(argv[2]), &server_cpu) != 0)
        errx(1, "there is no process %s", argv[2]);

    struct load load = {
        .pipeline = number_of(argv[4]),
        .keys = number_of(argv[5]),
        .duration_s = (double)number_of(argv[6]) / 1000,
        .rate = (double)number_of(argv[7]),
        .tls = number_of(argv[8]) ? SSL_CTX_new(TLS_client_method()) : NULL,
        .request = pattern_of(argv[9]),
        .reply = pattern_of(argv[10]),
        .end_request = bytes_of(argv[11]),
        .end_reply = bytes_of(argv[12]),
        .random = {(uint64_t)getpid()},
    };

    run(&load, (uint16_t)number_of(argv[1]), number_of(argv[3]), server_cpu);
    buffer_release(&load.batch);
    buffer_release(&load.latencies_us);
    return 0;
}
