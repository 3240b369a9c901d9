"""EVAL and its kin on a lone node: conversions, the libraries, and the walls of the sandbox."""

import hashlib
import struct

import pytest

from harness import encode

RELEASE = "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end"


def sha1(script):
    return hashlib.sha1(script.encode()).hexdigest()


def test_a_lock_is_released_only_by_its_owner(resp2):
    assert resp2.error("EVALSHA", sha1(RELEASE), 1, "lock", "a").startswith("NOSCRIPT ")
    resp2.call("SET", "lock", "a")
    assert resp2.call("EVAL", RELEASE, 1, "lock", "b") is None
    assert resp2.call("EVALSHA", sha1(RELEASE).upper(), 1, "lock", "a") == 1
    assert resp2.call("EXISTS", "lock") == 0


@pytest.mark.parametrize(
    ("value", "in_resp2", "in_resp3"),
    [
        ("-3.9", b":-3\r\n", None),
        ("'a\\0b'", b"$3\r\na\0b\r\n", None),
        ("true", b":1\r\n", None),
        ("false", b"$-1\r\n", b"_\r\n"),
        ("{1, {2}, nil, 3}", b"*2\r\n:1\r\n*1\r\n:2\r\n", None),
        ("{ok = 'a\\r\\nb'}", b"+a  b\r\n", None),
        ("redis.error_reply('oops')", b"-ERR oops\r\n", None),
        ("redis.error_reply('MINE a\\r\\n+OK')", b"-MINE a  +OK\r\n", None),
        ("{double = 1.5}", b"$3\r\n1.5\r\n", b",1.5\r\n"),
        ("{big_number = '1\\n2'}", b"$3\r\n1 2\r\n", b"(1 2\r\n"),
        ("{map = {[1] = 2}}", b"*2\r\n:1\r\n:2\r\n", b"%1\r\n:1\r\n:2\r\n"),
        ("{set = {[7] = true}}", b"*1\r\n:7\r\n", b"~1\r\n:7\r\n"),
        ("{verbatim_string = {format = 'md', string = 'x'}}", b"$1\r\nx\r\n", b"=5\r\nmd :x\r\n"),
        ("redis.setresp(3) or false", b":0\r\n", b"#f\r\n"),
        ("setmetatable({}, {__index = function() error('ran') end})", b"*0\r\n", None),
    ],
)
def test_a_value_becomes_a_reply(resp2, resp3, value, in_resp2, in_resp3):
    assert resp2.raw("EVAL", f"return {value}", 0) == in_resp2
    assert resp3.raw("EVAL", f"return {value}", 0) == (in_resp3 or in_resp2)


@pytest.mark.parametrize(
    "claim",
    [
        "redis.call('set', 'k', 1e17).ok == 'OK' and redis.call('get', 'k') == '1'..('0'):rep(17)",
        "redis.call('echo', 0.1) == '0.1' and redis.call('incr', 'n') == 1",
        "redis.call('get', 'none') == false",
        "redis.setresp(3) or redis.call('get', 'none') == nil",
        "redis.setresp(3) or redis.call('info', 'server').verbatim_string.format == 'txt'",
        "redis.call('set', 'k', ('x'):rep(1e6)) and #redis.call('mget', 'k', 'k')[2] == 1e6",
        "redis.call('blpop', 'none', 0) == false",
        "redis.pcall('nope').err == 'ERR Unknown Redis command called from script'",
        "select(2, pcall(redis.call, 'get')):find('Wrong number of args') > 0",
        "redis.sha1hex('') == 'da39a3ee5e6b4b0d3255bfef95601890afd80709'",
        "redis.acl_check_cmd('get', 'k') and redis.REDIS_VERSION_NUM == 0x080000",
        'cjson.encode(cjson.decode(\'{"a":[1,null,"\\\\u00e9"]}\')) == \'{"a":[1,null,"é"]}\'',
        "cjson.new().encode({[1] = 1, [3] = 3}) == '[1,null,3]'",
        "cmsgpack.unpack(cmsgpack.pack({a = {1.5, -2^40, true}})).a[2] == -2^40",
        "select(2, cmsgpack.unpack_one('\\1\\2', 1)) == 2",
        "bit.tohex(bit.bxor(0xff, 1), -2^31) == '000000FE'",
        "loadstring('return KEYS')() == KEYS and rawget(_G, 'nothing') == nil",
        "next(os) == 'clock' and next(os, 'clock') == nil",
        "'a\\-b\\x41\\\\-' == [[a-bx41\\-]] --[==[ \" ]] ]==] and \"\\.\\\"\" == '.\"' -- '\\",
    ],
)
def test_a_script_sees_what_it_does_in_redis(resp2, claim):
    assert resp2.call("EVAL", f"return {claim}", 0) == 1


