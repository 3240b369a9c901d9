/* Something that can be run, whether it came by EVAL or in a library, and what it declares. */
#pragma once
#include "common/base/error.h"
#include "common/base/words.h"

enum script_flag {
    SCRIPT_NO_WRITES = 1 << 0,
    SCRIPT_ALLOW_OOM = 1 << 1,
    SCRIPT_FLAG_COUNT = 5, /* that can be declared; the other three are only kept and shown */
    SCRIPT_UNDECLARED = 1 << SCRIPT_FLAG_COUNT, /* has no shebang, so may turn out only to read */
};

/* By bit. */
extern const char *const script_flag_names[SCRIPT_FLAG_COUNT];

struct script {
    const char *name; /* its SHA-1, or the function's */
    int reference;    /* to the Lua function, in the registry */
    unsigned flags;
    bool is_function;
};

/* Adds the flag with this name, if there is one. */
MUST_USE bool script_add_flag(unsigned *flags, struct bytes name);

/* Each reads the "#!" line of `*source` and leaves the rest, with the line break so that lines keep
 * their numbers. The errors are Redis's, without a code. The caller frees the name. */
MUST_USE bool script_read_shebang(struct bytes *source, unsigned *flags, struct error *error);
MUST_USE bool script_read_library_name(struct bytes *source, char **name, struct error *error);

/* For the name of a library or a function. */
MUST_USE bool script_check_name(struct bytes name, struct error *error);

enum { SHA1_DIGITS = 40 };

struct sha1 {
    char text[SHA1_DIGITS + 1];
};

struct sha1 script_sha1(struct bytes bytes);
