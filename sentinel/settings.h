/* The `sentinel ...` lines of a config. Each is a directive of its own: `sentinel OPTION VALUE` of
 * the sentinel, and `sentinel OPTION NAME VALUE` of one group. They may come in any order. */
#pragma once
#include "common/base/config.h"
#include "common/base/list.h"
#include "sentinel/watch.h"

enum { SETTINGS_MAX_GROUPS = 256 };

struct credentials {
    char *user;     /* null or empty for the default user */
    char *password; /* null or empty for none */
};

struct group_settings {
    struct link link;
    struct config *config;
    struct watch_config watch;
    struct credentials credentials; /* for its nodes */
    char *notification_script;      /* null or empty for none */
    char *reconfig_script;
};

struct sentinel_settings {
    struct config *config;
    struct list groups;
    char announced_host[ADDRESS_MAX_HOST + 1]; /* empty if not given */
    int64_t announced_port;                    /* 0 if not given */
    struct credentials credentials;            /* for other sentinels */
    bool denies_script_changes;
};

/* Whether a text is set. It is null if it never was, and empty once it has been cleared. */
static inline bool setting_is_given(const char *text)
{
    return text && text[0];
}

/* Fills a struct sentinel_settings. */
extern const struct directive sentinel_directives[];

/* Takes the words after `sentinel`. A new name adds a group, even if its line then fails. */
MUST_USE bool settings_load(struct sentinel_settings *settings, struct args words,
                            struct error *error);

/* Null if there is none. An option can be changed at run time if it has an `apply`. */
struct group_settings *settings_find(const struct sentinel_settings *settings, struct bytes name);
const struct directive *settings_find_option(struct bytes name, bool of_group);

/* For an option that can be changed. */
bool settings_would_take(const struct directive *option, struct bytes value);

/* Frees the group. */
void settings_remove(struct sentinel_settings *settings, struct group_settings *group);

/* For what no single line can show. */
MUST_USE bool settings_check(const struct sentinel_settings *settings, struct error *error);
