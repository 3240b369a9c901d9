#include "node/persistence/disk.h"

#include "common/base/number.h"
#include "common/io/clock.h"
#include "common/io/file.h"
#include "common/io/log.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

PRINTF_LIKE(1) static struct path path_of(const char *format, ...)
{
    struct path path;
    va_list values;

    va_start(values, format);
    (void)vsnprintf(path.text, sizeof(path.text), format, values);
    va_end(values);
    return path;
}

static struct path manifest_path(const struct persistence_settings *settings)
{
    return path_of("%s/%s.manifest", settings->log_directory, settings->log_prefix);
}

struct path disk_base_path(const struct persistence_settings *settings, uint64_t sequence)
{
    return path_of("%s/" AOF_BASE_NAME, settings->log_directory, settings->log_prefix, sequence);
}

struct path disk_segment_path(const struct persistence_settings *settings, uint64_t sequence)
{
    return path_of("%s/" AOF_SEGMENT_NAME, settings->log_directory, settings->log_prefix, sequence);
}

/* Where Redis's manifest is kept once ours has taken its place. */
static struct path kept_manifest_path(const struct persistence_settings *settings)
{
    return path_of("%s.redis", manifest_path(settings).text);
}

static bool read_redis_manifest(const struct persistence_settings *settings, struct bytes file,
                                struct found_log *log, struct error *error)
{
    struct aof_listing listing = {0};
    bool ok = redis_aof_read_manifest(file, &listing, error);

    log->manifest.last = listing.highest_sequence;
    for (struct bytes names = buffer_bytes(&listing.names); names.length;) {
        buffer_printf(&log->paths, "%s/%s", settings->log_directory, bytes_cut(&names, '\0').data);
        buffer_append_byte(&log->paths, '\0');
    }
    buffer_release(&listing.names);
    return ok;
}

static bool read_own_manifest(struct bytes file, struct found_log *log, struct error *error)
{
    enum aof_kind kind = aof_read_manifest(file, &log->manifest, error);

    log->is_too_new = kind == AOF_TOO_NEW;
    return kind == AOF_END;
}

static bool read_manifest(const struct persistence_settings *settings, const char *path,
                          struct found_log *log, struct error *error)
{
    struct buffer file = {0};
    bool ok = file_read(path, AOF_MANIFEST_LIMIT_BYTES, &file, error);
    struct bytes text = buffer_bytes(&file);

    log->author = aof_is_own_manifest(text) ? LOG_BY_PICKET : LOG_BY_REDIS;
    if (ok && !(log->author == LOG_BY_PICKET ? read_own_manifest(text, log, error)
                                             : read_redis_manifest(settings, text, log, error))) {
        error_prefix(error, "cannot load %s", path);
        ok = false;
    }
    buffer_release(&file);
    return ok;
}

bool disk_find_log(const struct persistence_settings *settings, struct found_log *log,
                   struct error *error)
{
    struct path path = manifest_path(settings);

    if (file_exists(path.text))
        return read_manifest(settings, path.text, log, error);
    if (file_exists(settings->log_prefix)) { /* before version 7, Redis kept one file */
        log->author = LOG_BY_REDIS;
        buffer_printf(&log->paths, "%s", settings->log_prefix);
        buffer_append_byte(&log->paths, '\0');
    }
    return true;
}

int disk_create_draft(const char *path, struct error *error)
{
    unlink(path); /* a child that is being killed may still write to the old one */

    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (fd < 0)
        error_set_errno(error, "cannot create %s", path);
    return fd;
}

int disk_create_segment(const struct persistence_settings *settings, uint64_t sequence,
                        struct error *error)
{
    struct path path = disk_segment_path(settings, sequence);
    const char *directory = settings->log_directory;

    if (mkdir(directory, 0700) != 0 && errno != EEXIST) {
        error_set_errno(error, "cannot create %s", directory);
        return -1;
    }

    int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, 0600);

    if (fd < 0) {
        error_set_errno(error, "cannot create %s", path.text);
    } else if (!file_sync_name(directory, error) || !file_sync_name(path.text, error)) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool is_left_over(struct bytes name, const char *prefix, struct aof_manifest manifest,
                         uint64_t last_of_redis)
{
    uint64_t sequence;

    if (!bytes_starts_with(name, bytes_of(prefix)))
        return false;
    name = bytes_after(name, strlen(prefix));
    return bytes_cut(&name, '.').length == 0 &&
           number_parse_unsigned(bytes_cut(&name, '.'), &sequence) && sequence > last_of_redis &&
           (sequence < manifest.first || sequence > manifest.last) &&
           (bytes_equal(name, BYTES("base.rdb")) || bytes_equal(name, BYTES("incr.aof")));
}

