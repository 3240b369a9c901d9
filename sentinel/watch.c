#include "sentinel/watch.h"

static bool roster_suits(const struct roster *roster, const struct address *monitored)
{
    return roster_has(roster, roster->primary) &&
           roster->classic == node_is_plain(roster->primary) &&
           (roster_find(roster, monitored) != NODE_NONE ||
            address_equal(&roster->monitored, monitored));
}

void watch_init(struct watch *watch, const struct watch_config *config, const struct roster *stored,
                int64_t now_ms)
{
    *watch = (struct watch){.config = *config, .served_ms = now_ms};
    watch->seed_address = config->monitored;
    if (roster_suits(stored, &config->monitored))
        watch->roster = *stored;
    else
        watch->roster.monitored = config->monitored;
}

struct roster watch_reset_roster(const struct watch *watch)
{
    struct roster kept = watch->roster;

    kept.plain_end = 0;
    if (kept.classic) {
        kept.plain[kept.plain_end++] = ENTRY(watch, kept.primary);
        kept.primary = NODE_FIRST_PLAIN;
        kept.lineage = (struct lineage){0};
        return kept;
    }
    for (unsigned i = 0; i < kept.peer_count; i++) {
        if (watch->peers[i].contact.linked)
            return kept;
    }
    return (struct roster){0};
}

int64_t watch_down_after_ms(const struct watch *watch)
{
    if (watch->config.down_after_ms)
        return MAX(watch->config.down_after_ms, WATCH_LEAST_DOWN_AFTER_MS);
    return watch->roster.classic ? WATCH_CLASSIC_DOWN_AFTER_MS : WATCH_QUORUM_DOWN_AFTER_MS;
}

struct group_identity watch_identity(const struct watch *watch)
{
    return roster_identity(&watch->roster);
}

static struct node_view view_peer(const struct watch *watch, const struct watched_peer *peer)
{
    const struct report *report = &peer->report;

    return (struct node_view){
        .contact = &peer->contact,
        .run_id = report->run_id,
        .followed = report->role == REPORT_FOLLOWER
                        ? roster_announced(&watch->roster, report->primary)
                        : NULL,
        .role_since_ms = peer->role_since_ms,
        .offset = report->offset,
        .priority = report->priority,
        .serving = report->serving,
        .handing_over = report->handing_over,
    };
}

struct node_view watch_view(const struct watch *watch, unsigned node)
{
    if (!node_is_plain(node))
        return view_peer(watch, &watch->peers[node]);

    const struct watched_plain *plain = &WATCHED(watch, node);
    const struct node_info *info = &plain->info;
    unsigned followed = watch_follows_primary(watch, node)
                            ? watch->roster.primary
                            : roster_find(&watch->roster, &info->followed);
    const struct address *outside = info->followed.port ? &info->followed : NULL;

    return (struct node_view){
        .contact = &plain->contact,
        .run_id = info->run_id,
        .followed = followed == NODE_NONE ? outside : roster_announced(&watch->roster, followed),
        .role_since_ms = plain->role_since_ms,
        .offset = info->place.offset,
        .priority = info->priority,
        .serving = info->is_primary && !info->loading,
        .handing_over = info->handing_over,
        .hidden = info->hidden,
    };
}

void watch_go_down(struct watch *watch, enum down_cause cause, int64_t now_ms)
{
    if (watch->down)
        return;
    watch->down = cause;
    watch->down_since_ms = now_ms;
}

void watch_see_serving(struct watch *watch, const struct contact *contact, int64_t now_ms)
{
    watch->served_ms = MAX(watch->served_ms, contact->answered_ms);
    if (now_ms - watch->served_ms < watch_down_after_ms(watch))
        watch->down = DOWN_NOT;
}

void watch_clear_listings(struct watch *watch)
{
    for (unsigned i = 0; i < watch->roster.plain_end; i++)
        watch->plain[i].listed_as = (struct address){0};
}

/* The replica may know the primary by another name, so the primary's word counts too. */
bool watch_follows_primary(const struct watch *watch, unsigned node)
{
    const struct watched_plain *plain = &WATCHED(watch, node);

    return (plain->listed_as.port && plain->info.followed.port) ||
           roster_find(&watch->roster, &plain->info.followed) == watch->roster.primary;
}

const struct address *watch_primary_address(const struct watch *watch)
{
    if (!roster_has_primary(&watch->roster))
        return &watch->config.monitored;
    return roster_announced(&watch->roster, watch->roster.primary);
}

const char *watch_primary_fault(const struct watch *watch)
{
    if (!roster_has_primary(&watch->roster))
        return "no primary is known";
    switch (watch->down) {
    case DOWN_NOT:
        return watch->unfit;
    case DOWN_REFUSED:
        return "it refuses connections";
    case DOWN_UNLOGGED:
        return "it has been unable to write its log for down-after-milliseconds";
    case DOWN_FORGETFUL:
        return "it has restarted without its history, which a replica still holds";
    case DOWN_LEAVING:
        return "it is shutting down";
    case DOWN_SUCCEEDED:
        return "a replica has taken its place";
    case DOWN_FORCED:
        return "it does not answer, and SENTINEL FAILOVER was sent";
    default:
        return watch->roster.classic ? "it has not served for down-after-milliseconds"
                                     : "no peer has reported serving for down-after-milliseconds";
    }
}

static const char *plain_fault(const struct watch *watch, unsigned node)
{
    const struct node_info *info = &WATCHED(watch, node).info;

    if (info->loading || info->syncing)
        return "it is loading its data";
    return info->link_up && WATCHED(watch, node).trusted ? NULL : "it follows no primary";
}

const char *watch_replica_fault(const struct watch *watch, unsigned node, struct pace pace)
{
    const struct contact *contact = watch_view(watch, node).contact;

    if (!contact_is_heard(contact, pace))
        return contact->stranger ? "it is not this group's node" : "it does not answer";
    if (node_is_plain(node))
        return plain_fault(watch, node);

    const struct report *report = &watch->peers[node].report;

    if (report->loading || report->syncing)
        return "it is loading its data";
    return report->role == REPORT_FOLLOWER ? NULL : "it follows no primary";
}
