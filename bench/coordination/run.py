#!/usr/bin/env python3
"""Times selects, locks and channels beside Go and Tokio, in nanoseconds for each of N items.

Each program takes WORKLOAD N THREADS WIDTH CAPACITY, and prints the time and a sum of the items.

select_ready    one task sends on one of WIDTH channels, and then selects over them all
select_wait     one task sends on one of WIDTH channels and waits for a reply from one that selects
select_timeout  the same, with a new timeout of 10 s in each select
merge           WIDTH producers have a channel each, and one task selects over them
stream          WIDTH producers share a channel to one consumer
stream_large    one producer sends items of 256 bytes
mutex           WIDTH tasks take the lock, and if there are several, yield while they hold it
semaphore       the same with 4 permits, which on Go is a channel

With two threads, coax keeps each task on its own, while Go and Tokio place them as they like.
Tokio has no rendezvous, and gets a capacity of 1 instead."""
import sys
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness  # noqa: E402

HERE = Path(__file__).resolve().parent


class Row(NamedTuple):
    workload: str
    n: int
    threads: int
    width: int
    capacity: int


ROWS = {
    "Select of 2, ready": Row("select_ready", 400_000, 1, 2, 1),
    "Select of 8, ready": Row("select_ready", 200_000, 1, 8, 1),
    "Select of 64, ready": Row("select_ready", 20_000, 1, 64, 1),
    "Select of 2, waiting": Row("select_wait", 100_000, 1, 2, 1),
    "Select of 8, waiting": Row("select_wait", 50_000, 1, 8, 1),
    "Select of 64, waiting": Row("select_wait", 10_000, 1, 64, 1),
    "Select of 2 with a timeout": Row("select_timeout", 100_000, 1, 2, 1),
    "Mutex, free": Row("mutex", 1_000_000, 1, 1, 0),
    "Mutex, 16 tasks": Row("mutex", 200_000, 1, 16, 0),
    "Semaphore, free": Row("semaphore", 1_000_000, 1, 1, 0),
    "Semaphore, 16 tasks": Row("semaphore", 200_000, 1, 16, 0),
    "No capacity": Row("stream", 200_000, 1, 1, 0),
    "256-byte items": Row("stream_large", 500_000, 1, 1, 128),
    "1,000 producers": Row("stream", 300_000, 1, 1000, 128),
    "Two threads: no capacity": Row("stream", 100_000, 2, 1, 0),
    "Two threads: 256-byte items": Row("stream_large", 300_000, 2, 1, 128),
    "Two threads: 4 producers": Row("stream", 300_000, 2, 4, 128),
    "Two threads: 1,000 producers": Row("stream", 300_000, 2, 1000, 128),
    "Two threads: merging 8 channels": Row("merge", 200_000, 2, 8, 128),
    "Two threads: select of 2, waiting": Row("select_wait", 50_000, 2, 2, 1),
}


def build_peers() -> dict[str, Path]:
    folder = harness.peers_build("coordination")
    peers = {"Go": harness.build_go(HERE, folder),
             "Tokio": harness.build_rust(HERE, "coordination", folder)}
    return {name: program for name, program in peers.items() if program}


def time_once(program: Path, row: Row) -> list[float]:
    ns, total = harness.numbers(program, *row)
    if total != row.n * (3 * row.n - 1) // 2:
        sys.exit(f"{program} {row.workload}: the sum is wrong")
    return [ns]


def main() -> None:
    parser = harness.suite_parser(__doc__)
    parser.add_argument("--rows", default="", help="only those whose name has this in it")
    args = parser.parse_args()
    peers = build_peers()
    programs = {"coax": args.build / "bench" / "coordination", **peers}
    lines = [["Row", *(f"{name}, ns" for name in programs), "Gain"]]
    for label, row in ROWS.items():
        if args.rows not in label:
            continue
        figures = harness.medians(programs, args.rounds,
                                  lambda name: time_once(programs[name], row))
        ours, *theirs = (ns for ns, in figures.values())
        lines.append([label, *map(harness.number, [ours, *theirs]),
                      harness.gain(min(theirs) / ours, 2) if theirs else ""])
    harness.print_table(lines)


if __name__ == "__main__":
    main()
