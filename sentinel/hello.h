/* How the sentinels of a classic group find each other: each publishes a hello on every node.
 * The channel and message are Redis Sentinel's, so either kind learns of the other's failovers. */
#pragma once
#include "common/peer/report.h"

#define HELLO_CHANNEL "__sentinel__:hello"

struct hello {
    struct sentinel_card sender;
    uint64_t highest_epoch;
    struct bytes group; /* its name; once parsed, a view of the message */
    struct address primary;
    uint64_t epoch; /* the primary's */
};

void hello_format(const struct hello *hello, struct buffer *out);
MUST_USE bool hello_parse(struct bytes message, struct hello *out);
