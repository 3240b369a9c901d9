#include "node/keyspace/calendar.h"

#include "common/base/memory.h"

enum {
    USUAL_GROUP = 80, /* keys */
    MOST_BUCKETS_PER_GROUP = 8,
    GROUPS_PER_STEP = 4096,
    VISITS_PER_STEP = 256
};

#define NEVER INT64_MAX

void calendar_release(struct calendar *calendar)
{
    memory_free(calendar->earliest_ms);
    *calendar = (struct calendar){0};
}

static void resize(struct calendar *calendar, size_t groups)
{
    calendar->earliest_ms = memory_resize(calendar->earliest_ms, groups, sizeof(int64_t));
    calendar->groups = groups;
}

/* Both halves of a group inherit its time. */
static void split_groups(struct calendar *calendar, const struct table *table)
{
    while (calendar->groups * MOST_BUCKETS_PER_GROUP < table->bucket_count) {
        size_t half = calendar->groups;

        resize(calendar, 2 * half);
        memcpy(calendar->earliest_ms + half, calendar->earliest_ms, half * sizeof(int64_t));
    }
}

static void merge_groups(struct calendar *calendar, const struct table *table)
{
    while (calendar->groups > MAX(table->bucket_count, 1)) {
        size_t half = calendar->groups / 2;

        for (size_t i = 0; i < half; i++)
            calendar->earliest_ms[i] =
                MIN(calendar->earliest_ms[i], calendar->earliest_ms[half + i]);
        resize(calendar, half);
    }
}

static void lower(struct calendar *calendar, size_t group, int64_t deadline_ms)
{
    deadline_ms = MIN(deadline_ms, NEVER - 1);
    calendar->earliest_ms[group] = MIN(calendar->earliest_ms[group], deadline_ms);
    calendar->soonest_ms = MIN(calendar->soonest_ms, deadline_ms);
}

void calendar_note(struct calendar *calendar, const struct table *table, uint64_t hash,
                   int64_t deadline_ms)
{
    if (!calendar->groups) {
        resize(calendar, 1);
        calendar->earliest_ms[0] = calendar->soonest_ms = NEVER;
    }
    split_groups(calendar, table);
    lower(calendar, hash & (calendar->groups - 1), deadline_ms);
}

bool calendar_is_due(const struct calendar *calendar, int64_t now_ms)
{
    return calendar->groups && (calendar->next_group || calendar->soonest_ms < now_ms);
}

/* A group is one stretch of the table's scan order. If the table has shrunk, its one bucket may
 * hold other groups' items too, which only makes the group's time earlier than it need be. */
static void collect(const struct calendar *calendar, const struct table *table, size_t group,
                    struct buffer *items)
{
    uint64_t cursor = group;

    buffer_reserve(items, USUAL_GROUP * sizeof(void *));
    do
        cursor = table_scan(table, cursor, items);
    while (cursor && (cursor & (calendar->groups - 1)) == group);
}

/* Also makes the group's time exact again. Returns the number of its items. */
static size_t visit_group(struct calendar *calendar, const struct table *table, size_t group,
                          int64_t (*visit)(void *context, void *item), void *context)
{
    struct buffer items = {0};

    calendar->earliest_ms[group] = NEVER;
    collect(calendar, table, group, &items);

    size_t count = BUFFER_COUNT(&items, void *);

    for (size_t i = 0; i < count; i++) {
        int64_t deadline_ms = visit(context, BUFFER_ITEMS(&items, void *)[i]);

        if (deadline_ms)
            lower(calendar, group, deadline_ms);
    }
    buffer_release(&items);
    return count;
}

void calendar_visit_any(struct calendar *calendar, const struct table *table, struct random *random,
                        int64_t (*visit)(void *context, void *item), void *context)
{
    split_groups(calendar, table);

    size_t group = random_below(random, calendar->groups);

    while (calendar->earliest_ms[group] == NEVER)
        group = (group + 1) & (calendar->groups - 1);
    visit_group(calendar, table, group, visit, context);
}

bool calendar_step(struct calendar *calendar, const struct table *table, int64_t now_ms,
                   int64_t (*visit)(void *context, void *item), void *context)
{
    size_t visits = 0;
    bool stays = false;

    if (!calendar->next_group) {
        merge_groups(calendar, table);
        calendar->soonest_ms = NEVER;
    }
    split_groups(calendar, table);
    for (size_t end = MIN(calendar->next_group + GROUPS_PER_STEP, calendar->groups);
         calendar->next_group < end && visits < VISITS_PER_STEP; calendar->next_group++) {
        size_t group = calendar->next_group;

        if (calendar->earliest_ms[group] >= now_ms) {
            calendar->soonest_ms = MIN(calendar->soonest_ms, calendar->earliest_ms[group]);
            continue;
        }
        visits += visit_group(calendar, table, group, visit, context);
        stays = calendar->earliest_ms[group] < now_ms;
        if (stays)
            break;
    }
    if (calendar->next_group == calendar->groups)
        calendar->next_group = 0;
    if (!calendar->next_group && calendar->soonest_ms == NEVER)
        calendar_release(calendar);
    return stays || calendar->next_group;
}
