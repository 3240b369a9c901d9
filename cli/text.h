/* Shows anyone's bytes as text: printable UTF-8 stays, and nothing else reaches a terminal. */
#pragma once
#include "common/base/buffer.h"

/* Writes any other byte as \xNN. */
void text_append(struct buffer *out, struct bytes bytes);

/* The same as a JSON string. */
void text_append_json(struct buffer *out, struct bytes bytes);

struct size_text {
    char text[16];
};

/* As in "512 B" and "1.5 MiB". */
struct size_text text_of_size(int64_t bytes);

/* Writes the buffer to standard output at once, and releases it. */
void text_flush(struct buffer *out);

/* One line on standard error, after "picket: ". */
PRINTF_LIKE(1) void complain(const char *format, ...);
