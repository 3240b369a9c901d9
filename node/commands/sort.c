/* SORT and SORT_RO: their grammar, the keys that their patterns name, and their result. */
#include "common/base/real.h"
#include "common/server/acl/access.h"
#include "node/client/session.h"
#include "node/commands/hash_access.h"
#include "node/commands/list_access.h"
#include "node/commands/sort_items.h"
#include "node/commands/tables.h"

enum {
    /* BY and GET multiply the data at the client's will, so what they give is bounded. */
    LARGEST_RESULT_BYTES = 512 << 20,
    BYTES_PER_VALUE = 16,

    ELEMENTS_PER_PUSH = 256, /* in the stream */
};

/* "before*after->field": the element takes the place of the star. */
struct pattern {
    enum { NAMES_NOTHING, NAMES_ELEMENT, NAMES_KEY, NAMES_FIELD } names;
    struct bytes before, after, field;
};

struct sort {
    struct call *call;
    struct pattern by;
    struct buffer gets; /* of patterns */
    int64_t offset, count;
    bool descending, alpha, unsorted;
    bool may_read_any_key;
    struct bytes store;

    struct sort_items items;
    struct buffer key; /* the last that a pattern named */
    struct hash_field field;
};

static struct pattern pattern_of(struct bytes text)
{
    struct pattern pattern = {NAMES_KEY, .after = text};

    pattern.before = bytes_cut(&pattern.after, '*');
    if (pattern.before.length == text.length)
        return (struct pattern){bytes_equal(text, BYTES("#")) ? NAMES_ELEMENT : NAMES_NOTHING};
    for (size_t i = 0; i + 2 < pattern.after.length; i++) {
        if (bytes_starts_with(bytes_after(pattern.after, i), BYTES("->"))) {
            pattern.names = NAMES_FIELD;
            pattern.field = bytes_after(pattern.after, i + 2);
            pattern.after.length = i;
        }
    }
    return pattern;
}

/* Lends what the pattern names for this item, until the next call. False if there is none. */
static bool look_up(struct sort *sort, const struct pattern *pattern, const struct sort_item *item,
                    struct bytes *found)
{
    *found = sort_member(&sort->items, item);
    if (pattern->names < NAMES_KEY)
        return pattern->names == NAMES_ELEMENT;
    buffer_clear(&sort->key);
    buffer_append(&sort->key, pattern->before);
    buffer_append(&sort->key, *found);
    buffer_append(&sort->key, pattern->after);

    struct entry *entry = call_find_any(sort->call, buffer_bytes(&sort->key));

    if (!entry || entry->type != (pattern->names == NAMES_KEY ? TYPE_STRING : TYPE_HASH))
        return false;
    if (entry->type == TYPE_STRING)
        *found = entry_string(entry);
    else if (call_get_field(sort->call, entry, pattern->field, &sort->field))
        *found = sort->field.value;
    else
        return false;
    return true;
}

/* Which keys a pattern names depends on the data, so it takes the right to read them all. */
static bool may_use_pattern(const struct sort *sort, const char *option)
{
    return sort->may_read_any_key ||
           REFUSE(sort->call, "ERR %s option of SORT denied due to insufficient ACL permissions.",
                  option);
}

static bool read_option(struct sort *sort, struct arg_cursor *cursor)
{
    bool has_value = cursor_left(cursor) > 1;
    const struct bytes *value = &sort->call->argv[cursor->next + 1];

    if (cursor_skip(cursor, "ASC")) {
        sort->descending = false;
    } else if (cursor_skip(cursor, "DESC")) {
        sort->descending = true;
    } else if (cursor_skip(cursor, "ALPHA")) {
        sort->alpha = true;
    } else if (cursor_left(cursor) > 2 && cursor_skip(cursor, "LIMIT")) {
        return cursor_integer(cursor, &sort->offset) && cursor_integer(cursor, &sort->count);
    } else if ((sort->call->command->flags & CMD_WRITE) && cursor_skip(cursor, "STORE")) {
        return cursor_take(cursor, &sort->store);
    } else if (has_value && cursor_skip(cursor, "BY")) {
        sort->by = pattern_of(*value);
        sort->unsorted |= sort->by.names < NAMES_KEY;
        cursor->next++;
        return sort->by.names < NAMES_KEY || may_use_pattern(sort, "BY");
    } else if (has_value && cursor_skip(cursor, "GET")) {
        BUFFER_PUSH(&sort->gets, struct pattern, pattern_of(*value));
        cursor->next++;
        return may_use_pattern(sort, "GET");
    } else {
        reply_syntax_error(sort->call);
        return false;
    }
    return true;
}

