/* The arguments that the lock commands and FENCE share. Whatever returns false has replied the
 * error, which does not quote them. */
#pragma once
#include "common/server/call.h"

/* The first argument. */
MUST_USE bool call_lock_name(struct call *call, struct bytes *name);

MUST_USE bool call_lock_token(struct call *call, struct bytes text, uint64_t *token);
