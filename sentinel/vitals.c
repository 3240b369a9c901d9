#include "sentinel/vitals.h"

#include "sentinel/successor.h"

static bool has_successor(const struct watch *watch, struct pace pace)
{
    return successor_choose(watch, (struct node_set){0}, pace, INT64_MIN) != NODE_NONE;
}

static bool is_refused_by_a_replica(const struct watch *watch, struct pace pace)
{
    for (unsigned node = NODE_FIRST_PLAIN; node < roster_end(&watch->roster); node++) {
        const struct watched_plain *plain = &WATCHED(watch, node);

        if (plain->info.refuses_sync && watch_follows_primary(watch, node) &&
            !successor_hindrance(watch, node, pace, watch->named_ms))
            return true;
    }
    return false;
}

static bool has_lost_history(const struct watch *watch, const struct watched_plain *primary,
                             struct pace pace)
{
    if (primary->info.health == HEALTH_HISTORY_LOST)
        return has_successor(watch, pace);
    return is_refused_by_a_replica(watch, pace) ||
           (!primary->trusted && successor_holds_more(watch, &primary->info, pace));
}

/* What its newest answer shows. Returns the cause to give should this last. */
static enum down_cause examine(struct watch *watch, const struct watched_plain *primary,
                               struct pace pace)
{
    const struct node_info *info = &primary->info;

    if (info->loading) {
        watch->unfit = "it is loading its data";
    } else if (!info->is_primary) {
        watch->unfit = "it has become a replica";
        if (!info->handing_over && successor_is_in_place(watch, pace))
            watch_go_down(watch, DOWN_SUCCEEDED, pace.now_ms);
    } else if (info->health == HEALTH_LEAVING) {
        watch_go_down(watch, DOWN_LEAVING, pace.now_ms);
    } else if (has_lost_history(watch, primary, pace)) {
        watch_go_down(watch, DOWN_FORGETFUL, pace.now_ms);
    } else if (info->health == HEALTH_CANNOT_LOG && has_successor(watch, pace)) {
        return DOWN_UNLOGGED; /* with no successor, clients are better off reading from it */
    } else if (watch->down != DOWN_FORCED || primary->contact.answered_ms > watch->down_since_ms) {
        watch->has_served = true;
        watch_see_serving(watch, &primary->contact, pace.now_ms);
    }
    return DOWN_SILENT;
}

void vitals_review(struct watch *watch, struct pace pace)
{
    const struct watched_plain *primary = &WATCHED(watch, watch->roster.primary);
    enum down_cause cause = DOWN_SILENT;

    watch->unfit = NULL;
    if (contact_is_fresh(&primary->contact, pace, watch->named_ms))
        cause = examine(watch, primary, pace);
    else if (primary->contact.failures > 1 && successor_is_in_place(watch, pace))
        watch_go_down(watch, DOWN_SUCCEEDED, pace.now_ms);
    if (pace.now_ms - watch->served_ms >= watch_down_after_ms(watch))
        watch_go_down(watch, cause, pace.now_ms);
}

void vitals_name_primary(struct watch *watch, unsigned node, uint64_t epoch, int64_t now_ms)
{
    struct roster *roster = &watch->roster;
    const struct node_info *info = &WATCHED(watch, node).info;

    if (node != roster->primary) {
        roster->primary = node;
        roster->primary_run = info->run_id[0] ? node_info_run(info) : 0;
        watch_clear_listings(watch);
        watch->named_ms = watch->served_ms = now_ms;
        watch->down = DOWN_NOT;
        watch->unfit = NULL;
    }
    roster->epoch = epoch;
    roster->highest_epoch = MAX(roster->highest_epoch, epoch);
    ENTRY(watch, node).was_primary = true;
    watch->unsaved = true;
}
