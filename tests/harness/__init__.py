"""Real servers on loopback, for the integration tests, the comparison and the benchmark.

lab.py           makes servers and quorum groups; start here
server.py        one process: starting, killing, pausing and asking it
group.py         nodes with their sentinels
resp.py          a client that hides nothing
waiting.py       waiting for a condition

disk.py          a disk that fails, stalls or loses power
network.py       links that can be cut
surroundings.py  a wall clock that jumps, and names that come and go

The others serve the tests of one subject each, such as locks.py, or find programs and ports.
"""

from harness.disk import Disk
from harness.group import Group
from harness.lab import Lab
from harness.programs import PICKET, Programs, run
from harness.resp import Connection, ReplyError, encode
from harness.server import Server
from harness.waiting import block, wait_until

__all__ = [
    "PICKET",
    "Connection",
    "Disk",
    "Group",
    "Lab",
    "Programs",
    "ReplyError",
    "Server",
    "block",
    "encode",
    "run",
    "wait_until",
]
