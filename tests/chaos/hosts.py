"""Hosts on one bridge, each a network namespace with a node and a sentinel.

This process must have network, mount and process namespaces of its own, so that all of it ends
with it. It sits on the bridge as the operator, whose links are never cut.
"""

import ctypes
import itertools
import os
import subprocess
import threading
import time
import uuid
from contextlib import contextmanager, suppress

from harness import Connection, Disk, Group, ReplyError, wait_until
from harness.group import NAME
from harness.surroundings import Surroundings
from harness.watching import primary_record

LOCK_MAX_TTL_MS = 2000
BOOT = 'mount --bind "$0" /proc/sys/kernel/random/boot_id && exec "$@"'


def shell(script, *prefix):
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    subprocess.run([*prefix, "sh", "-ec", script], check=True, env=os.environ | {"PATH": path})


class Host:
    _tables = itertools.count()

    def __init__(self, number):
        self.name = f"host{number}"
        self.ip = f"10.0.0.{number}"
        self.node_port, self.sentinel_port = 7000 + number, 27000 + number
        self._namespace = f"/run/netns/{self.name}"
        self._inside = ["nsenter", f"--net={self._namespace}"]
        shell(f"""ip netns add {self.name}
                  ip link add {self.name} type veth peer name eth0 netns {self.name}
                  ip link set {self.name} master switch up""")
        shell(
            f"ip address add {self.ip}/24 dev eth0; ip link set eth0 up; ip link set lo up",
            *self._inside,
        )

    def install(self, lab, node, sentinel, is_picket):
        """Only Picket's calls are known to the libraries that give it a disk and a clock."""
        self.node, self.sentinel = node, sentinel
        self._boot_id = lab.directory / f"{self.name}.boot"
        self.reboot()
        if is_picket:
            self.disk = Disk(node)
            self.surroundings = Surroundings(lab, self.name)
            self.surroundings.enclose(node, sentinel)
        with_own_boot_id = ["unshare", "--mount", "sh", "-c", BOOT, self._boot_id]
        for server in (node, sentinel):
            server.host = self.ip
            server.command[:0] = [*self._inside, *with_own_boot_id]

    def reboot(self):
        self._boot_id.write_text(f"{uuid.uuid4()}\n")

    def enter(self):
        """Moves the calling thread onto this host."""
        with open(self._namespace) as namespace:
            assert ctypes.CDLL(None).setns(namespace.fileno(), 0) == 0

    @contextmanager
    def deaf_to(self, others, verdict="drop"):
        table = f"inet cut{next(self._tables)}"
        sources = ", ".join(other.ip for other in others)
        rule = f"ip saddr {{ {sources} }} meta l4proto tcp {verdict}"
        chain = f"chain input {{ type filter hook input priority 0; {rule}; }}"
        shell(f"nft 'table {table} {{ {chain}; }}'", *self._inside)
        try:
            yield
        finally:
            shell(f"nft delete table {table}", *self._inside)


class Cluster:
    """Picket's hosts make a quorum group; Redis's have a primary and its replicas."""

    def __init__(self, lab, size, is_picket, directives):
        shell("""mount -t tmpfs tmpfs /run
                 ip link add switch type bridge
                 ip address add 10.0.0.254/24 dev switch
                 ip link set switch up""")
        self.is_picket = is_picket
        self.directives = directives
        self.hosts = [Host(number + 1) for number in range(size)]
        self.reigns = []  # [host's name, first seen as primary, last seen], in order of the first
        first = self.hosts[0]
        config = f"sentinel down-after-milliseconds {NAME} 1000\n"
        config += f"sentinel failover-timeout {NAME} 5000"
        for host in self.hosts:
            shared = {"start": False, "bind": host.ip, "protected_mode": "no"}
            node = lab.node(port=host.node_port, **shared, **directives, **self._role_of(host))
            sentinel = lab.sentinel(
                node if host is first else first.node,
                size // 2 + 1,
                host=first.ip,
                config=config,
                port=host.sentinel_port,
                **shared,
            )
            host.install(lab, node, sentinel, is_picket)
        self.group = Group([h.node for h in self.hosts], [h.sentinel for h in self.hosts])

    def _role_of(self, host):
        if self.is_picket:
            peers = [f"{peer.ip}:{peer.node_port}" for peer in self.hosts]
            return {"peers": peers, "lock_max_ttl": LOCK_MAX_TTL_MS}
        first = self.hosts[0]
        follows = {} if host is first else {"replicaof": [first.ip, first.node_port]}
        return {"config": "", "appendonly": "yes", "repl_diskless_sync_delay": 0, **follows}

    def start(self):
        for server in self.group.nodes + self.group.sentinels:
            server.start()
        self.wait_until_whole()
        for host in self.hosts:
            threading.Thread(target=self._watch, args=[host], daemon=True).start()
        wait_until(lambda: self.reigns)

    def wait_until_whole(self):
        def knows_all(sentinel):
            record = primary_record(sentinel)
            counts = record["num-slaves"], record["num-other-sentinels"]
            return min(map(int, counts)) >= len(self.hosts) - 1

        self.group.followers()
        wait_until(lambda: all(map(knows_all, self.group.sentinels)), "sentinels to know all")
        wait_until(
            lambda: all(map(self.is_sound, self.hosts)), "every peer to be complete and vote"
        )

    def is_sound(self, host):
        """Whether the node has made up for whatever it may have lost from its disk."""
        if not self.is_picket:
            return True
        with suppress(OSError, ReplyError), self._glance(host) as node:
            info = node.call("INFO", "quorum", "locks")
            return b"quorum_complete:1" in info and b"locks_voting:1" in info
        return False

    @property
    def primary(self):
        """The host that most recently began to say so, of those that still do, if any."""
        lately = [reign for reign in self.reigns if time.monotonic() - reign[2] < 0.5]
        return next(host for host in self.hosts if host.name == (lately or self.reigns)[-1][0])

    @property
    def failovers(self):
        return sum(old[0] != new[0] for old, new in itertools.pairwise(self.reigns))

    def _glance(self, host):
        return Connection(host.node_port, host=host.ip, timeout_s=0.5)

    def _watch(self, host):
        reign = None
        while True:
            with suppress(OSError, ReplyError), self._glance(host) as node:
                while node.call("ROLE")[0] == b"master":
                    now = time.monotonic()
                    if reign is None:
                        self.reigns.append(reign := [host.name, now, now])
                    reign[2] = now
                    time.sleep(0.05)
            reign = None
            time.sleep(0.05)
