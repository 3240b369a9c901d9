"""Sends each kind of input at a large usual size and at ten times that, to a fresh node in 1 GiB of
address space. Prints how much more CPU time and memory the second takes.
"""

import resource
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from harness import Lab, ReplyError, encode, wait_until
from harness.programs import ROOT, picket_in

ROUNDS = 3
MOST_GROWTH = 30  # between a linear cost, which cache misses take past 10, and a quadratic 100
LEAST_BYTES = 1 << 20  # less than this is lost in the allocator's own steps
LINE = "{:<28}{:>10}{:>10}{:>8}{:>10}{:>8}"


def pairs(count):
    return (word for number in range(count) for word in (number, f"m{number}"))


def one_command(name, *words, make):
    return lambda node, count: node.call(name, *words, *make(count))


def argument_in_pieces(node, count):
    client, request = node.connect(), memoryview(encode("SET", "k", bytes(count)))
    for start in range(0, len(request), 1 << 14):
        client.send_raw(request[start : start + (1 << 14)])
    assert client.read() == "OK"


def pipeline(make, first=(), last=()):
    def send(node, count):
        with node.connect(3) as client:
            commands = [*first, *map(make, range(count)), *last]
            for start in range(0, len(commands), 10_000):
                replies = client.pipeline(commands[start : start + 10_000])
                assert not any(isinstance(reply, ReplyError) for reply in replies), replies[-1]

    return send


def blocked_on_keys(node, count):
    client = node.connect()
    client.send("BLPOP", *range(count), 0)
    wait_until(lambda: node.info("clients")["blocked_clients"] == "1")
    node.call("LPUSH", count - 1, "x")
    assert client.read()[1] == b"x"


def pattern_on_a_name(node, count):
    node.call("SET", "a" * count, "")
    assert node.call("KEYS", "*a" * 50 + "*" + "a" * 50 + "b") == []


def script(make):
    return lambda node, count: node.call("EVAL", make(count), 0)


def payload(node, count):
    node.call("ZADD", "k", *pairs(count))
    node.call("RESTORE", "copy", 0, node.call("DUMP", "k"))


def connections(node, count):
    for _ in range(count):
        node.connect().call("PING")
    node.close_clients()


def acl_file(node, count):
    lines = (f"user u{number} on >p{number} ~k{number}:* +@read\n" for number in range(count))
    (node.directory / "users.acl").write_text("".join(lines))
    node.call("ACL", "LOAD")


INPUTS = [
    ("arguments of MSET", 50_000, one_command("MSET", make=pairs)),
    ("arguments of HSET", 50_000, one_command("HSET", "k", make=pairs)),
    ("arguments of ZADD", 50_000, one_command("ZADD", "k", make=pairs)),
    ("arguments of SADD", 100_000, one_command("SADD", "k", make=range)),
    ("arguments of RPUSH", 100_000, one_command("RPUSH", "k", make=range)),
    ("bytes of one argument", 10 << 20, argument_in_pieces),
    ("requests of a pipeline", 50_000, pipeline(lambda n: ["XADD", "k", "*", "f", n])),
    ("commands of a transaction", 50_000, pipeline(lambda n: ["INCR", n], [["MULTI"]], [["EXEC"]])),
    ("channels", 20_000, pipeline(lambda n: ["SUBSCRIBE", n])),
    ("patterns", 20_000, pipeline(lambda n: ["PSUBSCRIBE", f"{n}*"])),
    ("watched keys", 20_000, pipeline(lambda n: ["WATCH", n])),
    ("tracked keys", 20_000, pipeline(lambda n: ["GET", n], [["CLIENT", "TRACKING", "ON"]])),
    ("keys of BLPOP", 20_000, blocked_on_keys),
    ("bytes that a pattern meets", 100_000, pattern_on_a_name),
    ("lines of a script", 50_000, script(lambda n: "local a = 0\n" + "a = a + 1\n" * n)),
    ("values of JSON", 50_000, script(lambda n: f"return cjson.decode('[{'[1],' * n}1]')")),
    ("members of a payload", 30_000, payload),
    ("users of an ACL file", 5000, acl_file),
    ("connections", 500, connections),
]


def cpu_seconds(node):
    threads = Path(f"/proc/{node.process.pid}/task").iterdir()
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


@contextmanager
def fresh_node():
    with (
        tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch,
        Lab(Path(scratch), picket_in("build"), ["prlimit", f"--as={1 << 30}"]) as lab,
    ):
        node = lab.node(start=False, save="", aclfile="users.acl")
        (node.directory / "users.acl").touch()
        yield node.start()


def cost(send, count):
    """The least (CPU seconds, bytes of peak memory) of the rounds."""
    costs = []
    for _ in range(ROUNDS):
        with fresh_node() as node:
            seconds, size = cpu_seconds(node), node.status_bytes("VmHWM")
            send(node, count)
            time.sleep(0.05)  # for it to notice the closed connections
            node.call("PING")
            costs.append((cpu_seconds(node) - seconds, node.status_bytes("VmHWM") - size))
    return map(min, zip(*costs, strict=True))


def main():
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    print(LINE.format("", "10x size", "CPU ms", "growth", "MB", "growth"))
    too_fast = []
    for name, count, send in INPUTS:
        (usual_seconds, usual_size), (seconds, size) = cost(send, count), cost(send, 10 * count)
        growths = seconds / usual_seconds, size / max(usual_size, LEAST_BYTES)
        figures = seconds * 1000, growths[0], size / 1e6, growths[1]
        print(LINE.format(name, 10 * count, *(f"{figure:.1f}" for figure in figures)), flush=True)
        if max(growths) > MOST_GROWTH:
            too_fast.append(name)
    if too_fast:
        sys.exit(f"these grow faster than their input: {', '.join(too_fast)}")


if __name__ == "__main__":
    main()
