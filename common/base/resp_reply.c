#include "common/base/resp_reply.h"

static bool is_one_of(char type, const char *types)
{
    return type && strchr(types, type);
}

enum resp_status resp_read(struct bytes *input, struct resp_value *value)
{
    const char *line_end = input->length ? memmem(input->data, input->length, "\r\n", 2) : NULL;

    if (input->length && !is_one_of(input->data[0], "+-,#(_:$=!*%~>|"))
        return RESP_MALFORMED;
    if (!line_end)
        return RESP_PARTIAL;

    struct bytes line = {input->data + 1, (size_t)(line_end - input->data) - 1};
    struct bytes rest = bytes_after(*input, line.length + 3);
    struct resp_value read = {.type = input->data[0], .text = line};

    if (is_one_of(read.type, ":$=!*%~>|") && !number_parse(line, &read.number))
        return RESP_MALFORMED;
    if (is_one_of(read.type, "$*") && read.number == -1)
        read = (struct resp_value){.type = '_'};
    if (read.type != ':' && (read.number < 0 || read.number > UINT32_MAX))
        return RESP_MALFORMED;
    if (is_one_of(read.type, "$=!")) {
        read.text = (struct bytes){rest.data, (size_t)read.number};
        if (rest.length < read.text.length + 2)
            return RESP_PARTIAL;
        rest = bytes_after(rest, read.text.length + 2);
    }
    *value = read;
    *input = rest;
    return RESP_COMPLETE;
}

size_t resp_part_count(struct resp_value value)
{
    switch (value.type) {
    case '*':
    case '~':
    case '>':
        return (size_t)value.number;
    case '%':
        return 2 * (size_t)value.number;
    case '|': /* attributes, and then the value that they describe */
        return 2 * (size_t)value.number + 1;
    default:
        return 0;
    }
}

enum resp_status resp_cut_reply(struct bytes *input, struct bytes *reply)
{
    struct bytes rest = *input;
    struct resp_value value;

    for (size_t missing = 1; missing; missing += resp_part_count(value) - 1) {
        enum resp_status status = resp_read(&rest, &value);

        if (status != RESP_COMPLETE)
            return status;
    }
    *reply = (struct bytes){input->data, input->length - rest.length};
    *input = rest;
    return RESP_COMPLETE;
}

struct resp_value resp_next(struct bytes *reply)
{
    struct resp_value value;

    return resp_read(reply, &value) == RESP_COMPLETE ? value : (struct resp_value){.type = '_'};
}

struct bytes resp_next_whole(struct bytes *replies)
{
    struct bytes reply;

    return resp_cut_reply(replies, &reply) == RESP_COMPLETE ? reply : BYTES("");
}

struct bytes resp_field(struct bytes reply, struct bytes name)
{
    resp_next(&reply);
    while (reply.length) {
        struct bytes key = resp_next(&reply).text;
        struct bytes value = resp_next(&reply).text;

        if (bytes_equal(key, name))
            return value;
    }
    return (struct bytes){0};
}
