/* The MEMORY commands. Their owner is the `struct node_memory`. */
#pragma once
#include "common/server/command.h"

extern const struct command memory_commands[];
