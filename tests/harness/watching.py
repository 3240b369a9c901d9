"""Groups of either kind under sentinels, and what the sentinels say of them."""

import threading
from contextlib import contextmanager

from harness.group import NAME, Group
from harness.resp import Connection, ReplyError
from harness.server import start_together
from harness.waiting import wait_until

NEVER_MS = 3_600_000  # a down-after that no test outlasts
NEVER_DOWN = f"sentinel down-after-milliseconds {NAME} {NEVER_MS}"


def record(reply):
    pairs = reply.items() if isinstance(reply, dict) else zip(reply[::2], reply[1::2], strict=True)
    return {name.decode(): value.decode() for name, value in pairs}


def primary_record(sentinel, name=NAME):
    return record(sentinel.call("SENTINEL", "MASTER", name))


def flags_by_port(sentinel, subcommand):
    records = map(record, sentinel.call("SENTINEL", subcommand, NAME))
    return {int(entry["port"]): entry["flags"] for entry in records}


def wait_until_acquainted(sentinels):
    """Until each hears all the others, and counts them towards a majority."""

    def is_acquainted(sentinel):
        others = {other.port: "sentinel" for other in sentinels if other is not sentinel}
        most = int(primary_record(sentinel).get("most-sentinels", len(sentinels)))  # not in Redis
        return others.items() <= flags_by_port(sentinel, "SENTINELS").items() and most > len(others)

    wait_until(lambda: all(map(is_acquainted, sentinels)))


def wait_until_told_of_primary(sentinels):
    """Until then each gives out the address in its config, which may be right by luck."""
    wait_until(lambda: all(primary_record(one)["config-epoch"] != "0" for one in sentinels))


def subscribe(sentinel, *patterns):
    connection = sentinel.connect()
    for pattern in patterns:
        connection.call("PSUBSCRIBE", pattern)
    return connection


def next_event(connection):
    return b" ".join(connection.read()[2:]).decode()


def classic_group(lab, nodes=3, sentinels=3, *, down_after_ms=1000, start=True, **directives):
    """A primary, its replicas and their sentinels. The nodes read `replicaof` from config files."""
    first = lab.node(start=False, config="", **directives)
    follow = f"replicaof 127.0.0.1 {first.port}\n"
    others = [lab.node(start=False, config=follow, **directives) for _ in range(nodes - 1)]
    config = f"sentinel down-after-milliseconds {NAME} {down_after_ms}" if down_after_ms else ""
    watchers = [
        lab.sentinel(first, sentinels // 2 + 1, start=False, config=config)
        for _ in range(sentinels)
    ]
    group = Group([first, *others], watchers)
    return start_group(group) if start else group


def start_group(group):
    start_together(group.nodes + group.sentinels)
    return settle(group)


def settle(group):
    """Until the sentinels that are up know each other, and would send clients to every replica."""
    sentinels = [sentinel for sentinel in group.sentinels if sentinel.up]
    up = {node.port: "slave" for node in group.followers()}.items()
    wait_until_acquainted(sentinels)
    wait_until(lambda: all(up <= flags_by_port(one, "REPLICAS").items() for one in sentinels))
    return group


def write_everywhere(group, key, value):
    followers = group.followers()
    group.primary().call("SET", key, value)
    wait_until(lambda: all(node.call("GET", key) == value for node in followers))


@contextmanager
def counting(group):
    """Sends INCR without pause, to whichever node the first sentinel names. Gives a list that
    grows by (node, value) for each acknowledgement."""
    acknowledged = []
    done = threading.Event()

    def count():
        while not done.is_set():
            try:
                node = group.named_by(group.sentinels[0])
                with Connection(node.port, **node.login) as connection:
                    while not done.is_set():
                        acknowledged.append((node, connection.call("INCR", "counter")))
            except (OSError, ReplyError):
                done.wait(0.005)

    thread = threading.Thread(target=count)
    thread.start()
    try:
        wait_until(lambda: acknowledged)
        yield acknowledged
    finally:
        done.set()
        thread.join()


def assert_nothing_lost(acknowledged, old, new):
    """No value came twice, and the old primary was silent once the new one had spoken."""
    values = [value for _, value in acknowledged]
    assert values == sorted(set(values))
    assert int(new.call("GET", "counter")) >= values[-1]
    nodes = [node for node, _ in acknowledged]
    assert old not in nodes[nodes.index(new) :]
