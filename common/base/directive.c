#include "common/base/directive.h"

#include "common/base/memory.h"
#include "common/base/number.h"
#include "common/base/words.h"

#include <inttypes.h>

bool directive_is_named(const struct directive *row, struct bytes name)
{
    return bytes_is(name, row->name) || (row->alias && bytes_is(name, row->alias));
}

bool config_read_on_use(void *owner, struct error *error)
{
    return true;
}

static bool parse_bool(const struct directive *row, void *field, struct config_input input,
                       struct error *error)
{
    bool yes = bytes_is(input.words.at[0], "yes");

    if (!yes && !bytes_is(input.words.at[0], "no"))
        return FAIL(error, "%s", input.live ? "argument must be 'yes' or 'no'" : "use yes or no");
    *(bool *)field = yes;
    return true;
}

static void format_bool(const struct directive *row, const void *field, struct buffer *out)
{
    buffer_append(out, *(const bool *)field ? BYTES("yes") : BYTES("no"));
}

static bool store_in_range(const struct directive *row, void *field, int64_t number, bool live,
                           struct error *error)
{
    int64_t max = row->max ? row->max : INT64_MAX;

    if (number >= row->min && number <= max) {
        *(int64_t *)field = number;
        return true;
    }
    if (live)
        return FAIL(error, "argument must be between %" PRId64 " and %" PRId64 " inclusive",
                    row->min, max);
    if (!row->max)
        return FAIL(error, "use %" PRId64 " or more", row->min);
    return FAIL(error, "use %" PRId64 " to %" PRId64, row->min, max);
}

static bool parse_int(const struct directive *row, void *field, struct config_input input,
                      struct error *error)
{
    int64_t number;

    if (!number_parse(input.words.at[0], &number))
        return FAIL(error, "%s",
                    input.live ? "argument couldn't be parsed into an integer"
                               : "use a whole number");
    return store_in_range(row, field, number, input.live, error);
}

static void format_int(const struct directive *row, const void *field, struct buffer *out)
{
    buffer_printf(out, "%" PRId64, *(const int64_t *)field);
}

bool config_parse_bytes(struct bytes text, int64_t *out)
{
    static const struct {
        const char *name;
        int64_t bytes;
    } units[] = {{"", 1},        {"b", 1},        {"k", 1000},       {"kb", 1 << 10},
                 {"m", 1000000}, {"mb", 1 << 20}, {"g", 1000000000}, {"gb", 1 << 30}};
    struct bytes digits = {text.data, 0};
    int64_t number;

    while (digits.length < text.length && (unsigned)(text.data[digits.length] - '0') <= 9)
        digits.length++;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (bytes_is(bytes_after(text, digits.length), units[i].name))
            return number_parse(digits, &number) &&
                   !__builtin_mul_overflow(number, units[i].bytes, out);
    return false;
}

static bool parse_bytes(const struct directive *row, void *field, struct config_input input,
                        struct error *error)
{
    int64_t number;

    if (!config_parse_bytes(input.words.at[0], &number))
        return FAIL(error, "%s",
                    input.live ? "argument must be a memory value"
                               : "use a size such as 4096, 64kb, 100mb or 2gb");
    return store_in_range(row, field, number, input.live, error);
}

static bool parse_enum(const struct directive *row, void *field, struct config_input input,
                       struct error *error)
{
    struct buffer choices = {0};

    for (unsigned i = 0; row->choices[i]; i++) {
        if (bytes_is(input.words.at[0], row->choices[i])) {
            memcpy(field, &i, sizeof(i));
            return true;
        }
    }
    for (size_t i = 0; row->choices[i]; i++) {
        const char *separator = input.live || row->choices[i + 1] ? ", " : " or ";

        buffer_printf(&choices, "%s%s", i ? separator : "", row->choices[i]);
    }
    error_set(error, "%s %s", input.live ? "argument(s) must be one of the following:" : "use",
              buffer_string(&choices));
    buffer_release(&choices);
    return false;
}

static void format_enum(const struct directive *row, const void *field, struct buffer *out)
{
    buffer_append(out, bytes_of(row->choices[*(const unsigned *)field]));
}

static void release_string(void *field)
{
    memory_free(*(char **)field);
}

static bool parse_string(const struct directive *row, void *field, struct config_input input,
                         struct error *error)
{
    struct bytes text = input.words.at[0];

    if (bytes_contain(text, '\0'))
        return FAIL(error, "argument must not contain a NUL byte");
    release_string(field);
    *(char **)field = bytes_to_string(text);
    return true;
}

static void format_string(const struct directive *row, const void *field, struct buffer *out)
{
    const char *string = *(char *const *)field;

    buffer_append(out, bytes_of(string ? string : ""));
}

static void release_words(void *field)
{
    args_free(*(struct args *)field);
}

static bool parse_words(const struct directive *row, void *field, struct config_input input,
                        struct error *error)
{
    release_words(field);
    *(struct args *)field = args_copy(input.words);
    return true;
}

static void format_words(const struct directive *row, const void *field, struct buffer *out)
{
    const struct args *words = field;

    for (size_t i = 0; i < words->count; i++) {
        if (i)
            buffer_append_byte(out, ' ');
        words_write(out, words->at[i]);
    }
}

static bool parse_mode(const struct directive *row, void *field, struct config_input input,
                       struct error *error)
{
    struct bytes text = input.words.at[0];
    unsigned mode = 0;
    size_t used = 0;

    while (used < text.length && (unsigned)(text.data[used] - '0') < 8 && mode <= 077)
        mode = 8 * mode + (unsigned)(text.data[used++] - '0');
    if (!used || used < text.length)
        return FAIL(error, "use octal permissions up to 777, such as 770");
    *(unsigned *)field = mode;
    return true;
}

static void format_mode(const struct directive *row, const void *field, struct buffer *out)
{
    buffer_printf(out, "%o", *(const unsigned *)field);
}

static bool parse_fixed(const struct directive *row, void *field, struct config_input input,
                        struct error *error)
{
    struct bytes value = input.words.count ? input.words.at[0] : BYTES("");

    if (input.words.count > 1 || !bytes_is(value, row->initial))
        return FAIL(error, "%s", row->doc);
    return true;
}

static void format_fixed(const struct directive *row, const void *field, struct buffer *out)
{
    buffer_append(out, bytes_of(row->initial));
}

const struct config_kind config_bool = {parse_bool, format_bool, .syntax = "yes|no"};
const struct config_kind config_int = {parse_int, format_int, .syntax = "NUMBER"};
const struct config_kind config_bytes = {parse_bytes, format_int, .syntax = "SIZE"};
const struct config_kind config_enum = {parse_enum, format_enum};
const struct config_kind config_string = {parse_string, format_string, release_string,
                                          .syntax = "TEXT"};
const struct config_kind config_words = {parse_words, format_words, release_words, true,
                                         .syntax = "WORD ..."};
const struct config_kind config_mode = {parse_mode, format_mode, .syntax = "MODE"};
const struct config_kind config_fixed = {parse_fixed, format_fixed, .many_words = true};
