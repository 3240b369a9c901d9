#include "sentinel/survey.h"

#include "sentinel/membership.h"
#include "sentinel/successor.h"

static void forget(struct watch *watch, unsigned node, struct sentinel_orders *out)
{
    sentinel_orders_add(out, SENTINEL_HANG_UP, node);
    sentinel_orders_add(out, SENTINEL_HANG_UP, hello_link_of(node));
    ENTRY(watch, node) = (struct plain_entry){0};
    WATCHED(watch, node) = (struct watched_plain){0};
    watch->unsaved = true;
}

/* Dead replicas stay listed, until their places are needed. */
static void make_room(struct watch *watch, struct sentinel_orders *out)
{
    unsigned oldest = NODE_NONE;

    for (unsigned node = NODE_FIRST_PLAIN; node < NODE_NONE; node++) {
        const struct watched_plain *plain = &WATCHED(watch, node);

        if (!roster_has(&watch->roster, node))
            return;
        if (node != watch->roster.primary && plain->contact.failures > 1 &&
            !plain->listed_as.port &&
            (oldest == NODE_NONE ||
             plain->contact.answered_ms < WATCHED(watch, oldest).contact.answered_ms))
            oldest = node;
    }
    if (oldest != NODE_NONE)
        forget(watch, oldest, out);
}

unsigned survey_meet(struct watch *watch, const struct address *address,
                     struct sentinel_orders *out)
{
    unsigned node = roster_find(&watch->roster, address);

    if (node != NODE_NONE)
        return node;
    make_room(watch, out);
    node = roster_add(&watch->roster, address);
    watch->unsaved |= node != NODE_NONE;
    return node;
}

void survey_begin_classic(struct watch *watch, struct sentinel_orders *out)
{
    watch->roster.classic = true;
    watch->roster.primary = survey_meet(watch, &watch->seed_address, out);
}

/* The primary is a peer: the monitored node follows a quorum group, or has joined one. */
static void begin_again(struct watch *watch, struct sentinel_orders *out)
{
    struct roster *roster = &watch->roster;

    watch->seed_address = *roster_address(roster, roster->primary);
    for (unsigned node = NODE_FIRST_PLAIN; node < roster_end(roster); node++)
        forget(watch, node, out);
    *roster = (struct roster){.monitored = roster->monitored};
    watch->unfit = NULL;
}

static void take_replicas(struct watch *watch, const struct replica_list *replicas,
                          struct sentinel_orders *out)
{
    watch_clear_listings(watch);
    for (unsigned i = 0; i < replicas->count; i++) {
        const struct report_peer *replica = &replicas->at[i];
        unsigned node = roster_find(&watch->roster, &replica->announced);

        if (node == NODE_NONE)
            node = survey_meet(watch, &replica->address, out);
        if (node == NODE_NONE || !node_is_plain(node) || node == watch->roster.primary)
            continue;
        if (!WATCHED(watch, node).contact.asked &&
            !address_equal(&replica->address, &replica->announced))
            ENTRY(watch, node).announced = replica->announced;
        WATCHED(watch, node).listed_as = replica->announced;
    }
}

/* A process that is known by a name and by an IP address must count once. Returns whether `node`
 * is still there. */
static bool merge_aliases(struct watch *watch, unsigned node, const struct node_info *info,
                          struct sentinel_orders *out)
{
    for (unsigned other = NODE_FIRST_PLAIN; other < roster_end(&watch->roster); other++) {
        if (other == node || strcmp(WATCHED(watch, other).info.run_id, info->run_id) != 0)
            continue;

        unsigned kept = node == watch->roster.primary ? node : other;
        unsigned dropped = kept == node ? other : node;

        ENTRY(watch, kept).alias = ENTRY(watch, dropped).address;
        ENTRY(watch, kept).was_primary |= ENTRY(watch, dropped).was_primary;
        forget(watch, dropped, out);
        return kept == node;
    }
    return true;
}

static void note_run_and_role(struct watch *watch, unsigned node, const struct node_info *info,
                              int64_t now_ms)
{
    struct watched_plain *plain = &WATCHED(watch, node);
    bool is_new_run = strcmp(info->run_id, plain->info.run_id) != 0;

    if (is_new_run && plain->info.run_id[0]) { /* the addresses may have changed hands */
        ENTRY(watch, node).alias = plain->listed_as = (struct address){0};
        watch->unsaved = true;
    }
    if (is_new_run || info->is_primary != plain->info.is_primary || plain->info.loading) {
        plain->role_since_ms = now_ms;
        plain->claimant[0] = '\0';
        plain->claimed = false;
    }
}

static void learn_announced(struct watch *watch, unsigned node, const struct node_info *info)
{
    struct plain_entry *entry = &ENTRY(watch, node);
    struct address announced = info->announced;

    if (announced.port && !announced.host[0])
        memcpy(announced.host, entry->address.host, sizeof(announced.host));
    watch->unsaved |= !address_equal(&announced, &entry->announced);
    entry->announced = announced;
}

/* Whether every replica that can has shown, since then, what it holds. */
static bool replicas_have_shown(const struct watch *watch, struct pace pace, int64_t since_ms)
{
    for (unsigned node = NODE_FIRST_PLAIN; node < roster_end(&watch->roster); node++) {
        const struct watched_plain *plain = &WATCHED(watch, node);

        if (!roster_has_replica(&watch->roster, node))
            continue;
        if (contact_is_heard(&plain->contact, pace)
                ? plain->contact.answered_ms < since_ms || plain->info.loading
                : !plain->info.run_id[0] && !plain->contact.failures)
            return false;
    }
    return true;
}

