/* What a sentinel makes of a quorum group's reports: who the peers are, which is the primary, and
 * whether the group is down. The monitored address is taken for a peer until it declines. */
#pragma once
#include "sentinel/watch.h"

/* False if the report is a stranger's, and must not be believed. */
bool reports_take(struct watch *watch, unsigned link, const struct report *report, struct pace pace,
                  struct sentinel_orders *out);
void reports_take_failure(struct watch *watch, unsigned link, bool refused, int64_t now_ms);

/* Draws the conclusions that depend on the time. */
void reports_review(struct watch *watch, struct pace pace);

/* Returns when to call again. */
int64_t reports_poll(struct watch *watch, struct pace pace, struct sentinel_orders *out);
