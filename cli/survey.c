#include "cli/survey.h"

#include "cli/query.h"
#include "common/base/memory.h"

#include <stdlib.h>

struct bytes survey_next_line(struct bytes *info, struct bytes *name)
{
    struct bytes value = bytes_cut_line(info);

    *name = bytes_cut(&value, ':');
    return value;
}

struct bytes survey_info(const struct node_view *node, const char *wanted)
{
    for (struct bytes info = buffer_bytes(&node->info), name; info.length;) {
        struct bytes value = survey_next_line(&info, &name);

        if (bytes_is(name, wanted))
            return value;
    }
    return BYTES("");
}

int64_t survey_number(const struct node_view *node, const char *name)
{
    int64_t number;

    return number_parse(survey_info(node, name), &number) && number >= 0 ? number : UNKNOWN;
}

bool survey_is_peer(const struct node_view *node)
{
    return survey_info(node, "quorum_state").length;
}

const struct sentinel_view *survey_any_sentinel(const struct survey *survey)
{
    for (size_t i = 0; i < survey->sentinel_count; i++)
        if (survey->sentinels[i].answered)
            return &survey->sentinels[i];
    return NULL;
}

static struct bytes role_of(const struct node_view *node)
{
    if (survey_is_peer(node))
        return survey_info(node, "quorum_state");
    if (survey_number(node, "loading") == 1)
        return BYTES("loading");
    if (bytes_is(survey_info(node, "role"), "master"))
        return BYTES("primary");
    return bytes_is(survey_info(node, "master_link_status"), "up") ? BYTES("follower")
                                                                   : BYTES("waiting");
}

static struct progress progress_of(const struct node_view *node)
{
    if (survey_number(node, "loading") == 1)
        return (struct progress){"load", MAX(survey_number(node, "loading_loaded_bytes"), 0),
                                 survey_number(node, "loading_total_bytes")};
    if (survey_number(node, "master_sync_in_progress") == 1)
        return (struct progress){"sync", MAX(survey_number(node, "master_sync_read_bytes"), 0),
                                 survey_number(node, "master_sync_total_bytes")};
    return (struct progress){0};
}

void survey_read_info(struct node_view *node)
{
    node->role = role_of(node);
    node->epoch = survey_number(node, "quorum_epoch");
    node->offset = survey_number(node, "master_repl_offset");
    node->lag_bytes = UNKNOWN;
    node->memory_bytes = survey_number(node, "used_memory");
    node->locks = survey_number(node, "locks_held");
    node->progress = progress_of(node);
    if (node->progress.total_bytes < MAX(node->progress.done_bytes, 1))
        node->progress.total_bytes = UNKNOWN;
}

static void read_node(struct query *query, struct node_view *node)
{
    struct bytes reply = buffer_bytes(&query->replies);

    *node = (struct node_view){.address = query->address};
    node->answered = query_succeeded(query, &node->error);
    if (node->answered)
        buffer_append(&node->info, resp_next(&reply).text);
    survey_read_info(node);
    if (!node->answered)
        node->role = query->failed                              ? BYTES("down")
                     : bytes_starts_with(reply, BYTES("-BUSY")) ? BYTES("busy")
                                                                : BYTES("unknown");
}

static void ask_nodes(const struct options *options, const struct address_list *addresses,
                      struct survey *survey)
{
    struct query queries[COUNT_OF(addresses->at)];

    for (size_t i = 0; i < addresses->count; i++) {
        queries[i] = (struct query){addresses->at[i], options->credentials};
        query_add(&queries[i], ARGV(BYTES("INFO")));
        query_start(&queries[i]);
    }
    for (size_t i = 0; i < addresses->count; i++) {
        query_wait(&queries[i]);
        read_node(&queries[i], &survey->nodes[i]);
        query_release(&queries[i]);
    }
    survey->node_count = addresses->count;
}

static void ask_sentinels(const struct options *options, struct survey *survey)
{
    struct address_list known = options->sentinels;

    discovery_ask(options, known.at, known.count, survey->sentinels);
    survey->sentinel_count = known.count;

    const struct sentinel_view *first = survey_any_sentinel(survey);

    /* A list that is long enough may have them all, under other names. */
    if (!first || known.count > first->others.count)
        return;
    for (size_t i = 0; i < first->others.count; i++)
        address_list_add(&known, &first->others.at[i]);
    discovery_ask(options, known.at + survey->sentinel_count, known.count - survey->sentinel_count,
                  survey->sentinels + survey->sentinel_count);
    survey->sentinel_count = known.count;
}

static struct address_list nodes_named_by_sentinels(const struct survey *survey)
{
    struct address_list nodes = {0};

    for (size_t i = 0; i < survey->sentinel_count; i++) {
        const struct sentinel_view *view = &survey->sentinels[i];

        if (view->answered)
            address_list_add(&nodes, &view->primary);
        for (size_t j = 0; j < view->replicas.count; j++)
            address_list_add(&nodes, &view->replicas.at[j]);
    }
    return nodes;
}