/* A primary that has restarted is believed only if no replica holds what it lacks. */
static bool can_trust_primary(const struct watch *watch, const struct node_info *info,
                              struct pace pace)
{
    uint64_t known_run = watch->roster.primary_run;
    int64_t restarted_ms = WATCHED(watch, watch->roster.primary).role_since_ms;

    if (known_run == node_info_run(info))
        return true;
    return !info->loading && (!known_run || (replicas_have_shown(watch, pace, restarted_ms) &&
                                             !successor_holds_more(watch, info, pace)));
}

static void learn_lineage(struct watch *watch, const struct node_info *info)
{
    struct lineage *lineage = &watch->roster.lineage;

    if (lineage_age(lineage, info->place.history) == lineage->count)
        watch->unsaved |= lineage_add(lineage, info->fork.history);
    watch->unsaved |= lineage_add(lineage, info->place.history);
}

static void learn_from_primary(struct watch *watch, const struct node_info *info,
                               const struct replica_list *replicas, struct sentinel_orders *out)
{
    struct roster *roster = &watch->roster;

    if (info->is_peer) {
        begin_again(watch, out);
    } else if (info->is_primary) {
        watch->unsaved |= roster->primary_run != node_info_run(info);
        roster->primary_run = node_info_run(info);
        ENTRY(watch, roster->primary).was_primary = true;
        learn_lineage(watch, info);
        take_replicas(watch, replicas, out);
    } else if (!roster->epoch) { /* the config is stale, or names a replica */
        if (info->link_up || !roster->lineage.count)
            learn_lineage(watch, info);
        if (!roster->primary_run && info->followed.port &&
            roster_find(roster, &info->followed) == NODE_NONE) {
            unsigned followed = survey_meet(watch, &info->followed, out);

            roster->primary = followed == NODE_NONE ? roster->primary : followed;
        }
    }
}

void survey_take_info(struct watch *watch, unsigned link, const struct node_info *info,
                      const struct replica_list *replicas, struct pace pace,
                      struct sentinel_orders *out)
{
    if (link == LINK_CENSUS) {
        contact_answered(&watch->census);
        if (info->is_primary &&
            strcmp(info->run_id, watch_view(watch, watch->census_peer).run_id) == 0)
            take_replicas(watch, replicas, out);
        return;
    }
    if (!merge_aliases(watch, link, info, out))
        return;
    note_run_and_role(watch, link, info, pace.now_ms);

    struct watched_plain *plain = &WATCHED(watch, link);
    bool is_primary = link == watch->roster.primary;
    struct error why_not;
    enum membership membership =
        !is_primary ? membership_judge(watch, link, info, replicas, pace.now_ms, &why_not)
        : can_trust_primary(watch, info, pace) ? MEMBER
                                               : MEMBER_IN_DOUBT;

    plain->info = *info;
    plain->trusted = membership == MEMBER;
    if (membership != MEMBER_NOT)
        contact_answered(&plain->contact);
    else if (contact_estranged(&plain->contact))
        sentinel_orders_warn(out,
                             "the node at %s %s, and is left alone; if it is this group's, "
                             "send it REPLICAOF",
                             address_format(roster_address(&watch->roster, link)).text,
                             why_not.text);
    if (plain->trusted && info->is_picket)
        learn_announced(watch, link, info);
    if (plain->trusted && is_primary && plain->contact.answered_ms >= watch->named_ms)
        learn_from_primary(watch, info, replicas, out);
}

struct contact *survey_contact(struct watch *watch, unsigned link)
{
    if (link == LINK_CENSUS)
        return &watch->census;
    if (link_is_hello(link))
        return &WATCHED(watch, node_of_hello_link(link)).hello;
    return &WATCHED(watch, link).contact;
}

/* A second link to a node is kept only while the first shows who is there. It is in no hurry, so
 * the group's regular steps are enough for it. */
static void poll_second_link(struct contact *contact, unsigned link, bool wanted, struct pace pace,
                             struct sentinel_orders *out)
{
    pace.interval_ms = pace.redial_ms = pace.heard_ms / 2;
    if (wanted) {
        contact_poll(contact, link, pace, out);
    } else if (contact->asked) {
        sentinel_orders_add(out, SENTINEL_HANG_UP, link);
        *contact = (struct contact){0};
    }
}

static bool is_up(const struct contact *contact, struct pace pace)
{
    return contact->linked && contact_is_heard(contact, pace);
}

int64_t survey_poll(struct watch *watch, struct pace pace, struct sentinel_orders *out)
{
    const struct roster *roster = &watch->roster;
    int64_t wake_ms = INT64_MAX;

    if (roster->peer_count) {
        const struct watched_peer *peer = &watch->peers[watch->census_peer];

        poll_second_link(&watch->census, LINK_CENSUS,
                         watch->census_peer == roster->primary && peer->report.serving &&
                             is_up(&peer->contact, pace),
                         pace, out);
        watch->census_peer = roster->primary;
    }
    pace.patience_ms = MAX(pace.patience_ms, watch_down_after_ms(watch) / 2);
    for (unsigned node = NODE_FIRST_PLAIN; node < roster_end(roster); node++) {
        struct watched_plain *plain = &WATCHED(watch, node);

        if (!roster_has(roster, node))
            continue;

        int64_t due_ms = contact_poll(&plain->contact, node, pace, out);

        wake_ms = MIN(wake_ms, due_ms);
        poll_second_link(&plain->hello, hello_link_of(node),
                         roster->classic && is_up(&plain->contact, pace), pace, out);
    }
    return wake_ms;
}
