"""Measures Picket alone with more and more keys, to show what grows with them."""

import argparse
import statistics

from bench.housekeeping import expiry_stall, growth_stall, save_stall, stall
from bench.measures import cpu_rate, memory
from bench.rounds import figure, pin, take_turns
from bench.rows import ADD_MEMBER, GET, SET
from bench.systems import Picket
from harness.programs import picket_in

MEASURES = {
    "GET, k/CPU-s": cpu_rate(GET, after=SET),
    "SET, k/CPU-s": cpu_rate(SET, after=SET),
    "bytes for a key": memory(SET),
    "worst ms while filling": growth_stall(SET, times=1),
    "worst ms in FLUSHALL": stall("FLUSHALL", after=SET, times=1),
    "worst ms in DEL of a set": stall("DEL set", after=ADD_MEMBER, times=1),
    "worst ms while all expire": expiry_stall(SET),
    "worst ms in BGSAVE": save_stall(SET),
}


def main():
    parser = argparse.ArgumentParser("make bench-scale ARGS=", description=__doc__)
    parser.add_argument("millions", nargs="*", type=int, default=[1, 10, 50], help="(1 10 50)")
    parser.add_argument("--rounds", type=int, default=1, help="(%(default)s)")
    options = parser.parse_args()
    if min(options.rounds, *options.millions) < 1:
        parser.error("the millions of keys and --rounds must be at least 1")
    systems, launcher = {"picket": (Picket, picket_in("build"))}, pin()
    print(f"{'million keys':<28}", *(f"{millions:>9}" for millions in options.millions), sep="")
    for name, measure in MEASURES.items():
        print(f"{name:<28}", end="")
        for millions in options.millions:
            rounds = (
                take_turns(measure, systems, launcher, millions * 1_000_000)
                for _ in range(options.rounds)
            )
            median = statistics.median(figure(samples["picket"]) for samples in rounds)
            print(f"{median:>9.1f}", end="", flush=True)
        print()


if __name__ == "__main__":
    main()
