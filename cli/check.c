/* `picket check`: tells what each file is, and has it checked. */
#include "cli/check.h"

#include "cli/child.h"
#include "cli/subcommand.h"
#include "cli/text.h"
#include "common/base/words.h"
#include "common/format/rdb.h"
#include "common/format/remedy.h"
#include "common/io/file.h"
#include "common/server/text_file.h"

#include <dirent.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEEPEST_DIRECTORY = 2 }; /* the logs of `picket up` are that far down */

void check_say(const char *path, const char *format, ...)
{
    struct buffer message = {0};
    struct buffer line = {0};
    va_list values;

    buffer_printf(&message, "%s: ", path);
    va_start(values, format);
    buffer_vprintf(&message, format, values);
    va_end(values);
    text_append(&line, buffer_bytes(&message));
    buffer_append_byte(&line, '\n');
    text_flush(&line);
    buffer_release(&message);
}

bool check_is_named(const char *path, const char *suffix)
{
    size_t length = strlen(path);

    return length >= strlen(suffix) && strcmp(path + length - strlen(suffix), suffix) == 0;
}

static bool has_sentinel_line(struct bytes file)
{
    struct words words = {0};
    bool found = false;

    if (bytes_starts_with(file, BYTES(BYTE_ORDER_MARK)))
        file = bytes_after(file, strlen(BYTE_ORDER_MARK));
    while (!found && file.length)
        found = words_split(&words, bytes_cut(&file, '\n')) && words.args.count &&
                bytes_is(words.args.at[0], "sentinel");
    words_release(&words);
    return found;
}

/* Only a server knows its directives. It says what is wrong on standard error. */
static bool check_config(const char *path, struct bytes file)
{
    const char *kind = has_sentinel_line(file) ? "sentinel" : "node";
    struct child server = {0};
    struct error error;
    int status = -1;
    bool found = child_set_server(&server, kind, &error);
    char *argv[] = {server.words.data, "--check", (char *)path, NULL};
    int code = found ? posix_spawn(&server.pid, argv[0], NULL, NULL, argv, environ) : 0;

    if (!found)
        check_say(path, "%s", error.text);
    else if (code)
        check_say(path, "cannot run %s: %s", argv[0], strerror(code));
    else if (waitpid(server.pid, &status, 0) > 0 && status == 0)
        check_say(path, "ok: a config for picket-%s", kind);
    else
        check_say(path, "picket-%s refuses it as a config", kind);
    buffer_release(&server.words);
    return status == 0;
}

/* For PREFIX.N.incr.aof and the like, the length of PREFIX; otherwise 0. */
static size_t log_prefix_length(const char *path)
{
    if (!check_is_named(path, ".incr.aof") && !check_is_named(path, ".base.aof") &&
        !check_is_named(path, ".base.rdb"))
        return 0;

    const char *dot = memrchr(path, '.', strlen(path) - strlen(".incr.aof"));

    return dot ? (size_t)(dot - path) : 0;
}

static bool check_by_content(const char *path, struct bytes file, bool fix)
{
    size_t end;

    if (bytes_starts_with(file, BYTES("#picket-"))) {
        check_say(path, "it is part of a log, which needs its other files and their names");
        return false;
    }
    if (check_is_named(path, ".aof") || bytes_starts_with(file, BYTES("*")))
        return check_single_log(path, fix);
    if (check_is_named(path, ".rdb"))
        return check_snapshot(path, file, &end);
    return rdb_has_magic(file) ? check_single_log(path, fix) : check_config(path, file);
}

/* Whether it is named as a file of a log, and that log's manifest exists. */
static bool find_manifest(const char *path, struct buffer *manifest)
{
    buffer_printf(manifest, "%.*s.manifest", (int)log_prefix_length(path), path);
    return log_prefix_length(path) && file_exists(buffer_string(manifest));
}

/* One file of a log stands for the whole, since it cannot be cut alone. */
static bool check_file(const char *path, bool fix)
{
    struct buffer manifest = {0};
    struct bytes file = {0};
    struct error error;
    bool ok = false;

    if (check_is_named(path, ".manifest"))
        ok = check_log_of_manifest(path, fix);
    else if (find_manifest(path, &manifest))
        ok = check_log_of_manifest(buffer_string(&manifest), fix);
    else if (file_map(path, &file, &error))
        ok = check_by_content(path, file, fix);
    else
        complain("%s", error.text);
    file_unmap(&file);
    buffer_release(&manifest);
    return ok;
}

static bool is_checked_in_directory(const char *name)
{
    return check_is_named(name, ".rdb") || check_is_named(name, ".aof") ||
           check_is_named(name, ".manifest") || check_is_named(name, ".conf");
}

struct walk {
    bool fix;
    size_t checked, failed;
};

static void count(struct walk *walk, bool ok)
{
    walk->checked++;
    walk->failed += !ok;
}

/* A file of a log is checked with its manifest, so here only that one is looked for. */
static void check_has_manifest(struct walk *walk, const char *path)
{
    struct buffer manifest = {0};

    if (!find_manifest(path, &manifest)) {
        check_say(path, "no node loads it without %s; " REMEDY_DAMAGED, buffer_string(&manifest));
        count(walk, false);
    }
    buffer_release(&manifest);
}

static void check_entry(struct walk *walk, const char *path, int depth);

/* Hidden files, what a node has set aside as NAME.until-UNIX-MS, and what fsck has found. */
static bool is_passed_over(const char *name)
{
    return name[0] == '.' || strstr(name, ".until-") || strcmp(name, "lost+found") == 0;
}

static void check_directory(struct walk *walk, const char *directory, int depth)
{
    struct dirent **entries = NULL;
    int entry_count = scandir(directory, &entries, NULL, alphasort);
    struct buffer path = {0};
    struct error error;

    if (entry_count < 0) {
        error_set_errno(&error, "cannot read %s", directory);
        complain("%s", error.text);
        count(walk, false);
    }
    for (int i = 0; i < entry_count; i++) {
        const char *name = entries[i]->d_name;

        buffer_clear(&path);
        buffer_printf(&path, "%s%s%s", directory, check_is_named(directory, "/") ? "" : "/", name);
        if (!is_passed_over(name))
            check_entry(walk, buffer_string(&path), depth + 1);
        free(entries[i]);
    }
    free(entries);
    buffer_release(&path);
}

static void check_entry(struct walk *walk, const char *path, int depth)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;

    if (exists && S_ISDIR(status.st_mode)) {
        if (depth <= DEEPEST_DIRECTORY)
            check_directory(walk, path, depth);
    } else if (!exists || S_ISREG(status.st_mode)) {
        if (depth > 0 && log_prefix_length(path))
            check_has_manifest(walk, path);
        else if (depth == 0 || is_checked_in_directory(path))
            count(walk, check_file(path, walk->fix));
    }
}

static int run_check(const struct options *options)
{
    const char *path = options->subject;
    struct walk walk = {options->fix};

    check_entry(&walk, path, 0);
    if (!walk.checked)
        complain("%s holds no config, snapshot or log", path);
    return walk.checked && !walk.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct subcommand check_subcommand = {
    "check",
    run_check,
    FLAGS_CHECK | FLAGS_AFTER_SUBJECT,
    .operands = "FILE|DIR",
    .summary = "Verifies a config, a snapshot or a log, and shows the largest keys.",
    .details = "Exits 0 if all is sound or has been fixed, else 1. Only --fix changes a file.",
};
