"""The faults, and a seed's schedule of them.

A fault is a generator: it strikes a host, yields for as long as it lasts, and mends what it did.
Together they stay within what Picket promises to survive: only a minority of the hosts is ever
short of data that it had.
"""

import time
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from harness import Connection, ReplyError, wait_until
from harness.group import NAME


class Fault(NamedTuple):
    strike: object
    deposes: bool  # aimed at the primary, it must bring a failover
    loses_data: bool
    picket_only: bool  # it needs the preloaded disk or clock
    alone: bool  # it strikes several nodes


FAULTS = {}


def fault(deposes=False, loses_data=False, picket_only=False, alone=False):
    def register(strike):
        name = strike.__name__.replace("_", "-")
        FAULTS[name] = Fault(contextmanager(strike), deposes, loses_data, picket_only, alone)

    return register


def others(cluster, host):
    return [other for other in cluster.hosts if other is not host]


@contextmanager
def deafen(hosts, senders):
    with ExitStack() as rules:
        for host in hosts:
            rules.enter_context(host.deaf_to(senders))
        yield


@contextmanager
def cut(side, other_side):
    with deafen(side, other_side), deafen(other_side, side):
        yield


@fault(deposes=True)
def kill(cluster, host, dice):
    host.node.kill()
    yield
    host.node.start()


@fault(deposes=True)
def pause(cluster, host, dice):
    host.node.pause()
    yield
    host.node.resume()


@fault(deposes=True)
def isolate(cluster, host, dice):
    with cut([host], others(cluster, host)):
        yield


