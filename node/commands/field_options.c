/* Options may stand before or after the fields. Redis words the same mistakes differently in each
 * grammar, which is why these are not tables. */
#include "node/commands/field_options.h"

/* The most that Redis takes: in the year 4199. */
#define LATEST_DEADLINE_MS ((INT64_C(1) << 46) - 1)

bool field_options_plain(struct call *call, struct field_options *options)
{
    int64_t count;

    if (!bytes_is(call->argv[2], "FIELDS"))
        return REFUSE(call,
                      "ERR Mandatory argument FIELDS is missing or not at the right position");
    if (!call_integer_in(call, call->argv[3], 1, INT64_MAX,
                         "ERR Number of fields must be a positive integer", &count))
        return false;
    options->names = (struct field_names){call->argv + 4, call->argc - 4, 1};
    return (size_t)count == options->names.count ||
           REFUSE(call, "ERR The `numfields` parameter must match the number of arguments");
}

static bool read_deadline(struct call *call, struct time_arg time, int64_t *deadline_ms)
{
    int64_t amount;

    if (!call_integer(call, time.amount, &amount))
        return false;
    if (amount < 0)
        return REFUSE(call, "ERR invalid expire time, must be >= 0");
    return call_deadline(call, time, 0, (struct bytes){0}, deadline_ms) &&
           (*deadline_ms <= LATEST_DEADLINE_MS ||
            REFUSE(call, "ERR invalid expire time in '%s' command", call->command->name));
}

static bool is_first_list(struct call *call, const struct field_options *options)
{
    return !options->names.count || REFUSE(call, "ERR FIELDS keyword specified multiple times");
}

/* The cursor is on the count. */
static bool read_names(struct arg_cursor *cursor, size_t step, const char *bad_count,
                       struct field_names *names)
{
    struct call *call = cursor->call;
    int64_t count;

    if (!call_integer_in(call, call->argv[cursor->next++], 1, INT32_MAX, bad_count, &count))
        return false;
    if ((size_t)count * step > cursor_left(cursor))
        return REFUSE(call, "ERR wrong number of arguments");
    *names = (struct field_names){call->argv + cursor->next, (size_t)count, step};
    cursor->next += names->count * step;
    return true;
}

static bool refuse_unknown(const struct arg_cursor *cursor)
{
    return REFUSE(cursor->call, "ERR unknown argument: %.*s",
                  BYTES_SHOWN(cursor->call->argv[cursor->next]));
}

static bool has_names(struct call *call, const struct field_options *options)
{
    return options->names.count || REFUSE(call, "ERR missing FIELDS argument");
}

static bool read_expire_option(struct arg_cursor *cursor, struct field_options *options)
{
    struct deadline_condition *condition = &options->condition;

    if (cursor_skip(cursor, "FIELDS")) {
        if (!is_first_list(cursor->call, options))
            return false;
        if (cursor_left(cursor) < 2)
            return REFUSE(cursor->call,
                          "ERR FIELDS requires at least numfields and one field argument");
        return read_names(cursor, 1, "ERR Parameter `numFields` should be greater than 0",
                          &options->names);
    }
    if (cursor_skip(cursor, "NX"))
        condition->if_none = true;
    else if (cursor_skip(cursor, "XX"))
        condition->if_any = true;
    else if (cursor_skip(cursor, "GT"))
        condition->if_later = true;
    else if (cursor_skip(cursor, "LT"))
        condition->if_earlier = true;
    else
        return refuse_unknown(cursor);
    return true;
}

bool field_options_expire(struct call *call, struct field_options *options)
{
    const struct deadline_condition *condition = &options->condition;
    struct time_arg time = {call->command->variant, call->argv[2]};

    if (!read_deadline(call, time, &options->deadline_ms))
        return false;
    for (struct arg_cursor cursor = {call, 3}; cursor_left(&cursor);)
        if (!read_expire_option(&cursor, options))
            return false;
    if (!has_names(call, options))
        return false;
    if (condition->if_none + condition->if_any + condition->if_later + condition->if_earlier > 1)
        return REFUSE(call, "ERR Multiple condition flags specified");
    return true;
}

/* Steps over EX, PX, EXAT or PXAT, and gives its row. */
static const struct option_spec *skip_time_word(struct arg_cursor *cursor)
{
    static const struct option_spec words[] = {TIME_OPTIONS({0}, 0)};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (cursor_skip(cursor, words[i].name))
            return &words[i];
    return NULL;
}

/* What HGETEX and HSETEX share. `word` is the one that may stand instead of a time. */
static bool read_ex_option(struct arg_cursor *cursor, size_t step, const char *word, bool *has_word,
                           struct field_options *options)
{
    struct call *call = cursor->call;

    if (cursor_skip(cursor, "FIELDS")) {
        if (!is_first_list(call, options))
            return false;
        if (cursor_left(cursor))
            return read_names(cursor, step, "ERR invalid number of fields", &options->names);
        reply_wrong_arity(call);
        return false;
    }

    const struct option_spec *time = skip_time_word(cursor);

    if (!time && !cursor_skip(cursor, word))
        return refuse_unknown(cursor);
    if (options->deadline_ms || *has_word)
        return REFUSE(call, "ERR Only one of EX, PX, EXAT, PXAT or %s arguments can be specified",
                      word);
    if (!time) {
        *has_word = true;
        return true;
    }
    if (!cursor_left(cursor))
        return REFUSE(call, "ERR missing expire time");
    return read_deadline(call, (struct time_arg){time->kind, call->argv[cursor->next++]},
                         &options->deadline_ms);
}

bool field_options_getex(struct call *call, struct field_options *options)
{
    for (struct arg_cursor cursor = {call, 2}; cursor_left(&cursor);)
        if (!read_ex_option(&cursor, 1, "PERSIST", &options->persist, options))
            return false;
    return has_names(call, options);
}

bool field_options_setex(struct call *call, struct field_options *options)
{
    for (struct arg_cursor cursor = {call, 2}; cursor_left(&cursor);) {
        bool had_condition = options->if_none_exists || options->if_all_exist;

        if (cursor_skip(&cursor, "FNX"))
            options->if_none_exists = true;
        else if (cursor_skip(&cursor, "FXX"))
            options->if_all_exist = true;
        else if (read_ex_option(&cursor, 2, "KEEPTTL", &options->keep_deadline, options))
            continue;
        else
            return false;
        if (had_condition)
            return REFUSE(call, "ERR Only one of FXX or FNX arguments can be specified");
    }
    return has_names(call, options);
}
