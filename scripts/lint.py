#!/usr/bin/env python3
"""Checks format, lint and compiler warnings, in the given files and folders or in all of them."""
import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parent.parent
FORMATTED = {".c", ".h", ".cpp", ".hpp"}
WRONG_ON_PURPOSE = ("tests/diagnostics/",)
WITHOUT_KEYWORDS = ("src/translator/", "bench/peers/")

# In the editor view, which clang-tidy reads, a deferred statement never runs, a co_try takes no
# result, and a generator has no return value at its end.
MISLED_BY = {
    "co_defer": ["clang-analyzer-unix.Malloc", "clang-analyzer-deadcode.DeadStores"],
    "co_try": ["bugprone-unused-return-value", "clang-analyzer-core.*"],
    "co_generator": ["clang-analyzer-core.*"],
}

Command = list[str]


def project_files(paths: list[Path]) -> list[str]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--"]
    names = subprocess.check_output([*listing, *map(str, paths)], cwd=ROOT, text=True)
    return [name for name in names.split("\0") if (ROOT / name).is_file()]


def is_for_another_system(flags: list[str]) -> bool:
    return any(flag.startswith("--target=") for flag in flags)


def c_flags(name: str, build: Path) -> list[str]:
    flags = (ROOT / "compile_flags.txt").read_text().split()
    flags += ["-D" + line for line in (build / "definitions.txt").read_text().splitlines()]
    local = (ROOT / name).with_name("lint-flags.txt")
    flags += local.read_text().split() if local.exists() else []
    if not is_for_another_system(flags):
        flags += filter(None, (build / "includes.rsp").read_text().splitlines())
    return flags


def c_checks(name: str, build: Path) -> Iterator[Command]:
    flags = c_flags(name, build)
    text = (ROOT / name).read_text(errors="replace")
    misled = ["-" + check for word in MISLED_BY if word in text for check in MISLED_BY[word]]
    yield ["clang-tidy", "--quiet", "--checks=" + ",".join(misled), name, "--", *flags]
    if name.startswith("tests/"):
        return  # They are compiled with -Werror when they run.
    launcher = [] if name.startswith(WITHOUT_KEYWORDS) else [str(build / "coaxcc"), "--launch"]
    for compiler in ["clang"] if is_for_another_system(flags) else ["gcc", "clang"]:
        yield [*launcher, compiler, *flags, "-O2", "-Werror", "-S", name, "-o", os.devnull]


def checks(names: list[str], build: Path) -> Iterator[Command]:
    typed: dict[Path, list[str]] = {}
    for name in names:
        path = Path(name)
        if path.suffix in FORMATTED:
            yield ["clang-format", "--dry-run", "--Werror", name]
        if path.suffix == ".c" and not name.startswith(WRONG_ON_PURPOSE):
            yield from c_checks(name, build)
        elif path.suffix == ".sh" or name == ".ci/run":
            yield ["shellcheck", name]
        elif path.suffix == ".py":
            yield ["flake8", name]
            if not name.startswith("tests/"):
                typed.setdefault(path.parent, []).append(name)
    # A folder at a time, because scripts in different folders share names.
    for folder, scripts in typed.items():
        yield ["mypy", "--strict", f"--cache-dir={build / 'mypy' / folder}", *scripts]


def passes(command: Command) -> bool:
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True, errors="replace")
    if done.returncode:
        print(f"FAILED: {' '.join(command)}\n{done.stdout}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--format", action="store_true", help="reformat C and C++; check nothing")
    parser.add_argument("--build", type=Path, default=os.environ.get("COAX_BUILD", ROOT / "build"),
                        help="a finished build (default: $COAX_BUILD, or build)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    args = parser.parse_args()

    names = project_files([path.resolve() for path in args.paths])
    if not names:
        parser.error("no such files in the project")
    if args.format:
        commands = [["clang-format", "-i", n] for n in names if Path(n).suffix in FORMATTED]
    elif (args.build / "definitions.txt").exists():
        commands = list(checks(names, args.build.resolve()))
    else:
        parser.error(f"{args.build} is not a build of coax; run make, or pass --build")
    with ThreadPoolExecutor(args.jobs) as pool:
        failed = list(pool.map(passes, commands)).count(False)
    print(f"{'format' if args.format else 'lint'}: {len(commands)} commands, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
