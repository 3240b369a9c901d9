/* MIGRATE: moves keys to another server. The handler runs before the exchange and again after. */
#include "common/io/resolve.h"
#include "node/client/migration.h"
#include "node/commands/tables.h"
#include "node/keyspace/access.h"

enum { KEY_POSITION = 3, OPTIONS_POSITION = 6, DEFAULT_TIMEOUT_MS = 1000 };

struct migrate_args {
    struct migration_request request;
    bool copy;
    struct args keys;
};

static bool parse_password(struct arg_cursor *cursor, void *field)
{
    struct migration_request *request = field;

    return cursor_take(cursor, &request->password);
}

static bool parse_user(struct arg_cursor *cursor, void *field)
{
    struct migration_request *request = field;

    return cursor_take(cursor, &request->user) && parse_password(cursor, field);
}

static bool parse_keys(struct arg_cursor *cursor, void *field)
{
    struct call *call = cursor->call;

    *(struct args *)field = args_after(call_args(call), cursor->next);
    cursor->next = call->argc;
    return !call->argv[KEY_POSITION].length ||
           REFUSE(call, "ERR When using MIGRATE KEYS option, the key argument must be set to the "
                        "empty string");
}

static const struct option_spec migrate_options[] = {
    {"COPY", OPT_FLAG, FIELD(migrate_args, copy)},
    {"REPLACE", OPT_FLAG, FIELD(migrate_args, request.replace)},
    {"AUTH", OPT_CUSTOM, FIELD(migrate_args, request), .parse = parse_password},
    {"AUTH2", OPT_CUSTOM, FIELD(migrate_args, request), .parse = parse_user},
    {"KEYS", OPT_CUSTOM, FIELD(migrate_args, keys), .parse = parse_keys},
    {0},
};

static void depart(struct call *call, struct migrate_args *args)
{
    struct migration_request *request = &args->request;
    struct error error;
    size_t at = 0;

    while (at < args->keys.count && !keyspace_find(call->db, args->keys.at[at]))
        at++;
    if (at == args->keys.count) {
        reply_status(call, "NOKEY");
        return;
    }
    if (!address_from_parts(call->argv[1], call->argv[2], &request->target, &error)) {
        reply_error(call, "ERR %s", error.text);
        return;
    }
    if (!resolve_has_room(&request->target)) {
        reply_error(call, "IOERR %d host names are still being looked up; try again later",
                    RESOLVE_CROWD);
        return;
    }
    if (request->timeout_ms <= 0)
        request->timeout_ms = DEFAULT_TIMEOUT_MS;
    migration_begin(call, request);
    for (; at < args->keys.count; at++) {
        const struct entry *entry = call_find_any(call, args->keys.at[at]);

        if (entry)
            migration_add(call, entry);
    }
}

/* A key goes only if the target holds what it is now. */
static void arrive(struct call *call, bool copy)
{
    struct migration_outcome outcome = migration_take_outcome(call->client);
    const struct parcel *outdated = NULL;

    for (size_t i = 0; i < outcome.count && !copy; i++) {
        const struct parcel *parcel = outcome.parcels[i];
        struct bytes key = parcel_key(parcel);
        struct entry *entry = keyspace_find(call->db, key);

        if (parcel->changed && !outdated)
            outdated = parcel;
        if (entry && parcel->taken && !parcel->changed)
            call_delete(call, key, entry, ARGV(BYTES("DEL"), key));
    }
    if (outcome.error)
        reply_error(call, "%s", outcome.error);
    else if (outdated)
        reply_error(call,
                    "TRYAGAIN the key '%.*s' changed during MIGRATE, so it was left as it is and "
                    "the target has an older copy; repeat with REPLACE",
                    BYTES_SHOWN(parcel_key(outdated)));
    else
        reply_ok(call);
    migration_end(call->client);
}

static void cmd_migrate(struct call *call)
{
    struct migrate_args args = {.keys = {&call->argv[KEY_POSITION], 1}};

    if (!call_options(call, &args) ||
        !call_integer(call, call->argv[5], &args.request.timeout_ms) ||
        !call_integer(call, call->argv[4], &args.request.db_index))
        return;
    if (call->is_retry)
        arrive(call, args.copy);
    else
        depart(call, &args);
}

static bool find_migrate_keys(struct args args, key_visitor *visit, void *context)
{
    size_t at = OPTIONS_POSITION;

    for (; at < args.count && !bytes_is(args.at[at], "KEYS"); at++)
        at += bytes_is(args.at[at], "AUTH2") ? 2 : bytes_is(args.at[at], "AUTH");
    if (at >= args.count)
        visit(context, args.at[KEY_POSITION], KEY_READ | KEY_DELETE);
    else if (args.at[KEY_POSITION].length)
        return false;
    while (++at < args.count)
        visit(context, args.at[at], KEY_READ | KEY_DELETE);
    return true;
}

const struct command migrate_commands[] = {
    {"migrate", cmd_migrate, .arity = -6,
     .flags = CMD_WRITE | CMD_SECRET | CMD_NO_MULTI | CMD_NO_SCRIPT,
     .acl = ACL_KEYSPACE | ACL_DANGEROUS, .keys = {KEY_AT(KEY_POSITION, KEY_READ | KEY_DELETE)},
     .find_keys = find_migrate_keys, .options = migrate_options, .options_from = OPTIONS_POSITION,
     .syntax =
         "host port key db timeout [COPY] [REPLACE] [AUTH password | AUTH2 username password] "
         "[KEYS key [key ...]]",
     .summary = "Moves keys to another server while other clients go on. With KEYS, key is empty."},
    {0},
};
