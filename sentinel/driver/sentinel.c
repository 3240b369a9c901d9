#include "sentinel/driver/sentinel.h"

#include "common/base/memory.h"
#include "common/io/identity.h"
#include "common/server/reply.h"

#include <stdio.h>

#define STATE_PATH "sentinel.state"
#define STATE_SECTION "sentinel"

struct stored_group {
    char name[WATCH_MAX_NAME + 1];
    struct group_durable durable;
};

struct stored {
    char id[REPORT_ID_LENGTH + 1];
    struct bytes amendments;
    uint32_t group_count;
    struct stored_group groups[SETTINGS_MAX_GROUPS];
};

static const struct wire_field stored_group_fields[] = {
    {1, "name", WIRE_TEXT, FIELD(stored_group, name)},
    {2, "group", WIRE_RECORD, FIELD(stored_group, durable), .fields = group_durable_fields},
    {0},
};

static const struct wire_field stored_fields[] = {
    {1, "id", WIRE_TEXT, FIELD(stored, id)},
    {2, "groups", WIRE_RECORD, WIRE_ARRAY(stored, groups, group_count),
     .fields = stored_group_fields},
    {3, "amendments", WIRE_BYTES, FIELD(stored, amendments)},
    {0},
};

struct waiter {
    struct link link;
    struct client *client; /* null once it has left */
    int64_t count;
};

static void save(struct sentinel *sentinel, void (*saved)(void *sentinel))
{
    struct stored *stored = NEW(stored);
    struct buffer amendments = {0};

    amendments_format(&sentinel->amendments, &amendments);
    stored->amendments = buffer_bytes(&amendments);
    memcpy(stored->id, sentinel->id, sizeof(stored->id));
    LIST_EACH(monitor, &sentinel->monitors, monitor, link) {
        struct stored_group *group = &stored->groups[stored->group_count++];

        memcpy(group->name, monitor->settings->watch.name, sizeof(group->name));
        group->durable = group_durable(&monitor->group);
    }
    state_file_save(sentinel->state_file, STATE_SECTION, stored_fields, stored, saved, sentinel);
    buffer_release(&amendments);
    memory_free(stored);
}

static void save_now(void *owner)
{
    save(owner, NULL);
}

static void answer_waiter(void *owner)
{
    struct sentinel *sentinel = owner;
    struct waiter *waiter = LIST_ITEM(sentinel->waiters.first, waiter, link);

    list_remove(&sentinel->waiters, &waiter->link);
    if (waiter->client) {
        struct call call = call_for(waiter->client);

        if (waiter->count == SENTINEL_REPLY_OK)
            reply_ok(&call);
        else
            reply_integer(&call, waiter->count);
        client_resume(waiter->client);
    }
    memory_free(waiter);
}

static void on_waiter_left(void *waiter)
{
    ((struct waiter *)waiter)->client = NULL;
}

void sentinel_reply_when_stored(struct sentinel *sentinel, struct call *call, int64_t count)
{
    struct waiter *waiter = NEW(waiter);

    *waiter = (struct waiter){.client = call->client, .count = count};
    list_append(&sentinel->waiters, &waiter->link);
    client_pause(call->client, on_waiter_left, waiter);
    save(sentinel, answer_waiter);
}

static void run_script(void *owner, struct args command)
{
    scripts_run(&((struct sentinel *)owner)->scripts, command);
}

static void save_soon(void *owner)
{
    deferred_schedule(&((struct sentinel *)owner)->save);
}

static void publish(void *owner, struct bytes channel, struct bytes payload)
{
    pubsub_publish(server_pubsub(((struct sentinel *)owner)->server), channel, payload);
}

/* The local end of a link to a node is where this machine is seen from there. It will do if the
 * sentinel listens on it; otherwise the first address that it listens on has to. */
static struct address reachable_address(struct args bound, const struct address *local)
{
    bool is_ipv6 = strchr(local->host, ':') != NULL;
    struct address first = {0};
    struct error unused;

    for (size_t i = 0; i < bound.count; i++) {
        struct bytes host = bytes_after(bound.at[i], bytes_starts_with(bound.at[i], BYTES("-")));
        bool all_ipv4 = bytes_is(host, "*") || bytes_is(host, "0.0.0.0");
        bool all_ipv6 = bytes_is(host, "::*") || bytes_is(host, "::");
        struct address address;

        if (bytes_is(host, local->host) || (is_ipv6 ? all_ipv6 : all_ipv4))
            return *local;
        if (!first.port && !all_ipv4 && !all_ipv6 &&
            address_from_parts(host, BYTES("1"), &address, &unused))
            first = address;
    }
    return first.port ? first : *local;
}

