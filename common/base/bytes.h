/* A view of bytes that someone else owns. They may hold any value, and end with no NUL. */
#pragma once
#include "common/base/macros.h"

#include <string.h>

struct bytes {
    const char *data;
    size_t length;
};

/* A view of several: a command with its arguments, or the words of a config line. */
struct args {
    const struct bytes *at;
    size_t count;
};

#define BYTES(literal) ((struct bytes){"" literal, sizeof(literal) - 1})

/* ARGV(BYTES("DEL"), key), valid until the end of the block. */
#define ARGV(...)                                                                                  \
    ((struct args){(const struct bytes[]){__VA_ARGS__},                                            \
                   sizeof((const struct bytes[]){__VA_ARGS__}) / sizeof(struct bytes)})

/* For "%.*s". Someone else's text is cut to a length that suits a message. */
#define BYTES_SHOWN(bytes) (int)MIN((bytes).length, 128), (bytes).length ? (bytes).data : ""

static inline struct bytes bytes_of(const char *string)
{
    return (struct bytes){string, strlen(string)};
}

/* What follows the first `count` bytes. */
static inline struct bytes bytes_after(struct bytes bytes, size_t count)
{
    return count ? (struct bytes){bytes.data + count, bytes.length - count} : bytes;
}

static inline struct args args_after(struct args args, size_t count)
{
    return (struct args){args.at + count, args.count - count};
}

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

/* Copies the bytes to `out` and returns their end there. */
static inline char *bytes_put(char *out, struct bytes bytes)
{
    if (bytes.length)
        memcpy(out, bytes.data, bytes.length);
    return out + bytes.length;
}

static inline char ascii_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter);
}

/* Whether the bytes spell `word`, in any letter case. */
bool bytes_is(struct bytes bytes, const char *word);

bool bytes_starts_with(struct bytes bytes, struct bytes prefix);
bool bytes_contain(struct bytes bytes, char byte);

/* Orders as memcmp() does, with a prefix first. */
int bytes_compare(struct bytes a, struct bytes b);

/* Returns what precedes the first `separator`, or everything, and leaves the rest in `*bytes`. */
struct bytes bytes_cut(struct bytes *bytes, char separator);

/* The same for a line, which comes without its LF or CRLF. */
struct bytes bytes_cut_line(struct bytes *bytes);

/* A copy with a NUL after it, which the caller ends with memory_free(). */
MUST_USE char *bytes_to_string(struct bytes bytes);

/* A copy of the views and their bytes in one allocation, ended with args_free(). */
MUST_USE struct args args_copy(struct args args);
void args_free(struct args copy);
