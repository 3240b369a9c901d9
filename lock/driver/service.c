/* Each event is a step with a fresh reading of the clock. Their orders are carried out together in
 * the turn's SETTLE stage: one write to the lock file, and then the messages and the replies.
 *
 * Clients' commands are submitted in that stage too. So a node that lags has read what its peers
 * sent earlier before it draws a ticket. */
#include "lock/driver/service.h"

#include "common/base/assert.h"
#include "common/base/memory.h"
#include "common/io/clock.h"
#include "common/io/identity.h"
#include "common/io/log.h"
#include "common/io/timer.h"
#include "common/io/turn.h"
#include "common/peer/driver/mesh.h"
#include "common/peer/driver/state_file.h"
#include "common/server/client.h"
#include "lock/driver/file.h"
#include "lock/locks.h"

#include <endian.h>
#include <inttypes.h>
#include <openssl/evp.h>

#define STATE_SECTION "locks"

enum {
    SLOT_COUNT = 1 << 14,
    TOKEN_BLOCK = 1 << 22, /* half a million grants; a restart skips 4 s of the clock's tokens */
    /* All are announced at once, which a link must hold with the longest names. */
    MOST_WAITERS = 15000,
};

struct lock_service {
    struct locks locks;
    struct lock_orders orders;
    struct mesh *mesh;
    struct state_file *state_file;
    struct lock_file *file;
    EVP_MD *digest;
    struct list arrivals; /* the callers whose commands are yet to be submitted */
    struct deferred settling;
    struct timer timer;
    int64_t timer_ms;
    bool logged_silence;
    uint64_t granted_count;
    uint64_t denied_count;
    uint64_t broken_count;
    uint64_t no_quorum_count;
};

/* A client that is paused for its answer. */
struct caller {
    struct lock_service *service;
    struct client *client;
    lock_replier *reply;
    struct lock_request *request; /* null while it is among the arrivals */
    struct link arrival;
    struct lock_command command;
    char name[];
};

const struct directive lock_directives[] = {
    {"lock-max-ttl", CONFIG_INT, FIELD(lock_settings, max_ttl_ms), .initial = "60000",
     .min = LOCK_MIN_TTL_MS, .max = 24 * 3600 * 1000,
     .doc = "The longest ttl of a LOCK or EXTEND, in ms, and how long a peer that may have "
            "forgotten its locks waits before it votes."},
    {"lock-max-count", CONFIG_INT, FIELD(lock_settings, max_count), .initial = "2000000", .min = 1,
     .doc = "How many locks may be held at once."},
    {"lock-max-waiters", CONFIG_INT, FIELD(lock_settings, max_waiters), .initial = "10000",
     .min = 1, .max = MOST_WAITERS,
     .doc = "How many clients of this node may wait for locks at once."},
    {0},
};

/* ---- Orders ---- */

static void on_saved(void *owner)
{
    struct lock_service *service = owner;

    locks_saved(&service->locks, &service->orders);
    deferred_schedule(&service->settling);
}

static void write_files(struct lock_service *service)
{
    struct lock_orders *orders = &service->orders;

    if (orders->journal.length)
        lock_file_append(service->file, buffer_bytes(&orders->journal));
    buffer_clear(&orders->journal);
    if (orders->rewrite)
        lock_file_rewrite(service->file);
    if (orders->save)
        state_file_save(service->state_file, STATE_SECTION, lock_durable_fields,
                        locks_durable(&service->locks), on_saved, service);
    orders->rewrite = orders->save = false;
}

static void send_message(struct lock_service *service, const struct lock_send *send)
{
    unsigned self = service->locks.config.self;

    for (unsigned peer = 0; send->to.bits >> peer; peer++) {
        if (peer != self && peer_set_has(send->to, peer))
            mesh_send(service->mesh, MESH_LOCKS, peer, lock_message_fields, &send->message);
    }
    if (peer_set_has(send->to, self))
        locks_receive(&service->locks, self, &send->message, clock_now_ms(), &service->orders);
}

static void give_answer(struct lock_service *service, const struct lock_answer *answer)
{
    struct caller *caller = answer->client;

    service->granted_count += answer->kind == LOCK_ACCEPT && answer->outcome == LOCK_DONE;
    service->denied_count += answer->kind == LOCK_ACCEPT && answer->outcome == LOCK_DENIED;
    service->broken_count += answer->kind == LOCK_BREAK && answer->outcome == LOCK_DONE;
    service->no_quorum_count += answer->outcome == LOCK_NO_QUORUM;
    caller->reply(&service->locks.config, caller->client, answer);
    client_resume(caller->client);
    memory_free(caller);
}

