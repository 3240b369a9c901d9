#include "sentinel/driver/admin_commands.h"

#include "common/base/glob.h"
#include "common/server/options.h"
#include "common/server/reply.h"
#include "sentinel/driver/commands.h"

/* Replies if a change could not be stored. */
static bool can_store(struct call *call)
{
    const char *problem = state_file_problem(((const struct sentinel *)call->owner)->state_file);

    return !problem ||
           REFUSE(call, "ERR nothing is changed while the state file fails: %s", problem);
}

static void cmd_failover(struct call *call)
{
    struct monitor *monitor = named_monitor(call);
    struct error error;

    if (!monitor)
        return;
    if (monitor_hand_over(monitor, &error))
        reply_ok(call);
    else
        reply_error(call, "%s", error.text);
}

static void cmd_monitor(struct call *call)
{
    struct sentinel *sentinel = call->owner;
    struct error error;

    if (!can_store(call))
        return;

    const struct group_settings *group =
        amendments_monitor(&sentinel->amendments, args_after(call_args(call), 2), &error);

    if (!group) {
        reply_error(call, "ERR %s", error.text);
        return;
    }
    sentinel_watch(sentinel, group, NULL);
    sentinel_reply_when_stored(sentinel, call, SENTINEL_REPLY_OK);
}

static void cmd_remove(struct call *call)
{
    struct sentinel *sentinel = call->owner;
    struct monitor *monitor = named_monitor(call);

    if (!monitor || !can_store(call))
        return;
    monitor_announce(monitor, "-monitor", BYTES(""));
    list_remove(&sentinel->monitors, &monitor->link);
    monitor_free(monitor);
    amendments_remove(&sentinel->amendments, settings_find(sentinel->settings, call->argv[2]));
    sentinel_reply_when_stored(sentinel, call, SENTINEL_REPLY_OK);
}

static void announce_settings(struct monitor *monitor, struct args pairs)
{
    struct buffer details = {0};

    for (size_t i = 0; i < pairs.count; i += 2) {
        const struct directive *row = settings_find_option(pairs.at[i], true);

        buffer_clear(&details);
        buffer_printf(&details, " %s ", row->name);
        buffer_append_printable(&details, row->secret ? BYTES("******") : pairs.at[i + 1]);
        monitor_announce(monitor, "+set", buffer_bytes(&details));
    }
    buffer_release(&details);
}

static void cmd_set(struct call *call)
{
    struct sentinel *sentinel = call->owner;
    struct monitor *monitor = named_monitor(call);
    struct args pairs = args_after(call_args(call), 3);
    struct error error;

    if (!monitor || !can_store(call))
        return;
    if (!amendments_set(&sentinel->amendments, settings_find(sentinel->settings, call->argv[2]),
                        pairs, &error)) {
        reply_error(call, "ERR %s", error.text);
        return;
    }
    monitor_take_settings(monitor);
    announce_settings(monitor, pairs);
    sentinel_reply_when_stored(sentinel, call, SENTINEL_REPLY_OK);
}

static void cmd_reset(struct call *call)
{
    struct sentinel *sentinel = call->owner;
    int64_t count = 0;

    if (!call_patterns(call, ARGV(call->argv[2])) || !can_store(call))
        return;
    LIST_EACH(monitor, &sentinel->monitors, monitor, link) {
        if (glob_matches(call->argv[2], bytes_of(monitor->settings->watch.name))) {
            monitor_reset(monitor);
            monitor_announce(monitor, "+reset-master", BYTES(""));
            count++;
        }
    }
    sentinel_reply_when_stored(sentinel, call, count);
}

static void cmd_flushconfig(struct call *call)
{
    if (can_store(call))
        sentinel_reply_when_stored(call->owner, call, SENTINEL_REPLY_OK);
}

struct listing {
    struct call *call;
    size_t pairs;
};

static void list_option(void *context, const char *name, struct bytes value)
{
    struct listing *listing = context;

    if (!settings_find_option(bytes_of(name), false)->apply)
        return;
    reply_text(listing->call, name);
    reply_bulk(listing->call, value);
    listing->pairs++;
}

static void cmd_config(struct call *call)
{
    struct sentinel *sentinel = call->owner;
    struct args rest = args_after(call_args(call), 3);
    struct error error;

    if (bytes_is(call->argv[2], "get")) {
        struct output_place begun = reply_begin(call);
        struct listing listing = {call};

        config_get(sentinel->settings->config, rest, list_option, &listing);
        reply_end_map(call, begun, listing.pairs);
    } else if (!bytes_is(call->argv[2], "set") || rest.count % 2) {
        reply_error(call,
                    "ERR Only SENTINEL CONFIG GET <param> [<param> <param> ...] / SET <param> "
                    "<value> [<param> <value> ...] are supported.");
    } else if (can_store(call)) {
        if (amendments_set(&sentinel->amendments, NULL, rest, &error))
            sentinel_reply_when_stored(sentinel, call, SENTINEL_REPLY_OK);
        else
            reply_error(call, "ERR %s", error.text);
    }
}

enum { CHANGING = CMD_ADMIN | CMD_NO_DATA };

const struct command sentinel_admin_commands[] = {
    {"sentinel|failover", cmd_failover, .arity = 3, .flags = CHANGING, .syntax = "name",
     .summary = "Has the primary hand over, or replaces one that does not answer."},
    {"sentinel|monitor", cmd_monitor, .arity = 6, .flags = CHANGING,
     .syntax = "name host port quorum", .summary = "Starts to watch a group."},
    {"sentinel|remove", cmd_remove, .arity = 3, .flags = CHANGING, .syntax = "name",
     .summary = "Stops watching a group."},
    {"sentinel|set", cmd_set, .arity = -5, .flags = CHANGING | CMD_SECRET,
     .syntax = "name option value [option value ...]", .summary = "Changes a group's options."},
    {"sentinel|reset", cmd_reset, .arity = 3, .flags = CHANGING, .syntax = "pattern",
     .summary = "Forgets the replicas and sentinels of the matching groups, and finds them anew."},
    {"sentinel|config", cmd_config, .arity = -4, .flags = CHANGING | CMD_SECRET,
     .syntax = "GET pattern [pattern ...] | SET option value [option value ...]",
     .summary = "Reads or changes this sentinel's own options."},
    {"sentinel|flushconfig", cmd_flushconfig, .arity = 2, .flags = CHANGING,
     .summary = "Writes the state file anew."},
    {0},
};
