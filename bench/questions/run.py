#!/usr/bin/env python3
"""The classic questions about coroutines, answered by measurement.

pool       rows of bench/micro.c on the frame pool, and on malloc (see malloc.c)
hand-over  passing control directly, and through the run queue (see hand-over.c)
threads    10,000 tasks and 10,000 threads, on one core (see ring.h)
lines      the code of bench/echo.c and of the libuv server, which keep the same contract"""
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness  # noqa: E402

POOL_ROWS = {"await_ready": 10_000_000, "chain": 500_000, "spawn_join": 500_000,
             "timeout": 300_000, "cancel": 200_000, "park": 1_000_000}
DEPTHS = [1, 10, 100, 1000]
BYSTANDERS = 100
WORKERS = 10_000
FEWER_LINES_TARGET = 0.4


def pool(programs: Path, rounds: int) -> None:
    lines = [["Row", "On `malloc`, ns", "Gain of the pool"]]
    for row, size in POOL_ROWS.items():
        checks = set()

        def measure(program: str) -> list[float]:
            if row == "park":  # as in peers/micro/run.py
                harness.output(programs / program, row, size)
            printed = harness.output(programs / program, row, size)
            ns, check, *memory = re.findall(r"=(\S+)", printed)
            checks.add(check)
            return [float(figure) for figure in (ns, *memory)]

        figures = harness.medians(["micro", "questions-malloc"], rounds, measure).values()
        if len(checks) != 1:
            sys.exit(f"{row}: the programs disagree: {checks}")
        for label, ours, theirs in zip([f"`{row}`", f"`{row}`, bytes per task"], *figures):
            lines.append([label, harness.number(theirs), harness.ratio(theirs / ours)])
    harness.print_table(lines)


def hand_over(programs: Path, rounds: int) -> None:
    def compare(kind: str, depth: int, bystanders: int) -> list[str]:
        laps = (50_000 if bystanders else 1_000_000) // depth

        def measure(way: str) -> list[float]:
            return harness.numbers(programs / "questions-hand-over", kind, way, depth, bystanders,
                                   laps)

        [direct], [queue] = harness.medians(["direct", "queue"], rounds, measure).values()
        return [harness.number(direct), harness.number(queue), harness.gain(queue / direct)]

    harness.print_table([
        ["Depth", "Direct, ns", "Queue, ns", "Gain", f"Direct, {BYSTANDERS} others ready",
         "Queue", "Gain"],
        *([f"{kind.capitalize()}, {depth:,}", *compare(kind, depth, 0),
           *compare(kind, depth, BYSTANDERS)] for kind in ("calls", "tasks") for depth in DEPTHS)])


def memory(pid: int) -> list[int]:
    """Resident, kernel and virtual. Only the whole machine has a count of kernel stacks and
    objects, so it must be otherwise quiet."""
    resident, page_tables, virtual = (harness.proc_bytes(f"/proc/{pid}/status", field)
                                      for field in ("VmRSS", "VmPTE", "VmSize"))
    kernel = sum(harness.proc_bytes("/proc/meminfo", field) for field in ("KernelStack", "Slab"))
    return [resident, page_tables + kernel, virtual]


def ring(program: Path, workers: int, passes: int, stack_size: int | None) -> list[float]:
    """One core is the threads' best case: no wake has to reach a sleeping core."""
    command = ["taskset", "-c", max(os.sched_getaffinity(0)), program, workers, passes // workers]
    command += [stack_size] if stack_size else []
    with subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True, bufsize=1) as process:
        assert process.stdin and process.stdout
        readings = []
        while (line := process.stdout.readline()) == "ready\n":
            readings.append(memory(process.pid))
            process.stdin.write("\n")
    if process.returncode:
        sys.exit(f"{program} failed")
    resident, kernel, _ = (max(0, after - before) / workers for before, after in zip(*readings))
    return [resident, kernel, readings[1][2] / 2**20, *map(float, line.split())]


def threads(programs: Path, rounds: int) -> None:
    kinds: dict[str, tuple[str, int, int | None]]
    kinds = {"Tasks": ("questions-tasks", 2_000_000, None),
             "Threads": ("questions-threads", 50_000, None),
             "Threads, 16 KiB stacks": ("questions-threads", 50_000, 16384)}

    def measure(kind: str) -> list[float]:
        program, passes, stack_size = kinds[kind]
        switch_between_two = ring(programs / program, 2, passes, stack_size)[-1]
        time.sleep(0.3)  # the kernel frees the last run's threads a little later
        return [*ring(programs / program, WORKERS, passes, stack_size), switch_between_two]

    labels = ["Resident bytes each", "Kernel bytes each", "Virtual MiB of the process",
              "Starting one, ns", "A switch, ns", "A switch between only two, ns"]
    lines = [[f"{WORKERS:,} of them", *kinds, "Gain"]]
    for label, tasks, *others in zip(labels, *harness.medians(kinds, rounds, measure).values()):
        # The tasks' kernel memory is too near zero to divide by.
        gain = "" if label.startswith("Kernel") else harness.gain(min(others) / tasks)
        lines.append([label, *map(harness.number, (tasks, *others)), gain])
    harness.print_table(lines)


def code_lines(name: str) -> int:
    """As the project's clang-format lays the file out, less blank and comment lines."""
    formatted = harness.output("clang-format", harness.ROOT / "bench" / name)
    counts = subprocess.check_output(["cloc", "--json", "--stdin-name=counted.c", "-"],
                                     input=formatted, text=True)
    return int(json.loads(counts)["SUM"]["code"])


def lines_of_code(_programs: Path, _rounds: int) -> None:
    ours = code_lines("echo.c")
    callbacks, start_up, codec = (code_lines(f"peers/net/{name}")
                                  for name in ("libuv.c", "common.h", "frames.h"))
    fewer, without_codec = (1 - ours / (callbacks + start_up + rest) for rest in (codec, 0))
    harness.print_table([
        ["Lines of code", "coax", "libuv", "Fewer", "Target"],
        ["The whole server", str(ours), str(callbacks + start_up + codec),
         harness.marked(f"{fewer:.0%}", fewer < FEWER_LINES_TARGET), f"{FEWER_LINES_TARGET:.0%}"],
        ["Without libuv's frame codec", "", str(callbacks + start_up), f"{without_codec:.0%}", ""]])


QUESTIONS = {"pool": pool, "hand-over": hand_over, "threads": threads, "lines": lines_of_code}


def main() -> None:
    parser = harness.suite_parser(__doc__)
    parser.add_argument("--only", choices=QUESTIONS, action="append")
    args = parser.parse_args()
    for name in args.only or QUESTIONS:
        QUESTIONS[name](args.build / "bench", args.rounds)


if __name__ == "__main__":
    main()