def test_struct_packs_as_redisson_expects(resp2):
    packed = struct.pack("<BhIQd", 200, -2, 2**32 - 1, 3, 0.5) + b"\x03abc"
    pack = "return struct.pack('BhILdBc0', 200, -2, 2^32 - 1, 3, 0.5, 3, 'abc')"
    unpack = "local t = {struct.unpack('BhILdBc0', ARGV[1])} t[5] = t[5] * 4 return t"
    assert resp2.call("EVAL", pack, 0) == packed
    assert resp2.call("EVAL", unpack, 0, packed) == [200, -2, 2**32 - 1, 3, 2, b"abc", 28]
    assert resp2.call("EVAL", "return struct.pack('>!4bi3', 1, 258)", 0) == b"\1\0\0\0\1\2"


def test_cmsgpack_uses_the_shortest_forms(resp2):
    script = "return cmsgpack.pack({}, {1, nil, 3}, 1.5, 0.1, -129, 'a')"
    assert (
        resp2.call("EVAL", script, 0).hex() == "908201010303ca3fc00000cb3fb999999999999ad1ff7fa161"
    )


def test_an_error_names_its_script_and_line_and_keeps_earlier_writes(resp2):
    script = "redis.call('set', 'k', 'v')\nredis.call('incr', 'k')"
    assert resp2.error("EVAL", script, 0) == (
        f"ERR value is not an integer or out of range script: {sha1(script)}, on @user_script:2."
    )
    assert resp2.call("GET", "k") == b"v"


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["EVAL", "return 1", -1], "ERR Number of keys can't be negative"),
        (["EVAL", "return 1", 1], "ERR Number of keys can't be greater than number of args"),
        (["EVAL", "retur 1", 0], "ERR Error compiling script (new function): user_script:1: "),
        (["EVAL", "#!lua flags=odd\n", 0], "ERR Unexpected flag in script shebang: odd"),
        (["EVAL", "redis.call('multi')", 0], "ERR This Redis command is not allowed from script"),
        (["EVAL", "redis.call('get', {})", 0], "ERR Lua redis lib command arguments must be"),
        (["EVAL", "#!lua flags=no-writes\r\nredis.call('del', 'k')", 0], "ERR Write commands are"),
        (["EVAL_RO", "redis.call('publish', 'a', 'b')", 0], "ERR Write commands are not allowed"),
        (["EVAL_RO", "#!lua\nreturn 1", 0], "ERR Can not execute a script with write flag"),
        (["SCRIPT", "KILL"], "NOTBUSY "),
        (["SCRIPT", "DEBUG", "YES"], "ERR Picket has no Lua debugger"),
    ],
)
def test_bad_requests_are_refused(resp2, words, error):
    assert resp2.error(*words).startswith(error)


READ_ONLY = "Attempt to modify a readonly table"
CLOSED_GLOBALS = "io debug jit require package module dofile loadfile getfenv setfenv newproxy"
TOO_DEEP = "stack overflow"
DOUBLING = "local t = {('x'):rep(1e5)} for i = 1, 60 do t = {t, t} end "


@pytest.fixture(scope="module")
def small_node(module_lab):
    return module_lab.node(config="lua-max-memory 32mb")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        *[(f"return {name}", "nonexistent global") for name in CLOSED_GLOBALS.split()],
        ("local loads_ffi = 1LL return ffi", "nonexistent global"),
        ("x = 1", READ_ONLY),
        ("redis.call = nil", READ_ONLY),
        ("rawset(_G, 'x', 1)", READ_ONLY),
        ("table.insert(math, 1)", READ_ONLY),
        ("setmetatable(cjson, nil)", READ_ONLY),
        ("getmetatable('').__index.rep = nil", READ_ONLY),
        ("getmetatable(_G).__index.x = 1", READ_ONLY),
        ("select(2, pairs(string)).rep = nil", READ_ONLY),
        ("assert(loadstring(string.dump(function() end)))", "wrong mode"),
        (b"\x1bLJ\x02", "wrong mode"),
        ("return ('x'):rep(2^31 - 1)", "lua-max-memory"),
        ("local t = {} while true do t[#t + 1] = ('x'):rep(1e5) .. #t end", "lua-max-memory"),
        ("local s = ('x'):rep(7e6) struct.pack('sssss', s, s, s, s, s)", "lua-max-memory"),
        ("cjson.decode('[' .. ('[],'):rep(1e6) .. '1]')", "lua-max-memory"),
        (DOUBLING + "return t", "the reply is larger than lua-max-memory"),
        (DOUBLING + "cjson.encode(t)", "more than 128 MB"),
        ("local t = {('x'):rep(1e5)} t[2], t[3] = t, t cmsgpack.pack(t)", "lua-max-memory"),
        ("local j = cjson.new() j.encode_sparse_array(false, 0) j.encode({[2^30] = 1})", "128 MB"),
        ("local t = {} t[1] = t cjson.encode(t)", "excessive nesting"),
        ("cjson.decode(('['):rep(1e5))", "nested data structures"),
        ("local j = cjson.new() j.decode_max_depth(1e9) j.decode(('['):rep(1e5))", "nested data"),
        ("cmsgpack.unpack(('\\145'):rep(1e5))", "nested more than 1000 deep"),
        ("cmsgpack.unpack('\\221\\255\\255\\255\\255')", "Missing bytes"),
        ("struct.unpack('i8c0', ('\\255'):rep(8))", "too short"),
        ("struct.pack('>I2147483648', 1)", "size"),
        ("struct.unpack('b', 'a', 2^31)", "too short"),
        ("cmsgpack.unpack_limit('a', 1, 2^31)", "ffset"),
        ("cmsgpack.unpack(('\\1'):rep(1e5))", TOO_DEEP),
        ("assert(loadstring('return [' .. ('='):rep(1e6) .. '['))", "unfinished long string"),
        ("assert(loadstring('return ' .. ('('):rep(1e5)))", "too many syntax levels"),
        ("unpack({}, -2, 2^31 - 1)", "too many results"),
        ("return ('a'):rep(3e5):find(('a?'):rep(3e5))", "too complex"),
        ("local function f() return 1 + f() end f()", TOO_DEEP),
        ("local function f() string.gsub('a', 'a', f) end f()", TOO_DEEP),
        ("local function f() coroutine.resume(coroutine.create(f)) end f()", TOO_DEEP),
        ("tostring(setmetatable({}, {__tostring = tostring}))", TOO_DEEP),
        ("coroutine.wrap(coroutine.wrap(function() end))", "Lua function expected"),
    ],
)
def test_the_sandbox_holds(small_node, script, cause):
    with small_node.connect() as connection:
        assert cause in connection.error("EVAL", script, 0)
        assert connection.call("EVAL", "return #('x'):rep(4e6)", 0) == 4e6


