#include "sentinel/driver/requests.h"

#include "common/base/number.h"

static void send_probe(struct line *line, const struct watch *watch,
                       const struct sentinel_card *own)
{
    struct buffer record = {0};

    probe_encode(&(struct probe){watch_identity(watch), *own}, &record);
    line_send(line, ARGV(BYTES("PROBE"), buffer_bytes(&record)), LINE_ANSWER);
    buffer_release(&record);
}

/* RESP3 lets one connection both subscribe and publish. */
static void send_hello(struct line *line, const struct watch *watch, unsigned node,
                       const struct sentinel_card *own)
{
    const struct roster *roster = &watch->roster;
    struct hello hello = {*own, roster->highest_epoch, bytes_of(watch->config.name),
                          *watch_primary_address(watch), roster->epoch};
    struct buffer message = {0};

    if (!line->has_asked) {
        line_send(line, ARGV(BYTES("HELLO"), BYTES("3")), LINE_SETUP);
        line_send(line, ARGV(BYTES("SUBSCRIBE"), BYTES(HELLO_CHANNEL)), LINE_SETUP);
    }
    hello_format(&hello, &message);
    line_send(line,
              WATCHED(watch, node).trusted
                  ? ARGV(BYTES("PUBLISH"), BYTES(HELLO_CHANNEL), buffer_bytes(&message))
                  : ARGV(BYTES("PING")),
              LINE_ANSWER);
    buffer_release(&message);
}

/* Only a fellow that is lost is also told where the primary is, and only while that serves. */
static void ask_opinion(struct line *line, const struct watch *watch, const struct fellow *fellow)
{
    struct address_text primary =
        address_format(roster_address(&watch->roster, watch->roster.primary));
    struct args question = ARGV(BYTES("SENTINEL"), BYTES("OPINION"), bytes_of(watch->config.name),
                                bytes_of(primary.text));

    if (!fellow->lost || watch_primary_fault(watch))
        question.count--;
    line_send(line, question, LINE_ANSWER);
}

void requests_ask(struct line *line, const struct group *group, unsigned link,
                  const struct sentinel_card *own)
{
    const struct watch *watch = &group->watch;

    switch (link_question(link)) {
    case SENTINEL_PROBE:
        send_probe(line, watch, own);
        break;
    case SENTINEL_ASK_OPINION:
        ask_opinion(line, watch, &group->fellows.all[link - LINK_FIRST_FELLOW]);
        break;
    case SENTINEL_HELLO:
        send_hello(line, watch, node_of_hello_link(link), own);
        break;
    default:
        line_send(line, ARGV(BYTES("INFO")), LINE_ANSWER);
    }
}

static void send_takeover(struct line *line, const struct takeover *takeover)
{
    struct buffer record = {0};

    takeover_encode(takeover, &record);
    line_send(line, ARGV(BYTES("TAKEOVER"), buffer_bytes(&record)), LINE_STATUS);
    buffer_release(&record);
}

static void send_handover(struct line *line, const struct watch *watch, unsigned target)
{
    if (!watch->roster.classic) {
        line_send(line, ARGV(BYTES("QUORUM"), BYTES("HANDOVER")), LINE_STATUS);
        return;
    }

    const struct address *to = &WATCHED(watch, target).listed_as;
    int64_t timeout_ms = MIN(watch->config.failover_timeout_ms, SWITCHOVER_CATCH_UP_MS);
    struct digits port, timeout;

    line_send(line,
              ARGV(BYTES("FAILOVER"), BYTES("TO"), bytes_of(to->host),
                   number_format(&port, to->port), BYTES("TIMEOUT"),
                   number_format(&timeout, timeout_ms)),
              LINE_STATUS);
}

static void close_clients(struct line *line)
{
    line_send(line, ARGV(BYTES("CLIENT"), BYTES("KILL"), BYTES("TYPE"), BYTES("normal")),
              LINE_STATUS);
    line_send(line, ARGV(BYTES("CLIENT"), BYTES("KILL"), BYTES("TYPE"), BYTES("pubsub")),
              LINE_STATUS);
}

/* Picket keeps its role in its state file. Redis has only its config. */
static void have_role_stored(struct line *line, const struct node_info *info)
{
    if (!info->is_picket)
        line_send(line, ARGV(BYTES("CONFIG"), BYTES("REWRITE")), LINE_STATUS);
}

/* Clients are closed first, or a blocked one would get -UNBLOCKED, on which workers exit. */
static void change_role(struct line *line, struct args command)
{
    line_send(line, ARGV(BYTES("MULTI")), LINE_STATUS);
    close_clients(line);
    line_send(line, command, LINE_STATUS);
    line_send(line, ARGV(BYTES("EXEC")), LINE_STATUS);
}

static void send_follow(struct line *line, const struct watch *watch,
                        const struct sentinel_order *order)
{
    const struct address *to = roster_address(&watch->roster, order->target);
    struct digits port;
    struct args follow = ARGV(BYTES("SLAVEOF"), bytes_of(to->host), number_format(&port, to->port));

    if (WATCHED(watch, order->link).info.handing_over) /* to a node that never took over */
        line_send(line, ARGV(BYTES("FAILOVER"), BYTES("ABORT")), LINE_STATUS);
    if (order->kind == SENTINEL_DEMOTE)
        change_role(line, follow);
    else
        line_send(line, follow, LINE_STATUS);
}

void requests_command(struct line *line, const struct group *group,
                      const struct sentinel_order *order)
{
    const struct watch *watch = &group->watch;

    switch (order->kind) {
    case SENTINEL_TAKEOVER:
        send_takeover(line, &order->takeover);
        return;
    case SENTINEL_HAND_OVER:
        send_handover(line, watch, order->target);
        return;
    case SENTINEL_PROMOTE:
        if (!WATCHED(watch, order->link).info.is_primary)
            change_role(line, ARGV(BYTES("SLAVEOF"), BYTES("NO"), BYTES("ONE")));
        break;
    case SENTINEL_CLOSE_CLIENTS:
        close_clients(line);
        break;
    default:
        send_follow(line, watch, order);
    }
    have_role_stored(line, &WATCHED(watch, order->link).info);
}
