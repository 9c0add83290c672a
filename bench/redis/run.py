#!/usr/bin/env python3
"""Redis GET: coax's client beside blocking hiredis on 4 threads and hiredis async on libuv."""
import argparse
import statistics
import subprocess
import sys
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "bench"), str(ROOT / "tests")]
harness, services = import_module("harness"), import_module("services")

THREADS = 4
# Tasks, bytes in the value, commands in a round.
WORKLOADS = [(1000, 32, 300_000), (10_000, 32, 300_000), (1000, 4096, 40_000), (1, 32, 10_000)]
BLOCKING_COMMANDS_MAX = 16_000


def measure(program: Path, *numbers: int) -> list[float]:
    """Returns CPU and elapsed ns for a command."""
    return list(map(float, subprocess.check_output([str(program), *map(str, numbers)]).split()))


def compare(build: Path, port: int, rounds: int, tasks: int, size: int, count: int) -> list[str]:
    subprocess.run(["redis-cli", "-p", str(port), "SET", "key:000042", "x" * size], check=True,
                   stdout=subprocess.DEVNULL)
    loads = {"coax": (tasks, count), "libuv": (tasks, count),
             "blocking": (min(tasks, THREADS), min(count, BLOCKING_COMMANDS_MAX))}
    samples = [[measure(build / "bench" / f"redis-{name}", port, *load, size)
                for name, load in loads.items()] for _ in range(rounds)]
    cpu, elapsed = ([statistics.median(sample[program][figure] for sample in samples)
                     for program in range(len(loads))] for figure in (0, 1))
    return [f"{tasks:,} × {size:,} B", *map(harness.number, cpu),
            *(f"{peer / cpu[0]:.2f}x" for peer in cpu[1:]), f"{elapsed[1] / elapsed[0]:.2f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    if not (args.build / "bench/redis-coax").exists():
        sys.exit(f"{args.build} has no Redis benchmark, which needs hiredis, OpenSSL and libuv")
    print("Client CPU for a command, user and system, in ns. Medians; above 1x, coax is ahead.\n")
    with services.Redis() as server:
        harness.print_table([
            ["Tasks × value", "coax", "libuv", "blocking", "libuv/coax", "blocking/coax",
             "throughput, coax/libuv"],
            *(compare(args.build, server.port, args.rounds, *load) for load in WORKLOADS)])


if __name__ == "__main__":
    main()