/* A timer that is set too early is left alone: most wake-ups are called off within microseconds. */
static void set_timer(struct lock_service *service)
{
    int64_t wake_ms = locks_wake_ms(&service->locks);

    if (wake_ms >= service->timer_ms)
        return;

    int64_t now_ms = clock_now_ms();

    service->timer_ms = wake_ms;
    timer_after(&service->timer, MAX(wake_ms - now_ms, 0));
}

static void settle(void *owner)
{
    struct lock_service *service = owner;
    struct lock_send send;
    struct lock_answer answer;

    LIST_EACH(caller, &service->arrivals, caller, arrival) {
        list_remove(&service->arrivals, &caller->arrival);
        caller->request = lock_coordinator_submit(&service->locks.coordinator, &caller->command,
                                                  caller, clock_now_ms(), &service->orders);
    }
    while (!lock_orders_are_empty(&service->orders)) {
        write_files(service);
        while (lock_orders_next_send(&service->orders, &send))
            send_message(service, &send);
    }
    while (lock_coordinator_next_answer(&service->locks.coordinator, &answer))
        give_answer(service, &answer);
    set_timer(service);
    if (service->logged_silence && locks_is_voting(&service->locks)) {
        service->logged_silence = false;
        log_notice("voting on locks");
    }
}

/* ---- Events ---- */

static void on_timer(void *owner)
{
    struct lock_service *service = owner;

    service->timer_ms = DEADLINE_NEVER;
    locks_tick(&service->locks, clock_now_ms(), &service->orders);
    deferred_schedule(&service->settling);
}

static void on_link_up(void *owner, unsigned peer)
{
    struct lock_service *service = owner;

    locks_link_up(&service->locks, peer, clock_now_ms(), &service->orders);
    deferred_schedule(&service->settling);
}

static void on_link_down(void *owner, unsigned peer)
{
    struct lock_service *service = owner;

    locks_link_down(&service->locks, peer, clock_now_ms(), &service->orders);
    deferred_schedule(&service->settling);
}

static bool on_message(void *owner, unsigned peer, struct bytes payload, struct error *error)
{
    struct lock_service *service = owner;
    struct lock_message message;

    if (!lock_message_decode(payload, &message, error))
        return false;
    locks_receive(&service->locks, peer, &message, clock_now_ms(), &service->orders);
    deferred_schedule(&service->settling);
    return true;
}

static void on_file_ready(void *owner)
{
    struct lock_service *service = owner;

    locks_file_ready(&service->locks);
    deferred_schedule(&service->settling);
}

static void on_file_failed(void *owner, const struct error *error)
{
    struct lock_service *service = owner;

    if (!service->locks.file_failed)
        log_warning("not voting on locks until the disk takes writes: %s", error->text);
    service->logged_silence = true;
    locks_file_failed(&service->locks, clock_now_ms(), &service->orders);
    deferred_schedule(&service->settling);
}

static void on_client_left(void *context)
{
    struct caller *caller = context;
    struct lock_service *service = caller->service;

    if (caller->request)
        lock_coordinator_cancel(&service->locks.coordinator, caller->request, clock_now_ms(),
                                &service->orders);
    else
        list_remove(&service->arrivals, &caller->arrival);
    deferred_schedule(&service->settling);
    memory_free(caller);
}

void lock_service_run(struct lock_service *service, struct client *client,
                      const struct lock_command *command, lock_replier *reply)
{
    struct caller *caller = memory_alloc(sizeof(*caller) + command->name.length);

    *caller = (struct caller){service, client, reply, .command = *command};
    caller->command.name.data = caller->name;
    bytes_put(caller->name, command->name);
    list_append(&service->arrivals, &caller->arrival);
    client_pause(client, on_client_left, caller);
    deferred_schedule(&service->settling);
}

struct lock_owner lock_service_owner(const struct lock_service *service, struct bytes secret)
{
    uint64_t words[EVP_MAX_MD_SIZE / sizeof(uint64_t)];
    int ok =
        EVP_Digest(secret.data, secret.length, (unsigned char *)words, NULL, service->digest, NULL);

    ASSERT(ok);
    return (struct lock_owner){be64toh(words[0]), be64toh(words[1])};
}

/* ---- Start and stop ---- */

static void log_silence(struct lock_service *service, const struct lock_start *found,
                        const struct error *why_unsure)
{
    int64_t silence_ms = locks_silence_ms(&service->locks, clock_now_ms());

    service->logged_silence = !locks_is_voting(&service->locks);
    if (!service->logged_silence)
        return;
    if (found->durable.joined)
        log_warning("not voting on locks for %" PRId64
                    " ms, until any that this node has forgotten have run out: %s",
                    silence_ms,
                    found->journal == LOCK_JOURNAL_MISSING ? LOCK_FILE_NAME " is missing"
                                                           : why_unsure->text);
    else if (found->journal != LOCK_JOURNAL_MISSING)
        log_warning("not voting on locks for %" PRId64
                    " ms or more: %s has no state to go with it, or `peers` has changed",
                    silence_ms, LOCK_FILE_NAME);
    else
        log_notice(
            "not voting on locks until every peer has said that the group is new, or else for "
            "%" PRId64 " ms or more",
            silence_ms);
}

