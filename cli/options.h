/* The tool's command line, once it is parsed. */
#pragma once
#include "common/base/address.h"
#include "common/io/tls_context.h"

enum { EXIT_USAGE = 64 };
enum { MOST_ADDRESSES = 16 }; /* of sentinels, and again of nodes */

struct address_list {
    size_t count;
    struct address at[MOST_ADDRESSES];
};

struct credentials {
    const char *user;
    const char *password; /* null for none */
};

struct options {
    struct address_list sentinels;
    const char *name;
    struct credentials credentials;
    struct tls_settings tls;
    const char *directory;
    uint16_t port;
    uint16_t sentinel_port;
    int64_t ttl_ms;
    int64_t wait_ms;
    bool json;
    bool watch;
    struct address target; /* port 0 if none is given */
    bool force;
    bool fix;
    const char *subject; /* see FLAGS_AFTER_SUBJECT */
    struct args operands;
};

/* The flags that a subcommand takes, as bits. */
enum flag_set {
    FLAGS_GROUP = 1 << 0,
    FLAGS_LOGIN = 1 << 1,
    FLAGS_STATUS = 1 << 2,
    FLAGS_UP = 1 << 3,
    FLAGS_FAILOVER = 1 << 4,
    FLAGS_LOCK = 1 << 5,
    FLAGS_CHECK = 1 << 6,
    FLAGS_AFTER_SUBJECT = 1 << 7, /* the first operand is the subject, and flags may follow it */
};

/* Reads the flags in `sets` from their defaults, the environment and `words`, whose strings end
 * with a NUL. The operands begin at the first word that is no flag, or after "--". `*wants_help`
 * is set by --help. */
MUST_USE bool options_parse(unsigned sets, struct args words, struct options *out, bool *wants_help,
                            struct error *error);

void options_print_help(unsigned sets);