static struct address announced_address(void *owner, const struct address *local)
{
    const struct sentinel *sentinel = owner;
    const struct sentinel_settings *settings = sentinel->settings;
    const struct server_settings *server = server_settings(sentinel->server);
    struct address address = reachable_address(server->bind, local);

    if (settings->announced_host[0])
        memcpy(address.host, settings->announced_host, sizeof(address.host));
    address.port =
        (uint16_t)(settings->announced_port ? settings->announced_port : server_known_port(server));
    return address;
}

static struct credentials fellow_credentials(void *owner)
{
    const struct sentinel *sentinel = owner;
    struct credentials given = sentinel->settings->credentials;

    if (setting_is_given(given.password))
        return given;
    return (struct credentials){.password = server_settings(sentinel->server)->clients.password};
}

static const struct group_durable *find_stored(const struct stored *stored, const char *name)
{
    for (uint32_t i = 0; i < stored->group_count; i++) {
        if (strcmp(stored->groups[i].name, name) == 0)
            return &stored->groups[i].durable;
    }
    return NULL;
}

void sentinel_watch(struct sentinel *sentinel, const struct group_settings *group,
                    const struct group_durable *stored)
{
    static const struct group_durable nothing;
    struct monitor *monitor = monitor_new(group, stored ? stored : &nothing, &sentinel->host);
    char details[32];

    list_append(&sentinel->monitors, &monitor->link);
    (void)snprintf(details, sizeof(details), " quorum %u", group->watch.quorum);
    monitor_announce(monitor, "+monitor", bytes_of(details));
}

static bool check_script(const char *path, const char *group, struct error *error)
{
    return !setting_is_given(path) || scripts_can_run(path) ||
           FAIL_ERRNO(error, "cannot run %s, a script of the group %s", path, group);
}

static bool start(struct sentinel *sentinel, struct stored *stored, struct error *error)
{
    if (!state_file_load(sentinel->state_file, STATE_SECTION, stored_fields, stored, error))
        return false;
    amendments_replay(&sentinel->amendments, stored->amendments);
    LIST_EACH(group, &sentinel->settings->groups, group_settings, link) {
        if (!check_script(group->notification_script, group->watch.name, error) ||
            !check_script(group->reconfig_script, group->watch.name, error))
            return false;
    }
    memcpy(sentinel->id, stored->id[0] ? stored->id : identity_new_run_id().text,
           sizeof(sentinel->id));
    log_notice("this sentinel's id is %s", sentinel->id);
    if (sentinel->amendments.lines.count)
        log_notice("%zu changes that commands made are in " STATE_PATH ", and outrank the config",
                   sentinel->amendments.lines.count);
    LIST_EACH(group, &sentinel->settings->groups, group_settings, link)
        sentinel_watch(sentinel, group, find_stored(stored, group->watch.name));
    save_now(sentinel);
    return true;
}

struct sentinel *sentinel_new(struct server *server, struct sentinel_settings *settings,
                              struct error *error)
{
    struct state_file *file = state_file_open(STATE_PATH, NULL, error);

    if (!file)
        return NULL;

    struct sentinel *sentinel = NEW(sentinel);
    struct stored *stored = NEW(stored);

    *sentinel = (struct sentinel){
        .server = server,
        .settings = settings,
        .amendments = {settings, .is_runnable = scripts_can_run},
        .state_file = file,
        .host = {sentinel, sentinel->id, announced_address, fellow_credentials, publish, run_script,
                 save_soon},
    };
    deferred_init(&sentinel->save, TURN_SETTLE, save_now, sentinel);
    if (!start(sentinel, stored, error)) {
        sentinel_free(sentinel);
        sentinel = NULL;
    }
    memory_free(stored);
    return sentinel;
}

void sentinel_free(struct sentinel *sentinel)
{
    deferred_cancel(&sentinel->save);
    LIST_EACH(monitor, &sentinel->monitors, monitor, link)
        monitor_free(monitor);
    state_file_close(sentinel->state_file);
    LIST_EACH(waiter, &sentinel->waiters, waiter, link)
        memory_free(waiter);
    scripts_release(&sentinel->scripts);
    amendments_release(&sentinel->amendments);
    memory_free(sentinel);
}

struct monitor *sentinel_find(const struct sentinel *sentinel, struct bytes name)
{
    LIST_EACH(monitor, &sentinel->monitors, monitor, link) {
        if (bytes_equal(name, bytes_of(monitor->settings->watch.name)))
            return monitor;
    }
    return NULL;
}
