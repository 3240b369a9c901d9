"""Quorum groups under partitions, full disks, lost logs, restores and strangers."""

import itertools
import re
import shutil
import time

import pytest

from harness import Disk, wait_until
from harness.files import reboot
from harness.group import NAME
from harness.writing import syncs, wait_until_level, writing


def start(group):
    for server in group.nodes + group.sentinels:
        server.start()


def epoch(node):
    return int(node.info("quorum")["quorum_epoch"])


def successor(group, old):
    others = [node for node in group.nodes if node is not old]
    return wait_until(lambda: next((node for node in others if node.role() == "master"), None))


@pytest.fixture(scope="module")
def relayed(module_lab):
    return module_lab.group(relayed=True)


@pytest.mark.parametrize("way", [{}, {"sending": False}, {"receiving": False}], ids=str)
def test_a_primary_that_is_cut_off_acknowledges_nothing_and_is_replaced(module_lab, relayed, way):
    relayed.followers()
    old = relayed.primary()
    stranded = old.connect()
    assert stranded.call("SET", "k", "before") == "OK"
    module_lab.network.cut(old, **way)
    stranded.send("SET", "unsafe", 1)
    new = successor(relayed, old)
    assert new.call("GETSET", "k", "after") == b"before"
    module_lab.network.heal()

    assert stranded.read_until_closed() == b""
    wait_until_level(relayed)
    assert old.call("MGET", "k", "unsafe") == new.call("MGET", "k", "unsafe")
    assert old.call("GET", "k") == b"after"


def test_a_follower_that_hears_nothing_disturbs_nobody(module_lab, relayed):
    primary, deaf = relayed.primary(), relayed.followers()[0]
    before = epoch(primary)
    module_lab.network.cut(deaf, sending=False)
    assert primary.call("SET", "k", "unheard") == "OK"
    wait_until(lambda: deaf.info("quorum")["quorum_state"] == "waiting")
    module_lab.network.heal()
    wait_until_level(relayed)
    assert deaf.call("GET", "k") == b"unheard"
    assert epoch(relayed.primary()) == before


def test_a_group_of_seven_survives_three_deaths_and_waits_after_a_fourth(lab):
    group = lab.group(nodes=7, sentinels=1)
    with writing(group) as writer:
        group.primary().stop()
        for node in [group.followers()[0], group.primary()]:
            node.kill()
        writer.wait_for_more()
    primary, last = group.primary(), group.followers()[0]
    writer.assert_all_on(primary)
    client = primary.connect()
    last.kill()
    client.send("SET", "k", "v")
    assert client.read_until_closed() == b""


def test_a_primary_whose_disk_fills_keeps_its_snapshot_is_replaced_and_rejoins(lab):
    group = lab.group(start=False)
    disks = {node: Disk(node) for node in group.nodes}
    start(group)
    old = group.primary()
    group.followers()
    old.connect().pipeline([("SET", "saved", 1), ("SAVE",)])
    snapshot = (old.directory / "dump.rdb").read_bytes()

    with writing(group) as writer:
        disks[old].fill()
        successor(group, old)
        writer.wait_for_more()
        assert old.connect().error("SAVE")
        assert (old.directory / "dump.rdb").read_bytes() == snapshot
        wait_until(lambda: "No space left" in group.status())
        disks[old].heal()
    wait_until_level(group)
    for node in group.nodes:
        writer.assert_all_on(node)


def test_a_primary_with_room_for_its_log_but_not_for_a_snapshot_goes_on(lab):
    group = lab.group(start=False, nodes=1, sentinels=1)
    disk = Disk(group.nodes[0])
    start(group)
    primary = group.primary()
    disk.fill(name="saving")
    primary.call("BGSAVE")
    wait_until(lambda: primary.info()["rdb_last_bgsave_status"] == "err")
    assert primary.call("SET", "k", "logged") == "OK"
    assert f"{primary.address} cannot save snapshots" in group.status()
    primary.kill()
    primary.start()
    assert group.primary().call("GET", "k") == b"logged"


def test_a_rebooted_peer_that_lost_its_tail_does_not_outvote_the_peer_that_has_it(lab):
    group = lab.group(start=False, appendfsync="no")
    disks = {node: Disk(node) for node in group.nodes}
    start(group)
    primary, (rebooted, behind) = group.primary(), group.followers()
    wait_until_level(group)
    behind.kill()
    assert primary.call("SET", "k", "acknowledged") == "OK"
    rebooted.kill()
    primary.kill()
    disks[rebooted].lose_power()
    reboot(rebooted)

    rebooted.start()
    behind.start()
    wait_until(lambda: "a complete majority, or every peer" in rebooted.log() + behind.log())
    assert rebooted.info("quorum")["quorum_complete"] == "0"
    primary.start()
    assert group.primary().call("GET", "k") == b"acknowledged"


