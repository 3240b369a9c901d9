/* COMMAND and its subcommands. They find the rows, and description.h puts each into words. */
#pragma once
#include "common/server/command.h"

/* Their owner is the `struct registry`. */
extern const struct command describe_commands[];
