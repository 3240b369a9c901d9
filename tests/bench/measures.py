"""The ways to measure. A measure sets up one system, then yields a Sample for each of its turns."""

import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from bench.load import Operation, drive, fill
from harness import encode, wait_until
from harness.certificates import Authority

SLICES = 4


class Sample(NamedTuple):
    """A round's figure is the sum of its amounts over the sum of its `per`."""

    amount: float
    per: float = 1
    lost_writes: int | None = None


def cpu_rate(operation, *, after, share=1, tls=False, **shape):
    """Thousands of operations per second of a lone node's CPU time, once `after` has filled it.

    It uses that `share` of the keys.
    """

    def measure(system, keys):
        keys = max(int(keys * share), 1)
        if tls:
            system.tls = Authority(system.directory / system.programs.node.name).issue()
        node = system.node(save="", tls_auth_clients="no")
        fill(node, after, keys)
        for _ in range(SLICES):
            result = drive(node, operation, keys, **shape)
            yield Sample(result.operations / 1000, result.cpu_seconds)

    return measure


def latency(percentile, operation, *, after, rate):
    """Microseconds, with `rate` single requests a second: the mean of that percentile in slices."""

    def measure(system, keys):
        node = system.node(save="")
        fill(node, after, keys)
        for _ in range(SLICES):
            result = drive(node, operation, keys, pipeline=1, rate=rate, ms=1000)
            yield Sample(getattr(result, percentile))

    return measure


def fan_out_rate(message, *, subscribers):
    """Thousands of deliveries per second of a lone node's CPU time."""
    publish = Operation(f"PUBLISH news {message}", f":{subscribers}\r\n")
    delivery = encode("message", "news", message)

    def measure(system, keys):
        node = system.node(save="", client_output_buffer_limit=["pubsub", 0, 0, 0])
        listeners = [node.connect() for _ in range(subscribers)]
        for listener in listeners:
            listener.call("SUBSCRIBE", "news")
        count = 10_000
        for _ in range(SLICES):
            with ThreadPoolExecutor(subscribers) as pool:
                start_s = cpu_seconds(node)
                size = len(delivery) * count
                heard = [pool.submit(one.socket.makefile("rb").read, size) for one in listeners]
                fill(node, publish, count)
                assert all(bytes_.result() == delivery * count for bytes_ in heard)
            yield Sample(count * subscribers / 1000, cpu_seconds(node) - start_s)

    return measure


def cpu_seconds(node):
    info = node.info("cpu")
    return float(info["used_cpu_user"]) + float(info["used_cpu_sys"])


def synced_rate(operation, **shape):
    """Thousands of operations per second on a lone node that syncs its log before it answers."""

    def measure(system, keys):
        log = {"appendonly": "yes", "appendfsync": "always", "auto_aof_rewrite_percentage": 0}
        node = system.node(save="", **log)
        for _ in range(SLICES):
            result = drive(node, operation, keys, **shape)
            yield Sample(result.operations / 1000, result.seconds)

    return measure


def resident_bytes(node):
    return node.status_bytes("VmRSS")


def memory(operation):
    """Bytes that a lone node's resident memory grows by for each operation."""

    def measure(system, keys):
        node = system.node(save="")
        empty = resident_bytes(node)
        fill(node, operation, keys)
        time.sleep(1)  # for housekeeping, such as the end of a table's growth
        yield Sample(resident_bytes(node) - empty, keys)

    return measure


def majority_slices(system, keys, operation, **shape):
    """(operations, seconds) of writes that count once two of three nodes have them."""
    group = system.three_nodes()
    primary = group.primary()
    fill(primary, operation, keys, system.await_majority)
    finish_rewrites(group)
    for _ in range(SLICES):
        result = drive(primary, operation, keys, end=system.await_majority, **shape)
        yield result.operations, result.seconds + finish_rewrites(group)


def finish_rewrites(group):
    """A log rewrite must not run into the next system's turn. Returns the seconds that it took."""

    def idle():
        states = (node.info("persistence")["aof_rewrite_in_progress"] for node in group.nodes)
        return "1" not in states

    start = time.monotonic()
    if idle():
        return 0
    wait_until(idle)
    return time.monotonic() - start


def majority_rate(operation, **shape):
    """Thousands of operations per second."""
    return lambda system, keys: (
        Sample(operations / 1000, seconds)
        for operations, seconds in majority_slices(system, keys, operation, **shape)
    )


def classic_rate(operation, **shape):
    """Thousands of operations per second, counted once both replicas have run them."""

    def measure(system, keys):
        primary = system.classic_nodes().primary()
        fill(primary, operation, keys, Operation("WAIT 2 0", ":2\r\n"))
        for _ in range(SLICES):
            result = drive(primary, operation, keys, **shape)
            start = time.monotonic()
            primary.connect().pipeline([("SET", "last", ""), ("WAIT", 2, 0)])
            yield Sample(result.operations / 1000, result.seconds + time.monotonic() - start)

    return measure


def majority_latency(operation):
    """Microseconds for one operation of one client."""
    return lambda system, keys: (
        Sample(seconds * 1e6, operations)
        for operations, seconds in majority_slices(system, keys, operation, clients=1, pipeline=1)
    )
