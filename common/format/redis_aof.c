#include "common/format/redis_aof.h"

#include "common/base/number.h"
#include "common/base/resp_request.h"

enum { FRAME_BYTES = 8 * 1024, LONGEST_NAME = 255 };

static struct bytes field_of(struct args words, const char *name)
{
    for (size_t i = 0; i + 1 < words.count; i += 2)
        if (bytes_is(words.at[i], name))
            return words.at[i + 1];
    return BYTES("");
}

static bool list_file(struct aof_listing *listing, struct args words, struct error *error)
{
    struct bytes name = field_of(words, "file"), type = field_of(words, "type");
    bool is_base = bytes_is(type, "b");
    uint64_t sequence;

    if (!name.length || !number_parse_unsigned(field_of(words, "seq"), &sequence) ||
        sequence > INT64_MAX || !(is_base || bytes_is(type, "i") || bytes_is(type, "h")))
        return FAIL(error, "a line is not \"file NAME seq NUMBER type b|i|h\"");
    if (name.length > LONGEST_NAME || bytes_contain(name, '/') || bytes_contain(name, '\0'))
        return FAIL(error, "\"%.*s\" is not the name of a file beside it", BYTES_SHOWN(name));
    listing->highest_sequence = MAX(listing->highest_sequence, sequence);
    if (bytes_is(type, "h"))
        return true;

    size_t place = is_base ? 0 : listing->names.length;

    buffer_insert(&listing->names, place, BYTES("\0"));
    buffer_insert(&listing->names, place, name);
    return true;
}

bool redis_aof_read_manifest(struct bytes file, struct aof_listing *out, struct error *error)
{
    struct words words = {0};
    bool ok = true;

    for (struct bytes rest = file; ok && rest.length;) {
        struct bytes line = bytes_cut(&rest, '\n');

        if (bytes_starts_with(line, BYTES("#")))
            continue;
        ok = (words_split(&words, line) || FAIL(error, "a quote is not closed")) &&
             (!words.args.count || list_file(out, words.args, error));
        if (!ok)
            error_prefix(error, "at offset %td", line.data - file.data);
    }
    words_release(&words);
    return ok && (out->names.length || FAIL(error, "at offset 0: it names no files"));
}

enum item { ITEM_COMMAND, ITEM_MULTI, ITEM_EXEC, ITEM_NO_DATA, ITEM_PARTIAL, ITEM_MALFORMED };

struct scan {
    struct bytes rest;
    struct buffer views;
    struct error cause;
};

/* Moves past the next item, if it is whole. */
static enum item take_item(struct scan *scan)
{
    if (!scan->rest.length)
        return ITEM_PARTIAL;
    if (scan->rest.data[0] == '#') {
        if (!bytes_contain(scan->rest, '\n'))
            return ITEM_PARTIAL;
        bytes_cut(&scan->rest, '\n');
        return ITEM_NO_DATA;
    }
    buffer_clear(&scan->views);

    enum resp_status status = resp_parse_request(
        &scan->rest, RESP_NO_LIMITS, &(struct resp_progress){0}, &scan->views, &scan->cause);

    if (status != RESP_COMPLETE)
        return status == RESP_PARTIAL ? ITEM_PARTIAL : ITEM_MALFORMED;

    struct bytes name = scan->views.length ? *BUFFER_ITEMS(&scan->views, struct bytes) : BYTES("");

    if (bytes_is(name, "SCRIPT")) /* before version 7, the cache of scripts was logged */
        return ITEM_NO_DATA;
    if (bytes_is(name, "MULTI"))
        return ITEM_MULTI;
    return bytes_is(name, "EXEC") ? ITEM_EXEC : ITEM_COMMAND;
}

/* A damaged length can make one command seem to reach beyond the end of the file. Unlike a torn
 * tail, the file then still ends with a whole command. */
static bool ends_with_command(struct scan *scan)
{
    struct bytes tail = scan->rest;

    for (size_t at = tail.length; at-- > 1;) {
        if (tail.data[at] != '*' || tail.data[at - 1] != '\n')
            continue;
        scan->rest = bytes_after(tail, at);
        return take_item(scan) < ITEM_PARTIAL && !scan->rest.length && scan->views.length;
    }
    return false;
}

static enum aof_kind explain(struct scan *scan, enum item item, size_t at, struct error *error)
{
    if (item == ITEM_PARTIAL && !ends_with_command(scan))
        return AOF_TORN;
    error_set(error, "at offset %zu: %s", at,
              item == ITEM_PARTIAL ? "a command's length reaches over those that follow it"
                                   : "there is no well-formed command or transaction");
    return AOF_DAMAGED;
}

/* Looks ahead from a MULTI, and comes back if there is an EXEC. */
static enum item find_exec(struct scan *scan)
{
    struct bytes start = scan->rest;
    enum item item;

    do
        item = take_item(scan);
    while (item == ITEM_COMMAND || item == ITEM_NO_DATA);
    if (item == ITEM_EXEC)
        scan->rest = start;
    return item == ITEM_MULTI ? ITEM_MALFORMED : item;
}

static enum aof_kind read_frame(struct aof_reader *reader, struct scan *scan, struct error *error)
{
    reader->frame = (struct bytes){0};
    while (scan->rest.length && reader->frame.length < FRAME_BYTES) {
        const char *start = scan->rest.data;
        enum item item = take_item(scan);

        if (item != ITEM_COMMAND && reader->frame.length)
            break;
        if (item == ITEM_MULTI)
            item = find_exec(scan);
        if (item >= ITEM_PARTIAL)
            return explain(scan, item, reader->at, error);
        reader->at = reader->solid_length - scan->rest.length;
        if (item == ITEM_COMMAND) {
            start -= reader->frame.length;
            reader->frame = (struct bytes){start, (size_t)(reader->file.data + reader->at - start)};
        }
    }
    if (reader->frame.length)
        return AOF_FRAME;
    return reader->at < reader->file.length ? AOF_TORN : AOF_END;
}

enum aof_kind redis_aof_read(struct aof_reader *reader, struct error *error)
{
    struct bytes solid = {reader->file.data, MAX(reader->solid_length, reader->at)};
    struct scan scan = {bytes_after(solid, reader->at)}; /* a snapshot may end in zeros */
    enum aof_kind kind = read_frame(reader, &scan, error);

    buffer_release(&scan.views);
    return kind;
}
