#include "replication/driver/role_info.h"

#include "common/io/clock.h"

const char *const role_states[] = {"slave", "master", NULL};
const char *const link_states[] = {"down", "up", NULL};

static const struct follower_view *view(const void *item)
{
    return item;
}

static void write_host(const void *item, struct buffer *out)
{
    buffer_printf(out, "%s", view(item)->address->host);
}

static int64_t port(const void *item)
{
    return view(item)->address->port;
}

static const char *const sync_states[] = {"wait_bgsave", "send_bulk", "online", NULL};

static int64_t sync_state(const void *item)
{
    return view(item)->state == REPLICA_ONLINE ? 2 : view(item)->state == REPLICA_RECEIVING;
}

static int64_t silence_seconds(const void *item)
{
    return view(item)->silence_ms / 1000;
}

static bool announces_another(const void *item)
{
    return !address_equal(view(item)->direct, view(item)->address);
}

static void write_direct(const void *item, struct buffer *out)
{
    buffer_printf(out, "%s", address_format(view(item)->direct).text);
}

const struct info_field follower_columns[] = {
    {"ip", .text = write_host, .label = "host", .doc = "The host that a follower announces."},
    {"port", .number = port, .label = "port", .doc = "The port that it announces."},
    {"state", .number = sync_state, .states = sync_states,
     .doc = "Whether a follower waits for a snapshot, receives one, or is online."},
    {"offset", FIELD(follower_view, offset), .unit = UNIT_BYTES,
     .doc = "How much of the stream a follower holds."},
    {"lag", .number = silence_seconds, .unit = UNIT_SECONDS,
     .doc = "Since a follower was last heard."},
    {"direct", .text = write_direct, .when = announces_another, .doc = "Where it really listens."},
    {0},
};

void role_info_list_replicas(const struct replicas *replicas, struct info_items *items)
{
    REPLICAS_EACH(replica, replicas) {
        struct follower_view follower = {&replica->address, &replica->direct, replica->state,
                                         replica->held, clock_now_ms() - replica->heard_ms};

        info_numbered_item(items, items->count, &follower);
    }
}

void role_info_write_primary(const struct address *primary, struct buffer *out)
{
    info_line(out, "master_host:%s", primary->host);
    info_line(out, "master_port:%u", primary->port);
}
