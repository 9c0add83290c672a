#!/usr/bin/env python3
"""Times fork-join problems on one thread and on two, beside oneTBB.

queens      counts the solutions, with a task for every placement
merge_sort  sorts with parallel merges, and qsort below 2,048 items
tree        walks N random trees, most tiny and a few huge and deep, with a task for every node
wide        runs N equal tasks of about 400 ns in one scope"""
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness  # noqa: E402

HERE = Path(__file__).resolve().parent
SIZES = [("queens", 10), ("queens", 12), ("merge_sort", 200_000), ("merge_sort", 2_000_000),
         ("tree", 200), ("tree", 2_000), ("wide", 100_000), ("wide", 1_000_000)]
TITLES = {"queens": "{:,} queens", "merge_sort": "Merge sort of {:,}",
          "tree": "{:,} unbalanced trees", "wide": "{:,} children of one scope"}
SPEED_UP_TARGET = 1.8


def build_tbb() -> Path:
    program = harness.peers_build("parallel") / "tbb"
    if harness.is_stale(program, HERE / "tbb.cpp", HERE / "problems.h"):
        program.parent.mkdir(parents=True, exist_ok=True)
        harness.output("g++", "-O2", "-falign-functions=64", HERE / "tbb.cpp", "-ltbb",
                       "-o", program)
    return program


def compare(coax: Path, tbb: Path, workload: str, size: int, rounds: int) -> list[str]:
    checks = set()

    def measure(run: tuple[Path, int]) -> list[float]:
        program, threads = run
        ns, check = re.findall(r"=(\S+)", harness.output(program, workload, size, threads))
        checks.add(check)
        return [float(ns) / 1e6]

    [one], [two], [peer] = harness.medians([(coax, 1), (coax, 2), (tbb, 2)], rounds,
                                           measure).values()
    if len(checks) != 1:
        sys.exit(f"{workload}: the programs disagree: {checks}")
    return [TITLES[workload].format(size), harness.number(one), harness.number(two),
            harness.gain(one / two, SPEED_UP_TARGET), harness.number(peer),
            harness.gain(peer / two)]


def main() -> None:
    args = harness.suite_parser(__doc__).parse_args()
    coax, tbb = args.build / "bench" / "parallel", build_tbb()
    harness.print_table([["Problem", "One thread, ms", "Two", "Speed-up", "TBB on two", "Gain"],
                         *(compare(coax, tbb, *problem, args.rounds) for problem in SIZES)])


if __name__ == "__main__":
    main()
