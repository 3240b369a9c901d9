"""A node on a disk that fails, stalls or loses power keeps all that it promised."""

import itertools
import os

import pytest

from harness import Disk, ReplyError, wait_until
from harness.disk import KINDS
from harness.files import LOGGED, files, segment, wait_for

ALWAYS = {**LOGGED, "appendfsync": "always"}


def on_disk(lab, **directives):
    node = lab.node(**directives, start=False)
    disk = Disk(node)
    return node.start(), disk


class History:
    """Step N is a transaction that adds N to two lists."""

    def __init__(self, node):
        self.node = node
        self.sent = self.promised = 0

    def step(self):
        """Goes on until a write is acknowledged, since the node has to recover by itself."""
        number, self.sent = self.sent, self.sent + 1
        commands = [["MULTI"], ["RPUSH", "a", number], ["RPUSH", "b", number], ["EXEC"]]
        client = self.node.connect()
        while isinstance(client.pipeline(commands)[-1], ReplyError):
            wait_for(self.node, aof_last_write_status="ok")

    def finish(self, job, *waiting):
        """Whether the job worked."""
        client = self.node.connect()
        while any(f"{field}:1".encode() in client.call("INFO", "persistence") for field in waiting):
            pass
        return f"{job}_status:ok".encode() in client.call("INFO", "persistence")

    def append(self):
        self.step()
        self.promised = self.sent

    def rewrite(self):
        self.node.call("BGREWRITEAOF")
        self.append()
        self.finish("bgrewrite", "rewrite_in_progress", "rewrite_scheduled")
        self.append()

    def save(self):
        self.step()
        self.node.call("BGSAVE")
        if self.finish("bgsave", "bgsave_in_progress"):
            self.promised = self.sent

    def verify(self):
        a, b = (self.node.call("LRANGE", key, 0, -1) for key in "ab")
        assert a == b == [b"%d" % number for number in range(len(a))]
        assert self.promised <= len(a) <= self.sent
        self.sent = self.promised = len(a)


@pytest.mark.parametrize("fault", [Disk.kill, Disk.fail])
@pytest.mark.parametrize(
    ("job", "directives", "kinds"),
    [
        (History.append, ALWAYS, {"write", "sync"}),
        (History.rewrite, ALWAYS, {"create", "write", "sync", "rename", "remove"}),
        (History.save, {"save": ""}, {"create", "write", "sync", "rename", "remove"}),
    ],
    ids=["append", "rewrite", "save"],
)
def test_a_fault_at_any_file_operation_and_then_a_power_cut(lab, fault, job, directives, kinds):
    node, disk = on_disk(lab, **directives)
    history = History(node)
    struck_kinds = set()
    job(history)
    for kind in KINDS:
        for at in itertools.count():
            fault(disk, kind, at=at)
            try:
                job(history)
            except ConnectionError:
                assert fault is Disk.kill
            disk.heal()
            if not disk.struck:
                break
            struck_kinds.add(kind)
            node.process.kill()
            assert node.wait_exit() == -9
            node.close_clients()
            disk.lose_power()
            node.start()
            history.verify()
    assert struck_kinds == kinds
    node.process.kill()
    node.wait_exit()


def test_a_rename_is_synced_before_anything_is_built_on_it(lab):
    node, disk = on_disk(lab, **ALWAYS)
    node.call("BGREWRITEAOF")
    wait_for(node, aof_rewrites="2")
    node.call("SAVE")
    calls = [call for call in disk.calls() if call.kind != "write" and "incr" not in call.name]
    renames = [pair for pair in itertools.pairwise(calls) if pair[0].kind == "rename"]
    assert len(renames) == 6
    for rename, after in renames:
        assert after == ("sync", os.path.dirname(rename.name) or ".")


def test_a_log_cut_at_any_byte_gives_the_writes_that_are_whole(lab):
    node, _ = on_disk(lab, **LOGGED)
    ends = []
    for _ in range(2):
        node.call("INCR", "n")
        ends.append(segment(node).stat().st_size)
    node.stop()
    whole = segment(node).read_bytes()
    for length in range(len(whole)):
        segment(node).write_bytes(whole[:length] + bytes(length % 2 * 512))
        assert node.start().call("INCR", "n") == 1 + sum(end <= length for end in ends), length
        node.kill()


