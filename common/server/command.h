/* A command: one row that gives its handler and all that dispatch, COMMAND and the reference page
 * need to know. A module owns a table of rows, ended by {0}. */
#pragma once
#include "common/base/bytes.h"

struct call;

enum command_flag {
    CMD_WRITE = 1 << 0,      /* may change the keyspace */
    CMD_READ = 1 << 1,       /* reads the keyspace and never changes it */
    CMD_GROWS = 1 << 2,      /* may need more memory */
    CMD_REPLICATES = 1 << 3, /* is no CMD_WRITE, yet may add to the stream: PUBLISH */
    CMD_NO_DATA = 1 << 4,    /* runs in any role and while loading, and its reply is never held */
    CMD_LOCK = 1 << 5, /* belongs to the lock service, which a change of role does not touch */
    CMD_FAST = 1 << 6, /* takes constant or logarithmic time */
    CMD_BLOCKING = 1 << 7,
    CMD_ADMIN = 1 << 8,
    CMD_PUBSUB = 1 << 9,
    CMD_SECRET = 1 << 10,           /* its arguments may hold a password or an owner */
    CMD_NO_AUTH = 1 << 11,          /* runs before authentication */
    CMD_NO_SCRIPT = 1 << 12,        /* is refused in a script */
    CMD_NO_MULTI = 1 << 13,         /* is refused in a transaction */
    CMD_WHILE_BUSY = 1 << 14,       /* runs while a script holds the keyspace */
    CMD_WHILE_SUBSCRIBED = 1 << 15, /* runs for a RESP2 subscriber */
    CMD_UNQUEUED = 1 << 16,         /* runs at once in a transaction */
    CMD_RUNS_QUEUE = 1 << 17,       /* EXEC, which does whatever the queued commands do */
    CMD_NOT_LOADING = 1 << 18,      /* is refused while loading, although it is CMD_NO_DATA */
    CMD_RUNS_SCRIPT = 1 << 19,      /* may write, but only the script's own commands tell */
    CMD_FENCE = 1 << 20,            /* FENCE, whose further arguments are another command */
    CMD_BRIEF = 1 << 21, /* is no CMD_FAST, yet its work is bounded by the size of its request */
};

enum acl_category {
    ACL_KEYSPACE = 1 << 0,
    ACL_STRING = 1 << 1,
    ACL_BITMAP = 1 << 2,
    ACL_HASH = 1 << 3,
    ACL_LIST = 1 << 4,
    ACL_SET = 1 << 5,
    ACL_SORTEDSET = 1 << 6,
    ACL_HYPERLOGLOG = 1 << 7,
    ACL_GEO = 1 << 8,
    ACL_STREAM = 1 << 9,
    ACL_CONNECTION = 1 << 10,
    ACL_TRANSACTION = 1 << 11,
    ACL_SCRIPTING = 1 << 12,
    ACL_DANGEROUS = 1 << 13,
    ACL_LOCK = 1 << 14,

    /* The flags imply these (categories.h), so a row seldom names one. */
    ACL_ADMIN = 1 << 15,
    ACL_READ = 1 << 16,
    ACL_WRITE = 1 << 17,
    ACL_PUBSUB = 1 << 18,
    ACL_FAST = 1 << 19,
    ACL_SLOW = 1 << 20,
    ACL_BLOCKING = 1 << 21,
};

/* What a command does with a key's value. With none of these it sees only its type, size or TTL. */
enum key_access {
    KEY_READ = 1 << 0, /* gives it out, or copies it */
    KEY_UPDATE = 1 << 1,
    KEY_INSERT = 1 << 2, /* only adds to it */
    KEY_DELETE = 1 << 3,
    KEY_OVERWRITE = 1 << 4, /* with one of the three above: does so whatever the value was */
    KEY_NOT_KEY = 1 << 5,   /* the name of a lock or a shard channel */
    KEY_VARIES = 1 << 6,  /* these are the most that it does; `find_keys` tells for given options */
    KEY_REFRESH = 1 << 7, /* may rewrite a cache inside it, which takes no right to write */
};

/* Where a run of keys is among the arguments. */
struct key_spec {
    int first;    /* 0 ends the list */
    int last;     /* negative counts from the end */
    int step;     /* 0 means 1 */
    int count_at; /* instead of `last`: this argument says how many there are */
    unsigned access;
};

#define KEY_AT(at, how)                                                                            \
    {                                                                                              \
        .first = (at), .last = (at), .access = (how)                                               \
    }
#define ONE_KEY(how) KEY_AT(1, how)
#define ALL_KEYS(how)                                                                              \
    {                                                                                              \
        .first = 1, .last = -1, .access = (how)                                                    \
    }

/* Which arguments are channels that the user must have the right to. */
enum channel_spec { NO_CHANNELS, FIRST_IS_CHANNEL, ALL_ARE_CHANNELS, ALL_ARE_PATTERNS };

typedef void key_visitor(void *context, struct bytes key, unsigned access);

struct command {
    const char *name; /* in lower case; a subcommand is "client|id", and may be in any table */
    void (*run)(struct call *call); /* none for a command that has only subcommands */
    int arity;                      /* arguments with the name; -n is n or more */
    unsigned variant; /* tells a handler that several rows share which of them this is */
    unsigned flags;
    unsigned acl;
    struct key_spec keys[2];
    enum channel_spec channels;

    /* Hints for prefetching: the arguments that most likely are a member and a score of the first
     * key's collection. Negative counts from the end, and 0 is none. */
    int member_at, score_at;

    /* For keys that the specs cannot describe; it replaces them. False if `args` make no sense. */
    bool (*find_keys)(struct args args, key_visitor *visit, void *context);

    /* Optional, with CMD_RUNS_SCRIPT: whether the script that `args` name has declared that. */
    bool (*only_reads)(void *owner, struct args args);

    const struct option_spec *options;
    size_t options_from;
    const char *syntax; /* of the arguments: "key value [NX | XX]" */
    const char *summary;
};

static inline bool command_takes(const struct command *command, size_t argc)
{
    return command->arity < 0 ? argc >= (size_t)-command->arity : argc == (size_t)command->arity;
}

/* Visits the keys among `args`, whose number the command takes. False if they make no sense. */
bool command_keys(const struct command *command, struct args args, key_visitor *visit,
                  void *context);
