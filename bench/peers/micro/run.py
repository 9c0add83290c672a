#!/usr/bin/env python3
"""Runs the micro-benchmarks, verifies every check, and prints a Markdown table of medians."""
import argparse
import functools
import json
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple, TypedDict

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import harness  # noqa: E402

FLOOR = "c"
LIBRARIES = ["asio", "tokio", "go", "fiber", "rayon", "tbb", "omp"]
PEERS = ["cpp-gcc", "cpp-clang", *LIBRARIES]

# Within a round a quick program is run again, to steady its figure, until either limit is reached.
REPEAT_SECONDS, REPEAT_RUNS = 0.06, 5

# A hypervisor takes back memory that its guest leaves free, and is slow to supply it again. An
# untimed run comes before each sample of these, so that no program is charged for that.
FRESH_MEMORY = ["park", "timers"]

# Unless --thorough is given, a library is not run again on a row after the first round if it took
# this long and was this many times slower than the best library.
HOPELESS_SECONDS, HOPELESS_RATIO = 0.4, 10


class Row(NamedTuple):
    workload: str
    n: int
    threads: int = 0  # 0: THREADS is not passed

    @property
    def name(self) -> str:
        return f"{self.workload}/{self.threads}" if self.threads else self.workload


ROWS = [
    Row("await_ready", 10_000_000),
    Row("fib", 32),
    Row("chain", 500_000),
    Row("deep_resume", 3_000_000),
    Row("generator", 10_000_000),
    Row("switch", 3_000_000),
    Row("switch_many", 3_000_000),
    Row("spawn_join", 500_000),
    Row("park", 1_000_000),
    Row("channel", 1_000_000),
    Row("channel_stream", 3_000_000),
    Row("timeout", 300_000),
    Row("timers", 100_000),
    Row("cancel", 200_000),
    Row("fork_join", 29, 1),
    Row("fork_join", 29, 2),
    Row("skynet", 1_000_000, 1),
    Row("skynet", 1_000_000, 2),
    Row("offload", 128_000, 1),
    Row("offload", 128_000, 4),
    Row("shared_channel", 300_000, 2),
    Row("shared_stream", 3_000_000, 2),
]

Figures = dict[str, float]  # by table row


class Cell(TypedDict):
    median: float
    spread: float | None
    samples: list[float]


class Summary(TypedDict):
    best_peer: str | None
    programs: dict[str, Cell]


class Failure(Exception):
    pass


@functools.cache
def expected_check(workload: str, n: int) -> int:
    def total(count: int) -> int:
        return 3 * count * (count - 1) // 2 + count

    if workload in ("fib", "fork_join"):
        a, b = 0, 1
        for _ in range(n):
            a, b = b, a + b
        return a
    if workload == "timers":
        return sum(1 + ((i * 2654435761 % 2**32) >> 16) % 50 for i in range(n))
    if workload == "skynet":
        return n * (n - 1) // 2
    tasks = {"switch": 2, "switch_many": 10_000, "offload": 64}.get(workload, 1)
    return tasks * total(n // tasks) + {"chain": 9 * n, "deep_resume": 9}.get(workload, 0)


def read_figures(output: str, row: Row) -> Figures:
    number = r"(\d+(?:\.\d+)?)"
    pattern = rf"{row.workload} ns_per_op={number} check=(\d+)"
    if row.workload == "park":
        pattern += f" bytes_per_task={number}"
    match = re.fullmatch(pattern, output.strip())
    if not match or not float(match[1]):
        raise Failure(f"bad output {output[:200]!r}")
    if int(match[2]) != expected_check(row.workload, row.n):
        raise Failure(f"check is {match[2]}, expected {expected_check(row.workload, row.n)}")
    figures = {row.name: float(match[1])}
    if row.workload == "park":
        figures["park bytes"] = float(match[3])
    return figures


def run_once(path: str, row: Row) -> Figures:
    """Returns no figures if the program lacks the workload."""
    command = [path, row.workload, str(row.n)] + ([str(row.threads)] if row.threads else [])
    try:
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=30)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(error) from None
    # A Go panic also exits with 2, but not silently.
    if done.returncode == 2 and "goroutine " not in done.stderr:
        return {}
    if done.returncode:
        raise Failure(f"exit status {done.returncode} {done.stderr.strip()[:200]}")
    return read_figures(done.stdout, row)


def run_round(path: str, row: Row) -> Figures:
    if row.workload in FRESH_MEMORY:
        run_once(path, row)
    start = time.monotonic()
    runs = [run_once(path, row)]
    while runs[-1] and len(runs) < REPEAT_RUNS and time.monotonic() - start < REPEAT_SECONDS:
        runs.append(run_once(path, row))
    return {name: statistics.median(run[name] for run in runs) for name in runs[-1]}