static bool find_source(struct call *call, const struct entry **source)
{
    const struct entry *entry = *source = call_find_any(call, call->argv[1]);

    if (!entry || entry->type == TYPE_LIST || entry->type == TYPE_SET || entry->type == TYPE_ZSET)
        return true;
    reply_wrong_type(call);
    return false;
}

static size_t room_for_copies(const struct sort *sort)
{
    return MIN(keyspace_room(call_keyspace(sort->call)), LARGEST_RESULT_BYTES);
}

static bool weigh(struct sort *sort, size_t count)
{
    size_t most = room_for_copies(sort), room = most;

    for (size_t i = 0; i < count; i++) {
        struct sort_item *item = sort_item_at(&sort->items, i);
        struct bytes weight;

        if (!look_up(sort, &sort->by, item, &weight))
            continue;
        if (sort->alpha && __builtin_sub_overflow(room, weight.length, &room))
            return REFUSE(sort->call, "ERR SORT with BY and ALPHA compares at most %zu MB",
                          most >> 20);
        if (sort->alpha)
            sort_items_give_weight(&sort->items, item, weight);
        else if (!real_parse(weight, &item->score))
            return REFUSE(sort->call, "ERR One or more scores can't be converted into double");
    }
    return true;
}

/* Fills the items, and says which of them are the result. */
static bool arrange(struct sort *sort, const struct entry *source, struct index_range *result)
{
    size_t length = source ? sort_source_length(source) : 0;
    size_t first = MIN((size_t)MAX(sort->offset, 0), length);

    *result = (struct index_range){first, MIN((size_t)sort->count, length - first)};
    if (!source)
        return true;

    /* A set's own order differs from node to node, so it reaches neither a key nor a script. */
    if (sort->unsorted && source->type == TYPE_SET &&
        (sort->store.data || sort->call->client->session->caller)) {
        sort->unsorted = false;
        sort->alpha = true;
        sort->by.names = NAMES_ELEMENT;
    }
    if (sort->unsorted) {
        sort_items_gather(&sort->items, source, *result, sort->descending);
        result->first = 0;
        return true;
    }

    enum sort_basis text = sort->by.names == NAMES_ELEMENT ? SORT_BY_MEMBER : SORT_BY_WEIGHT;
    enum sort_basis basis = sort->alpha ? text : SORT_BY_SCORE;

    sort_items_gather(&sort->items, source, (struct index_range){0, length}, false);
    if (basis != SORT_BY_MEMBER && !weigh(sort, length))
        return false;
    sort_items_order(&sort->items, basis, sort->descending, *result,
                     &call_keyspace(sort->call)->random);
    return true;
}

/* Replies each value of the result, or appends it to `list`. False, with only some done, if they
 * are more than `room` bytes. */
static bool emit(struct sort *sort, struct index_range result, size_t room, struct pack_list *list)
{
    const struct pattern *gets = BUFFER_ITEMS(&sort->gets, struct pattern);

    for (size_t i = result.first; i < result.first + result.count; i++) {
        for (size_t j = 0; j < BUFFER_COUNT(&sort->gets, struct pattern); j++) {
            struct bytes value;
            bool found = look_up(sort, &gets[j], sort_item_at(&sort->items, i), &value);

            if (found && __builtin_sub_overflow(room, value.length, &room))
                return false;
            if (list)
                pack_list_push(list, LIST_TAIL, found ? value : BYTES(""),
                               call_pack_size(sort->call));
            else if (found)
                reply_bulk(sort->call, value);
            else
                reply_null(sort->call);
        }
    }
    return true;
}

static void record_elements(struct call *call, struct bytes key, const struct pack_list *list)
{
    struct bytes push[2 + ELEMENTS_PER_PUSH] = {BYTES("RPUSH"), key};
    struct digits digits[ELEMENTS_PER_PUSH];
    struct list_place place = pack_list_end(list, LIST_HEAD);

    for (bool more = true; more;) {
        size_t count = 0;

        for (; more && count < ELEMENTS_PER_PUSH; count++) {
            push[2 + count] = pack_list_get(list, place, &digits[count]);
            more = pack_list_step(list, &place, LIST_TAIL);
        }
        call_record(call, (struct args){push, 2 + count});
    }
}

