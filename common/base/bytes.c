#include "common/base/bytes.h"

#include "common/base/memory.h"

bool bytes_is(struct bytes bytes, const char *word)
{
    for (size_t i = 0; i < bytes.length; i++)
        if (!word[i] || ascii_lower(bytes.data[i]) != ascii_lower(word[i]))
            return false;
    return word[bytes.length] == '\0';
}

bool bytes_starts_with(struct bytes bytes, struct bytes prefix)
{
    return bytes.length >= prefix.length &&
           bytes_equal((struct bytes){bytes.data, prefix.length}, prefix);
}

bool bytes_contain(struct bytes bytes, char byte)
{
    return bytes.length && memchr(bytes.data, byte, bytes.length);
}

int bytes_compare(struct bytes a, struct bytes b)
{
    size_t shared = MIN(a.length, b.length);
    int order = shared ? memcmp(a.data, b.data, shared) : 0;

    return order ? order : (a.length > b.length) - (a.length < b.length);
}

struct bytes bytes_cut(struct bytes *bytes, char separator)
{
    const char *found = bytes->length ? memchr(bytes->data, separator, bytes->length) : NULL;
    struct bytes head = {bytes->data, found ? (size_t)(found - bytes->data) : bytes->length};

    *bytes = bytes_after(*bytes, head.length + (found != NULL));
    return head;
}

struct bytes bytes_cut_line(struct bytes *bytes)
{
    struct bytes line = bytes_cut(bytes, '\n');

    line.length -= line.length && line.data[line.length - 1] == '\r';
    return line;
}

char *bytes_to_string(struct bytes bytes)
{
    char *string = memory_alloc(bytes.length + 1);

    *bytes_put(string, bytes) = '\0';
    return string;
}

struct args args_copy(struct args args)
{
    size_t size = args.count * sizeof(struct bytes);

    for (size_t i = 0; i < args.count; i++)
        size += args.at[i].length;

    struct bytes *views = memory_alloc(size);
    char *text = (char *)(views + args.count);

    for (size_t i = 0; i < args.count; i++) {
        views[i] = (struct bytes){text, args.at[i].length};
        text = bytes_put(text, args.at[i]);
    }
    return (struct args){views, args.count};
}

void args_free(struct args copy)
{
    memory_free((void *)copy.at);
}
