/* A look at a whole group: what each sentinel and node says. diagnosis.h judges it. */
#pragma once
#include "cli/discovery.h"
#include "common/base/buffer.h"

enum { UNKNOWN = -1 };

/* What only an administrator may ask: CONFIG GET, ACL LIST and SLOWLOG GET. */
enum detail { DETAIL_SETTINGS, DETAIL_USERS, DETAIL_SLOW_COMMANDS, DETAIL_KINDS };

struct progress {
    const char *task; /* "sync" or "load"; null if neither is under way */
    int64_t done_bytes;
    int64_t total_bytes; /* UNKNOWN, or else positive and no less than what is done */
};

/* The numbers are UNKNOWN if the node does not give them. */
struct node_view {
    struct address address;
    bool answered;
    struct error error; /* if not */
    struct buffer info;
    struct buffer details[DETAIL_KINDS]; /* a reply each, or empty */
    struct bytes role;
    int64_t epoch;
    int64_t offset;
    int64_t lag_bytes;
    int64_t memory_bytes;
    int64_t locks;
    struct progress progress;
};

struct survey {
    const struct node_view *primary; /* null unless one serves and a sentinel names it */
    bool classic;                    /* nodes answer, and none is a peer */
    size_t node_count;
    struct node_view nodes[MOST_ADDRESSES];
    size_t sentinel_count;
    struct sentinel_view sentinels[MOST_ADDRESSES];
};

/* The caller ends the result with survey_free(). */
MUST_USE struct survey *survey_take(const struct options *options);
void survey_free(struct survey *survey);

/* The steps of survey_take() that ask nobody: fills in what follows from a node's `info`, and then
 * what follows from all the views together. */
void survey_read_info(struct node_view *node);
void survey_relate(struct survey *survey);

/* Fills `details`, as far as the nodes give them. */
void survey_ask_details(const struct options *options, struct survey *survey);

/* An array; empty if the node has given none. */
struct bytes survey_detail(const struct node_view *node, enum detail detail);

/* A field of the node's INFO; empty or UNKNOWN if it has none. */
struct bytes survey_info(const struct node_view *node, const char *wanted);
int64_t survey_number(const struct node_view *node, const char *name);

/* Cuts the next "name:value" line off an INFO text, and returns the value. */
struct bytes survey_next_line(struct bytes *info, struct bytes *name);

bool survey_is_peer(const struct node_view *node);

/* The first that has answered, or null. */
const struct sentinel_view *survey_any_sentinel(const struct survey *survey);

/* Whether the sentinel sends clients to the node that serves. */
bool survey_names_primary(const struct survey *survey, const struct sentinel_view *sentinel);