/* For addresses, or for structs that begin with one. */
static int compare_addresses(const void *first, const void *second)
{
    const struct address *a = first;
    const struct address *b = second;

    return strcmp(a->host, b->host) ? strcmp(a->host, b->host) : a->port - b->port;
}

static bool names(const struct sentinel_view *sentinel, const struct node_view *node)
{
    return sentinel->answered && address_equal(&sentinel->primary, &node->address);
}

bool survey_names_primary(const struct survey *survey, const struct sentinel_view *sentinel)
{
    return survey->primary && names(sentinel, survey->primary) && !sentinel->primary_is_down;
}

static const struct node_view *find_primary(const struct survey *survey)
{
    for (size_t i = 0; i < survey->node_count; i++)
        for (size_t j = 0; j < survey->sentinel_count; j++)
            if (bytes_is(survey->nodes[i].role, "primary") &&
                names(&survey->sentinels[j], &survey->nodes[i]))
                return &survey->nodes[i];
    return NULL;
}

static bool is_classic(const struct survey *survey)
{
    bool any_answers = false;

    for (size_t i = 0; i < survey->node_count; i++) {
        if (survey_is_peer(&survey->nodes[i]))
            return false;
        any_answers |= survey->nodes[i].answered;
    }
    return any_answers;
}

void survey_relate(struct survey *survey)
{
    const struct node_view *primary = find_primary(survey);

    survey->primary = primary;
    survey->classic = is_classic(survey);
    for (size_t i = 0; primary && i < survey->node_count; i++) {
        struct node_view *node = &survey->nodes[i];

        if (primary->offset != UNKNOWN && node->offset != UNKNOWN)
            node->lag_bytes = MAX(primary->offset - node->offset, 0);
    }
}

struct survey *survey_take(const struct options *options)
{
    struct survey *survey = NEW(survey);

    ask_sentinels(options, survey);
    qsort(survey->sentinels, survey->sentinel_count, sizeof(survey->sentinels[0]),
          compare_addresses);

    struct address_list nodes = nodes_named_by_sentinels(survey);

    qsort(nodes.at, nodes.count, sizeof(nodes.at[0]), compare_addresses);
    ask_nodes(options, &nodes, survey);
    survey_relate(survey);
    return survey;
}

void survey_ask_details(const struct options *options, struct survey *survey)
{
    /* What clients would notice after a failover. None is a secret, or a machine's own affair. */
    struct args settings =
        ARGV(BYTES("CONFIG"), BYTES("GET"), BYTES("acl-pubsub-default"), BYTES("appendfsync"),
             BYTES("appendonly"), BYTES("busy-reply-threshold"), BYTES("client-*-buffer-limit"),
             BYTES("databases"), BYTES("durability"), BYTES("lfu-*"), BYTES("lock-max-*"),
             BYTES("lua-max-memory"), BYTES("maxclients"), BYTES("maxmemory"),
             BYTES("maxmemory-clients"), BYTES("maxmemory-policy"), BYTES("maxmemory-samples"),
             BYTES("min-replicas-*"), BYTES("notify-keyspace-events"), BYTES("protected-mode"),
             BYTES("proto-max-bulk-len"), BYTES("repl-backlog-size"),
             BYTES("stop-writes-on-bgsave-error"), BYTES("timeout"), BYTES("tls-auth-clients*"),
             BYTES("tracking-table-max-keys"));
    struct query queries[COUNT_OF(survey->nodes)] = {0};

    for (size_t i = 0; i < survey->node_count; i++) {
        if (!survey->nodes[i].answered)
            continue;
        queries[i] = (struct query){survey->nodes[i].address, options->credentials};
        query_add(&queries[i], settings);
        query_add(&queries[i], ARGV(BYTES("ACL"), BYTES("LIST")));
        query_add(&queries[i], ARGV(BYTES("SLOWLOG"), BYTES("GET"), BYTES("128")));
        query_start(&queries[i]);
    }
    for (size_t i = 0; i < survey->node_count; i++) {
        query_wait(&queries[i]);

        struct bytes replies = buffer_bytes(&queries[i].replies);

        for (enum detail detail = 0; detail < DETAIL_KINDS; detail++)
            buffer_append(&survey->nodes[i].details[detail], resp_next_whole(&replies));
        query_release(&queries[i]);
    }
}

struct bytes survey_detail(const struct node_view *node, enum detail detail)
{
    struct bytes reply = buffer_bytes(&node->details[detail]);

    return bytes_starts_with(reply, BYTES("*")) ? reply : BYTES("");
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->node_count; i++) {
        buffer_release(&survey->nodes[i].info);
        for (enum detail detail = 0; detail < DETAIL_KINDS; detail++)
            buffer_release(&survey->nodes[i].details[detail]);
    }
    memory_free(survey);
}
