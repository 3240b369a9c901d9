/* One library of functions, made by running its top level, which can only register them. */
#pragma once
#include "node/scripting/runner.h"

struct function {
    struct script script;
    struct library *library;
    struct link link;
    char *description; /* may be null */
    struct bytes key;  /* the name in lower case */
    char text[];
};

struct library {
    struct link link;
    char *name;
    struct blob *source;
    struct list functions;
};

/* `call` is null for a library from a file. Null on failure, with Redis's words but no code. */
MUST_USE struct library *library_new(struct runner *runner, struct vm *vm, struct call *call,
                                     struct bytes source, struct error *error);

/* `vm` is null if that has been closed. */
void library_free(struct library *library, struct vm *vm);

/* For a table of functions. */
struct bytes function_key(const void *function);
