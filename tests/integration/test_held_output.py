"""Nothing that depends on a write leaves a primary before a majority has logged it."""

import pytest

from harness import Disk, block, wait_until
from harness.writing import wait_until_level


@pytest.fixture(scope="module")
def shared(module_lab):
    """Its sentinels leave once there is a primary: MONITOR would rightly show what they ask."""
    group = module_lab.group(start=False, notify_keyspace_events="KEA")
    disks = {node: Disk(node) for node in group.nodes}
    for server in group.nodes + group.sentinels:
        server.start()
    group.followers()
    for sentinel in group.sentinels:
        sentinel.stop()
    return group, disks


@pytest.fixture
def rig(shared):
    group, disks = shared
    wait_until_level(group)
    yield shared
    for disk in disks.values():
        disk.heal()


def subscribed(node, command, channel):
    client = node.connect()
    client.call(command, channel)
    return client


def tracking(node, *options):
    client = node.connect(3)
    client.call("CLIENT", "TRACKING", "ON", *options)
    client.call("GET", "tracked")
    return client


def monitoring(node):
    client = node.connect()
    client.call("MONITOR")
    return client


def sending(node, *words):
    client = node.connect()
    client.send(*words)
    return client


def watching(node, key):
    client = node.connect()
    client.pipeline([("WATCH", key), ("MULTI",), ("PING",)])
    return client


def fill_disks(rig):
    group, disks = rig
    for node in group.followers():
        disks[node].fill(name="aof")


def test_every_kind_of_output_waits_for_the_majority(rig):
    group, disks = rig
    primary = group.primary()
    waiting = {
        "blocked pop": block(primary, "BLPOP", "jobs", 0),
        "blocked stream read": block(primary, "XREAD", "BLOCK", 0, "STREAMS", "events", "$"),
        "subscriber": subscribed(primary, "SUBSCRIBE", "news"),
        "pattern subscriber": subscribed(primary, "PSUBSCRIBE", "ne*"),
        "shard subscriber": subscribed(primary, "SSUBSCRIBE", "shard"),
        "script's subscriber": subscribed(primary, "SUBSCRIBE", "scripted"),
        "notification": subscribed(primary, "SUBSCRIBE", "__keyevent@0__:set"),
        "expiry": subscribed(primary, "SUBSCRIBE", "__keyevent@0__:expired"),
        "tracking": tracking(primary),
        "broadcast tracking": tracking(primary, "BCAST"),
    }
    watcher = watching(primary, "tracked")
    fill_disks(rig)
    waiting["monitor"] = monitoring(primary)
    writes = [
        ("SET", "tracked", 1),
        ("RPUSH", "jobs", "job"),
        ("XADD", "events", "1-1", "f", "v"),
        ("PUBLISH", "news", "hello"),
        ("SPUBLISH", "shard", "hello"),
        ("EVAL", "redis.call('publish', 'scripted', 'hello')", 0),
        ("SET", "brief", 1, "PX", 1),
    ]
    waiting |= {f"reply to {words}": sending(primary, *words) for words in writes}
    wait_until(lambda: primary.info("stats")["expired_keys"] == "1")
    watcher.send("EXEC")
    waiting |= {
        "spoiled transaction": watcher,
        "read": sending(primary, "GET", "tracked"),
        "count": sending(primary, "DBSIZE"),
        "error": sending(primary, "LPOP", "tracked"),
        "script's read": sending(primary, "EVAL_RO", "return redis.call('get', 'tracked')", 0),
    }
    wait_until(lambda: "cmdstat_eval_ro" in primary.info("commandstats"))

    assert primary.call("PING") == "PONG"
    assert [name for name, client in waiting.items() if client.has_input(within_s=0.005)] == []
    for disk in disks.values():
        disk.heal()
    assert [name for name, client in waiting.items() if not client.has_input(within_s=30)] == []
    assert waiting["blocked pop"].read() == [b"jobs", b"job"]
    assert waiting["tracking"].read() == [b"invalidate", [b"tracked"]]
    assert waiting["read"].read() == b"1"
    primary.close_clients()


def test_a_blocked_clients_timeout_and_a_later_ping_keep_their_place(rig):
    group, disks = rig
    primary = group.primary()
    fill_disks(rig)
    client = sending(primary, "SET", "ordered", 1)
    client.send("BLPOP", "nothing", 0.001)
    client.send("PING")
    assert not client.has_input(within_s=0.1)
    for disk in disks.values():
        disk.heal()
    assert [client.read() for _ in range(3)] == ["OK", None, "PONG"]
