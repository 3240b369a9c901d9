/* Commands for one server, on a connection of their own. Queries run side by side, so one server
 * that hangs does not hold up the others. */
#pragma once
#include "cli/options.h"
#include "common/base/resp_reply.h"
#include "common/io/timer.h"

enum { QUERY_TIMEOUT_MS = 2000 };

/* Set the first group of members, and zero the rest. */
struct query {
    struct address address;
    struct credentials credentials;
    bool may_stay_anonymous; /* go on if the login is refused */
    bool may_block;          /* the time limit ends once the commands are sent */

    struct buffer replies; /* whole, one for each command, unless `failed` */
    bool failed;
    bool was_sent; /* so a failure leaves open whether the commands ran */
    bool login_refused;
    struct error error;

    struct connection *connection;
    struct buffer commands;
    size_t missing_values;
    struct timer timeout;
};

void query_add(struct query *query, struct args command);
void query_start(struct query *query);

/* Runs the loop until the query has its replies or has failed. */
void query_wait(struct query *query);

/* Runs the loop until something has happened, or clock_now_ms() has reached `end_ms`. */
void query_turn_until(int64_t end_ms);

/* Abandons it if it is under way, and zeroes it. */
void query_release(struct query *query);

/* False if this reply of the query's is an error, which it then explains. */
MUST_USE bool query_check_reply(const struct query *query, struct bytes reply, struct error *error);

/* Of a query that has ended: false, with the cause, if it failed or its first reply is an error. */
MUST_USE bool query_succeeded(const struct query *query, struct error *error);
