/* The other sentinels of a group. Peers and hellos tell where they are; only a sentinel's own
 * answer tells who it is, and makes it count. */
#pragma once
#include "sentinel/contact.h"
#include "sentinel/opinion.h"

enum { FELLOWS_FORGET_MS = 60000 };

struct fellow {
    struct address address; /* port 0 in a free place */
    struct contact contact;
    struct opinion opinion; /* its newest; without an id until it has answered */
    int64_t known_since_ms; /* when the first answer with that id came */
    int64_t mentioned_ms;   /* when it last answered, or its card was seen */
    bool lost;              /* it is to be told where the primary is */
};

struct fellows {
    char own_id[REPORT_ID_LENGTH + 1];
    struct fellow all[REPORT_MAX_SENTINELS];
    uint32_t most_heard; /* at one time, this sentinel included. It is stored */
    bool unsaved;
};

void fellows_take_card(struct fellows *fellows, const struct sentinel_card *card, int64_t now_ms,
                       struct sentinel_orders *out);

/* False if the opinion must not be believed. */
bool fellows_take_opinion(struct fellows *fellows, unsigned link, const struct opinion *opinion,
                          enum kinship kinship, int64_t now_ms, struct sentinel_orders *out);

bool fellows_include(const struct fellows *fellows, const char *id);

/* Whether one that is heard is leading a failover. */
bool fellows_are_leading(const struct fellows *fellows, struct pace pace);

/* Returns when to call again. */
int64_t fellows_poll(struct fellows *fellows, struct pace pace, struct sentinel_orders *out);

static inline bool fellow_is_known(const struct fellow *fellow)
{
    return fellow->opinion.id[0];
}

/* These count this sentinel too. */
unsigned fellows_known(const struct fellows *fellows);
unsigned fellows_heard(const struct fellows *fellows, struct pace pace);

/* The votes that elect a sentinel: over half of the most that were ever heard at one time. */
unsigned fellows_majority(const struct fellows *fellows, struct pace pace);