@pytest.mark.parametrize(
    ("kinds", "reason"), [(["write", "create"], "write failed"), (["sync"], "fsync failed")]
)
def test_what_cannot_be_logged_is_neither_acknowledged_nor_shown(lab, kinds, reason):
    node, disk = on_disk(lab, **ALWAYS)
    node.call("MSET", "k", "old", "other", "safe")
    before = files(node)
    writer, subscriber = node.connect(), node.connect()
    node.call("CONFIG", "SET", "notify-keyspace-events", "KA")
    subscriber.call("SUBSCRIBE", "__keyspace@0__:k")
    disk.fail(*kinds)
    writer.send("SET", "k", "new")
    wait_for(node, aof_last_write_status="err")
    readers = [node.connect() for _ in range(3)]
    readers[0].send("MGET", "other", "k")
    readers[1].send("EVAL_RO", "return redis.call('GET', 'k')", 0)
    readers[2].send("KEYS", "k*")
    assert f"{reason}: Input/output error" in node.connect().error("SET", "other", "refused")
    assert node.call("GET", "other") == b"safe"
    assert not any(client.has_input() for client in [writer, subscriber, *readers])
    assert all(path.read_bytes().startswith(data) for path, data in before.items())

    disk.heal()
    assert writer.read() == "OK"
    assert [client.read() for client in readers] == [[b"safe", b"new"], b"new", [b"k"]]
    assert subscriber.read()[-1] == b"set"
    node.kill()
    disk.lose_power()
    assert node.start().call("MGET", "k", "other") == [b"new", b"safe"]


def test_one_fsync_serves_all_the_writes_of_a_turn_however_large(lab):
    node, disk = on_disk(lab, **ALWAYS)
    first, *others = clients = [node.connect() for _ in range(60)]
    assert all(client.call("SET", "k", 1) == "OK" for client in clients)
    disk.stall("sync")
    first.send("SET", "k", 2)
    wait_until(lambda: disk.struck)
    for client in others:
        client.send("SET", "k", "v" * 10_000)
    before = len(disk.calls())
    disk.heal()
    assert all(client.read() == "OK" for client in clients)
    assert [call.kind for call in disk.calls()[before:]] == ["write", "sync"]


def test_a_slow_fsync_blocks_nothing_under_everysec(lab):
    node, disk = on_disk(lab, **LOGGED)
    disk.stall("sync")
    node.call("INCR", "n")
    wait_until(lambda: disk.struck)
    assert [node.call("INCR", "n") for _ in range(3)] == [2, 3, 4]
    assert node.info("persistence")["aof_pending_bio_fsync"] == "1"
    node.kill()
    disk.heal()
    assert node.start().call("GET", "n") == b"4"


def test_a_failed_background_fsync_refuses_writes_until_the_log_is_rewritten(lab):
    node, disk = on_disk(lab, **LOGGED)
    disk.fail("sync")
    node.call("SET", "k", "acknowledged")
    wait_for(node, aof_last_write_status="err")
    assert "fsync failed" in node.connect().error("SET", "k", "refused")
    assert node.call("GET", "k") == b"acknowledged"
    disk.heal()
    wait_for(node, aof_last_write_status="ok")
    node.kill()
    disk.lose_power()
    assert node.start().call("GET", "k") == b"acknowledged"


def test_all_the_writes_of_a_turn_share_one_fsync(lab):
    node, disk = on_disk(lab, **ALWAYS)
    clients = [node.connect() for _ in range(20)]
    for client in clients:
        client.call("PING")
    node.pause()
    for client in clients:
        client.send("INCR", "n")
    before = len(disk.calls())
    node.resume()
    assert sorted(client.read() for client in clients) == list(range(1, 21))
    assert [call.kind for call in disk.calls()[before:]] == ["write", "sync"]


def test_until_its_data_is_loaded_and_logged_a_node_says_so_and_how_far_it_is(lab):
    node, disk = on_disk(lab)
    node.call("SET", "k", "v")
    node.stop()
    size = str((node.directory / "dump.rdb").stat().st_size)
    node.command += ["--appendonly", "yes"]
    disk.stall("sync", name="saving")
    node.start(wait=False)
    wait_until(lambda: disk.struck)
    assert node.connect().error("GET", "k").startswith("LOADING")
    wait_for(node, loading="1", loading_total_bytes=size, loading_loaded_bytes=size)
    disk.heal()
    node.wait_ready()
    assert node.call("GET", "k") == b"v"


def test_a_follower_keeps_its_files_when_the_primary_s_snapshot_would_not_load(lab):
    group = lab.group(sentinels=1, repl_backlog_size="16kb")
    primary, follower = group.primary(), group.followers()[0]
    primary.call("FUNCTION", "LOAD", "#!lua name=a\nredis.register_function('f', function() end)")
    follower.stop()
    before = {path: data for path, data in files(follower).items() if "appendonly" in path.name}
    primary.connect().pipeline([["SELECT", 9], *(["SET", i, "x" * 1000] for i in range(3000))])
    follower.command += ["--databases", 4]
    follower.start()
    wait_until(lambda: "it uses database 9, but `databases` is 4" in follower.log())
    assert all(path.read_bytes().startswith(data) for path, data in before.items())

    follower.command += ["--databases", 16]
    follower.restart()
    wait_until(lambda: follower.info("keyspace").get("db9", "").startswith("keys=3000,"))
    assert len(follower.call("FUNCTION", "LIST")) == 1
