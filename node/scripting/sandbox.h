/* What a script can reach: an allow-list of globals, none of which it can change. So no script
 * touches the machine, and none leaves a variable behind for the next. */
#pragma once
#include "node/scripting/vm.h"

/* Fills VM_GLOBALS with Lua's own libraries, and makes a view of it every script's globals. */
void sandbox_open(struct vm *vm);

/* Replaces the table on top with a read-only view of it. */
void sandbox_freeze(lua_State *lua);

/* Makes it an error to read what the table on top does not have. */
void sandbox_make_strict(lua_State *lua);

/* Freezes the table on top, and pops it into a global. */
void sandbox_add_library(lua_State *lua, const char *name);

/* Pops the table that scripts see as their globals from now on. */
void sandbox_show(lua_State *lua);

/* Replaces a function of the table on top with `wrapper`, whose upvalue is the original. */
void sandbox_wrap(lua_State *lua, const char *name, lua_CFunction wrapper);

/* For a wrapper: calls the original with the same arguments, and returns as it does. */
int sandbox_call_wrapped(lua_State *lua);
