#include "cli/discovery.h"

#include "cli/query.h"

void address_list_add(struct address_list *list, const struct address *address)
{
    for (size_t i = 0; i < list->count; i++)
        if (address_equal(&list->at[i], address))
            return;
    if (list->count < COUNT_OF(list->at))
        list->at[list->count++] = *address;
}

static bool read_address(struct bytes reply, struct address *out, struct error *error)
{
    return address_from_parts(resp_field(reply, BYTES("ip")), resp_field(reply, BYTES("port")), out,
                              error);
}

static void read_addresses(struct bytes reply, struct address_list *out)
{
    struct address address;
    struct error ignored;

    resp_next(&reply);
    for (struct bytes entry; (entry = resp_next_whole(&reply)).length;)
        if (read_address(entry, &address, &ignored))
            address_list_add(out, &address);
}

static int64_t read_count(struct bytes reply, const char *name)
{
    int64_t count;

    return number_parse(resp_field(reply, bytes_of(name)), &count) ? count : 0;
}

static void read_obstacle(struct bytes reply, struct sentinel_view *view)
{
    struct bytes text = resp_next(&reply).text;
    struct bytes code = bytes_cut(&text, ' ');

    view->lacks_sentinels = bytes_is(code, "NOQUORUM");
    if (view->lacks_sentinels || bytes_is(code, "NOGOODSLAVE"))
        error_set(&view->obstacle, "%.*s", (int)text.length, text.data);
}

static bool read_view(const struct query *query, const char *name, struct sentinel_view *view)
{
    struct bytes replies = buffer_bytes(&query->replies);
    struct bytes primary = resp_next_whole(&replies);
    struct address_text sentinel = address_format(&query->address);

    if (query->failed)
        return FAIL(&view->error, "%s", query->error.text);
    if (bytes_starts_with(primary, BYTES("-ERR No such master")))
        return FAIL(&view->error, "%s watches no group called \"%s\"", sentinel.text, name);
    if (bytes_starts_with(primary, BYTES("-ERR unknown command")))
        return FAIL(&view->error, "%s is not a sentinel", sentinel.text);
    if (!query_check_reply(query, primary, &view->error))
        return false;
    if (!read_address(primary, &view->primary, &view->error)) {
        error_prefix(&view->error, "%s names no primary", sentinel.text);
        return false;
    }
    for (struct bytes flags = resp_field(primary, BYTES("flags")); flags.length;) {
        struct bytes flag = bytes_cut(&flags, ',');

        view->primary_is_down |= bytes_is(flag, "s_down");
        view->is_failing_over |= bytes_is(flag, "failover_in_progress");
    }
    read_addresses(resp_next_whole(&replies), &view->replicas);
    read_addresses(resp_next_whole(&replies), &view->others);
    read_obstacle(resp_next_whole(&replies), view);

    /* Redis Sentinel does not give the most that it has heard, but forgets none. */
    int64_t voters = MAX(read_count(primary, "most-sentinels"), (int64_t)view->others.count + 1);

    view->needed_sentinels = MAX(read_count(primary, "quorum"), voters / 2 + 1);
    return true;
}

void discovery_ask(const struct options *options, const struct address *sentinels, size_t count,
                   struct sentinel_view *views)
{
    static const char *const questions[] = {"MASTER", "REPLICAS", "SENTINELS", "CKQUORUM"};
    struct query queries[MOST_ADDRESSES];

    for (size_t i = 0; i < count; i++) {
        queries[i] = (struct query){sentinels[i], options->credentials, .may_stay_anonymous = true};
        for (size_t j = 0; j < COUNT_OF(questions); j++)
            query_add(&queries[i],
                      ARGV(BYTES("SENTINEL"), bytes_of(questions[j]), bytes_of(options->name)));
        query_start(&queries[i]);
    }
    for (size_t i = 0; i < count; i++) {
        query_wait(&queries[i]);
        views[i] = (struct sentinel_view){.sentinel = sentinels[i]};
        views[i].answered = read_view(&queries[i], options->name, &views[i]);
        query_release(&queries[i]);
    }
}

bool discovery_find(const struct options *options, struct sentinel_view *best, struct error *error)
{
    struct sentinel_view view = {0};

    best->answered = false;
    for (size_t i = 0; i < options->sentinels.count; i++) {
        discovery_ask(options, &options->sentinels.at[i], 1, &view);
        if (!view.answered)
            continue;
        *best = view;
        if (!view.primary_is_down)
            break;
    }
    return best->answered ||
           FAIL(error, "cannot find the group: %s; " DISCOVERY_REMEDY, view.error.text);
}

bool discovery_find_primary(const struct options *options, struct address *primary,
                            struct error *error)
{
    struct sentinel_view view;

    if (!discovery_find(options, &view, error))
        return false;
    *primary = view.primary;
    return true;
}
