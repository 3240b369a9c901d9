/* Finding keys without knowing their names. */
#include "common/base/glob.h"
#include "node/commands/scan.h"
#include "node/commands/tables.h"

/* RANDOMKEY stops drawing after this many, since nearly every key may be past its time. */
enum { MOST_DRAWS = 100 };

static const struct entry *next_live(const struct call *call, struct table_walk *walk)
{
    const struct entry *entry;

    do
        entry = table_next(walk);
    while (entry && keyspace_is_past(call_keyspace(call), entry_deadline(entry)));
    return entry;
}

static void cmd_keys(struct call *call)
{
    struct output_place begun = reply_begin(call);
    const struct entry *entry;
    size_t count = 0;

    if (!call_patterns(call, args_after(call_args(call), 1)))
        return;
    for (struct table_walk walk = {&call->db->table}; (entry = next_live(call, &walk));) {
        if (glob_matches(call->argv[1], entry_key(entry))) {
            reply_bulk(call, entry_key(entry));
            count++;
        }
    }
    reply_end_array(call, begun, count);
}

static void cmd_scan(struct call *call)
{
    struct buffer entries = {0};
    struct scan_args args;
    size_t count = 0;

    if (!scan_read_cursor(call, &args) || !call_options(call, &args))
        return;
    scan_table(&args, &call->db->table, &entries);

    struct output_place begun = scan_begin_reply(call, args.cursor);

    for (size_t i = 0; i < BUFFER_COUNT(&entries, void *); i++) {
        struct entry *entry = BUFFER_ITEMS(&entries, void *)[i];

        if (scan_matches(&args, entry_key(entry)) && keyspace_is_live(call->db, entry) &&
            (!args.type.data || bytes_is(args.type, type_names[entry->type]))) {
            reply_bulk(call, entry_key(entry));
            count++;
        }
    }
    reply_end_array(call, begun, count);
    buffer_release(&entries);
}

/* Where expired keys are only hidden it may give one of those, as Redis does. Elsewhere it leaves
 * them to the sweep, since looking past them all takes a fraction of the time to delete them. */
static const struct entry *draw_entry(const struct call *call)
{
    struct keyspace *keyspace = call_keyspace(call);
    struct entry *entry = NULL;

    for (int draws = 0; draws < MOST_DRAWS; draws++) {
        entry = table_random(&call->db->table, &keyspace->random);
        if (!entry || keyspace_is_live(call->db, entry))
            return entry;
    }
    if (!keyspace_deletes_expired(keyspace))
        return entry;
    return next_live(call, &(struct table_walk){&call->db->table});
}

static void cmd_randomkey(struct call *call)
{
    const struct entry *entry = draw_entry(call);

    if (entry)
        reply_bulk(call, entry_key(entry));
    else
        reply_null(call);
}

const struct command key_search_commands[] = {
    {"keys", cmd_keys, .arity = 2, .flags = CMD_READ, .acl = ACL_KEYSPACE | ACL_DANGEROUS,
     .syntax = "pattern", .summary = "Lists every key that matches, in one long step."},
    {"scan", cmd_scan, .arity = -2, .flags = CMD_READ, .acl = ACL_KEYSPACE, .options = scan_options,
     .options_from = 2, .syntax = "cursor [MATCH pattern] [COUNT count] [TYPE type]",
     .summary = "Lists the keys a few at a time."},
    {"randomkey", cmd_randomkey, .arity = 1, .flags = CMD_READ, .acl = ACL_KEYSPACE,
     .summary = "Names a key at random."},
    {0},
};
