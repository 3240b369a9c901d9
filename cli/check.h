/* What the parts of `picket check` ask of each other. Each prints what it finds. */
#pragma once
#include "common/base/bytes.h"
#include "common/base/error.h"

/* One line on standard output: the path, and then the text. */
PRINTF_LIKE(2) void check_say(const char *path, const char *format, ...);

/* Whether the path ends with this. */
bool check_is_named(const char *path, const char *suffix);

/* Each returns whether the file is sound or, with `fix`, has been made so. */

/* Of the snapshot that `file` begins with. Sets `*end` to where that ends. */
MUST_USE bool check_snapshot(const char *path, struct bytes file, size_t *end);

/* The path ends with ".manifest". */
MUST_USE bool check_log_of_manifest(const char *path, bool fix);
/* Redis's log in one file. */
MUST_USE bool check_single_log(const char *path, bool fix);
