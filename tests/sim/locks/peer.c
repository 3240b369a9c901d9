/* A simulated peer: the counterpart of lock/driver/. */
#include "tests/sim/locks/world.h"

enum { TICK_TIMER, SETTLE_TIMER, SAVE_TIMER };

static const char *const command_names[] = {"none",      "LOCK",     "EXTEND", "UNLOCK",
                                            "LOCKBREAK", "LOCKINFO", NULL};
static const char *const outcome_names[] = {"done",       "denied",       "no-quorum", "over-ttl",
                                            "over-count", "over-waiters", NULL};

const struct wire_field lock_query_fields[] = {
    {1, "serial", WIRE_UNSIGNED, FIELD(lock_query, serial)},
    {2, "kind", WIRE_ENUM, FIELD(lock_query, command.kind), .names = command_names},
    {3, "name", WIRE_BYTES, FIELD(lock_query, command.name)},
    {4, "owner", WIRE_UNSIGNED, FIELD(lock_query, command.owner.high)},
    {5, "token", WIRE_UNSIGNED, FIELD(lock_query, command.token)},
    {6, "ttl", WIRE_SIGNED, FIELD(lock_query, command.ttl_ms)},
    {7, "wait", WIRE_SIGNED, FIELD(lock_query, command.wait_ms)},
    {0},
};

const struct wire_field lock_reply_fields[] = {
    {1, "serial", WIRE_UNSIGNED, FIELD(lock_reply, serial)},
    {2, "outcome", WIRE_ENUM, FIELD(lock_reply, outcome), .names = outcome_names},
    {3, "token", WIRE_UNSIGNED, FIELD(lock_reply, token)},
    {0},
};

static struct lock_world *world_of(const struct lock_peer *peer)
{
    return sim_world(peer->host->sim);
}

static bool is_peer(const struct sim_host *host, unsigned other)
{
    return other < world_of(host->data)->config.peer_count;
}

/* ---- Orders ---- */

static void give_answers(struct lock_peer *peer)
{
    struct sim_host *host = peer->host;
    struct lock_answer answer;

    while (lock_coordinator_next_answer(&peer->locks.coordinator, &answer)) {
        struct lock_call *call = answer.client;

        call->request = NULL;
        call->answer = answer;
        history_answered(&world_of(peer)->history, host->sim, &call->command, call->arrived_us,
                         &answer);
        if (call->serial)
            sim_send_record(host, (unsigned)(call - peer->calls), 0, lock_reply_fields,
                            &(struct lock_reply){call->serial, answer.outcome, answer.token});
    }
}

static void write_journal(struct lock_peer *peer)
{
    struct buffer *journal = &peer->orders.journal;

    if (!journal->length)
        return;
    if (!peer->locks.voter.file_ready)
        buffer_append(&peer->unwritten, buffer_bytes(journal));
    else if (peer->disk_is_full)
        locks_file_failed(&peer->locks, sim_now_ms(peer->host), &peer->orders);
    else
        sim_file_append(peer->host, LOCK_JOURNAL_FILE, buffer_bytes(journal));
    buffer_clear(journal);
}

static void save_state(struct lock_peer *peer)
{
    struct buffer file = {0};

    wire_encode(lock_durable_fields, locks_durable(&peer->locks), &file);
    sim_file_replace(peer->host, LOCK_STATE_FILE, buffer_bytes(&file), 0);
    buffer_release(&file);
}

static void replace_files(struct lock_peer *peer)
{
    struct buffer file = {0};

    if (peer->orders.save)
        sim_wake_at(peer->host, SAVE_TIMER, sim_now_ms(peer->host) + peer->save_delay_ms);
    if (peer->orders.rewrite) {
        lock_journal_begin(&file, sim_boot_id(peer->host));
        lock_journal_put_some(&file, &peer->locks.voter.records, 0, SIZE_MAX);
        sim_file_replace(peer->host, LOCK_JOURNAL_FILE, buffer_bytes(&file), 0);
        buffer_clear(&peer->unwritten);
    }
    peer->orders.save = peer->orders.rewrite = false;
    buffer_release(&file);
}

