"""Measures Picket beside Redis and Valkey.

All servers share one core, and the client has another. A machine's speed drifts, so the systems
take turns in short slices, and each figure is the median of three rounds on fresh servers.
"""

import argparse
import resource
import statistics
import sys
from fnmatch import fnmatch

from bench.chart import draw
from bench.etcd import Etcd
from bench.rounds import figure, pin, scratch_directory, take_turns
from bench.rows import ROWS
from bench.systems import Anchor, Picket
from harness.programs import ROOT, picket_in
from harness.references import VERSIONS, reference

LINE = "{:<22}{:<8}{:>9}{:>9}{:>9}{:>9}{:>7}  {}"
COLUMNS = ["picket", *VERSIONS, "etcd"]


def parse_arguments():
    names = ", ".join(row.name for row in ROWS)
    parser = argparse.ArgumentParser("make bench ARGS=", description=__doc__)
    add = parser.add_argument
    add("rows", nargs="*", default=["*"], metavar="ROW", help=f"names or patterns of: {names}")
    add("--keys", type=int, default=1_000_000, help="(%(default)s)")
    add("--rounds", type=int, default=3, help="(%(default)s)")
    options = parser.parse_args()
    if options.keys < 1 or options.rounds < 1:
        parser.error("--keys and --rounds must be at least 1")
    for pattern in options.rows:
        if not any(fnmatch(row.name, pattern) for row in ROWS):
            parser.error(f"no row matches {pattern}; the rows are {names}")
    options.rows = [row for row in ROWS if any(fnmatch(row.name, p) for p in options.rows)]
    return options


def run_round(row, systems, launcher, keys):
    samples = take_turns(row.measure, systems, launcher, keys)
    if row.etcd:
        with scratch_directory() as scratch, Etcd(scratch, launcher) as etcd:
            samples["etcd"] = [row.etcd(etcd)]
    return samples


def report(row, rounds):
    """Prints the row. Returns how many times better than the anchor Picket is, and should be."""
    figures = {name: statistics.median(figure(r[name]) for r in rounds) for name in rounds[0]}
    sign, goal, anchors = row.target
    best = (max if sign == ">=" else min)((figures[name] for name in anchors), default=1)
    ratio = figures["picket"] / best
    met = ratio >= goal if sign == ">=" else ratio <= goal
    whose = f" of {anchors[0].title()}" if len(anchors) == 1 else "" if anchors else f" {row.unit}"
    verdict = f"{sign} {goal:.2f}{whose}: {'met' if met else 'MISSED'}"
    shown = (
        f"{figures[name]:.{1 + (figures[name] < 10)}f}" if name in figures else ""
        for name in COLUMNS
    )
    shown_ratio = f"{ratio:.2f}" if anchors else ""
    print(LINE.format(row.name, row.unit, *shown, shown_ratio, verdict), flush=True)
    if rounds[0]["picket"][0].lost_writes is not None:
        lost = (
            sum(sample.lost_writes for r in rounds for sample in r[name]) for name in COLUMNS[:3]
        )
        print(LINE.format("  lost in all rounds", "writes", *lost, "", "", "").rstrip(), flush=True)
        if any(sample.lost_writes for r in rounds for sample in r["picket"]):
            sys.exit("Picket has lost an acknowledged write")
    return (ratio, goal) if sign == ">=" else (1 / ratio, 1 / goal)


def main():
    options = parse_arguments()
    systems = {"picket": (Picket, picket_in("build"))}
    systems |= {name: (Anchor, reference(name)) for name in VERSIONS}
    launcher = pin()
    print(f"{options.keys} keys, median of {options.rounds}; the ratio is to the better anchor")
    print(LINE.format("", "", *map(str.title, COLUMNS), "ratio", "target"), flush=True)
    resource.setrlimit(resource.RLIMIT_NOFILE, (16384, 16384))
    bars = {}
    for row in options.rows:
        rounds = [run_round(row, systems, launcher, options.keys) for _ in range(options.rounds)]
        gain = report(row, rounds)
        if row.target.anchors:
            bars[row.name] = gain
    chart = ROOT / "build/bench.svg"
    chart.write_text(draw(bars))
    print(f"The ratios are drawn in {chart}")


if __name__ == "__main__":
    main()
