#!/usr/bin/env python3
"""Times coaxcc: how translation grows with its input, and what a build costs beside cc's."""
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
TYPICAL = ["examples/*.c", "bench/echo.c", "src/io/**/*.c", "src/sync/*.c"]
TWIN_TARGET = 1.5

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


def growth(coaxcc: Path, unit: str, generate: Callable[[int], str], rounds: int) -> list[str]:
    figures = []
    for count in (1_000, 10_000):
        Path("input.c").write_text(generate(count))
        subprocess.run([coaxcc, "-O2", "-E", "input.c", "-o", "input.i"], check=True)
        # With true for a compiler and preprocessed input, only the translator is left.
        [taken] = seconds([[coaxcc, "--launch", "true", "-c", "input.i"]], rounds)
        figures.append(milliseconds(taken))
    return [f"Translating 1,000 and 10,000 {unit}", " and ".join(figures) + " ms"]


def against_twins(build: Path, rounds: int) -> list[str]:
    """A file's twin is the same file in the editor view, where the keywords are plain C."""
    cc = harness.compiler(build)
    definitions = ["-D" + line for line in (build / "definitions.txt").read_text().splitlines()]
    ratios = []
    for source in sorted(path for pattern in TYPICAL for path in ROOT.glob(pattern)):
        if "co_await" not in source.read_text():
            continue
        flags: Command = ["-O2", "-w", f"-I{ROOT / 'src'}", *definitions, "-c", source]
        twin: Command = [cc, "-DCOAX__DIAGNOSE", "-isystem", ROOT / "include", *flags]
        ours, theirs = seconds([[build / "coaxcc", "--launch", cc, *flags], twin], rounds)
        ratios.append(ours / theirs)
    return ["`coaxcc -O2 -c` over `cc -O2 -c` on the file's keyword-free twin",
            f"{harness.cost(statistics.median(ratios), TWIN_TARGET)} (median of {len(ratios)} "
            f"files, {harness.ratio(min(ratios))} to {harness.ratio(max(ratios))})"]


def against_asio(build: Path, rounds: int) -> list[str]:
    boost = harness.peers_env() / "include"
    [ours] = seconds([[build / "coaxcc", "--launch", harness.compiler(build), "-O2",
                       ROOT / "bench/echo.c"]], rounds)
    peer = f"no Boost in {boost} to build Asio's with"
    if (boost / "boost" / "asio.hpp").exists():
        [theirs] = seconds([["g++", "-std=c++20", "-O2", "-pthread", "-isystem", boost,
                             ROOT / "bench/peers/net/asio.cpp"]], 1)
        peer = f"Asio's takes g++ {milliseconds(theirs)} ms"
    return ["Building the echo server at `-O2`", f"{milliseconds(ours)} ms; {peer}"]


def main() -> None:
    args = harness.suite_parser(__doc__, rounds=2).parse_args()
    coaxcc = args.build / "coaxcc"
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        harness.print_table([["What", "Shortest wall time"],
                             growth(coaxcc, "async functions", many_functions, args.rounds),
                             growth(coaxcc, "awaits in one function", many_awaits, args.rounds),
                             against_asio(args.build, args.rounds),
                             against_twins(args.build, args.rounds)])


if __name__ == "__main__":
    main()
