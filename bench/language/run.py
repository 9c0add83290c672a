#!/usr/bin/env python3
"""Times the language's features, small and large, beside plain C and hand-rolled C++20.

argument, result  A struct of that many bytes is passed, or returned, by value.
pointer           The call goes through a function pointer.
library           The function is in a shared library; in library_timeout it has a timeout too.
defers            A function acquires that many things, any of which could fail, and defers each
                  release. The time is for one thing.
calls, scopes, timeouts
                  Awaits, scopes that each spawn the next, or timeouts nest that deep. The time is
                  for one level.

In a row that "yields", the innermost function suspends once. Each cell is the shortest of its runs,
and C++20 has the better of g++ and clang++.
"""
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Callable, NamedTuple

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))
import harness  # noqa: E402

Command = list[str | Path]


class Row(NamedTuple):
    workload: str
    size: int
    yields: bool
    level: str = "O2"

    def label(self) -> str:
        return LABELS[self.workload].format(f"{self.size:,}") + ", yields" * self.yields + \
            ", `-O0`" * (self.level == "O0")

    def operations(self) -> int:
        if self.workload in ("argument", "result"):
            return 40_000_000 // (self.size + 64)
        return 300_000 if self.level == "O2" else 100_000


LABELS = {"argument": "Argument of {} bytes", "result": "Result of {} bytes",
          "pointer": "Through a pointer", "library": "Into a shared library",
          "library_timeout": "A timeout in a shared library", "defers": "Each of {} defers",
          "calls": "Each of {} nested awaits", "scopes": "Each of {} nested scopes",
          "timeouts": "Each of {} nested timeouts"}
BOTH = (False, True)
ALL_ROWS = [
    *(Row(workload, size, yields)
      for workload in ("argument", "result") for yields in BOTH for size in (64, 1024, 16384)),
    *(Row(workload, 1, yields)
      for workload in ("pointer", "library", "library_timeout") for yields in BOTH),
    *(Row("defers", count, yields) for yields in BOTH for count in (1, 10, 100)),
    *(Row(workload, depth, True)
      for workload in ("calls", "scopes", "timeouts") for depth in (1, 10, 1_000, 10_000)),
    *(Row("pointer", 1, yields, "O0") for yields in BOTH),
    *(Row(workload, 10, True, "O0") for workload in ("defers", "calls", "scopes", "timeouts")),
]
ROWS = [Row(workload, size, yields) for workload, size in [
    ("argument", 1024), ("result", 1024), ("pointer", 1), ("library", 1)] for yields in BOTH]
ROWS += [Row("defers", 100, False), Row("scopes", 1_000, True), Row("timeouts", 1_000, True),
         Row("pointer", 1, False, "O0"), Row("pointer", 1, True, "O0")]

RUNTIME = HERE.parent / "peers" / "micro" / "cpp" / "runtime.hpp"
PEER_SOURCES = {"C": ("plain.c", "plain-library.c"), "C++20": ("peer.cpp", "library.cpp")}
PRELUDES = {
    "coax": "#include <coax.h>\n#define TASK co_async uint64_t\n",
    "C": "#include <stdint.h>\n#define TASK uint64_t\n#define co_await\n#define co_return return\n",
    "C++20": f'#include "{RUNTIME}"\n#define TASK Task\n',
}
SMALLEST_PROGRAMS = {
    "coax": "co_async int main(void) { return co_await coax_reschedule(); }\n",
    "C": "int main(void) { return 0; }\n",
    "C++20": "Spawned task() { co_await Yield{}; co_return 0; }\n"
             "int main() { return int(run(task())); }\n",
}


class Toolchain(NamedTuple):
    language: str
    name: str
    command: tuple[str | Path, ...]


def toolchains(build: Path) -> list[Toolchain]:
    cc = harness.compiler(build)
    found = [Toolchain("coax", "coax", (build / "coaxcc", "--launch", cc)),
             Toolchain("C", "c-" + Path(cc).name, (cc,))]
    for name, compiler in (("cpp-gcc", os.environ.get("PEERS_GXX", "g++")),
                           ("cpp-clang", os.environ.get("PEERS_CLANGXX", "clang++-19"))):
        if shutil.which(compiler):
            found.append(Toolchain("C++20", name, (compiler, "-std=c++20")))
        else:
            print(f"skip C++20 with {compiler}: it is not installed")
    return found


