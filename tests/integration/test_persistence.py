"""What a lone node has after a restart, and what it does about files that are not sound."""

import re
import resource
import shutil
import time

import pytest

from harness import ReplyError, encode, wait_until
from harness.files import LOGGED, annotation, files, refused_start, segment, wait_for


def fill(node):
    node.connect().pipeline(
        [
            *(["SET", f"key:{i}", i] for i in range(3000)),
            ["SET", b"\0binary\r\n", b"\xff\0"],
            ["SET", "long", "compressible " * 30000],
            ["SET", "timed", "v", "EX", 1000],
            ["INCR", "key:7"],
            ["DEL", "key:8"],
            ["SELECT", 3],
            ["APPEND", "elsewhere", "x"],
        ]
    )


def contents(node):
    connection = node.connect()
    found = {}
    for db in (0, 3):
        connection.call("SELECT", db)
        keys = connection.call("KEYS", "*")
        values = connection.pipeline([["GET", key] for key in keys])
        deadlines = connection.pipeline([["PEXPIRETIME", key] for key in keys])
        found[db] = dict(zip(keys, zip(values, deadlines, strict=True), strict=True))
    return found


def limit_file_size(node, size):
    resource.prlimit(node.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.parametrize("command", ["SAVE", "BGSAVE"])
def test_a_snapshot_holds_what_came_before_it(lab, command):
    node = lab.node(save="")
    fill(node)
    expected = contents(node)
    node.call(command)
    wait_for(node, rdb_saves="1", rdb_changes_since_last_save="0")
    assert (node.info("stats")["latest_fork_usec"] != "0") == (command == "BGSAVE")
    node.call("SET", "after", 1)
    node.kill()
    assert contents(node.start()) == expected


def test_a_stop_saves_unless_told_not_to(lab):
    node = lab.node()
    node.call("SET", "k", "saved")
    node.restart()
    node.call("SET", "k", "dropped")
    node.connect().send("SHUTDOWN", "NOSAVE")
    assert node.wait_exit() == 0
    assert node.start().call("GET", "k") == b"saved"


def test_save_lines_add_up_and_a_point_that_is_reached_saves(lab):
    node = lab.node(config='save 5 5\nsave ""\nsave 900 1\nsave 1 2\n')
    assert node.call("CONFIG", "GET", "save") == [b"save", b"900 1 1 2"]
    assert "Invalid save parameters" in node.connect().error("CONFIG", "SET", "save", "1")
    started = node.call("LASTSAVE")
    node.call("MSET", "a", 1, "b", 2)
    wait_until(lambda: node.call("LASTSAVE") > started)
    node.kill()
    assert node.start().call("DBSIZE") == 2


@pytest.mark.parametrize("policy", ["always", "everysec", "no"])
def test_the_log_holds_every_acknowledged_write(lab, policy):
    node = lab.node(**LOGGED, appendfsync=policy)
    for end in (node.kill, node.stop, node.kill):
        fill(node)
        expected = contents(node)
        end()
        assert contents(node.start()) == expected
    assert "torn" not in node.log()


def test_a_key_that_was_made_persistent_outlives_its_first_deadline(lab):
    node = lab.node(**LOGGED)
    deadline = time.time() + 0.3
    node.connect().pipeline(
        [
            ["MULTI"],
            ["SET", "kept", 1, "PXAT", int(deadline * 1000)],
            ["SET", "gone", 1, "PXAT", int(deadline * 1000)],
            ["PERSIST", "kept"],
            ["EXEC"],
        ]
    )
    expected = node.call("GET", "kept")
    node.kill()
    wait_until(lambda: time.time() > deadline + 0.01)
    assert node.start().call("MGET", "kept", "gone") == [expected, None]


def test_a_key_past_its_time_is_in_no_new_file_and_is_not_loaded(lab):
    node = lab.node(**LOGGED)
    node.connect().pipeline(
        [["SET", "short-lived", 1, "PX", 50], ["CLIENT", "PAUSE", 60000, "WRITE"]]
    )
    wait_until(lambda: node.call("GET", "short-lived") is None)
    node.connect().pipeline([["SAVE"], ["BGREWRITEAOF"]])
    wait_for(node, aof_rewrites="2")
    assert not any(b"short-lived" in data for data in files(node).values())

    node = lab.node(save="")
    deadline = time.time() + 1
    node.connect().pipeline([["SET", "k", 1, "PXAT", int(deadline * 1000)], ["SAVE"]])
    node.kill()
    wait_until(lambda: time.time() > deadline + 0.01)
    wait_for(node.start(), rdb_last_load_keys_loaded="0", rdb_last_load_keys_expired="1")


def test_an_expiry_and_an_eviction_are_a_del_in_the_log(lab):
    node = lab.node(**LOGGED, maxmemory_policy="allkeys-random")
    node.call("SET", "expired", 1, "PX", 10)
    wait_until(lambda: encode("DEL", "expired") in segment(node).read_bytes())
    node.call("SET", "evicted", 1)
    node.call("CONFIG", "SET", "maxmemory", 1)
    node.connect().raw("SET", "k", 1)
    wait_until(lambda: encode("DEL", "evicted") in segment(node).read_bytes())


def test_rewrites_bound_the_log_and_lose_no_write_made_meanwhile(lab):
    node = lab.node(**LOGGED, auto_aof_rewrite_min_size="8kb")
    connection = node.connect()
    connection.call("SELECT", 3)
    counts = []

    def has_rewritten():
        counts.extend(connection.pipeline([["INCR", "n"]] * 100))
        return int(node.info("persistence")["aof_rewrites"]) > 3

    wait_until(has_rewritten)
    node.kill()
    assert not segment(node, 3).exists()
    assert contents(node.start()) == {0: {}, 3: {b"n": (b"%d" % counts[-1], -1)}}


def test_a_rewrite_never_takes_its_snapshot_inside_a_script(lab):
    node = lab.node(**LOGGED)
    connection = node.connect()
    script = "redis.call('INCR', 'runs') for i = 1, 5e6 do end"
    for _ in range(5):
        connection.call("BGREWRITEAOF")
        connection.call("EVAL", script, 0)
        wait_until(lambda: node.info("persistence")["aof_rewrite_in_progress"] == "0")
        runs = connection.call("GET", "runs")
        node.restart()
        connection = node.connect()
        assert connection.call("GET", "runs") == runs


def test_the_log_can_be_switched_on_and_off_while_serving(lab):
    node = lab.node(save="")
    fill(node)
    node.call("CONFIG", "SET", "appendonly", "yes")
    wait_for(node, aof_rewrites="1")
    node.call("CONFIG", "SET", "appendfsync", "always")
    node.call("SET", "k", "logged")
    expected = contents(node)
    node.kill()
    assert contents(node.start()) == expected  # the log is off, but there is nothing else

    node.call("SET", "k", "saved")
    node.call("SAVE")
    node.command += ["--appendonly", "yes"]
    node.restart()
    assert node.call("GET", "k") == b"saved"
    node.call("CONFIG", "SET", "appendonly", "no")
    node.call("SET", "k", "unlogged")
    node.restart()
    assert node.call("GET", "k") == b"saved"


def test_a_rewrite_with_the_log_off_does_not_switch_it_on(lab):
    node = lab.node(save="")
    node.call("SET", "k", "rewritten")
    node.call("BGREWRITEAOF")
    wait_for(node, aof_rewrites="1")
    node.call("SET", "k", "unlogged")
    node.kill()
    assert node.start().call("GET", "k") == b"rewritten"

    node.call("BGREWRITEAOF")
    wait_for(node, aof_rewrites="1")
    node.call("SAVE")  # which moves that log aside
    node.call("CONFIG", "SET", "appendonly", "yes")
    wait_for(node, aof_rewrites="2")
    node.call("SET", "k", "logged")
    node.kill()
    node.command += ["--appendonly", "yes"]
    assert node.start().call("GET", "k") == b"logged"


def test_a_log_that_the_start_passed_over_outlives_the_next_one(lab):
    node = lab.node(**LOGGED)
    node.call("SAVE")
    node.call("SET", "k", "only in the log")
    node.command += ["--appendonly", "no"]
    node.restart()
    assert node.call("GET", "k") is None
    node.call("CONFIG", "SET", "appendonly", "yes")
    wait_for(node, aof_rewrites="1")
    node.call("BGREWRITEAOF")
    wait_for(node, aof_rewrites="2")
    (spared,) = node.directory.glob("appendonlydir.until-*")
    assert any(b"only in the log" in path.read_bytes() for path in spared.iterdir())


def test_a_lone_snapshot_seeds_the_log(lab):
    source = lab.node()
    fill(source)
    source.call("SAVE")
    node = lab.node(**LOGGED, start=False)
    shutil.copy(source.directory / "dump.rdb", node.directory)
    node.start().kill()
    (node.directory / "dump.rdb").unlink()
    assert contents(node.start()) == contents(source)


@pytest.mark.parametrize(("cut", "zeros"), [(3, 0), (3, 4096), (0, 4096)])
def test_a_torn_tail_is_cut_and_the_log_goes_on(lab, cut, zeros):
    node = lab.node(**LOGGED)
    node.call("SET", "a", 1)
    node.call("SET", "b", 2)
    node.kill()
    whole = segment(node).read_bytes()
    segment(node).write_bytes(whole[: len(whole) - cut] + bytes(zeros))
    node.start().call("SET", "c", 3)
    node.restart()
    assert node.call("MGET", "a", "b", "c") == [b"1", None if cut else b"2", b"3"]
    assert node.log().count("torn tail") == 1


def test_damage_stops_the_start_and_names_the_offset(lab):
    node = lab.node(**LOGGED)
    node.call("SET", "a", "first")
    node.call("SET", "b", "second")
    node.stop()
    whole = segment(node).read_bytes()
    segment(node).write_bytes(whole.replace(b"first", b"fir5t"))
    assert f"1.incr.aof: at offset {whole.index(b'#frame')}: " in refused_start(node)
    segment(node).unlink()
    assert "1.incr.aof: No such file" in refused_start(node)


@pytest.mark.parametrize("rebooted", [False, True])
def test_a_gap_between_segments_is_a_torn_tail_only_after_a_reboot(lab, rebooted):
    node = lab.node(**LOGGED)
    node.call("SET", "a", 1)
    node.call("SET", "b", 2)
    (node.directory / "picket-saving.tmp").mkdir()  # the rewrite fails, with a segment added
    node.call("BGREWRITEAOF")
    wait_for(node, aof_last_bgrewrite_status="err")
    node.restart()
    node.call("SET", "c", 3)
    node.kill()
    first = segment(node).read_bytes()
    first = first[: first.rindex(b"#frame")]
    if rebooted:
        first = annotation(b"#picket-log 1 0 12345 unsynced") + first[first.index(b"#frame") :]
    segment(node).write_bytes(first)
    if rebooted:
        node.start().call("SET", "d", 4)
        node.restart()
        assert node.call("MGET", "a", "b", "c", "d") == [b"1", None, None, b"4"]
    else:
        assert "2.incr.aof: at offset 0: it goes on from byte" in refused_start(node)


def test_a_torn_log_that_may_not_be_cut_stops_the_start(lab):
    node = lab.node(**LOGGED, aof_load_truncated="no")
    node.stop()
    whole = segment(node).read_bytes()
    segment(node).write_bytes(whole + b"#fra")
    assert f"torn at offset {len(whole)}; set aof-load-truncated yes" in refused_start(node)


def test_a_log_that_has_lost_its_manifest_is_not_overwritten(lab):
    node = lab.node(**LOGGED)
    node.call("SET", "k", "v")
    node.stop()
    commands = segment(node).read_bytes()
    next(node.directory.glob("*/*.manifest")).unlink()
    node.start()
    assert "it has no manifest" in node.log()
    assert commands in files(node).values()


def test_a_damaged_snapshot_stops_the_start(lab):
    node = lab.node()
    node.call("SET", "k", "value")
    node.stop()
    path = node.directory / "dump.rdb"
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b"value", b"va1ue"))
    assert re.search(r"dump.rdb: at offset \d+: the checksum does not match", refused_start(node))
    path.write_bytes(whole[:-12])
    assert re.search(r"dump.rdb: at offset \d+: the data ends too soon", refused_start(node))