def save_dump(lab, value):
    source = lab.node()
    source.connect().pipeline([("SET", "imported", value), ("SAVE",)])
    return source.directory / "dump.rdb"


def test_two_different_imports_stop_the_first_election_until_one_is_removed(lab):
    group = lab.group(start=False)
    shutil.copy(save_dump(lab, "right"), group.nodes[0].directory)
    shutil.copy(save_dump(lab, "wrong"), group.nodes[1].directory)
    start(group)
    wait_until(lambda: "were started with different data" in group.nodes[0].log())
    assert [node.role() for node in group.nodes] == ["slave"] * 3

    group.nodes[1].stop()
    group.nodes[1].wipe()
    group.nodes[1].start()
    assert group.primary().call("GET", "imported") == b"right"


def test_a_backup_restored_on_every_peer_starts_the_group_anew(lab, group):
    primary = group.primary()
    primary.connect().pipeline([("SET", "k", "backed up"), ("SAVE",), ("SET", "k", "later")])
    backup = shutil.copy(primary.directory / "dump.rdb", lab.directory)
    for node in group.nodes:
        node.kill()
    for node in group.nodes:
        node.wipe()
        shutil.copy(backup, node.directory)
    for node in group.nodes:
        node.start()
    wait_until_level(group)
    assert [node.call("GET", "k") for node in group.nodes] == [b"backed up"] * 3


def test_a_first_primary_without_masterauth_says_so_at_its_start_and_when_it_must_follow(lab):
    group = lab.group(start=False, requirepass="secret", masterauth="secret")
    first = group.nodes[0]
    at = first.command.index("--masterauth")
    del first.command[at : at + 2]
    start(group)
    assert "requirepass is set but masterauth is not" in first.log()
    assert group.primary() is first
    group.followers()

    first.call("QUORUM", "HANDOVER")
    successor(group, first).call("SET", "k", "v")
    wait_until(lambda: "set masterauth" in group.status())
    time.sleep(0.3)  # for more dials, of which one may meet the successor closing its clients
    causes = re.findall(f"no stream from {group.primary().address}: (.*)", first.log())
    assert causes[-1].startswith("it wants a password")
    assert all(cause != following for cause, following in itertools.pairwise(causes))
    first.call("CONFIG", "SET", "masterauth", "secret")
    wait_until(lambda: first.call("GET", "k") == b"v")


def test_a_slow_script_that_is_sent_again_and_again_leaves_one_primary(lab):
    group = lab.group(
        busy_reply_threshold=50, sentinel_config=f"sentinel down-after-milliseconds {NAME} 200"
    )
    until_replaced = "redis.call('incr', 'runs') "
    until_replaced += "repeat until redis.call('info', 'replication'):find('role:slave')"
    assert group.primary().call("EVAL", "return redis.call('incr', 'runs')", 0) == 1
    for _ in range(2):
        group.followers()
        old = group.primary()
        client = old.connect()
        client.send("EVAL", until_replaced, 0)
        assert client.read_until_closed() == b""
        assert "has run for more than" in old.log()
    wait_until_level(group)
    assert len({node.call("GET", "runs") for node in group.nodes}) == 1
    assert int(group.primary().call("GET", "runs")) >= 1


def files_of(node):
    return {path.name: path.read_bytes() for path in (node.directory / "appendonlydir").iterdir()}


def test_another_groups_node_is_refused_once_and_no_data_is_touched(lab, group):
    stray = group.followers()[0]
    group.primary().call("SET", "owner", "first group")
    wait_until_level(group)
    stray.stop()
    kept = shutil.copytree(stray.directory, lab.directory / "kept")
    for node in group.nodes:
        if node.up:
            node.kill()
        node.wipe()
    for node in group.nodes:
        node.start()
    group.followers()
    group.primary().call("SET", "owner", "second group")

    stray.stop()
    stray.wipe()
    shutil.copytree(kept, stray.directory, dirs_exist_ok=True)
    primary, before = group.primary(), files_of(stray)
    full, links = syncs(primary)[0], stray.log().count("linked to peer")
    for _ in range(2):
        stray.restart()
        wait_until(lambda: str(stray.info("quorum")).count("different groups") == 2)

    refusals = [line for line in primary.log().splitlines() if "refused a peer link" in line]
    assert len(refusals) == 1
    assert "different groups" in refusals[0]
    assert stray.log().count("linked to peer") == links  # not even while it loads
    assert syncs(primary)[0] == full
    assert primary.call("GET", "owner") == b"second group"
    assert all(files_of(stray)[name].startswith(data) for name, data in before.items())
    assert not any(b"second group" in data for data in files_of(stray).values())