static void send_message(struct lock_peer *peer, const struct lock_send *send)
{
    struct sim_host *host = peer->host;

    for (unsigned to = 0; to < PEERS_MAX; to++) {
        if (to != host->id && peer_set_has(send->to, to))
            sim_send_record(host, to, 0, lock_message_fields, &send->message);
    }
    if (peer_set_has(send->to, host->id))
        locks_receive(&peer->locks, host->id, &send->message, sim_now_ms(host), &peer->orders);
}

static void settle(struct lock_peer *peer)
{
    struct lock_send send;

    while (!lock_orders_are_empty(&peer->orders)) {
        write_journal(peer);
        replace_files(peer);
        while (lock_orders_next_send(&peer->orders, &send))
            send_message(peer, &send);
    }
    give_answers(peer);
    if (locks_wake_ms(&peer->locks) == DEADLINE_NEVER)
        sim_wake_cancel(peer->host, TICK_TIMER);
    else
        sim_wake_at(peer->host, TICK_TIMER, locks_wake_ms(&peer->locks));
}

/* Some steps share a loop turn with the next, and a crash may come before its end. */
static void end_step(struct lock_peer *peer)
{
    if (sim_chance(peer->host->sim, 20))
        sim_wake_at(peer->host, SETTLE_TIMER, 0);
    else
        settle(peer);
}

/* ---- Events ---- */

static void start(struct sim_host *host)
{
    struct lock_peer *peer = host->data;
    struct lock_world *world = world_of(peer);
    struct lock_config config = world->config;
    struct lock_start found = {
        .run_id = random_next(sim_random(host->sim)) | 1,
        .unix_ms = world->has_wall_clocks ? sim_wall_ms(host) : 0,
    };
    struct error why;

    config.self = host->id;
    if (peer->max_ttl_ms)
        config.max_ttl_ms = peer->max_ttl_ms;
    if (world->varies_max_ttl && sim_chance(host->sim, 40))
        config.max_ttl_ms /= 4;
    locks_init(&peer->locks, &config, random_next(sim_random(host->sim)));
    if (sim_file_exists(host, LOCK_STATE_FILE))
        sim_decode(host, sim_file_read(host, LOCK_STATE_FILE), lock_durable_fields, &found.durable);
    if (sim_file_exists(host, LOCK_JOURNAL_FILE))
        found.journal = lock_journal_load(sim_file_read(host, LOCK_JOURNAL_FILE), sim_boot_id(host),
                                          sim_now_ms(host), &peer->locks.voter.records, &why);
    if (peer->locks.voter.records.by_name.count)
        sim_count(host->sim, "starts with locks");
    locks_start(&peer->locks, &found, sim_now_ms(host), &peer->orders);
    end_step(peer);
}

static void stop(struct sim_host *host)
{
    struct lock_peer *peer = host->data;

    locks_release(&peer->locks);
    lock_orders_release(&peer->orders);
    buffer_release(&peer->unwritten);
    memset(peer->calls, 0, sizeof(peer->calls));
    memset(peer->scripted, 0, sizeof(peer->scripted));
}

static void on_timer(struct sim_host *host, unsigned timer)
{
    struct lock_peer *peer = host->data;

    if (timer == TICK_TIMER)
        locks_tick(&peer->locks, sim_now_ms(host), &peer->orders);
    else if (timer == SAVE_TIMER)
        save_state(peer);
    settle(peer);
}

static void on_synced(struct sim_host *host, unsigned file, uint64_t tag)
{
    struct lock_peer *peer = host->data;

    if (file == LOCK_STATE_FILE) {
        peer->was_wiped &= !locks_durable(&peer->locks)->joined;
        locks_saved(&peer->locks, &peer->orders);
    } else {
        sim_file_append(host, LOCK_JOURNAL_FILE, buffer_bytes(&peer->unwritten));
        locks_file_ready(&peer->locks);
    }
    end_step(peer);
}

static void cancel(struct lock_peer *peer, struct lock_call *call)
{
    if (call->request)
        lock_coordinator_cancel(&peer->locks.coordinator, call->request, sim_now_ms(peer->host),
                                &peer->orders);
    call->request = NULL;
}

