"""A lab makes servers in one folder, and at its end stops them and checks how they exit."""

import functools
from contextlib import ExitStack, closing

from harness.group import NAME, Group
from harness.network import Network
from harness.ports import claim_ports
from harness.programs import PICKET
from harness.server import Server, start_together
from harness.watching import wait_until_told_of_primary

USER, PASSWORD = "operator", "open-sesame"


def secure_flags(kind):
    """For a server whose only user is USER."""
    text = f"--user default off --user {USER} on >{PASSWORD} ~* &* +@all "
    if kind == "node":
        text += f"--masteruser {USER} --masterauth {PASSWORD}"
    else:
        text += f"--sentinel sentinel-user {USER} --sentinel sentinel-pass {PASSWORD}"
    return text.split()


def flags(directives):
    """{"max_x": 1, "peers": ["a", "b"]} as --max-x 1 --peers a b"""
    for name, value in directives.items():
        yield "--" + name.replace("_", "-")
        yield from value if isinstance(value, list) else [value]


class Lab:
    def __init__(self, directory, programs=PICKET, launcher=(), secure=False, tls=None):
        """`launcher` goes before each server's command, as in ["taskset", "-c", "0"].

        The servers of a `secure` lab have their default user off, and everyone logs in as USER.
        With `tls`, an Identity, they have only a TLS port, and everyone shows that certificate.
        """
        self.secure = secure
        self.tls = tls
        self.directory = directory
        self.programs = programs
        self.launcher = launcher
        self.servers = []
        self._cleanup = ExitStack()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self._cleanup.close()
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.logs()}") from None

    def logs(self):
        """The end of each server's log."""
        return "\n".join(f"--- {server}\n{server.log()[-12000:]}" for server in self.servers)

    def free_port(self, count=1):
        """The first of `count` consecutive ports that are this lab's."""
        return claim_ports(count, self._cleanup)

    def node(self, *, start=True, config=None, **directives):
        """A node. `config` is the text of a config file; the directives become flags."""
        return self._server("node", start, config, directives)

    def sentinel(
        self, node, quorum=1, *, name=NAME, host="127.0.0.1", start=True, config="", **directives
    ):
        """A sentinel that watches `node`. `config` has further lines for its config file."""
        lines = [f"sentinel monitor {name} {host} {node.known_port} {quorum}"]
        if node.user:
            lines.append(f"sentinel auth-user {name} {node.user}")
        if node.password:
            lines.append(f"sentinel auth-pass {name} {node.password}")
        return self._server("sentinel", start, "\n".join([*lines, config, ""]), directives)

    @functools.cached_property
    def network(self):
        return self._cleanup.enter_context(closing(Network(self)))

    def group(
        self, nodes=3, sentinels=3, *, start=True, sentinel_config="", relayed=False, **directives
    ):
        """A quorum group, whole and serving unless `start` is false. Directives go to the nodes.

        If it is `relayed`, all reach its nodes through `network`.
        """
        first = self.free_port(nodes)
        ports = range(first, first + nodes)
        directives["peers"] = [f"127.0.0.1:{port}" for port in ports]
        make_peer = self._relayed_peer if relayed else functools.partial(self.node, start=False)
        peers = [make_peer(port=port, **directives) for port in ports]
        watchers = [
            self.sentinel(peers[0], sentinels // 2 + 1, start=False, config=sentinel_config)
            for _ in range(sentinels)
        ]
        group = Group(peers, watchers)
        if start:
            start_together(peers + watchers)
            if watchers:
                wait_until_told_of_primary(watchers)
                group.followers()
        return group

    def _relayed_peer(self, port, **directives):
        peer = self.node(start=False, announce=f"127.0.0.1:{port}", **directives)
        self.network.relay(peer, port)
        return peer

    def _server(self, kind, start, config, directives):
        port = directives.pop("port", None) or self.free_port()
        directory = self.directory / f"{kind}{len(self.servers)}-{port}"
        command = [*self.launcher, getattr(self.programs, kind)]
        if config is not None:
            command.append(directory.with_suffix(".conf"))
            command[-1].write_text(config)
        if self.tls:
            only_tls = {"port": 0, "tls_port": port, "tls_replication": "yes"}
            directives = {**only_tls, **self.tls.directives, **directives}
        command += flags({"port": port, "bind": "127.0.0.1", "dir": directory, **directives})
        if self.secure:
            server = Server(command + secure_flags(kind), port, directory, PASSWORD, USER, self.tls)
        else:
            server = Server(command, port, directory, directives.get("requirepass"), tls=self.tls)
        self.servers.append(server)
        self._cleanup.callback(server.finish)
        return server.start() if start else server
