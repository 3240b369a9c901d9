#include "lock/orders.h"

void lock_orders_release(struct lock_orders *orders)
{
    buffer_release(&orders->journal);
    buffer_release(&orders->sends);
    buffer_release(&orders->names);
    *orders = (struct lock_orders){0};
}

void lock_orders_send(struct lock_orders *orders, struct peer_set to,
                      const struct lock_message *message)
{
    if (!to.bits)
        return;
    BUFFER_PUSH(&orders->sends, struct lock_send, {to, *message});
    buffer_append(&orders->names, message->name);
}

void lock_orders_send_to(struct lock_orders *orders, unsigned peer,
                         const struct lock_message *message)
{
    lock_orders_send(orders, lock_only(peer), message);
}

bool lock_orders_next_send(struct lock_orders *orders, struct lock_send *out)
{
    if (orders->journal.length || !orders->sends.length)
        return false;
    *out = *BUFFER_ITEMS(&orders->sends, struct lock_send);
    out->message.name.data = orders->names.data;
    buffer_consume(&orders->sends, sizeof(*out));
    buffer_consume(&orders->names, out->message.name.length);
    return true;
}

void lock_orders_drop_journal(struct lock_orders *orders)
{
    struct lock_send *sends = BUFFER_ITEMS(&orders->sends, struct lock_send);

    buffer_clear(&orders->journal);
    for (size_t i = 0; i < BUFFER_COUNT(&orders->sends, struct lock_send); i++) {
        if (sends[i].message.verdict == LOCK_YES)
            sends[i].message.verdict = LOCK_NOT_READY;
    }
}
