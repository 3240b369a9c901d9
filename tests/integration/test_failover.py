"""Planned and forced failovers of a quorum group, and what they look like to clients."""

import threading
import time
from contextlib import suppress

import pytest

from harness import Disk, ReplyError, block, run, wait_until
from harness.group import NAME
from harness.watching import NEVER_DOWN
from harness.writing import syncs, wait_until_level, writing


@pytest.fixture(scope="module")
def shared(module_lab):
    """Any failover of this group is one that was asked for."""
    return module_lab.group(sentinel_config=NEVER_DOWN)


@pytest.fixture
def steady(shared, module_lab):
    """A group that the module shares, and each test leaves whole."""
    shared.followers()
    wait_until_level(shared)
    return shared


def failover(group, *flags):
    return run(*group.tool("failover", *flags))


def count_until_closed(node, counts):
    with suppress(ConnectionError, ReplyError):
        client = node.connect()
        while True:
            counts.append(client.call("INCR", "counter"))


@pytest.mark.parametrize("asker", ["tool", "sentinel"])
def test_a_planned_failover_keeps_every_increment(steady, asker):
    old = steady.primary()
    old.call("DEL", "counter")
    counts = []
    clients = [threading.Thread(target=count_until_closed, args=(old, counts)) for _ in range(4)]
    for client in clients:
        client.start()
    wait_until(lambda: len(counts) > 200)

    if asker == "tool":
        assert failover(steady).returncode == 0
    else:
        wait_until(lambda: steady.sentinels[0].call("SENTINEL", "FAILOVER", NAME) == "OK")
    new = wait_until(lambda: steady.primary() is not old and steady.primary())
    first_on_new = new.call("INCR", "counter")
    for client in clients:
        client.join()

    assert sorted(counts) == sorted(set(counts))
    assert first_on_new > max(counts)
    steady.followers()
    assert syncs(new)[1] >= 2


def test_the_tool_switches_to_the_node_it_is_given_and_waits_for_the_sentinels(steady):
    target = steady.followers()[1]
    full, _ = syncs(target)
    done = failover(steady, "--to", target.address)
    assert (done.returncode, done.stdout) == (0, f"{target.address} is the primary\n")
    assert [steady.named_by(sentinel) for sentinel in steady.sentinels] == [target] * 3
    steady.followers()
    assert syncs(target)[0] == full


def test_force_on_a_whole_group_is_a_planned_failover(steady):
    old = steady.primary()
    done = failover(steady, "--force")
    assert done.stdout == f"{steady.primary().address} is the primary\n"
    assert steady.primary() is not old


def test_a_bad_request_changes_nothing(steady, node):
    primary, follower = steady.primary(), steady.followers()[0]
    done = failover(steady, "--to", node.address)
    assert done.returncode == 1
    assert f"{node.address} is not one of the peers" in done.stderr
    assert "peer itself" in primary.connect().error("QUORUM", "HANDOVER", primary.address)
    assert "not serving" in follower.connect().error("QUORUM", "HANDOVER")
    assert "already leads" in primary.connect().error("QUORUM", "FORCE-TAKEOVER")
    assert "not one of a quorum group" in node.connect().error("QUORUM", "FORCE-JOIN")
    assert steady.primary() is primary


def test_a_target_that_does_not_answer_has_the_failover_called_off(steady):
    primary, target = steady.primary(), steady.followers()[0]
    client = primary.connect()
    target.pause()
    try:
        asked = client.pipeline([("QUORUM", "HANDOVER", target.address)])
        assert client.call("SET", "brief", "v", "PX", 1) == "OK"
        assert asked != ["OK"] or wait_until(
            lambda: primary.info("quorum")["quorum_handover"] == "called off: the follower has gone"
        )
        assert client.error("QUORUM", "HANDOVER", target.address).startswith("NOGOODSLAVE")
    finally:
        target.resume()
    wait_until(
        lambda: primary.call("KEYS", "brief") == [] and primary.info()["expired_keys"] != "0"
    )


def test_a_demoted_primary_closes_idle_subscribed_and_blocked_clients(steady):
    old = steady.primary()
    idle, subscriber, blocked = old.connect(), old.connect(), block(old, "BRPOP", "jobs", 0)
    subscriber.call("SUBSCRIBE", "news")
    assert old.call("QUORUM", "HANDOVER") == "OK"
    assert [client.read_until_closed() for client in (idle, subscriber, blocked)] == [b""] * 3


