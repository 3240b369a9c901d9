#include "sentinel/driver/monitor.h"

#include "common/base/memory.h"
#include "common/io/clock.h"
#include "common/io/identity.h"
#include "common/io/log.h"
#include "sentinel/driver/requests.h"

#include <errno.h>

static unsigned link_of(const struct line *line)
{
    const struct monitor *monitor = line->owner;

    return (unsigned)(line - monitor->lines);
}

static struct address_text address_of(const struct line *line)
{
    const struct monitor *monitor = line->owner;

    return address_format(group_link_address(&monitor->group, link_of(line)));
}

/* Those that only tell of discovery or of a replica's progress are left out, as in Redis. */
static void notify(const struct monitor *monitor, const struct sentinel_order *event)
{
    const char *script = monitor->settings->notification_script;
    struct bytes channel = bytes_of(event->channel);

    if (setting_is_given(script) && !event->repeated &&
        !bytes_starts_with(channel, BYTES("+slave")) && !bytes_is(channel, "+sentinel") &&
        !bytes_is(channel, "+convert-to-slave"))
        monitor->host->run_script(monitor->host->owner,
                                  ARGV(bytes_of(script), channel, buffer_bytes(&event->payload)));
}

/* The payload of +switch-master has the arguments, but for the role and the state. */
static void reconfigure_clients(struct monitor *monitor, struct bytes payload)
{
    const char *script = monitor->settings->reconfig_script;

    if (setting_is_given(script)) {
        struct bytes command[8] = {bytes_of(script), bytes_cut(&payload, ' '),
                                   bytes_of(monitor->has_led ? "leader" : "observer"),
                                   BYTES("start")};

        for (size_t i = 4; i < COUNT_OF(command); i++)
            command[i] = bytes_cut(&payload, ' ');
        monitor->host->run_script(monitor->host->owner, (struct args){command, COUNT_OF(command)});
    }
    monitor->has_led = false;
}

static void tell(struct monitor *monitor, const struct sentinel_order *event)
{
    struct bytes payload = buffer_bytes(&event->payload);
    struct bytes explanation = buffer_bytes(&event->explanation);

    monitor->host->publish(monitor->host->owner, bytes_of(event->channel), payload);
    log_at(event->repeated || event->implied ? LOG_VERBOSE : LOG_NOTICE, "%s %.*s%s%.*s",
           event->channel, (int)payload.length, payload.data, explanation.length ? ": " : "",
           (int)explanation.length, explanation.length ? explanation.data : "");
    notify(monitor, event);
    if (strcmp(event->channel, "+switch-master") == 0)
        reconfigure_clients(monitor, payload);
    else if (strstr(event->channel, "failover-abort"))
        monitor->has_led = false;
}

static void carry_out(struct monitor *monitor, const struct sentinel_order *order)
{
    const struct monitor_host *host = monitor->host;
    const struct address *address = group_link_address(&monitor->group, order->link);
    struct line *line = &monitor->lines[order->link];

    switch (order->kind) {
    case SENTINEL_PROBE:
    case SENTINEL_ASK_INFO:
    case SENTINEL_HELLO:
        line_ask(line, address, monitor->settings->credentials);
        break;
    case SENTINEL_ASK_OPINION:
        line_ask(line, address, host->fellow_credentials(host->owner));
        break;
    case SENTINEL_TAKEOVER:
    case SENTINEL_HAND_OVER:
    case SENTINEL_PROMOTE:
        monitor->has_led = true;
        requests_command(line, &monitor->group, order);
        break;
    case SENTINEL_DEMOTE:
    case SENTINEL_REPOINT:
    case SENTINEL_CLOSE_CLIENTS:
        requests_command(line, &monitor->group, order);
        break;
    case SENTINEL_HANG_UP:
        line_hang_up(line);
        break;
    case SENTINEL_SAVE:
        host->save(host->owner);
        break;
    case SENTINEL_EVENT:
        tell(monitor, order);
        break;
    case SENTINEL_WARN:
        log_warning("%s: %.*s", monitor->settings->watch.name, (int)order->explanation.length,
                    order->explanation.data);
        break;
    }
}

