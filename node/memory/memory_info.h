/* What INFO says about the node's memory. The owner is the `struct node_memory`. */
#pragma once
#include "common/server/info.h"

extern const struct info_field memory_fields[];
