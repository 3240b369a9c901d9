/* LuaJIT has no read-only tables. A view is an empty table whose hidden metatable reads from the
 * real one and refuses writes. The functions that ignore metatables are replaced: those that write
 * refuse a view, and those that read look through it without ever handing out the real table. */
#include "node/scripting/sandbox.h"

#include "common/io/identity.h"

#include <lualib.h>

enum { VIEW_MARK = 1, HEX_DIGITS = 8 };

static const char view_metatable[] = "picket.view"; /* in the registry: what getmetatable() shows */

static int refuse_write(lua_State *lua)
{
    return luaL_error(lua, "Attempt to modify a readonly table");
}

static int refuse_read(lua_State *lua)
{
    return luaL_error(lua, "Script attempted to access nonexistent global variable '%s'",
                      luaL_checkstring(lua, 2));
}

/* If the first argument is a view, pushes its real table. */
static bool push_viewed(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (!lua_getmetatable(lua, 1))
        return false;
    lua_rawgeti(lua, -1, VIEW_MARK);

    bool is_view = lua_tocfunction(lua, -1) == refuse_write; /* which no script can get hold of */

    if (is_view)
        lua_getfield(lua, -2, "__index");
    else
        lua_pop(lua, 2);
    return is_view;
}

void sandbox_freeze(lua_State *lua)
{
    lua_newtable(lua);
    lua_createtable(lua, 1, 3);
    lua_pushvalue(lua, -3);
    lua_setfield(lua, -2, "__index");
    lua_pushcfunction(lua, refuse_write);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, "__newindex");
    lua_rawseti(lua, -2, VIEW_MARK);
    lua_getfield(lua, LUA_REGISTRYINDEX, view_metatable);
    lua_setfield(lua, -2, "__metatable");
    lua_setmetatable(lua, -2);
    lua_replace(lua, -2);
}

/* The shown metatable is a view too, and is its own metatable and its own __index. */
static void make_view_metatable(lua_State *lua)
{
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    sandbox_freeze(lua);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, "__index");
    lua_getmetatable(lua, -1);
    lua_pushvalue(lua, -2);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 1);
    lua_setfield(lua, LUA_REGISTRYINDEX, view_metatable);
    lua_pop(lua, 1);
}

void sandbox_make_strict(lua_State *lua)
{
    lua_createtable(lua, 0, 1);
    lua_pushcfunction(lua, refuse_read);
    lua_setfield(lua, -2, "__index");
    lua_setmetatable(lua, -2);
}

void sandbox_add_library(lua_State *lua, const char *name)
{
    sandbox_freeze(lua);
    lua_setfield(lua, VM_GLOBALS, name);
}

void sandbox_show(lua_State *lua)
{
    lua_getmetatable(lua, LUA_GLOBALSINDEX);
    lua_insert(lua, -2);
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
}

void sandbox_wrap(lua_State *lua, const char *name, lua_CFunction wrapper)
{
    lua_getfield(lua, -1, name);
    lua_pushcclosure(lua, wrapper, 1);
    lua_setfield(lua, -2, name);
}

int sandbox_call_wrapped(lua_State *lua)
{
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_insert(lua, 1);
    lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
    return lua_gettop(lua);
}

/* ---- Functions that ignore metatables ---- */

