/* Turns a row's `.syntax` into COMMAND DOCS's tree of arguments, from which clients make hints.
 *
 *     TOKEN  argument  [optional]  <required>  one | other  repeated ...  repeated [repeated ...]
 */
#pragma once
#include "common/server/call.h"

/* Replies an array of maps. */
void syntax_reply(struct call *call, const char *syntax);
