#include "common/server/text_file.h"

#include "common/io/file.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum { LARGEST_FILE = 16 << 20 };

bool text_file_read(const char *path, struct buffer *file, struct bytes *text, struct error *error)
{
    if (!file_read(path, LARGEST_FILE, file, error))
        return false;
    *text = buffer_bytes(file);
    if (bytes_starts_with(*text, BYTES(BYTE_ORDER_MARK)))
        *text = bytes_after(*text, strlen(BYTE_ORDER_MARK));
    if (bytes_contain(*text, '\0'))
        return FAIL(error, "%s has NUL bytes; save it as UTF-8 text", path);
    /* It would be one line, and if that began with #, one comment. */
    if (bytes_contain(*text, '\r') && !bytes_contain(*text, '\n'))
        return FAIL(error, "%s ends its lines with CR alone; save it with LF or CRLF", path);
    return true;
}

struct bytes text_file_content(struct bytes line)
{
    while (line.length && isspace((unsigned char)line.data[0]))
        line = bytes_after(line, 1);
    while (line.length && isspace((unsigned char)line.data[line.length - 1]))
        line.length--;
    return bytes_starts_with(line, BYTES("#")) ? BYTES("") : line;
}

bool text_file_replace(const char *path, struct bytes contents, struct error *error)
{
    char target[PATH_MAX];

    if (contents.length > LARGEST_FILE)
        return FAIL(error, "%s would be larger than %d MB", path, LARGEST_FILE >> 20);
    return file_replace(realpath(path, target) ? target : path, contents, error);
}
