#!/usr/bin/env python3
"""Times coaxcc: how translation grows with its input, and what a build costs beside cc's."""
import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable

import harness

ROOT = harness.ROOT
Command = list[str | Path]

# The project's own async code stands for typical files.
TYPICAL = ["examples/*.c", "bench/echo.c", "src/io/*.c", "src/sync/*.c"]

HEADER = "#include <coax.h>\nco_async int step(int n);\nvoid release(int n);\n"


def many_functions(count: int) -> str:
    return HEADER + "".join(f"""
co_async int function_{i}(int limit) {{
    co_defer release(limit);
    int sum = {i};
    for (int n = 0; n < limit; n++) sum += co_try co_await step(n);
    co_timeout (COAX_SECOND) {{ co_spawn step(sum); }}
    return sum;
}}
""" for i in range(count))


def many_awaits(count: int) -> str:
    awaits = "".join(f"    sum += co_await step({i});\n" for i in range(count))
    return HEADER + f"co_async int long_function(int sum) {{\n{awaits}    return sum;\n}}\n"


def seconds(commands: list[Command], rounds: int) -> list[float]:
    """The commands take turns. Each gets its shortest wall time, the least disturbed one."""
    best = [float("inf")] * len(commands)
    for _ in range(rounds):
        for i, command in enumerate(commands):
            start = time.perf_counter()
            subprocess.run(command, check=True)
            best[i] = min(best[i], time.perf_counter() - start)
    return best


def milliseconds(time_taken: float) -> str:
    return harness.number(time_taken * 1000)


def growth(coaxcc: Path, unit: str, generate: Callable[[int], str], rounds: int) -> None:
    lines = [[unit, "translate ms", "us each", "output KiB"]]
    for count in (1_000, 3_000, 10_000):
        Path("input.c").write_text(generate(count))
        subprocess.run([coaxcc, "-O2", "-E", "input.c", "-o", "input.i"], check=True)
        # With true for a compiler and preprocessed input, only the translator is left.
        [taken] = seconds([[coaxcc, "--launch", "true", "-c", "input.i"]], rounds)
        size = len(subprocess.check_output([coaxcc, "--emit-c", "input.i"]))
        lines.append([f"{count:,}", milliseconds(taken), harness.number(taken * 1e6 / count),
                      harness.number(size / 1024)])
    harness.print_table(lines)


def against_twins(coaxcc: Path, definitions: list[str], rounds: int) -> None:
    """A file's twin is the same file in the editor view, where the keywords are plain C."""
    lines, ratios = [["file", "coaxcc -O2 ms", "cc -O2 on its twin ms", "ratio"]], []
    for source in sorted(path for pattern in TYPICAL for path in ROOT.glob(pattern)):
        if "co_await" not in source.read_text():
            continue
        flags: Command = ["-O2", "-w", f"-I{ROOT / 'src'}", *definitions, "-c", source]
        twin: Command = ["cc", "-DCOAX__DIAGNOSE", "-isystem", ROOT / "include", *flags]
        ours, theirs = seconds([[coaxcc, "--launch", "cc", *flags], twin], rounds)
        ratios.append(ours / theirs)
        lines.append([str(source.relative_to(ROOT)), milliseconds(ours), milliseconds(theirs),
                      f"{ratios[-1]:.2f}x"])
    harness.print_table([*lines, ["median", "", "", f"{statistics.median(ratios):.2f}x"]])


def against_asio(coaxcc: Path, toolchains: Path, rounds: int) -> None:
    if not (toolchains / "include" / "boost" / "asio.hpp").exists():
        print(f"skip the build against Asio's: no Boost in {toolchains}\n")
        return
    [ours] = seconds([[coaxcc, "-O2", ROOT / "bench/echo.c"]], rounds)
    [theirs] = seconds([["g++", "-std=c++20", "-O2", "-pthread", "-isystem", toolchains / "include",
                         ROOT / "bench/peers/net/asio.cpp"]], min(rounds, 2))
    harness.print_table([["build", "coaxcc -O2 ms", "g++ -O2, Asio ms", "gain"],
                         ["echo server", milliseconds(ours), milliseconds(theirs),
                          f"{theirs / ours:.1f}x"]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--lock", metavar="FILE", help="hold flock(2) on FILE while timing")
    args = parser.parse_args()
    build = args.build.resolve()
    coaxcc = build / "coaxcc"
    toolchains = Path(os.environ.get("PEERS_ENV", build / "peers" / "env")).resolve()
    definitions = ["-D" + line for line in (build / "definitions.txt").read_text().splitlines()]

    with harness.locked(args.lock), tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        growth(coaxcc, "functions", many_functions, args.rounds)
        growth(coaxcc, "awaits in one function", many_awaits, args.rounds)
        against_twins(coaxcc, definitions, args.rounds)
        against_asio(coaxcc, toolchains, args.rounds)


if __name__ == "__main__":
    main()