@pytest.fixture
def stuck_handover(lab):
    """The primary has stepped down. Until their disks heal, its successor cannot stand, and it
    cannot itself store the next epoch, so it never becomes a follower."""
    group = lab.group(sentinels=1, start=False)
    disks = {node: Disk(node) for node in group.nodes}
    for server in group.nodes + group.sentinels:
        server.start()
    old, (target, _) = group.primary(), group.followers()
    wait_until_level(group)
    group.sentinels[0].stop()
    for node in old, target:
        disks[node].stall(name="node.state")
    try:
        old.call("QUORUM", "HANDOVER", target.address)
        wait_until(lambda: old.role() == "slave")
        yield old, disks[target]
    finally:
        for disk in disks.values():
            disk.heal()
    group.sentinels[0].start()
    wait_until_level(group)  # until then a change of role may close any connection
    assert not any(node.info("keyspace") for node in group.nodes)


def test_a_client_that_arrives_during_a_handover_is_closed_once_the_successor_is_known(
    stuck_handover,
):
    old, successors_disk = stuck_handover
    waiting = block(old, "SET", "early", 1)
    successors_disk.heal()
    assert waiting.read_until_closed() == b""

    late = old.connect()
    late.send("SET", "late", 1)
    assert late.read_until_closed() == b""
    assert old.info("replication")["master_link_status"] == "down"


def test_a_client_that_arrives_during_a_handover_gets_an_error_if_no_successor_comes(
    stuck_handover,
):
    old, _ = stuck_handover
    assert block(old, "SET", "late", 1).read_until_closed().startswith(b"-MASTERDOWN")


def test_a_rolling_restart_loses_nothing_and_waits_for_no_timeout(steady):
    with writing(steady) as writer:
        for how in ("SIGTERM", "SHUTDOWN", "SIGTERM"):
            old = steady.primary()
            began = time.monotonic()
            if how == "SIGTERM":
                old.stop()
            else:
                asker = old.connect()
                asker.send("SHUTDOWN", "NOSAVE")
                assert asker.read_until_closed() == b""
                assert old.wait_exit() == 0
            assert time.monotonic() - began < 10
            assert "in favour of" in old.log().rpartition(f"stopping on {how}")[2]
            writer.wait_for_more()
            old.start()
            steady.followers()
    writer.assert_all_on(steady.primary())


def test_stopping_the_whole_group_at_once_does_not_hang(group):
    with writing(group) as writer:
        pass
    began = time.monotonic()
    for server in group.nodes + group.sentinels:
        server.process.terminate()
    assert [server.wait_exit() for server in group.nodes + group.sentinels] == [0] * 6
    assert time.monotonic() - began < 10
    for server in group.nodes + group.sentinels:
        server.start()
    writer.assert_all_on(group.primary())


def test_a_primary_that_comes_back_closes_clients_made_before_the_failover(group):
    old = group.primary()
    for sentinel in group.sentinels:
        sentinel.pause()
    old.kill()
    early = old.start().connect()
    assert early.call("PING") == "PONG"
    for sentinel in group.sentinels:
        sentinel.resume()
    assert early.read_until_closed() == b""


def test_after_a_failover_all_restart_from_their_first_read_only_configs(lab):
    group = lab.group(config="appendfsync everysec")
    configs = {path: path.read_bytes() for path in lab.directory.glob("*.conf")}
    for path in configs:
        path.chmod(0o444)
    first = group.primary()
    with writing(group) as writer:
        first.kill()
        writer.wait_for_more()
    promoted = group.primary()
    for server in group.nodes + group.sentinels:
        if server.up:
            server.kill()

    for sentinel in group.sentinels:
        assert group.named_by(sentinel.start()) is promoted
    for node in group.nodes:
        node.start()
    writer.assert_all_on(group.primary())
    assert {path: path.read_bytes() for path in configs} == configs


def test_force_ends_the_wait_for_a_peer_that_is_gone_for_good(lab):
    group = lab.group(lock_max_ttl=1000)
    gone, (survivor, wiped) = group.primary(), group.followers()
    token = wait_until(lambda: gone.call("LOCK", "job", "alice", 100))[0]
    with writing(group) as writer:
        pass
    wait_until_level(group)
    wiped.kill()
    gone.kill()
    assert "even force needs 2" in failover(group, "--force").stderr
    wiped.wipe()
    wiped.start()
    wait_until(lambda: "link=up" in str(wiped.info("quorum")))

    assert "see --force" in failover(group).stderr
    assert "has the furthest log" in failover(group, "--force", "--to", wiped.address).stderr
    done = failover(group, "--force")
    assert done.returncode == 0, done.stderr
    assert f"going on without {gone.address}" in done.stdout
    assert "will be lost" in done.stdout
    assert group.primary() is survivor
    assert "elected by force" in survivor.log()
    writer.assert_all_on(survivor)
    assert wait_until(lambda: survivor.call("LOCK", "job", "bob", 100))[0] > token
