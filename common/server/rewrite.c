#include "common/server/rewrite.h"

#include "common/base/words.h"
#include "common/server/text_file.h"

struct line {
    struct bytes text; /* with its ending, if it has one */
    struct bytes name; /* of its directive */
    bool is_dropped;
    struct buffer replacement; /* lines that end in LF */
};

struct draft {
    struct buffer lines; /* of struct line */
    struct buffer names; /* what their names are views of */
    size_t includes_end; /* the number of lines up to the last include */
    struct buffer added; /* lines that end in LF */
};

static void read_lines(struct draft *draft, struct bytes text)
{
    struct words words = {0};

    buffer_reserve(&draft->names, text.length); /* so that the views stay put */
    while (text.length) {
        struct line line = {text};
        struct bytes content = text_file_content(bytes_cut(&text, '\n'));
        size_t names_end = draft->names.length;

        line.text.length -= text.length;
        if (content.length && words_split(&words, content))
            buffer_append(&draft->names, words.args.at[0]);
        line.name = bytes_after(buffer_bytes(&draft->names), names_end);
        BUFFER_PUSH(&draft->lines, struct line, line);
        if (bytes_is(line.name, "include"))
            draft->includes_end = BUFFER_COUNT(&draft->lines, struct line);
    }
    words_release(&words);
}

/* The new lines take the place of the last old one, unless a later include could undo them. */
static void restate(void *context, const struct directive *row, struct bytes statement)
{
    struct draft *draft = context;
    struct line *lines = BUFFER_ITEMS(&draft->lines, struct line);
    struct buffer *place = &draft->added;

    for (size_t i = 0; i < BUFFER_COUNT(&draft->lines, struct line); i++) {
        if (!directive_is_named(row, lines[i].name))
            continue;
        lines[i].is_dropped = true;
        if (i >= draft->includes_end)
            place = &lines[i].replacement;
    }
    if (row->kind->accumulates && draft->includes_end)
        buffer_printf(place, "%s \"\"\n", row->name);
    buffer_append(place, statement);
}

static void write_new_lines(struct buffer *out, struct bytes lines, struct bytes ending)
{
    while (lines.length) {
        buffer_append(out, bytes_cut(&lines, '\n'));
        buffer_append(out, ending);
    }
}

/* Ends the draft. */
static void write_draft(struct draft *draft, struct bytes ending, struct buffer *out)
{
    bool is_in_line = false;

    BUFFER_EACH(line, &draft->lines, struct line) {
        if (!line->is_dropped)
            buffer_append(out, line->text);
        is_in_line = !line->is_dropped && line->text.data[line->text.length - 1] != '\n';
        write_new_lines(out, buffer_bytes(&line->replacement), ending);
        buffer_release(&line->replacement);
    }
    if (is_in_line && draft->added.length)
        buffer_append(out, ending);
    write_new_lines(out, buffer_bytes(&draft->added), ending);
    buffer_release(&draft->lines);
    buffer_release(&draft->names);
    buffer_release(&draft->added);
}

bool rewrite_config(const struct config *config, const char *path, struct error *error)
{
    struct buffer old = {0}, new = {0};
    struct draft draft = {0};
    struct bytes text;
    bool ok = text_file_read(path, &old, &text, error);

    if (ok) {
        bool has_crlf = text.length && memmem(text.data, text.length, "\r\n", 2);

        buffer_append(&new, (struct bytes){old.data, old.length - text.length});
        read_lines(&draft, text);
        config_list_changes(config, restate, &draft);
        write_draft(&draft, has_crlf ? BYTES("\r\n") : BYTES("\n"), &new);
        ok = bytes_equal(buffer_bytes(&old), buffer_bytes(&new)) ||
             text_file_replace(path, buffer_bytes(&new), error);
    }
    buffer_release(&old);
    buffer_release(&new);
    return ok;
}
