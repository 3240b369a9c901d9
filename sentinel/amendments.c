/* A line is OPTION VALUE, OPTION NAME VALUE, monitor NAME HOST PORT QUORUM, or remove NAME HOST
 * PORT. The last holds only while the config monitors that address under that name. */
#include "sentinel/amendments.h"

#include "common/base/memory.h"
#include "common/base/number.h"
#include "common/base/words.h"

enum { LONGEST_VALUE_BYTES = 4096 };

struct amendment {
    struct link link;
    struct args words;
};

static void keep(struct amendments *amendments, struct args words)
{
    struct amendment *line = NEW(amendment);

    line->words = args_copy(words);
    list_append(&amendments->lines, &line->link);
}

static void drop(struct amendments *amendments, struct amendment *line)
{
    list_remove(&amendments->lines, &line->link);
    args_free(line->words);
    memory_free(line);
}

void amendments_release(struct amendments *amendments)
{
    LIST_EACH(line, &amendments->lines, amendment, link)
        drop(amendments, line);
}

static bool is_about(const struct amendment *line, struct bytes name)
{
    return line->words.count > 2 && bytes_equal(line->words.at[1], name);
}

static bool check_monitor(const struct sentinel_settings *settings, struct args words,
                          struct error *error)
{
    struct address address;
    int64_t port, quorum;

    if (!number_parse(words.at[3], &quorum))
        return FAIL(error, "Invalid quorum");
    if (!number_parse(words.at[2], &port))
        return FAIL(error, "Invalid port");
    if (quorum < 1)
        return FAIL(error, "Quorum must be 1 or greater.");
    if (port < 1 || port > UINT16_MAX)
        return FAIL(error, "Invalid port number.");
    if (!address_from_parts(words.at[1], words.at[2], &address, error))
        return FAIL(error, "Invalid IP address or hostname specified");
    return !settings_find(settings, words.at[0]) || FAIL(error, "Duplicate master name.");
}

struct group_settings *amendments_monitor(struct amendments *amendments, struct args words,
                                          struct error *error)
{
    struct args line = ARGV(BYTES("monitor"), words.at[0], words.at[1], words.at[2], words.at[3]);

    if (!check_monitor(amendments->settings, words, error))
        return NULL;

    bool loaded = settings_load(amendments->settings, line, error);
    struct group_settings *group = settings_find(amendments->settings, words.at[0]);

    if (loaded)
        keep(amendments, line);
    else if (group)
        settings_remove(amendments->settings, group);
    return loaded ? group : NULL;
}

void amendments_remove(struct amendments *amendments, struct group_settings *group)
{
    const struct watch_config *watch = &group->watch;
    bool is_from_config = true;
    struct digits port;

    LIST_EACH(line, &amendments->lines, amendment, link) {
        if (is_about(line, bytes_of(watch->name)) && !bytes_is(line->words.at[0], "remove")) {
            is_from_config &= !bytes_is(line->words.at[0], "monitor");
            drop(amendments, line);
        }
    }
    if (is_from_config)
        keep(amendments,
             ARGV(BYTES("remove"), bytes_of(watch->name), bytes_of(watch->monitored.host),
                  number_format(&port, watch->monitored.port)));
    settings_remove(amendments->settings, group);
}

static bool check_script(const struct amendments *amendments, const struct directive *row,
                         struct bytes value, struct error *error)
{
    bool is_notification = strcmp(row->name, "notification-script") == 0;
    char path[LONGEST_VALUE_BYTES + 1] = "";

    if (amendments->settings->denies_script_changes)
        return FAIL(error, "Reconfiguration of scripts path is denied for security reasons. Check "
                           "the deny-scripts-reconfig configuration directive in your Sentinel "
                           "configuration");
    bytes_put(path, value);
    if (path[0] && !amendments->is_runnable(path))
        return FAIL(error, "%s script seems non existing or non executable",
                    is_notification ? "Notification" : "Client reconfiguration");
    return true;
}

static bool check_pair(const struct amendments *amendments, bool of_group, struct args rest,
                       struct error *error)
{
    const struct directive *row = settings_find_option(rest.at[0], of_group);

    if (!row || !row->apply || rest.count < 2)
        return of_group
                   ? FAIL(error, "Unknown option or number of arguments for SENTINEL SET '%.*s'",
                          BYTES_SHOWN(rest.at[0]))
                   : FAIL(error, "Invalid argument '%.*s' to SENTINEL CONFIG SET",
                          BYTES_SHOWN(rest.at[0]));

    struct bytes shown = row->secret ? BYTES("(hidden)") : rest.at[1];

    if (rest.at[1].length > LONGEST_VALUE_BYTES || !settings_would_take(row, rest.at[1]))
        return of_group ? FAIL(error, "Invalid argument '%.*s' for SENTINEL SET '%s'",
                               BYTES_SHOWN(shown), row->name)
                        : FAIL(error, "Invalid value '%.*s' to SENTINEL CONFIG SET '%s'",
                               BYTES_SHOWN(shown), row->name);
    return !strstr(row->name, "-script") || check_script(amendments, row, rest.at[1], error);
}

/* The line takes the place of an earlier one for the same option. */
static bool set_one(struct amendments *amendments, struct args words, struct error *error)
{
    if (!settings_load(amendments->settings, words, error))
        return false;
    LIST_EACH(line, &amendments->lines, amendment, link) {
        if (bytes_equal(line->words.at[0], words.at[0]) &&
            (words.count == 2 || is_about(line, words.at[1])))
            drop(amendments, line);
    }
    keep(amendments, words);
    return true;
}

bool amendments_set(struct amendments *amendments, struct group_settings *group, struct args pairs,
                    struct error *error)
{
    bool ok = true;

    for (size_t i = 0; ok && i < pairs.count; i += 2)
        ok = check_pair(amendments, group != NULL, args_after(pairs, i), error);
    for (size_t i = 0; ok && i < pairs.count; i += 2) {
        struct bytes option = bytes_of(settings_find_option(pairs.at[i], group != NULL)->name);

        ok = set_one(amendments,
                     group ? ARGV(option, bytes_of(group->watch.name), pairs.at[i + 1])
                           : ARGV(option, pairs.at[i + 1]),
                     error);
    }
    return ok;
}

void amendments_format(const struct amendments *amendments, struct buffer *out)
{
    LIST_EACH(line, &amendments->lines, amendment, link) {
        for (size_t i = 0; i < line->words.count; i++) {
            words_quote(out, line->words.at[i]);
            buffer_append_byte(out, i + 1 < line->words.count ? ' ' : '\n');
        }
    }
}

static void replay_line(struct amendments *amendments, struct args words)
{
    struct group_settings *group = settings_find(amendments->settings, words.at[1]);
    struct address address;
    struct error unused;

    if (words.count == 5) /* refused if the config has come to monitor that name */
        (void)!amendments_monitor(amendments, args_after(words, 1), &unused);
    else if (words.count == 2 || (group && words.count == 3))
        set_one(amendments, words, &unused);
    else if (group && address_from_parts(words.at[2], words.at[3], &address, &unused) &&
             address_equal(&address, &group->watch.monitored))
        amendments_remove(amendments, group);
}

void amendments_replay(struct amendments *amendments, struct bytes text)
{
    struct words words = {0};

    while (text.length) {
        if (words_split(&words, bytes_cut(&text, '\n')) && words.args.count >= 2)
            replay_line(amendments, words.args);
    }
    words_release(&words);
}
