/* The counterpart of sentinel/driver, and of a node's PROBE and TAKEOVER. */
#include "tests/sim/sentinel/sentinels.h"

#include "common/base/assert.h"
#include "common/base/memory.h"

#include <inttypes.h>
#include <stdio.h>

enum { FILE_ID, FILE_GROUP };
enum { LANE_PEER, LANE_SEED };

/* The first byte of a request. */
enum { REQUEST_PROBE = 'P', REQUEST_TAKEOVER = 'T', REQUEST_OPINION = 'O' };

static void answer_as_node(struct sim_host *host, unsigned from, unsigned lane,
                           struct bytes request)
{
    struct watched_group *world = sim_world(host->sim);
    struct sim_node *node = host->data;
    unsigned self = node->config.self;
    struct report *report = &world->memories[self].report;
    struct takeover takeover;
    struct probe probe;
    struct error error;

    sim_node_report(node, report);
    if (request.data[0] == REQUEST_TAKEOVER) {
        ASSERT(takeover_decode(bytes_after(request, 1), &takeover, &error));

        bool stands = takeover_applies(&takeover, report, &error) &&
                      sim_node_take_over(node, takeover.above_epoch, &error);

        world->takeovers += stands;
        sim_count(host->sim, stands ? "takeovers" : "refused takeovers");
        sim_trace(host, "takeover: %s", stands ? "stands" : error.text);
        return;
    }
    if (world->memories[self].starts != host->starts)
        world->memories[self].watchers = (struct watchers){0};
    world->memories[self].starts = host->starts;
    if (sim_uses_codec(host->sim))
        ASSERT(probe_decode(bytes_after(request, 1), &probe, &error));
    else
        memcpy(&probe, request.data + 1, sizeof(probe));
    watchers_answer(&world->memories[self].watchers, &probe, sim_now_ms(host), report);
    sim_send_record(host, from, lane, report_fields, report);
}

static unsigned host_named(struct sim *sim, const struct address *address)
{
    unsigned id = 0;

    while (strcmp(sim_host(sim, id)->name, address->host) != 0)
        id++;
    return id;
}

/* Two sentinels ask each other, so each direction has a lane. */
static unsigned opinion_lane(unsigned asker, unsigned asked)
{
    return asker < asked ? 1 : 2;
}

static void write_probe(const struct sim_sentinel *sentinel, struct buffer *request)
{
    struct probe probe = {watch_identity(&sentinel->group.watch), {.address.port = 26379}};

    memcpy(probe.sender.id, sentinel->group.fellows.own_id, sizeof(probe.sender.id));
    memcpy(probe.sender.address.host, sentinel->host->name, sizeof(sentinel->host->name));
    if (sim_uses_codec(sentinel->host->sim))
        probe_encode(&probe, request);
    else
        BUFFER_PUSH(request, struct probe, probe);
}

static void send_question(struct sim_sentinel *sentinel, unsigned link)
{
    struct buffer *request = &((struct watched_group *)sim_world(sentinel->host->sim))->request;
    const struct sim_line *line = &sentinel->lines[link];

    buffer_clear(request);
    buffer_append_byte(request, link_is_fellow(link) ? REQUEST_OPINION : REQUEST_PROBE);
    if (!link_is_fellow(link))
        write_probe(sentinel, request);
    sim_send(sentinel->host, line->host, line->lane, buffer_bytes(request));
}

static void ask(struct sim_sentinel *sentinel, unsigned link)
{
    struct sim_host *host = sentinel->host;
    struct sim_line *line = &sentinel->lines[link];

    if (line->state == LINE_UP) {
        send_question(sentinel, link);
        return;
    }
    ASSERT(line->state == LINE_CLOSED);
    line->state = LINE_DIALLING;
    line->host = host_named(host->sim, group_link_address(&sentinel->group, link));
    line->lane = link == LINK_SEED ? LANE_SEED : LANE_PEER;
    if (link_is_fellow(link))
        line->lane = opinion_lane(host->id, line->host);
    sentinel->links[line->host][line->lane] = link;
    if (line->host != host->id) /* or its predecessor's address: the kernel has no loopback */
        sim_dial(host, line->host, line->lane);
}

static void carry_out(struct sim_sentinel *sentinel, const struct sentinel_order *order)
{
    struct sim_host *host = sentinel->host;
    struct sim_line *line = &sentinel->lines[order->link];
    struct buffer record = {0};

    if (order->kind == SENTINEL_PROBE || order->kind == SENTINEL_ASK_OPINION) {
        ask(sentinel, order->link);
        return;
    }
    if (order->kind == SENTINEL_TAKEOVER) {
        ASSERT(line->state == LINE_UP);
        buffer_append_byte(&record, REQUEST_TAKEOVER);
        takeover_encode(&order->takeover, &record);
        sim_send(host, line->host, line->lane, buffer_bytes(&record));
    } else if (order->kind == SENTINEL_HANG_UP) {
        if (line->state != LINE_CLOSED && line->host != host->id)
            sim_close(host, line->host, line->lane);
        line->state = LINE_CLOSED;
    } else if (order->kind == SENTINEL_SAVE) {
        struct group_durable durable = group_durable(&sentinel->group);

        wire_encode(group_durable_fields, &durable, &record);
        sim_file_replace(host, FILE_GROUP, buffer_bytes(&record), 0);
    }
    if (sim_is_tracing(host->sim)) {
        buffer_clear(&record);
        sentinel_order_print(order, &record);
        sim_trace(host, "%s", buffer_string(&record));
    }
    buffer_release(&record);
}