static void obey(struct monitor *monitor, struct sentinel_orders *orders)
{
    const struct sentinel_order *order;

    for (size_t i = 0; (order = sentinel_orders_at(orders, i)); i++)
        carry_out(monitor, order);
    sentinel_orders_release(orders);
    timer_after(&monitor->timer, MAX(monitor->group.wake_ms - clock_now_ms(), 1));
}

static void on_timer(void *owner)
{
    struct monitor *monitor = owner;
    struct sentinel_orders orders = {0};

    group_tick(&monitor->group, clock_now_ms(), &orders);
    obey(monitor, &orders);
}

static void on_ready(struct line *line)
{
    const struct monitor *monitor = line->owner;
    const struct monitor_host *host = monitor->host;
    struct address local = connection_local_address(line->connection);
    struct sentinel_card own = {.address = host->address(host->owner, &local)};

    memcpy(own.id, host->id, sizeof(own.id));
    requests_ask(line, &monitor->group, link_of(line), &own);
}

static bool take_record(struct group *group, unsigned link, struct bytes record,
                        struct sentinel_orders *out, struct error *error)
{
    if (link_question(link) == SENTINEL_ASK_OPINION) {
        struct opinion opinion;

        if (!opinion_decode(record, &opinion, error))
            return false;
        group_take_opinion(group, link, &opinion, clock_now_ms(), out);
    } else if (link_question(link) == SENTINEL_PROBE) {
        struct report report;

        if (!report_decode(record, &report, error))
            return false;
        group_take_report(group, link, &report, clock_now_ms(), out);
    } else {
        struct node_info info;
        struct replica_list replicas;

        if (!node_info_parse(record, &info, &replicas, error))
            return false;
        group_take_info(group, link, &info, &replicas, clock_now_ms(), out);
    }
    return true;
}

/* Redis does not know PROBE, and an ACL that was written for Redis does not allow it. */
static bool is_decline(struct bytes error)
{
    return bytes_starts_with(error, BYTES("ERR")) || bytes_starts_with(error, BYTES("NOPERM"));
}

static bool take_answer(struct line *line, struct resp_value answer, struct sentinel_orders *out,
                        struct error *error)
{
    struct monitor *monitor = line->owner;
    struct group *group = &monitor->group;
    unsigned link = link_of(line);

    if (answer.type == '-' && link == LINK_SEED && is_decline(answer.text)) {
        struct bytes reason = bytes_cut(&answer.text, ','); /* the rest quotes the probe */

        if (!monitor->has_been_declined)
            log_notice("%s: %s is taken for a node of a classic group, since it answers: %.*s",
                       group->watch.config.name, address_of(line).text, BYTES_SHOWN(reason));
        monitor->has_been_declined = true;
        line_hang_up(line);
        group_take_decline(group, clock_now_ms(), out);
    } else if (answer.type == '-') {
        return bytes_starts_with(answer.text, BYTES("ERR unknown"))
                   ? FAIL(error, "it is not a Picket server of the right kind")
                   : line_blame(line, answer.text, error);
    } else if (link_is_hello(link)) {
        group_take_receipt(group, link, clock_now_ms(), out);
    } else {
        return answer.type == '$' ? take_record(group, link, answer.text, out, error)
                                  : FAIL(error, "its answer is not a record");
    }
    return true;
}

static bool on_answered(struct line *line, struct resp_value answer, struct error *error)
{
    struct monitor *monitor = line->owner;
    struct sentinel_orders orders = {0};

    if (!take_answer(line, answer, &orders, error))
        return false;
    monitor->problems[link_of(line)].text[0] = '\0';
    obey(monitor, &orders);
    return true;
}

static void on_refused(struct line *line, struct bytes error)
{
    struct monitor *monitor = line->owner;
    struct error refusal;

    error_set(&refusal, "%s refuses an order: %.*s", address_of(line).text, BYTES_SHOWN(error));
    if (bytes_starts_with(error, BYTES("EXECABORT")) ||
        strcmp(refusal.text, monitor->refusal.text) == 0)
        return;
    monitor->refusal = refusal;
    log_notice("%s: %s", monitor->settings->watch.name, refusal.text);
}

