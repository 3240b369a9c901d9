"""Checks that includes follow the layers, and that I/O-free code stays so.

Usage, from the root: check_layers.py FILE...
"""

import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

# What a folder may include besides itself. The longest name that fits a file applies.
LAYERS = {
    "common/base/": (),
    "common/format/": ("common/base/",),
    "common/io/": ("common/base/",),
    "common/": (),
    "replication/": ("common/",),
    "lock/": ("common/",),
    "sentinel/": ("common/",),
    "cli/": ("common/",),
    "node/structures/": ("common/base/", "common/format/"),
    "node/keyspace/": ("common/", "node/structures/"),
    "node/": ("common/", "replication/", "lock/"),
    "tests/": ("",),
}

# A program's main.c is a driver, and so is the simulator's batch.c, which forks.
IO_FREE = re.compile(
    r"(common/base|common/format|node/structures)/.*"
    r"|tests/sim/(?!main\.c|batch\.c).*"
    r"|(replication|replication/classic|lock|sentinel|common/peer)/(?!main\.c)[^/]*"
)

# Headers for sockets, files, clocks, threads and signals: the system's, then ours.
IO_HEADER = re.compile(
    r"(ev|unistd|fcntl|dirent|poll|netdb|ifaddrs|time|pthread|threads|signal|spawn|syslog)\.h"
    r"|(sys|net|netinet|arpa|linux|openssl|common/io|.*/driver)/.*"
)
MAPS_MEMORY = ("common/base/memory.c", "sys/mman.h")

# <stdio.h> is allowed for snprintf(), so its I/O is found by name.
STDIO_CALL = re.compile(
    r"(?<![\w.>])(v?[fd]?printf|f?puts|f?putc|putchar|perror|f?scanf|f?getc|fgets|getline"
    r"|f(?:open|dopen|read|write|flush))\s*\("
)
MAY_PRINT = ("common/base/assert.c", "common/base/memory.c", "tests/sim/")

INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])(.+?)[>"]', re.MULTILINE)
COMMENT_OR_LITERAL = re.compile(r"""/\*.*?\*/|//[^\n]*|(["'])(?:\\.|.)*?\1""", re.DOTALL)

Sources = Mapping[str, str]


def layer_faults(path: str, sources: Sources) -> Iterator[str]:
    layer = max((name for name in LAYERS if path.startswith(name)), key=len, default=None)
    if layer is None:
        yield f"is in no layer; add its folder to {os.path.basename(__file__)}"
        return
    for bracket, header in INCLUDE.findall(sources[path]):
        if bracket == "<":
            continue
        if header not in sources:
            yield f"includes {header}, which is not a path from the root"
        elif not header.startswith((layer, *LAYERS[layer])):
            yield f"includes {header}, but {layer} may not depend on it"


def io_chains(path: str, sources: Sources, seen: set[str]) -> Iterator[str]:
    """Each way from `path` to an I/O header, as "a.h -> b.h"."""
    for _, header in INCLUDE.findall(sources.get(path, "")):
        if header in seen:
            continue
        seen.add(header)
        if IO_HEADER.fullmatch(header):
            yield header
        else:
            yield from (f"{header} -> {chain}" for chain in io_chains(header, sources, seen))


def io_faults(path: str, sources: Sources) -> Iterator[str]:
    if not IO_FREE.fullmatch(path):
        return
    for chain in io_chains(path, sources, set()):
        if (path, chain) != MAPS_MEMORY:
            yield f"is I/O-free, but includes {chain}"
    if not path.startswith(MAY_PRINT):
        for name in STDIO_CALL.findall(COMMENT_OR_LITERAL.sub("", sources[path])):
            yield f"is I/O-free, but calls {name}()"


def faults(sources: Sources) -> list[str]:
    return [
        f"{path}: {fault}"
        for path in sources
        for check in (layer_faults, io_faults)
        for fault in check(path, sources)
    ]


if __name__ == "__main__":
    found = faults({path: Path(path).read_text() for path in sys.argv[1:]})
    sys.exit("\n".join(found) or None)