static void obey(struct sim_sentinel *sentinel, struct sentinel_orders *orders)
{
    int64_t grain_ms = ((struct watched_group *)sim_world(sentinel->host->sim))->timer_grain_ms;
    const struct sentinel_order *order;

    for (size_t i = 0; (order = sentinel_orders_at(orders, i)); i++)
        carry_out(sentinel, order);
    sentinel_orders_release(orders);
    sim_wake_at(sentinel->host, 0, (sentinel->group.wake_ms + grain_ms - 1) / grain_ms * grain_ms);
}

static void start(struct sim_host *host)
{
    struct sim_sentinel *sentinel = host->data;
    struct random *random = sim_random(host->sim);
    struct group_durable durable = {0};
    char id[REPORT_ID_LENGTH + 1] = "";

    if (!sim_file_exists(host, FILE_ID)) {
        (void)snprintf(id, sizeof(id), "%016" PRIx64 "%024d", random_next(random), 0);
        sim_file_set(host, FILE_ID, bytes_of(id));
    }
    bytes_put(id, sim_file_read(host, FILE_ID));
    if (sim_file_exists(host, FILE_GROUP))
        sim_decode(host, sim_file_read(host, FILE_GROUP), group_durable_fields, &durable);
    memset(sentinel->lines, 0, sizeof(sentinel->lines));
    group_init(&sentinel->group, &sentinel->config, &durable, id, random_next(random),
               sim_now_ms(host));
    sim_wake_at(host, 0, sentinel->group.wake_ms);
}

static void timer(struct sim_host *host, unsigned which)
{
    struct sim_sentinel *sentinel = host->data;
    struct sentinel_orders orders = {0};

    group_tick(&sentinel->group, sim_now_ms(host), &orders);
    obey(sentinel, &orders);
}

/* False for a link that another sentinel has made to this one. */
static bool find_link(const struct sim_sentinel *sentinel, unsigned other, unsigned lane,
                      unsigned *link)
{
    *link = sentinel->links[other][lane];

    const struct sim_line *line = &sentinel->lines[*link];

    return line->state != LINE_CLOSED && line->host == other && line->lane == lane;
}

static void link_up(struct sim_host *host, unsigned other, unsigned lane)
{
    struct sim_sentinel *sentinel = host->data;
    unsigned link;

    if (find_link(sentinel, other, lane, &link)) {
        sentinel->lines[link].state = LINE_UP;
        send_question(sentinel, link);
    }
}

static void link_down(struct sim_host *host, unsigned other, unsigned lane)
{
    struct sim_sentinel *sentinel = host->data;
    struct sentinel_orders orders = {0};
    unsigned link;

    if (!find_link(sentinel, other, lane, &link))
        return;

    bool refused =
        sentinel->lines[link].state == LINE_DIALLING && !sim_host(host->sim, other)->running;

    sentinel->lines[link].state = LINE_CLOSED;
    group_take_failure(&sentinel->group, link, refused, sim_now_ms(host), &orders);
    obey(sentinel, &orders);
}

static void message(struct sim_host *host, unsigned from, unsigned lane, struct bytes payload)
{
    struct sim_sentinel *sentinel = host->data;
    struct sentinel_orders orders = {0};
    struct opinion opinion;
    struct report report;
    struct error error;
    unsigned link;

    if (!find_link(sentinel, from, lane, &link)) {
        opinion = group_opinion(&sentinel->group);
        sim_send_record(host, from, lane, opinion_fields, &opinion);
        return;
    }
    if (link_is_fellow(link)) {
        sim_decode(host, payload, opinion_fields, &opinion);
        ASSERT(!sim_uses_codec(host->sim) || opinion_decode(payload, &opinion, &error));
        group_take_opinion(&sentinel->group, link, &opinion, sim_now_ms(host), &orders);
    } else {
        sim_decode(host, payload, report_fields, &report);
        ASSERT(!sim_uses_codec(host->sim) || report_decode(payload, &report, &error));
        group_take_report(&sentinel->group, link, &report, sim_now_ms(host), &orders);
    }
    obey(sentinel, &orders);
}

struct sim_sentinel *watched_group_add_sentinel(struct watched_group *world, unsigned quorum)
{
    static const struct sim_program program = {start, NULL, timer, link_up, link_down, message};
    const struct peer_list *peers = &world->nodes.peers;
    char name[16];

    ASSERT(world->sentinel_count < SIM_MAX_SENTINELS);

    struct sim_sentinel *sentinel = &world->sentinels[world->sentinel_count];

    (void)snprintf(name, sizeof(name), "s%u", world->sentinel_count++);
    sentinel->config = (struct watch_config){
        "g", peers->at[sim_between(world->sim, 0, peers->count - 1)], quorum, 1000};
    sentinel->host = sim_add_host(world->sim, name, &program, sentinel);
    return sentinel;
}

struct watched_group *watched_group_new(struct sim *sim, unsigned peer_count,
                                        unsigned sentinel_count, unsigned quorum)
{
    struct watched_group *world = NEW(watched_group);

    world->sim = sim;
    world->timer_grain_ms = 1;
    sim_set_world(sim, world);
    sim_nodes_init(&world->nodes, sim, peer_count);
    world->nodes.on_outsider = answer_as_node;
    while (world->sentinel_count < sentinel_count)
        watched_group_add_sentinel(world, quorum);
    return world;
}

struct sim_node *watched_group_named_primary(struct watched_group *world)
{
    struct sim_node *primary = sim_nodes_serving(&world->nodes);

    for (unsigned i = 0; primary && i < world->sentinel_count; i++) {
        const struct watch *watch = &world->sentinels[i].group.watch;

        if (world->sentinels[i].host->running &&
            (watch_primary_fault(watch) ||
             !address_equal(watch_primary_address(watch),
                            &world->nodes.peers.at[primary->config.self])))
            return NULL;
    }
    return primary;
}