class Measurement:
    def __init__(self, programs: dict[str, str], rows: list[Row]) -> None:
        self.programs = programs
        self.running = {row: list(programs) for row in rows}
        self.samples: dict[str, dict[str, list[float]]] = {}  # by table row and program
        self.failures: list[str] = []

    def take_sample(self, row: Row, name: str) -> None:
        try:
            figures = run_round(self.programs[name], row)
        except Failure as failure:
            self.failures.append(f"{name} {row.name}: {failure}")
            figures = {}
        for label, figure in figures.items():
            self.samples.setdefault(label, {}).setdefault(name, []).append(figure)
        if not figures:
            self.running[row].remove(name)
            for label in [row.name] + ["park bytes"] * (row.workload == "park"):
                self.samples.get(label, {}).pop(name, None)

    def take_turns(self, row: Row, round_: int) -> dict[str, float]:
        """Returns the seconds that each program took."""
        seconds = {}
        for name in harness.rotated(self.running[row], round_):
            start = time.monotonic()
            self.take_sample(row, name)
            seconds[name] = time.monotonic() - start
        return seconds

    def drop_hopeless(self, row: Row, seconds: dict[str, float]) -> None:
        names = self.running[row]
        first = {name: self.samples[row.name][name][0] for name in names if name in LIBRARIES}
        for name, figure in first.items():
            if seconds[name] > HOPELESS_SECONDS and figure > HOPELESS_RATIO * min(first.values()):
                names.remove(name)

    def run(self, rounds: int, lock: str | None, thorough: bool) -> None:
        for round_ in range(rounds):
            with harness.locked(lock):
                print(f"round {round_ + 1}/{rounds}", file=sys.stderr)
                for row in self.running:
                    seconds = self.take_turns(row, round_)
                    if round_ == 0 and not thorough:
                        self.drop_hopeless(row, seconds)


def summarize(by_program: dict[str, list[float]]) -> Summary:
    cells = {}
    for name, figures in by_program.items():
        median = statistics.median(figures)
        spread = (max(figures) - min(figures)) / median if median and len(figures) > 1 else None
        cells[name] = Cell(median=median, spread=spread, samples=figures)
    peers = sorted((n for n in cells if n in PEERS), key=lambda n: cells[n]["median"])
    return Summary(best_peer=peers[0] if peers else None, programs=cells)


def print_summary(summary: dict[str, Summary], names: list[str]) -> None:
    extras = [n for n in names if n not in PEERS and n != FLOOR]
    lines = [["row", *names, "best peer", "spread", *(f"best/{n}" for n in extras)]]
    for label, row in summary.items():
        best = row["best_peer"]
        medians = {name: cell["median"] for name, cell in row["programs"].items()}
        texts = {name: harness.number(median) for name, median in medians.items()}
        spread = row["programs"][best]["spread"] if best else None
        lines.append([
            label,
            *(f"**{texts[n]}**" if n == best else texts.get(n, "") for n in names),
            best or "",
            "" if spread is None else f"{spread:.0%}",
            *(f"{medians[best] / medians[n]:.2f}x" if best and medians.get(n) else ""
              for n in extras),
        ])
    harness.print_table(lines)


def make_parser() -> argparse.ArgumentParser:
    def comma_list(text: str) -> list[str]:
        return text.split(",")

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", action="append", default=[], metavar="NAME=PATH",
                        help="add a program, to be compared with the best peer; may be repeated")
    parser.add_argument("--only", action="extend", type=comma_list, metavar="NAME,...",
                        help="run only these of the built programs (and any given with --program)")
    parser.add_argument("--workload", action="extend", type=comma_list, metavar="NAME,...",
                        help="run only these workloads or rows, such as fib or fork_join/2")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--thorough", action="store_true",
                        help="run even the slowest peers in every round")
    parser.add_argument("--json", metavar="FILE", help="also write the medians and samples to FILE")
    parser.add_argument("--lock", metavar="FILE", help="hold flock(2) on FILE during each round")
    return parser


def choose_programs(only: list[str] | None, added: list[str]) -> dict[str, str]:
    programs = {}
    for name in [FLOOR, *PEERS]:
        built = harness.peers_build("micro") / "bin" / name
        if only and name not in only:
            continue
        if os.access(built, os.X_OK):
            programs[name] = str(built)
        else:
            print(f"skip {name}: not built", file=sys.stderr)
    for spec in added:
        name, _, path = spec.partition("=")
        if not name or not os.path.isfile(path) or not os.access(path, os.X_OK):
            sys.exit(f"--program {spec}: expected NAME=PATH of an executable")
        programs[name] = os.path.abspath(path)
    for name in set(only or []) - set(programs):
        sys.exit(f"--only {name}: no such program")
    return programs or sys.exit("nothing to run; run build.sh first")


def choose_rows(wanted: list[str] | None) -> list[Row]:
    for name in wanted or []:
        if not any(name in (row.workload, row.name) for row in ROWS):
            sys.exit(f"--workload {name}: no such workload")
    return [row for row in ROWS if not wanted or {row.workload, row.name} & set(wanted)]


def main() -> int:
    args = make_parser().parse_args()
    if args.rounds < 1:
        sys.exit("--rounds must be at least 1")
    programs, rows = choose_programs(args.only, args.program), choose_rows(args.workload)
    measurement = Measurement(programs, rows)
    measurement.run(args.rounds, args.lock, args.thorough)

    samples = measurement.samples
    summary = {label: summarize(by_program) for label, by_program in samples.items()}
    print_summary(summary, [n for n in programs if any(n in cells for cells in samples.values())])
    if args.json:
        result = {"rounds": args.rounds, "n": {row.name: row.n for row in rows}, "rows": summary,
                  "failures": measurement.failures}
        Path(args.json).write_text(json.dumps(result, indent=1))
    for failure in measurement.failures:
        print("FAILED", failure, file=sys.stderr)
    return 1 if measurement.failures else 0


if __name__ == "__main__":
    sys.exit(main())
