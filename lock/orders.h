/* What the steps of the lock protocol ask of their driver. Orders pile up over a loop turn, so
 * that all its votes share one write to the lock file. Zeroed orders are empty. */
#pragma once
#include "common/peer/peers.h"
#include "lock/message.h"

struct lock_send {
    struct peer_set to; /* may include the sender, whose own vote waits for the file like any */
    struct lock_message message;
};

struct lock_orders {
    struct buffer journal; /* to append to the lock file, and then to clear */
    bool rewrite;          /* write the lock file anew, durably; then locks_file_ready() */
    bool save;             /* store locks_durable() in the state file; then locks_saved() */
    struct buffer sends;
    struct buffer names; /* of the sends, in their order */
};

static inline struct peer_set lock_only(unsigned peer)
{
    struct peer_set set = {0};

    peer_set_add(&set, peer);
    return set;
}

void lock_orders_release(struct lock_orders *orders);

/* Both copy the message. */
void lock_orders_send(struct lock_orders *orders, struct peer_set to,
                      const struct lock_message *message);
void lock_orders_send_to(struct lock_orders *orders, unsigned peer,
                         const struct lock_message *message);

/* Takes the oldest message, whose name is lent until the next step. False if there is none, or
 * while the journal is unwritten: no vote leaves before its record is in the file (rule 6). */
MUST_USE bool lock_orders_next_send(struct lock_orders *orders, struct lock_send *out);

/* Drops a journal that could not be written, and takes back the votes that stood on it. */
void lock_orders_drop_journal(struct lock_orders *orders);

static inline bool lock_orders_are_empty(const struct lock_orders *orders)
{
    return !orders->journal.length && !orders->sends.length && !orders->rewrite && !orders->save;
}
