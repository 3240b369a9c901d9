/* Whether sentinels should take a classic node for down, though it answers them. */
#include "common/io/clock.h"
#include "node/classic/state.h"

enum { REFUSAL_SHOWN_MS = 3000 };

const char *health_of(const struct classic *classic)
{
    if (classic->switchover.phase == SWITCHOVER_LEAVING)
        return "leaving";
    if (persistence_refusal(classic->parts.node.persistence))
        return "cannot_log";
    if (classic->may_have_forgotten && classic->refused_ms &&
        clock_now_ms() - classic->refused_ms < REFUSAL_SHOWN_MS)
        return "history_lost";
    return "ok";
}

void health_announce(struct classic *classic)
{
    const char *health = health_of(classic);
    struct buffer message = {0};

    if (health == classic->announced_health)
        return;
    buffer_printf(&message, "picket_health:%s", health);
    pubsub_publish(server_pubsub(classic->parts.node.server), BYTES(HELLO_CHANNEL),
                   buffer_bytes(&message));
    classic->announced_health = health;
    buffer_release(&message);
}