static void submit(struct lock_peer *peer, struct lock_call *call, struct lock_command command)
{
    call->command = command;
    call->arrived_us = sim_time_us(peer->host->sim);
    if (command.kind >= LOCK_BREAK) /* only the history knows whose token it is */
        command.owner = (struct lock_owner){0};
    call->request = lock_coordinator_submit(&peer->locks.coordinator, &command, call,
                                            sim_now_ms(peer->host), &peer->orders);
}

static void on_query(struct lock_peer *peer, struct lock_call *call, struct bytes payload)
{
    struct lock_query query = {0};

    sim_decode(peer->host, payload, lock_query_fields, &query);
    cancel(peer, call);
    if (!query.command.kind)
        return;
    call->serial = query.serial;
    query.command.name = history_name((unsigned)(query.command.name.data[0] - 'a'));
    submit(peer, call, query.command);
}

static void on_message(struct sim_host *host, unsigned from, unsigned lane, struct bytes payload)
{
    struct lock_peer *peer = host->data;
    struct lock_message message;

    if (is_peer(host, from)) {
        sim_decode(host, payload, lock_message_fields, &message);
        locks_receive(&peer->locks, from, &message, sim_now_ms(host), &peer->orders);
    } else {
        on_query(peer, &peer->calls[from], payload);
    }
    end_step(peer);
}

static void on_link_up(struct sim_host *host, unsigned other, unsigned lane)
{
    struct lock_peer *peer = host->data;

    if (is_peer(host, other))
        locks_link_up(&peer->locks, other, sim_now_ms(host), &peer->orders);
    end_step(peer);
}

static void on_link_down(struct sim_host *host, unsigned other, unsigned lane)
{
    struct lock_peer *peer = host->data;

    if (is_peer(host, other))
        locks_link_down(&peer->locks, other, sim_now_ms(host), &peer->orders);
    else
        cancel(peer, &peer->calls[other]);
    end_step(peer);
}

const struct sim_program lock_peer_program = {
    .start = start,
    .stop = stop,
    .timer = on_timer,
    .link_up = on_link_up,
    .link_down = on_link_down,
    .message = on_message,
    .synced = on_synced,
};

/* ---- For scripts and faults ---- */

struct lock_call *lock_peer_ask(struct lock_peer *peer, struct lock_command command)
{
    struct lock_call *call = NULL;

    do
        call = &peer->scripted[peer->scripted_count++ % LOCK_SCRIPTED_CALLS];
    while (call->request);
    history_sent(&world_of(peer)->history, &command);
    submit(peer, call, command);
    settle(peer);
    return call;
}

void lock_peer_hang_up(struct lock_peer *peer, struct lock_call *call)
{
    cancel(peer, call);
    settle(peer);
}

uint64_t lock_peer_expect(struct lock_peer *peer, struct lock_command command,
                          enum lock_outcome outcome)
{
    struct sim *sim = peer->host->sim;
    const struct lock_call *call = lock_peer_ask(peer, command);

    SIM_RUN_UNTIL(sim, !call->request, 1000);
    SIM_CHECK(sim, call->answer.outcome == outcome, "%s%s answered %s with %s, not %s",
              outcome == LOCK_DONE ? "L4: " : "", peer->host->name, command_names[command.kind],
              outcome_names[call->answer.outcome], outcome_names[outcome]);
    return call->answer.token;
}

void lock_peer_stop_cleanly(struct lock_peer *peer)
{
    struct sim_host *host = peer->host;

    if (host->running && peer->locks.voter.file_ready) {
        struct buffer file = {0};

        buffer_append(&file, sim_file_read(host, LOCK_JOURNAL_FILE));
        lock_journal_stop(&file, sim_now_ms(host));
        sim_file_set(host, LOCK_JOURNAL_FILE, buffer_bytes(&file));
        buffer_release(&file);
    }
    sim_crash(host);
}

void lock_peer_damage_file(struct lock_peer *peer)
{
    struct buffer file = {0};

    buffer_append(&file, sim_file_read(peer->host, LOCK_JOURNAL_FILE));
    if (file.length) {
        ((uint8_t *)file.data)[random_below(sim_random(peer->host->sim), file.length)] ^= 0x80;
        sim_file_set(peer->host, LOCK_JOURNAL_FILE, buffer_bytes(&file));
    }
    buffer_release(&file);
}
