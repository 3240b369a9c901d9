/* Runs one script at a time as part of a request: gives it its arguments, runs its commands, keeps
 * the event loop turning while it takes long, and replies its result. */
#pragma once
#include "common/base/directive.h"
#include "node/dispatch.h"
#include "node/scripting/script.h"
#include "node/scripting/vm.h"

struct script_settings {
    int64_t busy_after_ms;
    int64_t max_memory_bytes;
};

extern const struct directive script_directives[];

/* All zero when nothing is running. */
struct run {
    struct call *call;           /* null unless a client is waiting */
    const struct script *script; /* null while a script compiles or a library loads */
    bool read_only;
    bool has_written;
    bool killed;
    const char *busy_reply;      /* once it is overdue */
    int64_t began_ms, turned_ms; /* by clock_coarse_ms() */
};

/* Ready once the first two are set and the rest is zero. */
struct runner {
    struct dispatch *dispatch;
    const struct script_settings *settings;

    struct run run;
    struct client client; /* which the script's commands run for */
    struct session session;
    struct output replies;
    struct buffer flat_reply;
    struct buffer uncounted_error;   /* the last that a command of the script got */
    struct buffer arguments, digits; /* of the command that the script is issuing */
    struct worker *closer;
};

void runner_release(struct runner *runner);

/* An interpreter with everything that scripts may use. */
MUST_USE struct vm *runner_open_vm(struct runner *runner);

/* Frees `*vm`, unless it is null, on another thread, and makes it null. */
void runner_close_vm(struct runner *runner, struct vm **vm);

/* Runs the script with the call's arguments from the fourth on, of which so many are keys. */
void runner_run(struct runner *runner, struct call *call, struct vm *vm,
                const struct script *script, size_t key_count, bool read_only);

/* Around compiling, and running a library's top level. Returns the memory limit for that. What
 * comes from a file (`call` is null) or the stream has passed the limits once, and gets none. */
size_t runner_begin_load(struct runner *runner, struct call *call);
void runner_end(struct runner *runner, struct vm *vm);

/* Runs a command for the running script, and lends its reply until the next. */
struct bytes runner_issue(struct runner *runner, struct args args);

/* SCRIPT KILL, or FUNCTION KILL. */
void runner_kill(struct runner *runner, struct call *call, bool is_function);