static int guard_write(lua_State *lua)
{
    /* rawset() and table.insert() are plain C functions. Run in this frame, they are fast and know
     * their name. */
    return push_viewed(lua) ? refuse_write(lua) : lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

static int guard_setmetatable(lua_State *lua)
{
    if (push_viewed(lua))
        return refuse_write(lua);
    luaL_argcheck(lua, lua_istable(lua, 2) || lua_isnil(lua, 2), 2, "nil or table expected");
    return sandbox_call_wrapped(lua);
}

static int guard_rawget(lua_State *lua)
{
    int table = push_viewed(lua) ? lua_gettop(lua) : 1;

    luaL_checkany(lua, 2);
    lua_pushvalue(lua, 2);
    lua_rawget(lua, table);
    return 1;
}

static int guard_next(lua_State *lua)
{
    lua_settop(lua, 2);

    int table = push_viewed(lua) ? lua_gettop(lua) : 1;

    lua_pushvalue(lua, 2);
    if (lua_next(lua, table))
        return 2;
    lua_pushnil(lua);
    return 1;
}

/* Its upvalue is the original next(), with which a `for` loop makes no calls. */
static int guard_pairs(lua_State *lua)
{
    if (push_viewed(lua))
        lua_pushcfunction(lua, guard_next);
    else
        lua_pushvalue(lua, lua_upvalueindex(1));
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

/* ---- Functions that could get away from the hook ---- */

/* Calls what is at 2 with all that is above it, and returns as pcall() does. */
static int call_protected(lua_State *lua, int handler)
{
    vm_tick(lua);
    lua_pushboolean(lua, lua_pcall(lua, lua_gettop(lua) - 2, LUA_MULTRET, handler) == LUA_OK);
    lua_replace(lua, 1);
    return lua_gettop(lua);
}

/* As in Redis, a command's error comes out as its text. */
static int guard_pcall(lua_State *lua)
{
    luaL_checkany(lua, 1);
    lua_pushnil(lua);
    lua_insert(lua, 1);

    int count = call_protected(lua, 0);

    if (lua_toboolean(lua, 1) || !lua_istable(lua, 2))
        return count;
    if (vm_push_field(lua, 2, "err") == LUA_TSTRING)
        lua_replace(lua, 2);
    lua_settop(lua, 2);
    return 2;
}

/* The handler of an error from the hook would run inside the hook, where nothing could stop it. */
static int guard_handler(lua_State *lua)
{
    return vm_of(lua)->stop ? 1 : sandbox_call_wrapped(lua);
}

static int guard_xpcall(lua_State *lua)
{
    luaL_checkany(lua, 2);
    lua_settop(lua, 2);
    lua_pushcclosure(lua, guard_handler, 1);
    lua_insert(lua, 1);
    return call_protected(lua, 1);
}

static int guard_tostring(lua_State *lua)
{
    luaL_checkany(lua, 1);
    lua_settop(lua, 1);
    if (lua_tostring(lua, 1))
        return 1;
    vm_tick(lua); /* __tostring may be this very function */
    return luaL_callmeta(lua, 1, "__tostring") ? 1 : sandbox_call_wrapped(lua);
}

static int guard_coroutine(lua_State *lua)
{
    luaL_argcheck(lua, lua_isfunction(lua, 1) && !lua_iscfunction(lua, 1), 1,
                  "Lua function expected");
    return sandbox_call_wrapped(lua);
}

/* Bytecode is not verified, so loading it would be the way out. */
static int guard_load(lua_State *lua)
{
    lua_settop(lua, 2);
    lua_pushliteral(lua, "t");

    int count = sandbox_call_wrapped(lua);

    vm_tick(lua); /* if load() has caught an error from the hook, LuaJIT has left the hook off */
    return count;
}

static int guard_tohex(lua_State *lua)
{
    double digits = luaL_optnumber(lua, 2, HEX_DIGITS);

    lua_settop(lua, 1);
    lua_pushnumber(lua, MAX(MIN(digits, HEX_DIGITS), -HEX_DIGITS));
    return sandbox_call_wrapped(lua);
}

/* All scripts share the collector, so one may run it but not hold it back. */
static int guard_collectgarbage(lua_State *lua)
{
    struct bytes action = bytes_of(luaL_optstring(lua, 1, "collect"));

    if (!bytes_equal(action, BYTES("stop")) && !bytes_starts_with(action, BYTES("set")))
        return sandbox_call_wrapped(lua);
    lua_pushinteger(lua, 0);
    return 1;
}

/* ---- The allow-list ---- */

struct allowed_library {
    const char *name;
    lua_CFunction open;  /* none if an earlier row's has made it */
    const char *members; /* "new=old" adds a name that Lua 5.1 has and LuaJIT lacks */
    luaL_Reg guards[11];
};

static const struct allowed_library allowed_libraries[] = {
    {"_G",
     luaopen_base,
     "_VERSION assert collectgarbage error gcinfo getmetatable ipairs load loadstring next "
     "pairs=next pcall rawequal rawget rawset select setmetatable tonumber tostring type unpack "
     "xpcall",
     {{"collectgarbage", guard_collectgarbage},
      {"load", guard_load},
      {"loadstring", guard_load},
      {"next", guard_next},
      {"pairs", guard_pairs},
      {"pcall", guard_pcall},
      {"rawget", guard_rawget},
      {"rawset", guard_write},
      {"setmetatable", guard_setmetatable},
      {"tostring", guard_tostring},
      {"xpcall", guard_xpcall}}},
    {"coroutine",
     NULL,
     "create resume running status wrap yield",
     {{"create", guard_coroutine}, {"wrap", guard_coroutine}}},
    {"table",
     luaopen_table,
     "concat foreach foreachi getn insert maxn remove sort",
     {{"insert", guard_write}}},
    {"string", luaopen_string,
     "byte char dump find format gfind=gmatch gmatch gsub len lower match rep reverse sub upper"},
    {"math", luaopen_math,
     "abs acos asin atan atan2 ceil cos cosh deg exp floor fmod frexp huge ldexp log log10 max min "
     "mod=fmod modf pi pow rad random randomseed sin sinh sqrt tan tanh"},
    {"bit",
     luaopen_bit,
     "arshift band bnot bor bswap bxor lshift rol ror rshift tobit tohex",
     {{"tohex", guard_tohex}}},
    {"os", luaopen_os, "clock"},
};

/* Fills the table on top. The interpreter's globals are still the whole of Lua's libraries. */
static void copy_allowed(lua_State *lua, const struct allowed_library *library)
{
    int allowed = lua_gettop(lua);

    if (library->open) {
        lua_pushcfunction(lua, library->open);
        lua_call(lua, 0, 0);
    }
    lua_getglobal(lua, library->name);
    for (struct bytes members = bytes_of(library->members); members.length;) {
        struct bytes original = bytes_cut(&members, ' '), name = bytes_cut(&original, '=');

        vm_push_bytes(lua, name);
        vm_push_bytes(lua, original.length ? original : name);
        lua_rawget(lua, allowed + 1);
        lua_rawset(lua, allowed);
    }
    lua_pop(lua, 1);
    for (size_t i = 0; i < COUNT_OF(library->guards) && library->guards[i].name; i++)
        sandbox_wrap(lua, library->guards[i].name, library->guards[i].func);
}

/* ("text"):len() finds the allowed functions, and getmetatable("") a view. */
static void confine_string_methods(lua_State *lua)
{
    lua_pushliteral(lua, "");
    lua_getmetatable(lua, -1);
    lua_getfield(lua, VM_GLOBALS, "string");
    lua_setfield(lua, -2, "__index");
    lua_pushvalue(lua, -1);
    sandbox_freeze(lua);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 2);
}

static void seed_random(lua_State *lua)
{
    lua_getglobal(lua, "math");
    lua_getfield(lua, -1, "randomseed");
    lua_pushnumber(lua, (double)(uint32_t)identity_random());
    lua_call(lua, 1, 0);
    lua_pop(lua, 1);
}

void sandbox_open(struct vm *vm)
{
    lua_State *lua = vm->lua;

    make_view_metatable(lua);
    copy_allowed(lua, &allowed_libraries[0]); /* into VM_GLOBALS, which is on top */
    for (size_t i = 1; i < COUNT_OF(allowed_libraries); i++) {
        lua_newtable(lua);
        copy_allowed(lua, &allowed_libraries[i]);
        sandbox_add_library(lua, allowed_libraries[i].name);
    }
    confine_string_methods(lua);
    seed_random(lua);
    sandbox_make_strict(lua);
    lua_pushvalue(lua, VM_GLOBALS);
    sandbox_freeze(lua);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, VM_GLOBALS, "_G");
    lua_replace(lua, LUA_GLOBALSINDEX);
}
