#include "node/commands/lock_args.h"

#include "common/base/number.h"
#include "common/server/reply.h"
#include "lock/terms.h"

#include <inttypes.h>

bool call_lock_name(struct call *call, struct bytes *name)
{
    *name = call->argv[1];
    if (!name->length || name->length > LOCK_MAX_NAME_BYTES)
        return REFUSE(call, "ERR a lock's name must have 1 to %d bytes", LOCK_MAX_NAME_BYTES);
    return true;
}

bool call_lock_token(struct call *call, struct bytes text, uint64_t *token)
{
    if (!number_parse_unsigned(text, token) || *token > LOCK_MAX_TOKEN)
        return REFUSE(call, "ERR the token must be an integer from 0 to %" PRIu64, LOCK_MAX_TOKEN);
    return true;
}
