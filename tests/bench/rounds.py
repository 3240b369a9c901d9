"""Runs one round of a measure on fresh servers."""

import os
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from harness.programs import ROOT


def pin():
    """Keeps this process and its clients on one core. Returns a launcher for the other."""
    cores = sorted(os.sched_getaffinity(0))
    if len(cores) < 2:
        sys.exit("the benchmark needs two cores: one for the servers and one for the client")
    os.sched_setaffinity(0, {cores[0]})
    return ["taskset", "--cpu-list", cores[-1]]


def scratch_directory():
    """Not in /tmp, which may be in memory: a log should cost what it does on a disk."""
    return tempfile.TemporaryDirectory(dir=ROOT / "build")


def take_turns(measure, systems, launcher, keys):
    """Each system's samples."""
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(scratch_directory()))
        measures = [
            measure(stack.enter_context(kind(scratch, programs, launcher)), keys)
            for kind, programs in systems.values()
        ]
        turns = list(zip(*measures, strict=True))
        return dict(zip(systems, zip(*turns, strict=True), strict=True))


def figure(samples):
    return sum(sample.amount for sample in samples) / sum(sample.per for sample in samples)
