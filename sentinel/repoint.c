#include "sentinel/repoint.h"

#include "sentinel/events.h"

static struct stray *stray_of(struct repoint *repoint, unsigned node)
{
    return &repoint->strays[node - NODE_FIRST_PLAIN];
}

static bool is_reachable(const struct watch *watch, unsigned node, struct pace pace)
{
    const struct watched_plain *plain = &WATCHED(watch, node);

    return node != watch->roster.primary && plain->trusted && !plain->info.loading &&
           contact_is_heard(&plain->contact, pace);
}

/* Notes who strays, and returns how many are on their way back. */
static int64_t observe(struct repoint *repoint, const struct watch *watch, struct pace pace)
{
    int64_t syncing = 0;

    for (unsigned node = NODE_FIRST_PLAIN; node < roster_end(&watch->roster); node++) {
        const struct watched_plain *plain = &WATCHED(watch, node);
        struct stray *stray = stray_of(repoint, node);

        if (!is_reachable(watch, node, pace)) {
            *stray = (struct stray){0};
        } else if (watch_follows_primary(watch, node)) {
            stray->astray = false;
            syncing += plain->info.syncing || (!plain->info.link_up && stray->until_ms &&
                                               pace.now_ms - stray->until_ms < REPOINT_CONNECT_MS);
        } else {
            if (!stray->astray) {
                *stray = (struct stray){.astray = true, .since_ms = pace.now_ms};
                repoint->stirred_ms = pace.now_ms;
            }
            stray->until_ms = pace.now_ms;
            syncing += stray->orders && plain->contact.answered_ms <= stray->ordered_ms;
        }
    }
    return syncing;
}

static bool is_confirmed(const struct watch *watch, const struct fellows *fellows, struct pace pace,
                         int64_t since_ms)
{
    struct node_view primary = watch_view(watch, watch->roster.primary);
    unsigned confirming = 1;

    if (watch_primary_fault(watch) || !contact_is_fresh(primary.contact, pace, since_ms) ||
        !primary.serving || primary.handing_over)
        return false;
    for (unsigned i = 0; i < COUNT_OF(fellows->all); i++) {
        const struct fellow *fellow = &fellows->all[i];

        if (!contact_is_heard(&fellow->contact, pace))
            continue;
        if (fellow->contact.answered_ms < since_ms || fellow->opinion.leading ||
            fellow->opinion.epoch != watch->roster.epoch)
            return false;
        confirming += !fellow->opinion.down;
    }
    return confirming >= election_needed(fellows, watch->config.quorum, pace);
}

static unsigned rank(const struct fellows *fellows, struct pace pace)
{
    unsigned lower = 0;

    for (unsigned i = 0; i < COUNT_OF(fellows->all); i++) {
        lower += contact_is_heard(&fellows->all[i].contact, pace) &&
                 strcmp(fellows->all[i].opinion.id, fellows->own_id) < 0;
    }
    return lower;
}

/* A primary must stop taking writes, so it does not wait for the others' syncs. */
static bool is_due(struct repoint *repoint, const struct watch *watch, unsigned node,
                   int64_t turn_ms, int64_t now_ms)
{
    const struct stray *stray = stray_of(repoint, node);
    int64_t free_ms =
        MIN(repoint->crowded_ms + 1, stray->since_ms + watch->config.failover_timeout_ms);

    if (!stray->astray || (stray->orders && now_ms - stray->ordered_ms < REPOINT_RETRY_MS))
        return false;
    if (WATCHED(watch, node).info.is_primary)
        free_ms = 0;
    return now_ms >= MAX(stray->since_ms, free_ms) + turn_ms;
}

static void turn(struct repoint *repoint, const struct watch *watch, unsigned node, int64_t now_ms,
                 struct sentinel_orders *out)
{
    struct stray *stray = stray_of(repoint, node);
    bool demotes = WATCHED(watch, node).info.is_primary || node_set_has(repoint->deposed, node);

    sentinel_orders_add(out, demotes ? SENTINEL_DEMOTE : SENTINEL_REPOINT, node)->target =
        watch->roster.primary;
    event_about_replica(out, "+slave-reconf-sent", watch, node)->repeated = stray->orders > 0;
    node_set_put(&repoint->deposed, node, false);
    if (!stray->orders++)
        repoint->stirred_ms = now_ms;
    stray->ordered_ms = now_ms;
}

void repoint_review(struct repoint *repoint, const struct watch *watch,
                    const struct fellows *fellows, struct pace pace, struct sentinel_orders *out)
{
    const struct roster *roster = &watch->roster;

    if (!roster->plain_end)
        return;
    if (repoint->primary != roster->primary) {
        struct node_set deposed = repoint->deposed;

        node_set_put(&deposed, repoint->primary, roster->epoch > 0);
        *repoint = (struct repoint){roster->primary, deposed, .stirred_ms = pace.now_ms};
    }

    int64_t syncing = observe(repoint, watch, pace);
    int64_t turn_ms = (int64_t)rank(fellows, pace) * REPOINT_TURN_MS;

    for (unsigned node = NODE_FIRST_PLAIN; node < roster_end(roster); node++) {
        const struct stray *stray = stray_of(repoint, node);

        if (syncing >= watch->config.parallel_syncs)
            repoint->crowded_ms = pace.now_ms;
        if (!is_reachable(watch, node, pace) || !WATCHED(watch, node).contact.linked)
            continue;
        if (is_due(repoint, watch, node, turn_ms, pace.now_ms) &&
            is_confirmed(watch, fellows, pace, stray->since_ms + 1)) {
            turn(repoint, watch, node, pace.now_ms, out);
            syncing++;
        } else if (node_set_has(repoint->deposed, node) && !stray->astray &&
                   is_confirmed(watch, fellows, pace, watch->named_ms)) {
            /* It stepped down by itself, and clients were sent to it until now. */
            if (!turn_ms)
                sentinel_orders_add(out, SENTINEL_CLOSE_CLIENTS, node);
            node_set_put(&repoint->deposed, node, false);
        }
    }
}