/* A plain node closes its clients as a matter of course, and a second link fails with the first. */
static bool is_worth_logging(const struct monitor *monitor, unsigned link, int code)
{
    if (code == EPROTO)
        return true;
    if (link < NODE_NONE && node_is_plain(link))
        return !WATCHED(&monitor->group.watch, link).contact.linked;
    return !link_is_hello(link) && link != LINK_CENSUS;
}

static void on_failed(struct line *line, int code, const struct error *cause)
{
    struct monitor *monitor = line->owner;
    unsigned link = link_of(line);
    struct sentinel_orders orders = {0};

    if (is_worth_logging(monitor, link, code) &&
        strcmp(monitor->problems[link].text, cause->text) != 0) {
        bool is_news = code != ECONNREFUSED || !monitor->problems[link].text[0];

        monitor->problems[link] = *cause;
        log_at(is_news ? LOG_WARNING : LOG_VERBOSE, "%s: no link to the %s %s: %s",
               monitor->settings->watch.name,
               link_is_fellow(link)  ? "sentinel"
               : link_is_hello(link) ? "hello channel of"
                                     : "node",
               address_of(line).text, cause->text);
    }
    group_take_failure(&monitor->group, link, code == ECONNREFUSED, clock_now_ms(), &orders);
    obey(monitor, &orders);
}

static void on_told(struct line *line, struct bytes message)
{
    struct monitor *monitor = line->owner;
    struct sentinel_orders orders = {0};
    struct hello hello;

    if (link_is_hello(link_of(line)) && hello_parse(message, &hello))
        group_take_hello(&monitor->group, link_of(line), &hello, clock_now_ms(), &orders);
    else
        group_take_news(&monitor->group, clock_now_ms(), &orders);
    obey(monitor, &orders);
}

static const struct line_handlers handlers = {on_ready, on_answered, on_refused, on_failed,
                                              on_told};

static void start(struct monitor *monitor, const struct group_durable *stored)
{
    monitor->started_ms = clock_now_ms();
    group_init(&monitor->group, &monitor->settings->watch, stored, monitor->host->id,
               identity_random(), monitor->started_ms);
    timer_after(&monitor->timer, 0);
}

static void stop(struct monitor *monitor)
{
    for (unsigned link = 0; link < LINK_COUNT; link++)
        line_hang_up(&monitor->lines[link]);
    timer_stop(&monitor->timer);
}

struct monitor *monitor_new(const struct group_settings *settings,
                            const struct group_durable *stored, const struct monitor_host *host)
{
    struct monitor *monitor = NEW(monitor);

    monitor->settings = settings;
    monitor->host = host;
    for (unsigned link = 0; link < LINK_COUNT; link++)
        monitor->lines[link] = (struct line){&handlers, monitor};
    timer_init(&monitor->timer, on_timer, monitor);
    start(monitor, stored);
    return monitor;
}

void monitor_free(struct monitor *monitor)
{
    stop(monitor);
    memory_free(monitor);
}

bool monitor_hand_over(struct monitor *monitor, struct error *error)
{
    struct sentinel_orders orders = {0};
    bool begun = group_hand_over(&monitor->group, clock_now_ms(), &orders, error);

    obey(monitor, &orders);
    return begun;
}

void monitor_take_directions(struct monitor *monitor, const struct address *primary)
{
    struct sentinel_orders orders = {0};

    group_take_directions(&monitor->group, primary, clock_now_ms(), &orders);
    obey(monitor, &orders);
}

void monitor_take_settings(struct monitor *monitor)
{
    group_configure(&monitor->group, &monitor->settings->watch, clock_now_ms());
    timer_after(&monitor->timer, 0);
}

void monitor_reset(struct monitor *monitor)
{
    struct group_durable kept = {watch_reset_roster(&monitor->group.watch), .most_sentinels = 1};

    stop(monitor);
    start(monitor, &kept);
}

void monitor_announce(struct monitor *monitor, const char *channel, struct bytes details)
{
    struct sentinel_orders orders = {0};

    buffer_append(&event_about_primary(&orders, channel, &monitor->group.watch)->payload, details);
    obey(monitor, &orders);
}