@fault(deposes=True)
def split(cluster, host, dice):
    """The host is in the largest minority."""
    rest = dice.sample(others(cluster, host), len(cluster.hosts) // 2 + 1)
    with cut([other for other in cluster.hosts if other not in rest], rest):
        yield


@fault()
def one_link(cluster, host, dice):
    with cut([host], [dice.choice(others(cluster, host))]):
        yield


@fault(deposes=True)
def one_way(cluster, host, dice):
    rest = others(cluster, host)
    with deafen([host], rest) if dice.random() < 0.5 else deafen(rest, [host]):
        yield


@fault()
def reset(cluster, host, dice):
    for _ in range(dice.randint(1, 3)):
        with host.deaf_to(cluster.hosts, "reject with tcp reset"):
            time.sleep(dice.uniform(0.01, 0.3))
        time.sleep(dice.uniform(0, 0.3))
    yield


@fault(deposes=True)
def restart(cluster, host, dice):
    host.node.stop()
    yield
    host.node.start()


@fault(deposes=True, loses_data=True)
def wipe(cluster, host, dice):
    host.node.kill()
    host.node.wipe()
    yield
    host.node.start()


@contextmanager
def without_power(hosts):
    servers = [server for host in hosts for server in (host.node, host.sentinel) if server.process]
    for server in servers:
        server.pause()  # so that they all end at one moment
    for server in servers:
        server.kill()
    for host in hosts:
        host.disk.lose_power()
        host.reboot()
    yield
    for server in servers:
        server.start()


@fault(deposes=True, loses_data=True, picket_only=True)
def power_loss(cluster, host, dice):
    with without_power([host]):
        yield


@fault(picket_only=True, alone=True)
def blackout(cluster, host, dice):
    """All at once. Unless every write is synced, only their processes may die."""
    if cluster.directives["appendfsync"] == "always":
        with without_power(cluster.hosts):
            yield
        return
    for node in cluster.group.nodes:
        node.kill()
    yield
    for node in cluster.group.nodes:
        node.start()


@fault(deposes=True, picket_only=True)
def full_disk(cluster, host, dice):
    host.disk.fill()
    yield
    host.disk.heal()


@fault(picket_only=True)
def slow_disk(cluster, host, dice):
    host.disk.stall(*dice.choice([["sync"], ["write", "sync"], ["create", "rename"]]))
    yield
    host.disk.heal()


@fault(picket_only=True)
def clock_jump(cluster, host, dice):
    host.surroundings.step_clock(dice.choice([-86400, -3600, -5, 5, 3600, 86400]))
    yield
    host.surroundings.step_clock(0)


def ask_for_failover(cluster, dice):
    """Other faults may make a sentinel refuse."""
    host = dice.choice(cluster.hosts)
    with (
        suppress(OSError, ReplyError),
        Connection(host.sentinel_port, host=host.ip, timeout_s=1) as sentinel,
    ):
        sentinel.call("SENTINEL", "FAILOVER", NAME)


@fault(deposes=True)
def planned(cluster, host, dice):
    ask_for_failover(cluster, dice)
    yield


@fault(deposes=True, alone=True)
def back_to_back(cluster, host, dice):
    """Each new primary is deposed as soon as it is seen."""
    for by_force in [dice.random() < 0.5 for _ in range(3)]:
        old = cluster.primary
        if by_force:
            old.node.kill()
        else:
            ask_for_failover(cluster, dice)
        with suppress(AssertionError):
            wait_until(lambda old=old: cluster.primary is not old, timeout_s=3)
        if by_force:
            old.node.start()
    yield


@fault()
def lose_sentinels(cluster, host, dice):
    """From one to all of them, and some come back empty."""
    chosen = dice.sample(cluster.group.sentinels, dice.randint(1, len(cluster.hosts)))
    lost = [(sentinel, dice.random() < 0.3) for sentinel in chosen]
    lost = [(sentinel, is_wiped) for sentinel, is_wiped in lost if sentinel.up]
    for sentinel, is_wiped in lost:
        sentinel.kill()
        if is_wiped:
            sentinel.wipe()
    yield
    for sentinel, _ in lost:
        sentinel.start()


class Schedule:
    """Rounds of up to three faults, on different hosts.

    The seed decides the faults, their lengths, and whether each aims at the primary. It cannot
    decide how the processes interleave, so a replay is alike but not the same.
    """

    def __init__(self, cluster, names, dice, most_at_once):
        self.cluster = cluster
        self.names = names
        self.dice = dice
        self.most_at_once = most_at_once
        self.struck = []  # [fault's name, host's name, begun, ended]
        self._short_of_data = set()

    def run(self, seconds):
        end = time.monotonic() + seconds
        self._depose()
        while time.monotonic() < end:
            time.sleep(self.dice.choice([0, 0.3, 1, 2, 3]))
            self._round()

    def run_in_turn(self):
        """Each fault alone, at the primary, with time enough for Redis to become whole again."""
        for name in self.names:
            with self._during(name, self.cluster.primary):
                time.sleep(5)
            time.sleep(13)
            self.cluster.wait_until_whole()

    def _depose(self):
        """The first fault lasts until there is another primary."""
        old = self.cluster.primary
        names = [name for name in self.names if FAULTS[name].deposes] or ["planned"]
        with self._during(self.dice.choice(names), old), suppress(AssertionError):
            wait_until(lambda: self.cluster.failovers, timeout_s=15)  # or the run is invalid
            time.sleep(1)

    def _round(self):
        dice, primary = self.dice, self.cluster.primary
        names = dice.choices(self.names, k=dice.randint(1, self.most_at_once))
        names = [name for name in names if FAULTS[name].alone][:1] or names
        hosts = dice.sample(self.cluster.hosts, len(self.cluster.hosts))
        if dice.random() < 0.7:
            hosts.remove(primary)
            hosts.insert(dice.randrange(len(names)), primary)
        with ExitStack() as faults:
            for name, host in zip(names, hosts, strict=False):
                faults.callback(time.sleep, dice.uniform(0, 0.5))
                faults.enter_context(self._during(name, host))
                time.sleep(dice.choice([0, 0.05, 0.5, 1.2]))
            time.sleep(dice.uniform(0, 3))

    def _may_lose_data(self, host):
        self._short_of_data = {h for h in self._short_of_data if not self.cluster.is_sound(h)}
        if len(self._short_of_data | {host}) > len(self.cluster.hosts) // 2:
            return False
        self._short_of_data.add(host)
        return True

    @contextmanager
    def _during(self, name, host):
        if FAULTS[name].loses_data and not self._may_lose_data(host):
            name = "kill"
        self.struck.append(record := [name, host.name, time.monotonic(), None])
        own_dice = type(self.dice)(self.dice.random())
        try:
            with FAULTS[name].strike(self.cluster, host, own_dice):
                yield
        finally:
            record[3] = time.monotonic()