@pytest.mark.parametrize(
    "claim",
    [
        "#cmsgpack.pack(('\\1'):rep(7000):byte(1, -1)) == 7000",
        # The collector runs while the parser holds the chunk's name.
        "load(function() collectgarbage() end, ('name'):rep(99) .. 1) ~= nil",
    ],
)
def test_what_has_corrupted_other_interpreters_just_works(resp2, claim):
    assert resp2.call("EVAL", f"return {claim}", 0) == 1


def test_a_reply_that_holds_itself_is_cut_off(resp2):
    resp2.send("EVAL", "local t = {} t[1] = t return t", 0)
    resp2.send("QUIT")
    innermost = resp2.read_until_closed().replace(b"*1\r\n", b"")
    assert innermost == b"-ERR reached lua stack limit\r\n+OK\r\n"


@pytest.mark.parametrize("words", ["'stop'", "'setpause', 1e9", "'setstepmul', 1"])
def test_a_script_cannot_stop_the_collector_for_the_next(small_node, words):
    with small_node.connect() as connection:
        litter = "for i = 1, 1000 do local s = ('x'):rep(1e5) .. i end return 1"
        connection.pipeline([["SCRIPT", "LOAD", litter], ["EVAL", f"collectgarbage({words})", 0]])
        assert connection.call("EVALSHA", sha1(litter), 0) == 1


def test_a_cjson_setting_outlasts_its_script_but_stays_out_of_a_new_instance(lab):
    connection = lab.node().connect()
    connection.call("EVAL", "cjson.encode_number_precision(2)", 0)
    both = "return {cjson.encode(0.123), cjson.new().encode(0.123)}"
    assert connection.call("EVAL", both, 0) == [b"0.12", b"0.123"]


def test_the_cache_drops_the_least_used_but_not_what_was_loaded(lab):
    connection = lab.node().connect()
    connection.call("SCRIPT", "LOAD", "return 0")
    connection.pipeline([("EVAL", f"return {n}", 0) for n in [*range(501), 1, 501]])
    kept = ["SCRIPT", "EXISTS", *(sha1(f"return {n}") for n in range(4))]
    assert connection.call(*kept) == [1, 1, 0, 1]
    connection.call("SCRIPT", "FLUSH", "ASYNC")
    assert connection.call(*kept) == [0, 0, 0, 0]


def test_the_log_gets_a_scripts_effects_as_one_transaction(lab):
    node = lab.node(appendonly="yes")
    connection = node.connect()
    script = """redis.call('set', 'a', ARGV[1]) redis.call('get', 'a') redis.call('select', 1)
        redis.set_repl(redis.REPL_NONE) redis.call('set', 'b', math.random(1e9))"""
    connection.call("EVAL", script, 0, "x")
    assert connection.call("GET", "a") == b"x"
    _, number = connection.pipeline([("SELECT", 1), ("GET", "b")])
    node.kill()

    log = b"".join(path.read_bytes() for path in node.directory.rglob("*") if path.is_file())
    effects = [["MULTI"], ["set", "a", "x"], ["SELECT", 1], ["set", "b", number], ["EXEC"]]
    assert b"".join(encode(*words) for words in effects) in log
    assert node.start().connect().pipeline([("SELECT", 1), ("GET", "b")]) == ["OK", number]


def test_a_script_logs_on_one_line(node, resp2):
    resp2.call("EVAL", "redis.log(redis.LOG_WARNING, 'one\\ntwo', 3)", 0)
    assert "a script says: one\\x0atwo 3\n" in node.log()