static void remove_left_overs(const struct persistence_settings *settings,
                              struct aof_manifest manifest)
{
    struct path kept_path = kept_manifest_path(settings);
    struct found_log kept = {0};
    struct error ignored;
    bool known =
        !file_exists(kept_path.text) || read_manifest(settings, kept_path.text, &kept, &ignored);
    DIR *directory = known ? opendir(settings->log_directory) : NULL;

    buffer_release(&kept.paths);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (is_left_over(bytes_of(entry->d_name), settings->log_prefix, manifest,
                         kept.manifest.last))
            unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
}

static bool keep_redis_manifest(const struct persistence_settings *settings, struct error *error)
{
    struct path path = manifest_path(settings), kept_path = kept_manifest_path(settings);
    struct buffer file = {0};
    bool ok =
        !file_exists(path.text) || file_read(path.text, AOF_MANIFEST_LIMIT_BYTES, &file, error);

    if (ok && file.length && !aof_is_own_manifest(buffer_bytes(&file))) {
        log_notice("Redis's manifest is kept as %s; it and the files that it lists may be deleted",
                   kept_path.text);
        ok = file_replace(kept_path.text, buffer_bytes(&file), error);
    }
    buffer_release(&file);
    return ok;
}

static bool place_draft(const char *draft, const char *path, struct error *error)
{
    bool placed_before = !file_exists(draft) && file_exists(path);

    return placed_before ? file_sync_name(path, error) : file_rename(draft, path, error);
}

bool disk_commit_log(const struct persistence_settings *settings, const char *draft,
                     struct aof_manifest manifest, struct error *error)
{
    struct buffer text = {0};

    aof_put_manifest(&text, settings->log_prefix, manifest);

    bool ok =
        (!draft || (place_draft(draft, disk_base_path(settings, manifest.first).text, error) &&
                    keep_redis_manifest(settings, error))) &&
        file_replace(manifest_path(settings).text, buffer_bytes(&text), error);

    if (ok && draft)
        remove_left_overs(settings, manifest);
    buffer_release(&text);
    return ok;
}

static bool move_aside(const char *path, const char *reason, struct error *error)
{
    struct path aside = path_of("%s.until-%" PRId64, path, clock_unix_ms());

    log_warning("%s is moved to %s, since %s", path, aside.text, reason);
    return file_rename(path, aside.text, error);
}

bool disk_spare_unlisted_log(const struct persistence_settings *settings, struct error *error)
{
    bool has_manifest = file_exists(manifest_path(settings).text);
    DIR *directory = has_manifest ? NULL : opendir(settings->log_directory);
    bool has_files = false;

    if (!directory)
        return true;
    for (const struct dirent *entry; !has_files && (entry = readdir(directory));)
        has_files = bytes_starts_with(bytes_of(entry->d_name), bytes_of(settings->log_prefix));
    closedir(directory);
    return !has_files ||
           move_aside(settings->log_directory, "it has no manifest and has not been loaded", error);
}

bool disk_spare_unloaded_log(const struct persistence_settings *settings, struct error *error)
{
    return !file_exists(manifest_path(settings).text) ||
           move_aside(settings->log_directory, "it was not loaded and a new log begins", error);
}

/* Redis's single file goes first, since a manifest hides it. */
bool disk_commit_snapshot(const struct persistence_settings *settings, const char *draft,
                          bool outdates_log, struct error *error)
{
    const char *name = settings->snapshot_name;
    const char *reason = "the log is off and a newer snapshot has been saved; it may be deleted";

    if (!place_draft(draft, name, error))
        return false;
    if (outdates_log && file_exists(settings->log_prefix) &&
        strcmp(settings->log_prefix, name) != 0 && !move_aside(settings->log_prefix, reason, error))
        return false;
    return !outdates_log || !file_exists(manifest_path(settings).text) ||
           move_aside(settings->log_directory, reason, error);
}

/* From the last segment backwards, so that a crash half way leaves the same tail to be found. */
int disk_resume_log(const struct persistence_settings *settings, struct aof_manifest manifest,
                    struct log_end end, struct error *error)
{
    for (uint64_t sequence = manifest.last + 1; sequence-- > manifest.first;) {
        struct path path = disk_segment_path(settings, sequence);
        off_t length = sequence == end.sequence ? (off_t)end.length : 0;
        int fd = open(path.text, O_WRONLY | O_CLOEXEC);
        bool ok = fd >= 0 && (sequence < end.sequence || ftruncate(fd, length) == 0) &&
                  fdatasync(fd) == 0;

        if (!ok)
            error_set_errno(error, "cannot continue %s", path.text);
        if (fd >= 0)
            close(fd);
        if (!ok)
            return -1;
    }

    struct path path = disk_segment_path(settings, manifest.last);
    int fd = open(path.text, O_WRONLY | O_APPEND | O_CLOEXEC);

    if (fd < 0)
        error_set_errno(error, "cannot continue %s", path.text);
    return fd;
}

uint64_t disk_size(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? (uint64_t)status.st_size : 0;
}
