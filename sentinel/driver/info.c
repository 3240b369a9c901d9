#include "sentinel/driver/info.h"

#include "common/io/clock.h"
#include "sentinel/driver/sentinel.h"

static void list_groups(const void *owner, struct info_items *items)
{
    LIST_EACH(monitor, &((const struct sentinel *)owner)->monitors, monitor, link)
        info_numbered_item(items, items->count, &monitor->group);
}

static const struct watch *watch_of(const void *group)
{
    return &((const struct group *)group)->watch;
}

static void write_name(const void *group, struct buffer *out)
{
    buffer_printf(out, "%s", watch_of(group)->config.name);
}

static const char *const statuses[] = {"ok", "sdown", "odown", NULL};

static int64_t read_status(const void *item)
{
    const struct group *group = item;

    if (election_confirms_down(&group->election, &group->watch))
        return 2;
    return watch_primary_fault(&group->watch) != NULL;
}

static void write_primary(const void *group, struct buffer *out)
{
    const struct address *primary = watch_primary_address(watch_of(group));

    buffer_printf(out, "%s:%u", primary->host, primary->port);
}

static int64_t count_followers(const void *group)
{
    return roster_replica_count(&watch_of(group)->roster);
}

static int64_t count_known(const void *group)
{
    return fellows_known(&((const struct group *)group)->fellows);
}

static int64_t count_heard(const void *item)
{
    const struct group *group = item;

    return fellows_heard(&group->fellows, group_pace(group, clock_now_ms()));
}

static int64_t count_needed(const void *item)
{
    const struct group *group = item;

    return election_needed(&group->fellows, group->watch.config.quorum,
                           group_pace(group, clock_now_ms()));
}

static int64_t never(const void *owner)
{
    return 0;
}

/* This line is Redis's, which tools match as a whole, so Picket's figures have their own. */
static const struct info_field group_columns[] = {
    {"name", .text = write_name, .label = "group", .doc = "A group's name."},
    {"status", .number = read_status, .states = statuses,
     .doc =
         "Whether a group's primary is up, down to this sentinel (sdown), or to enough (odown)."},
    {"address", .text = write_primary, .doc = "Its primary."},
    {"slaves", .number = count_followers, .metric = "followers",
     .doc = "A group's known followers, up or down."},
    {"sentinels", .number = count_known, .doc = "A group's known sentinels, this one included."},
    {0},
};

static const struct info_field voter_columns[] = {
    {"name", .text = write_name, .label = "group", .doc = "A group's name."},
    {"heard", .number = count_heard, .doc = "A group's sentinels that answer, this one included."},
    {"needed", .number = count_needed, .doc = "The sentinels that a failover of a group takes."},
    {0},
};

const struct info_field sentinel_info[] = {
    {"sentinel_masters", FIELD(sentinel, monitors.count), .doc = "The groups that it watches."},
    {"sentinel_tilt", .number = never, .no_metric = true,
     .doc = "Always 0: neither a pause nor a change of the wall clock holds off a failover."},
    {"sentinel_running_scripts", FIELD(sentinel, scripts.running), .doc = "Scripts that run now."},
    {"sentinel_scripts_queue_length", FIELD(sentinel, scripts.jobs.count),
     .doc = "Scripts that run or wait."},
    {"master", .items = list_groups, .columns = group_columns, .metric = "group",
     .doc = "Each group."},
    {"sentinels", .items = list_groups, .columns = voter_columns, .metric = "group_sentinels",
     .doc = "Whether each group has enough sentinels for a failover."},
    {0},
};
