"""maxmemory: which keys go under each policy, and what never costs a key."""

import re
import time

import pytest

from harness import ReplyError, encode, wait_until

VALUE = "v" * 1000
OOM = "OOM command not allowed when used memory > 'maxmemory'."


def counted(node):
    info = node.info()
    return int(info["used_memory"]) - int(info["mem_not_counted_for_evict"])


def fill(client, prefix, count, *options):
    return client.pipeline([["SET", f"{prefix}:{i}", VALUE, *options] for i in range(count)])


def left(client, prefix):
    return len(client.call("KEYS", f"{prefix}:*"))


def limit_to_what_is_used(node, client):
    limit = counted(node) + 20_000
    client.call("CONFIG", "SET", "maxmemory", limit)
    return limit


def press(node, client, count):
    """Writes more keys with no room for them, and checks that memory stays within the limit."""
    limit = limit_to_what_is_used(node, client)
    for part in range(10):
        assert set(fill(client, f"new{part}", count // 10)) == {"OK"}
        assert counted(node) <= limit + 10_000  # one command's worth, and the asking client


def make_cold(client, prefix, count, ttl_ms, hours=1):
    """Keys that were last used hours ago, and seldom."""
    client.call("SET", "model", VALUE)
    payload = client.call("DUMP", "model")
    is_lfu = client.call("CONFIG", "GET", "maxmemory-policy")[1].endswith(b"lfu")
    usage = ["FREQ", 1] if is_lfu else ["IDLETIME", 3600 * hours]
    client.pipeline([["RESTORE", f"{prefix}:{i}", ttl_ms, payload, *usage] for i in range(count)])


def start(lab, policy):
    node = lab.node(save="", maxmemory_policy=policy)
    return node, node.connect()


@pytest.mark.parametrize("policy", ["allkeys-lru", "allkeys-lfu", "volatile-lru", "volatile-lfu"])
def test_cold_keys_go_and_used_ones_stay(lab, policy):
    node, client = start(lab, policy)
    make_cold(client, "cold", 3000, 10**7)
    make_cold(client, "used", 1000, 10**7)
    make_cold(client, "lasting", 1000, 0, hours=2)
    client.pipeline([["GET", f"used:{i}"] for i in range(1000)] * 5)
    press(node, client, 1000)
    assert left(client, "used") >= 970  # keys are sampled; chance alone would leave about 800
    assert left(client, "cold") + left(client, "lasting") <= 3100
    assert (left(client, "lasting") == 1000) == policy.startswith("volatile")


def test_volatile_ttl_takes_the_keys_that_would_expire_first(lab):
    node, client = start(lab, "volatile-ttl")
    fill(client, "soon", 2000, "EX", 1000)
    fill(client, "late", 2000, "EX", 9000)
    press(node, client, 1000)
    assert left(client, "late") >= 1950  # keys are sampled; chance alone would leave about 1500
    assert left(client, "soon") <= 1100


@pytest.mark.parametrize("policy", ["allkeys-random", "volatile-random"])
def test_random_policies_take_no_notice_of_use(lab, policy):
    node, client = start(lab, policy)
    make_cold(client, "cold", 2000, 10**7)
    fill(client, "used", 2000, "EX", 1000)
    fill(client, "lasting", 2000)
    press(node, client, 1000)
    assert 1300 < left(client, "cold") < 1850
    assert 1300 < left(client, "used") < 1850
    assert (left(client, "lasting") == 2000) == (policy == "volatile-random")


@pytest.mark.parametrize("policy", ["noeviction", "volatile-lru"])
def test_with_nothing_to_evict_only_growth_is_refused(lab, policy):
    node, client = start(lab, policy)
    fill(client, "lasting", 5000)
    fill(client, "brief", 3, "EX", 1000)
    limit = limit_to_what_is_used(node, client)
    assert str(fill(client, "new", 100)[-1]) == OOM
    assert counted(node) <= limit + 10_000
    assert (left(client, "lasting"), left(client, "brief")) == (5000, 3 * (policy == "noeviction"))
    client.call("CONFIG", "SET", "maxmemory", 1)
    assert client.call("LOCK", "name", "owner", 10_000)
    assert client.error("EVAL", "return redis.call('set', 'k', 1)", 0).startswith(OOM)
    assert client.call("EVAL", "redis.call('del', 'lasting:0') return redis.call('incr', 'n')", 0)
    *_, aborted = client.pipeline([["MULTI"], ["SET", "k", 1], ["EXEC"]])
    assert isinstance(aborted, ReplyError)
    assert client.call("DEL", "lasting:1") == 1


def test_a_scripts_flags_decide_whether_it_runs_when_memory_is_full(lab):
    _, client = start(lab, "noeviction")
    client.call("CONFIG", "SET", "maxmemory", 1)
    assert client.call("EVAL", "return 1", 0) == 1
    assert client.call("EVAL", "#!lua flags=no-writes\nreturn 1", 0) == 1
    assert client.error("EVAL", "#!lua\nreturn 1", 0) == OOM
    assert client.call("EVAL", "#!lua flags=allow-oom\nreturn redis.call('incr', 'n')", 0) == 1


def test_a_lowered_limit_is_worked_off_while_writes_go_on(lab):
    node = lab.node(appendonly="yes", maxmemory_policy="allkeys-lru")
    client = node.connect()
    limit = counted(node) + 1_000_000
    fill(client, "old", 20_000)
    assert client.pipeline([["CONFIG", "SET", "maxmemory", limit], ["INCR", "n"]]) == ["OK", 1]
    wait_until(lambda: counted(node) <= limit + 10_000)  # the asking client counts too
    kept = set(client.call("KEYS", "*"))
    assert 500 < len(kept) < 1000
    node.restart()  # without the limit: the log has a DEL for each eviction
    assert set(node.call("KEYS", "*")) == kept


def test_memory_that_is_being_freed_costs_no_key(lab):
    node, client = start(lab, "allkeys-random")
    fill(client, "kept", 100)
    client.call("SADD", "large", *(f"member:{i}" for i in range(200_000)))
    limit_to_what_is_used(node, client)
    client.pipeline([["DEL", "large"], *(["SET", i, VALUE * 10] for i in range(30))])
    assert int(node.info()["evicted_keys"]) == 0


def test_clients_that_never_read_are_closed_and_cost_no_key(lab):
    node, client = start(lab, "allkeys-random")
    fill(client, "kept", 100)
    client.call("CONFIG", "SET", "maxmemory", counted(node) + 200_000, "maxmemory-clients", "20mb")
    for _ in range(4):
        node.connect().send_raw(encode("MGET", *["kept:1"] * 1000) * 30)
    wait_until(lambda: int(node.info()["evicted_clients"]) >= 2)
    assert client.call("SET", "k", "v") == "OK"
    assert left(client, "kept") == 100


def test_a_string_that_only_a_reply_holds_is_that_client_s_and_costs_no_key(lab):
    node, client = start(lab, "allkeys-random")
    fill(client, "kept", 100)
    limit = counted(node) + 25_000_000
    client.call("CONFIG", "SET", "maxmemory", limit, "maxmemory-clients", "50mb")
    for _ in range(3):
        client.call("SETRANGE", "large", 20_000_000, "x")
        reader = node.connect()
        reader.send("GET", "large")
        wait_until(reader.has_input)
        client.call("DEL", "large")
    wait_until(lambda: int(node.info()["evicted_clients"]) == 1)
    assert int(node.info()["evicted_keys"]) == 0


def test_values_that_are_dropped_faster_than_they_are_freed_do_not_pile_up(lab):
    node, client = start(lab, "noeviction")
    client.call("SADD", "large", *(f"member:{i}" for i in range(30_000)))
    client.call("COPY", "large", "copy")
    before = counted(node)
    *_, info = client.pipeline(
        [["MULTI"], *[["COPY", "large", "copy", "REPLACE"]] * 12, ["INFO", "memory"], ["EXEC"]]
    )[-1]
    assert int(re.search(rb"used_memory:(\d+)", info)[1]) < 3 * before


def test_keys_that_expire_as_fast_as_they_come_do_not_pile_up(lab):
    _, client = start(lab, "noeviction")
    write = """for i = 1, 3000 do redis.call('set', ARGV[1] .. ':' .. i, 1, 'px', 1) end
        return redis.call('dbsize')"""
    scripts, end = 0, time.monotonic() + 1  # ten of the sweep's intervals
    while scripts < 15 or time.monotonic() < end:
        size = client.call("EVAL", write, 0, scripts := scripts + 1)
    assert size < scripts * 3000 / 2


def test_a_lone_victim_is_found_among_hashes_whose_fields_have_deadlines(lab):
    node, client = start(lab, "volatile-lru")
    client.pipeline([["HSETEX", i, "EX", 1000, "FIELDS", 1, "f", 1] for i in range(20_000)])
    limit_to_what_is_used(node, client)
    client.call("SET", "victim", VALUE * 100, "EX", 1000)
    assert client.call("SET", "k", 1) == "OK"
    assert client.call("DBSIZE") == 20_001


@pytest.mark.parametrize("kind", ["set", "zset"])
def test_renaming_a_large_key_and_emptying_it_piecemeal_works(resp2, kind):
    members = [f"member:{i}" for i in range(5000)]
    if kind == "set":
        resp2.call("SADD", "large", *members)
    else:
        resp2.call("ZADD", "large", *(word for member in members for word in (1, member)))
    retire = """local name = 'gc:' .. redis.call('incr', 'gc:next')
        redis.call('rename', KEYS[1], name) return name"""
    doomed = resp2.call("EVAL", retire, 1, "large")
    assert resp2.call("EXISTS", "large") == 0
    for _ in range(10):
        if kind == "set":
            assert resp2.call("SREM", doomed, *resp2.call("SRANDMEMBER", doomed, 500)) == 500
        else:
            assert resp2.call("ZREMRANGEBYRANK", doomed, 0, 499) == 500
    assert resp2.call("EXISTS", doomed) == 0


def test_object_and_memory_describe_a_key(lab):
    _, client = start(lab, "allkeys-lfu")
    client.call("SET", "k", VALUE)
    assert client.call("OBJECT", "FREQ", "k") == 5
    client.pipeline([["GET", "k"]] * 1000)
    assert 10 < client.call("OBJECT", "FREQ", "k") < 35
    assert "idle time not tracked" in client.error("OBJECT", "IDLETIME", "k")
    assert 1000 < client.call("MEMORY", "USAGE", "k") < 1050
    stats = client.call("MEMORY", "STATS")
    assert stats[stats.index(b"keys.count") + 1] == 1