@pytest.mark.parametrize("announced", [0, 1, 2**30, 2**64 - 1])
def test_a_snapshot_that_announces_a_wrong_size_loads_whole_and_costs_no_memory(lab, announced):
    def load(count):
        node = lab.node(save="", start=False)
        size = b"\xfb\x81" + count.to_bytes(8) + b"\0"
        keys = b"".join(
            b"\0\x03%03d\x80%s" % (i, (3000).to_bytes(4) + b"v" * 3000) for i in range(999)
        )
        databases = b"".join(b"\xfe%c" % db + size + keys for db in (0, 1))
        (node.directory / "dump.rdb").write_bytes(b"REDIS0011" + databases + b"\xff" + bytes(8))
        return node.start()

    honest, node = load(999), load(announced)
    assert node.info("keyspace") == honest.info("keyspace") and node.call("DBSIZE") == 999
    extra = node.status_bytes("VmHWM") - honest.status_bytes("VmHWM")
    assert extra < 8_000_000  # which is a table for a million keys


def test_a_write_is_not_acknowledged_until_there_is_room_to_log_it(lab):
    node = lab.node(**LOGGED)
    node.call("SET", "padding", "x" * 100000)  # the limit is also the server log's
    limit_file_size(node, segment(node).stat().st_size + 10)
    writer = node.connect()
    writer.send("SET", "k", "waited")
    wait_for(node, aof_last_write_status="err")
    assert not writer.has_input()
    with pytest.raises(ReplyError, match=r"MISCONF.*File too large"):
        node.call("SET", "k", "refused")
    limit_file_size(node, resource.RLIM_INFINITY)
    assert writer.read() == "OK"
    node.kill()
    assert node.start().call("GET", "k") == b"waited"


def test_a_failed_save_keeps_the_last_snapshot_and_refuses_writes_until_one_works(lab):
    node = lab.node(rdbcompression="no")
    node.call("SAVE")
    before = files(node)
    node.call("SET", "k", "x" * 100000)
    limit_file_size(node, 50000)
    node.call("BGSAVE")
    wait_for(node, rdb_last_bgsave_status="err")
    assert before.items() <= files(node).items()
    assert node.connect().error("SET", "k", 1).startswith("MISCONF")
    assert node.call("PUBLISH", "news", "still") == 0
    assert "Errors trying to SHUTDOWN" in node.connect().error("SHUTDOWN")
    limit_file_size(node, resource.RLIM_INFINITY)
    wait_for(node, rdb_last_bgsave_status="ok")
    assert node.call("SET", "k", 1) == "OK"
