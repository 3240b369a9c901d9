"""MIGRATE, between two nodes."""

from pathlib import Path

import pytest

from harness import encode, wait_until
from harness.surroundings import Surroundings


@pytest.fixture(scope="module")
def second_node(module_lab):
    return module_lab.node()


@pytest.fixture
def target(second_node):
    second_node.call("FLUSHALL")
    return second_node


def migrate(target, key, *options, db=0, timeout_ms=60_000):
    return ["MIGRATE", "127.0.0.1", target.port, key, db, timeout_ms, *options]


def under_way(node, words):
    """A new client, once this MIGRATE has begun: the SET before it is of the same batch."""
    client = node.connect()
    client.send_raw(encode("SET", "begun", 1) + encode(*words))
    assert client.read() == "OK"
    return client


def test_a_key_moves_with_its_ttl_and_a_copy_stays(resp2, target):
    resp2.call("SET", "a", "1", "EX", 1000)
    resp2.call("RPUSH", "l", *range(50_000))
    moves = [migrate(target, "a"), migrate(target, "a"), migrate(target, "l", "COPY", db=3)]
    assert resp2.pipeline([*moves, ["KEYS", "*"]]) == ["OK", "NOKEY", "OK", [b"l"]]
    assert 900 < target.call("TTL", "a") <= 1000
    assert target.connect().pipeline([["SELECT", 3], ["LLEN", "l"]]) == ["OK", 50_000]


def test_it_counts_once_although_it_runs_twice(node, resp2, target):
    resp2.pipeline([["SET", "k", 1], ["CONFIG", "RESETSTAT"]])
    resp2.call(*migrate(target, "k"))
    assert node.info("commandstats")["cmdstat_migrate"].startswith("calls=1,")


def test_only_the_keys_that_the_target_took_are_deleted(resp2, target):
    resp2.call("MSET", "a", 1, "b", 2, "c", 3)
    target.call("SET", "b", "taken")
    error = resp2.error(*migrate(target, "", "KEYS", "a", "none", "b", "c"))
    assert error.startswith("ERR Target instance replied with error: BUSYKEY")
    assert resp2.call("KEYS", "*") == [b"b"]
    assert resp2.call(*migrate(target, "", "REPLACE", "KEYS", "b", "b")) == "OK"
    assert target.call("MGET", "a", "b", "c") == [b"1", b"2", b"3"]


def test_nothing_is_sent_to_a_target_that_refuses_the_database(resp2, target):
    resp2.call("SET", "a", 1)
    assert resp2.error(*migrate(target, "a", db=99)).endswith("DB index is out of range")
    assert [resp2.call("DBSIZE"), target.call("DBSIZE")] == [1, 0]


def test_a_password_is_given_in_either_form(lab, resp2):
    target = lab.node(requirepass="secret")
    resp2.call("MSET", "a", 1, "b", 2)
    assert "NOAUTH" in resp2.error(*migrate(target, "a"))
    assert "WRONGPASS" in resp2.error(*migrate(target, "a", "AUTH", "wrong"))
    assert resp2.call(*migrate(target, "a", "AUTH", "secret")) == "OK"
    target.restart()  # which ends the kept connection
    assert resp2.call(*migrate(target, "b", "AUTH2", "default", "secret")) == "OK"


@pytest.mark.parametrize("change", [["INCR", "a"], ["EXPIRE", "a", 1000]])
def test_others_go_on_meanwhile_and_a_key_that_they_change_stays(node, resp2, target, change):
    resp2.call("MSET", "a", 1, "b", 1)
    target.pause()
    mover = under_way(node, migrate(target, "", "KEYS", "a", "b"))
    resp2.call(*change)
    changed = resp2.call("GET", "a")
    target.resume()
    assert mover.read_raw().startswith(b"-TRYAGAIN the key 'a' changed")
    assert resp2.call("MGET", "a", "b") == [changed, None]
    assert mover.call(*migrate(target, "a", "REPLACE")) == "OK"
    assert target.call("MGET", "a", "b") == [changed, b"1"]


