/* An account: how a user logs in and what it may do, as a line of ACL rules states it. */
#pragma once
#include "common/server/acl/selector.h"

enum { ACCOUNT_MOST_PASSWORDS = 256, ACCOUNT_MOST_SELECTORS = 256 };

/* A password's SHA-256, in lower-case hex. The password itself is never kept. */
struct password_hash {
    char text[64];
};

struct account {
    bool is_on;
    bool takes_any_password;
    bool skips_sanitizing;   /* only to read back: every RESTORE payload is validated */
    struct buffer passwords; /* of struct password_hash */
    struct buffer selectors; /* of struct selector; the first is the one outside parentheses */
};

/* Off, with no password and no rights. */
void account_init(struct account *account, const struct rule_context *context);
MUST_USE struct account account_copy(const struct account *account);
void account_release(struct account *account);

/* What is wrong with a list of rules. The cause quotes none, since any may be a password. */
struct rule_error {
    struct error cause;
    size_t first, count; /* which of the words: several for a selector */
    bool is_unclosed;    /* the selector that begins there */
};

/* Takes the rules in order. After a failure the account is good only for releasing. */
MUST_USE bool account_apply(struct account *account, struct args rules,
                            const struct rule_context *context, struct rule_error *error);

/* Replaces its passwords, as `requirepass` does: with an empty one, any will do. */
void account_set_password(struct account *account, struct bytes password);

/* The time that it takes tells nothing of the passwords. `account` may be null. */
bool account_accepts(const struct account *account, struct bytes password);

/* Append its flags alone, or all the rules that make such an account, with spaces between. */
void account_describe_flags(const struct account *account, struct buffer *out);
void account_describe(const struct account *account, struct buffer *out);

struct denial account_check(const struct account *account, const struct registered *command,
                            struct args args);
bool account_allows_channel(const struct account *account, struct bytes name, bool is_pattern);
bool account_allows_everything(const struct account *account);

/* Whether one selector allows both this request and reading every key. */
bool account_allows_any_reads(const struct account *account, const struct registered *command,
                              struct args args);

/* Returns the first word of `*text`, or nothing, and leaves the rest. Rules know no quotes. */
struct bytes account_cut_rule(struct bytes *text);
