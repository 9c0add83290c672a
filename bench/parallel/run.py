#!/usr/bin/env python3
"""Times fork-join problems on one thread and on two, beside oneTBB.

queens      counts the solutions, with a task for every placement
merge_sort  sorts with parallel merges, and qsort below 2,048 items
tree        walks N random trees, most tiny and a few huge and deep, with a task for every node
wide        runs N equal tasks of about 400 ns in one scope"""
import argparse
import re
import statistics
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness  # noqa: E402

HERE = Path(__file__).resolve().parent
SIZES = [("queens", 10), ("queens", 12), ("merge_sort", 200_000), ("merge_sort", 2_000_000),
         ("tree", 200), ("tree", 2_000), ("wide", 100_000), ("wide", 1_000_000)]


def build(folder: Path) -> dict[str, Path]:
    programs = {name: folder / "bench" / f"parallel-{name}" for name in ("coax", "tbb")}
    flags = ["-O2", "-falign-functions=64", "-o"]
    subprocess.run([folder / "coaxcc", "--launch", harness.compiler(folder),
                    HERE / "problems.c", *flags, programs["coax"]], check=True)
    subprocess.run(["g++", HERE / "tbb.cpp", *flags, programs["tbb"], "-ltbb"], check=True)
    return programs


def time_once(program: Path, workload: str, size: int, threads: int, checks: set[str]) -> float:
    output = subprocess.check_output([program, workload, str(size), str(threads)], text=True)
    ns, check = re.findall(r"=(\S+)", output)
    checks.add(check)
    return float(ns) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=harness.ROOT / "build")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    programs = build(args.build)
    columns = [(name, threads) for name in programs for threads in (1, 2)]
    lines = [["problem", *(f"{name}/{threads} ms" for name, threads in columns),
              "coax speed-up", "TBB speed-up", "gain on TBB/2"]]
    for workload, size in SIZES:
        checks: set[str] = set()
        rounds = [[time_once(programs[name], workload, size, threads, checks)
                   for name, threads in columns] for _ in range(args.rounds)]
        if len(checks) != 1:
            sys.exit(f"{workload}: the programs disagree: {checks}")
        times = [statistics.median(column) for column in zip(*rounds)]
        ratios = [times[0] / times[1], times[2] / times[3], times[3] / times[1]]
        lines.append([f"{workload} {size:,}", *map(harness.number, times),
                      *(f"{ratio:.2f}x" for ratio in ratios)])
    harness.print_table(lines)


if __name__ == "__main__":
    main()