def test_a_key_that_swapdb_brings_is_not_taken_for_the_one_that_was_sent(node, resp2, target):
    resp2.pipeline([["SELECT", 1], ["SET", "a", "other"], ["SELECT", 0], ["SET", "a", "sent"]])
    target.pause()
    mover = under_way(node, migrate(target, "a"))
    resp2.call("SWAPDB", 0, 1)
    target.resume()
    assert mover.read_raw().startswith(b"-TRYAGAIN")
    assert resp2.call("GET", "a") == b"other"


def test_a_key_stays_if_the_target_is_silent_or_gone_or_the_client_leaves(lab, node, resp2):
    target = lab.node()
    resp2.call("SET", "a", 1)
    target.pause()
    assert resp2.error(*migrate(target, "a", timeout_ms=50)).startswith("IOERR")
    mover = under_way(node, migrate(target, "a"))
    clients = int(node.info()["connected_clients"])
    mover.close()
    wait_until(lambda: int(node.info()["connected_clients"]) < clients)
    target.stop()
    assert "refused" in resp2.error(*migrate(target, "a"))
    assert resp2.call("GET", "a") == b"1"


def test_a_node_that_is_its_own_target_keeps_the_key(node, resp2):
    resp2.call("SET", "a", 1)
    assert resp2.error(*migrate(node, "a", "REPLACE")).startswith("TRYAGAIN")
    assert resp2.call("GET", "a") == b"1"


def test_it_is_refused_where_it_could_not_wait(resp2, target):
    script = "return redis.call(unpack(ARGV))"
    assert "not allowed from script" in resp2.error("EVAL", script, 0, *migrate(target, "a"))
    resp2.call("MULTI")
    assert resp2.error(*migrate(target, "a")) == "ERR Command not allowed inside a transaction"
    resp2.call("DISCARD")


def test_a_primary_moves_a_key_and_its_followers_delete_it(lab, target):
    group = lab.group()
    primary, follower = group.primary(), group.followers()[0]
    words = [["MSET", "a", 1, "stays", 2], migrate(target, "a")]
    assert primary.connect().pipeline(words) == ["OK", "OK"]
    assert target.call("GET", "a") == b"1"
    wait_until(lambda: follower.call("KEYS", "*") == [b"stays"])


def test_the_names_of_targets_share_a_few_threads_and_leave_the_node_its_own(lab, target):
    node, world = lab.node(start=False), Surroundings(lab)
    world.enclose(node)
    client = node.start().connect()
    client.call("SET", "a", 1)

    def move_to(name, timeout_ms):
        return ["MIGRATE", name, target.port, "a", 0, timeout_ms]

    def threads():
        names = Path(f"/proc/{node.process.pid}/task").glob("*/comm")
        return [name.read_text() for name in names].count("resolve\n")

    for index in range(40):
        assert "cannot resolve" in client.error(*move_to(f"missing{index}.test", 60_000))
    assert threads() == 1

    for index in range(40):
        world.hang_name(f"hung{index}.test")
        assert client.error(*move_to(f"hung{index}.test", 1)).startswith("IOERR")
    assert threads() == 16
    assert "16 host names are still" in client.error(*move_to("other.test", 60_000))
    assert client.call(*move_to("127.0.0.1", 60_000)) == "OK"

    def follows_the_target():
        return node.info("replication")["master_link_status"] == "up"

    world.add_name("target.test")
    client.call("REPLICAOF", "target.test", target.port)
    wait_until(follows_the_target)

    for index in range(16, 32):
        client.call("REPLICAOF", f"hung{index}.test", target.port)
        wait_until(lambda index=index: threads() == index + 1)
    client.call("REPLICAOF", "target.test", target.port)
    assert not follows_the_target() and threads() == 32
    world.remove_name("hung0.test")
    wait_until(follows_the_target)
