#!/usr/bin/env python3
"""Redis GET: coax's client beside blocking hiredis on 4 threads and hiredis async on libuv."""
import subprocess
import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[2] / folder) for folder in ("bench", "tests")]

import harness  # noqa: E402
from services import Redis  # type: ignore[import]  # noqa: E402

THREADS = 4
# Tasks, bytes in the value, commands in a round.
WORKLOADS = [(1000, 32, 300_000), (10_000, 32, 300_000), (1000, 4096, 40_000), (1, 32, 10_000),
             (4, 128 << 10, 1200), (1, 1 << 20, 150), (1, 32 << 20, 3)]
BLOCKING_COMMANDS_MAX = 16_000


def compare(build: Path, port: int, rounds: int, tasks: int, size: int, count: int) -> list[str]:
    subprocess.run(["redis-cli", "-p", str(port), "-x", "SET", "key:000042"], input=b"x" * size,
                   check=True, stdout=subprocess.DEVNULL)
    loads = {"coax": (tasks, count), "libuv": (tasks, count),
             "blocking": (min(tasks, THREADS), min(count, BLOCKING_COMMANDS_MAX))}
    figures = harness.medians(loads, rounds, lambda name: harness.numbers(
        build / f"bench/redis-{name}", port, *loads[name], size))
    ours, *peers = (figures[name][0] for name in loads)
    return [f"{tasks:,} × {size:,} B", *map(harness.number, [ours, *peers]),
            harness.gain(min(peers) / ours),
            harness.gain(min(figures["libuv"][1], figures["blocking"][1]) / figures["coax"][1])]


def main() -> None:
    args = harness.suite_parser(__doc__, rounds=3).parse_args()
    if not (args.build / "bench/redis-coax").exists():
        sys.exit(f"{args.build} has no Redis benchmark, which needs hiredis, OpenSSL and libuv")
    with Redis() as server:
        harness.print_table([
            ["GET: tasks × value", "coax, CPU ns", "hiredis on libuv", "Blocking hiredis", "Gain",
             "Gain in elapsed time"],
            *(compare(args.build, server.port, args.rounds, *load) for load in WORKLOADS)])


if __name__ == "__main__":
    main()
