/* CONFIG GET, SET, REWRITE and RESETSTAT. */
#pragma once
#include "common/server/command.h"

/* Their owner is the `struct server`. */
extern const struct command config_commands[];