def program_for(build: Path, tools: Toolchain, level: str) -> Path:
    if tools.language == "coax":
        return build / "bench" / f"language-{level}"
    program = harness.peers_build("language").resolve() / f"{tools.name}-{level}"
    if harness.is_stale(program, RUNTIME, *HERE.glob("*.[ch]*")):
        program.parent.mkdir(parents=True, exist_ok=True)
        library = program.with_suffix(".so")
        main_source, library_source = PEER_SOURCES[tools.language]
        compiler: Command = [*tools.command, f"-{level}", "-falign-functions=64"]
        harness.output(*compiler, "-fPIC", "-shared", HERE / library_source, "-o", library)
        harness.output(*compiler, HERE / main_source, library, "-o", program)
    return program


def table_line(label: str, columns: list[Toolchain], rounds: int,
               measure: Callable[[Toolchain], float]) -> list[str]:
    best: dict[str, float] = {}
    for tools, samples in harness.take_turns(columns, rounds, measure).items():
        best[tools.language] = min(*samples, best.get(tools.language, float("inf")))
    return [label, *(harness.number(best[name]) if name in best else "" for name in PRELUDES),
            harness.gain(best["C++20"] / best["coax"]) if "C++20" in best else ""]


def time_row(build: Path, row: Row, columns: list[Toolchain], rounds: int) -> list[str]:
    checks = set()

    def measure(tools: Toolchain) -> float:
        command: Command = [program_for(build, tools, row.level), row.workload,
                            str(row.operations()), str(row.size)]
        environment: dict[str, str] = {"YIELD": "1"} if row.yields else {}
        line = subprocess.check_output(command, text=True, env=environment)
        fields = dict(field.split("=") for field in line.split()[1:])
        checks.add(fields["check"])
        return float(fields["ns_per_op"])

    def can_run(tools: Toolchain) -> bool:
        if tools.language == "C":
            return not row.yields and row.workload != "library_timeout"
        # Unoptimized, g++ makes no jump of a symmetric transfer, and the stack overflows.
        return row.level == "O2" or tools.name != "cpp-gcc"

    line = table_line(row.label() + ", ns", list(filter(can_run, columns)), rounds, measure)
    if len(checks) > 1:
        sys.exit(f"{row.label()}: the programs disagree: {checks}")
    return line


def build_text(folder: Path, tools: Toolchain, text: str, option: str) -> Path:
    product = folder / tools.name
    source = product.with_suffix(".cpp" if tools.language == "C++20" else ".c")
    source.write_text(PRELUDES[tools.language] + text)
    harness.output(*tools.command, "-O2", option, source, "-o", product)
    return product


def code_size(folder: Path, columns: list[Toolchain], awaits: int) -> list[str]:
    """Code, constants and unwinding tables, as the mean of ten functions in one object."""
    body = "sum += co_await step(sum);\n" * awaits
    text = "TASK step(uint64_t n);\n" + "".join(
        f"TASK function_{i}(uint64_t sum) {{\n{body}co_return sum + {i};\n}}\n" for i in range(10))

    def measure(tools: Toolchain) -> float:
        sizes = harness.output("size", build_text(folder, tools, text, "-c")).splitlines()[1]
        return sum(map(int, sizes.split()[:2])) / 10

    return table_line(f"A function of {awaits} await{'s' * (awaits > 1)}, bytes", columns, 1,
                      measure)


def smallest_program(folder: Path, columns: list[Toolchain], rounds: int) -> list[list[str]]:
    programs = {tools: build_text(folder, tools, SMALLEST_PROGRAMS[tools.language], "-s")
                for tools in columns}

    def microseconds(tools: Toolchain) -> float:
        start = time.perf_counter()
        _, status = os.waitpid(os.posix_spawn(programs[tools], [tools.name], os.environ), 0)
        if status:
            sys.exit(f"the smallest program failed in {tools.name}")
        return (time.perf_counter() - start) * 1e6

    return [table_line("The smallest program, start to exit, µs", columns, rounds * 20,
                       microseconds),
            table_line("The smallest program, stripped, KiB", columns, 1,
                       lambda tools: programs[tools].stat().st_size / 1024)]


def main() -> None:
    parser = harness.suite_parser(__doc__)
    parser.add_argument("--all", action="store_true", help="every size, to see how costs grow")
    args = parser.parse_args()
    columns = toolchains(args.build)
    lines = [["What", "coax", "Plain C", "C++20", "Gain"]]
    lines += [time_row(args.build, row, columns, args.rounds)
              for row in (ALL_ROWS if args.all else ROWS)]
    with tempfile.TemporaryDirectory() as folder:
        lines += [code_size(Path(folder), columns, awaits)
                  for awaits in ((1, 3, 10, 100) if args.all else (1, 10))]
        lines += smallest_program(Path(folder), columns, args.rounds)
    harness.print_table(lines)


if __name__ == "__main__":
    main()
