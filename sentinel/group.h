/* One group, quorum or classic, as a sentinel sees it, and the steps that a driver feeds it. A step
 * takes an event and the time, and gives orders. After each, the driver calls group_tick() at
 * `wake_ms`.
 *
 * Every question (orders.h) ends in one answer or in a failure of its link, unless the group hangs
 * up first.
 *
 * The event goes into the watch (what the nodes say) or the fellows (what other sentinels say).
 * Then every step reviews the same parts in order: whether the primary is down, an open attempt,
 * the election, the events to publish, a planned failover, a new attempt, straying replicas, and
 * warnings. Last, it asks the questions that are due.
 *
 * docs/sentinel.md describes the behaviour. Rules and invariants that this folder cites by number
 * are those of docs/replication.md. */
#pragma once
#include "sentinel/events.h"
#include "sentinel/failover.h"
#include "sentinel/hello.h"
#include "sentinel/outlook.h"
#include "sentinel/repoint.h"
#include "sentinel/switchover.h"

enum {
    GROUP_INTERVAL_MS = 100,         /* between questions while all is well */
    GROUP_CLASSIC_INTERVAL_MS = 250, /* INFO costs a node more than PROBE does */
    GROUP_HURRY_MS = 2000,           /* how long they come faster when something happens */
};

struct group_durable {
    struct roster roster;
    uint32_t most_sentinels;
};

extern const struct wire_field group_durable_fields[];

struct group {
    struct watch watch;
    struct fellows fellows;
    struct election election;
    struct failover failover;
    struct switchover switchover;
    struct repoint repoint;
    struct outlook outlook;
    struct told told;
    struct random random;
    int64_t wake_ms;
    int64_t hurry_until_ms;
};

/* `stored` is zeroed for a group that is new to this sentinel. */
void group_init(struct group *group, const struct watch_config *config,
                const struct group_durable *stored, const char *own_id, uint64_t seed,
                int64_t now_ms);

/* For new options, with the same name and monitored address. */
void group_configure(struct group *group, const struct watch_config *config, int64_t now_ms);

void group_tick(struct group *group, int64_t now_ms, struct sentinel_orders *out);
void group_take_report(struct group *group, unsigned link, const struct report *report,
                       int64_t now_ms, struct sentinel_orders *out);
void group_take_opinion(struct group *group, unsigned link, const struct opinion *opinion,
                        int64_t now_ms, struct sentinel_orders *out);

/* A node says that its role or health has changed: questions come faster for a while. */
void group_take_news(struct group *group, int64_t now_ms, struct sentinel_orders *out);
void group_take_info(struct group *group, unsigned link, const struct node_info *info,
                     const struct replica_list *replicas, int64_t now_ms,
                     struct sentinel_orders *out);

/* The answer to SENTINEL_HELLO, which says nothing. */
void group_take_receipt(struct group *group, unsigned link, int64_t now_ms,
                        struct sentinel_orders *out);

/* A hello comes unasked. */
void group_take_hello(struct group *group, unsigned link, const struct hello *hello, int64_t now_ms,
                      struct sentinel_orders *out);

/* The seed has answered PROBE with an error, and its link is closed. */
void group_take_decline(struct group *group, int64_t now_ms, struct sentinel_orders *out);

/* Another sentinel says where to find the group, since the monitored address does not answer. */
void group_take_directions(struct group *group, const struct address *primary, int64_t now_ms,
                           struct sentinel_orders *out);

/* SENTINEL FAILOVER. The error is a reply, with its code. */
MUST_USE bool group_hand_over(struct group *group, int64_t now_ms, struct sentinel_orders *out,
                              struct error *error);

/* The link broke, or could not be made; `refused` if nothing listens at its address. */
void group_take_failure(struct group *group, unsigned link, bool refused, int64_t now_ms,
                        struct sentinel_orders *out);

static inline bool group_is_leading(const struct group *group)
{
    return group->failover.open || group->switchover.open;
}

const struct address *group_link_address(const struct group *group, unsigned link);
struct opinion group_opinion(const struct group *group);
struct group_durable group_durable(const struct group *group);
struct pace group_pace(const struct group *group, int64_t now_ms);