struct lock_service *lock_service_new(const struct lock_settings *settings, struct mesh *mesh,
                                      struct state_file *state_file, struct error *error)
{
    static const struct mesh_handler mesh_handler = {on_link_up, on_link_down, on_message};
    static const struct lock_file_handler file_handler = {on_file_ready, on_file_failed};
    struct lock_config config = {
        .peer_count = mesh_count(mesh),
        .self = mesh_self(mesh),
        .max_ttl_ms = settings->max_ttl_ms,
        .max_count = (size_t)settings->max_count,
        .slot_count = SLOT_COUNT,
        .token_block = TOKEN_BLOCK,
        .max_waiters = (size_t)settings->max_waiters,
    };
    struct lock_start found = {.run_id = identity_random() | 1, .unix_ms = clock_unix_ms()};

    if (!state_file_load(state_file, STATE_SECTION, lock_durable_fields, &found.durable, error) ||
        !state_file_load_foreign(state_file, STATE_SECTION, lock_durable_fields, &found.inherited,
                                 error))
        return NULL;

    struct lock_service *service = NEW(lock_service);

    locks_init(&service->locks, &config, identity_random());
    service->file = lock_file_open(&service->locks.voter.records, &file_handler, service,
                                   &found.journal, error);
    if (!service->file) {
        locks_release(&service->locks);
        memory_free(service);
        return NULL;
    }
    service->mesh = mesh;
    service->state_file = state_file;
    service->digest = EVP_MD_fetch(NULL, "SHA256", NULL);
    service->timer_ms = DEADLINE_NEVER;
    timer_init(&service->timer, on_timer, service);
    deferred_init(&service->settling, TURN_SETTLE, settle, service);
    mesh_listen(mesh, MESH_LOCKS, &mesh_handler, service);
    locks_start(&service->locks, &found, clock_now_ms(), &service->orders);
    log_silence(service, &found, error);
    deferred_schedule(&service->settling);
    return service;
}

void lock_service_free(struct lock_service *service)
{
    if (service->orders.journal.length) /* the withdrawals of the last clients */
        lock_file_append(service->file, buffer_bytes(&service->orders.journal));
    lock_file_close(service->file);
    timer_stop(&service->timer);
    deferred_cancel(&service->settling);
    EVP_MD_free(service->digest);
    lock_orders_release(&service->orders);
    locks_release(&service->locks);
    memory_free(service);
}

void lock_service_force_join(struct lock_service *service, struct peer_set present)
{
    lock_admission_force(&service->locks.admission, present);
}

const struct lock_config *lock_service_config(const struct lock_service *service)
{
    return &service->locks.config;
}

const struct lock_records *lock_service_records(const struct lock_service *service)
{
    return &service->locks.voter.records;
}

/* ---- INFO ---- */

static int64_t is_voting(const void *owner)
{
    return locks_is_voting(&((const struct lock_service *)owner)->locks);
}

static int64_t silence_ms(const void *owner)
{
    return locks_silence_ms(&((const struct lock_service *)owner)->locks, clock_now_ms());
}

static int64_t file_bytes(const void *owner)
{
    return (int64_t)lock_file_bytes(((const struct lock_service *)owner)->file);
}

const struct info_field lock_info[] = {
    {"locks_held", FIELD(lock_service, locks.voter.records.by_name.count),
     .doc = "Locks that this node has a record of."},
    {"locks_waiters", FIELD(lock_service, locks.coordinator.waiters.all.count),
     .doc = "Its clients that wait for a lock."},
    {"locks_voting", .number = is_voting, .doc = "Whether this node votes on locks."},
    {"locks_wait_ms", .number = silence_ms, .unit = UNIT_MS,
     .doc = "How long it still waits before it votes."},
    {"locks_file_bytes", .number = file_bytes, .unit = UNIT_BYTES,
     .doc = "The size of its lock file."},
    {"locks_granted", FIELD(lock_service, granted_count), .counter = true,
     .doc = "LOCK commands that it answered with a token."},
    {"locks_denied", FIELD(lock_service, denied_count), .counter = true,
     .doc = "LOCK commands that it answered with nil."},
    {"locks_broken", FIELD(lock_service, broken_count), .counter = true,
     .doc = "LOCKBREAK commands that it answered with 1."},
    {"locks_no_quorum", FIELD(lock_service, no_quorum_count), .counter = true,
     .doc = "Lock commands that it answered with NOQUORUM."},
    {0},
};