/* The stream gets the result and not the request, whose result depends on which of a hash's fields
 * are past their time. */
static void store(struct call *call, struct bytes key, struct pack_list *list)
{
    struct entry *old = keyspace_find(call->db, key);

    if (list) {
        keyspace_put(call->db, old, key, TYPE_LIST, value_of(list, 0));
        call_effect(call, key, EVENT(LIST, "sortstore"), ARGV(BYTES("DEL"), key));
        record_elements(call, key, list);
    } else if (old) {
        call_delete(call, key, old, ARGV(BYTES("DEL"), key));
    }
}

static void deliver(struct sort *sort, struct index_range result)
{
    struct call *call = sort->call;
    size_t room = sort->gets.length ? room_for_copies(sort) : SIZE_MAX;

    if (!sort->gets.length)
        BUFFER_PUSH(&sort->gets, struct pattern, {NAMES_ELEMENT});

    size_t count = result.count * BUFFER_COUNT(&sort->gets, struct pattern);
    struct pack_list *list = sort->store.data && count ? pack_list_new() : NULL;
    struct output_place begun = output_here(call->out);

    if (sort->store.data)
        reply_count(call, count);
    else
        reply_array(call, count);
    if (count > room / BYTES_PER_VALUE ||
        !emit(sort, result, room - count * BYTES_PER_VALUE, list)) {
        if (list)
            reclaim_value(&call_keyspace(call)->reclaim, TYPE_LIST, value_of(list, 0));
        output_truncate(call->out, begun);
        reply_error(call, "ERR SORT with GET gives at most %zu MB; use LIMIT", room >> 20);
    } else if (sort->store.data) {
        store(call, sort->store, list);
    }
}

static void cmd_sort(struct call *call)
{
    struct sort sort = {call, .by = {NAMES_ELEMENT}, .count = -1,
                        .may_read_any_key = access_allows_any_reads(call)};
    struct arg_cursor cursor = {call, 2};
    const struct entry *source;
    struct index_range result;
    bool ok = true;

    while (ok && cursor_left(&cursor))
        ok = read_option(&sort, &cursor);
    if (ok && find_source(call, &source) && arrange(&sort, source, &result))
        deliver(&sort, result);
    sort_items_release(&sort.items);
    buffer_release(&sort.gets);
    buffer_release(&sort.key);
}

/* The keys that patterns name depend on the data, and are not among these. */
static bool find_sort_keys(struct args args, key_visitor *visit, void *context)
{
    size_t store_at = 0;

    for (size_t i = 2; i + 1 < args.count; i++) {
        if (bytes_is(args.at[i], "STORE"))
            store_at = ++i;
        else if (bytes_is(args.at[i], "BY") || bytes_is(args.at[i], "GET"))
            i++;
    }
    visit(context, args.at[1], KEY_READ);
    if (store_at)
        visit(context, args.at[store_at], KEY_UPDATE | KEY_OVERWRITE);
    return true;
}

/* Having this marks the row's keys as movable, which tells a client that patterns name more. */
static bool find_sorted_key(struct args args, key_visitor *visit, void *context)
{
    visit(context, args.at[1], KEY_READ);
    return true;
}

#define SORT_SYNTAX "key [BY pattern] [LIMIT offset count] [GET pattern ...] [ASC | DESC] [ALPHA]"
#define SORT_ACL (ACL_LIST | ACL_SET | ACL_SORTEDSET | ACL_DANGEROUS)

const struct command sort_commands[] = {
    {"sort", cmd_sort, .arity = -2, .flags = CMD_WRITE | CMD_GROWS, .acl = SORT_ACL,
     .keys = {ONE_KEY(KEY_READ)}, .find_keys = find_sort_keys,
     .syntax = SORT_SYNTAX " [STORE destination]",
     .summary = "Sorts a list, a set or a sorted set by its elements or by keys that they name."},
    {"sort_ro", cmd_sort, .arity = -2, .flags = CMD_READ, .acl = SORT_ACL,
     .keys = {ONE_KEY(KEY_READ)}, .find_keys = find_sorted_key, .syntax = SORT_SYNTAX,
     .summary = "SORT without STORE, which a replica can run."},
    {0},
};
