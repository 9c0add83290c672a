#!/usr/bin/env python3
"""Cross-builds coax for a target, and runs the self-checking test programs under an emulator.

The build goes to BUILD/TARGET. It uses BUILD's coaxcc, which must be up to date."""
import argparse
import os
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import wine

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77


class Target(NamedTuple):
    compiler: str
    emulator: list[str]
    configuration: list[str]
    folders: list[str]
    left_out: list[str] = []
    flags: list[str] = []
    suffix: str = ""


def under_qemu(triple: str, emulator: str, folders: str, left_out: str = "") -> Target:
    # Without the path, i686 finds the host's 32-bit C library and hangs in pthread_create.
    return Target(f"{triple}-gcc",
                  [emulator, "-L", f"/usr/{triple}", "-E", f"LD_LIBRARY_PATH=/usr/{triple}/lib"],
                  ["-DCMAKE_SYSTEM_NAME=Linux", f"-DCMAKE_C_COMPILER={triple}-gcc",
                   "-DCOAX_USE_CARES=OFF", "-DCOAX_BUILD_PROGRAMS=OFF"],
                  folders.split(), left_out.split())


# These are about what docs/windows.md lists as missing, or about Linux itself.
NOT_ON_WINDOWS = """
    io/backend-choice io/batching io/process io/signals io/steady-state io/sweep-faults
    io/terminals io/udp io/watch runtime/repeatable sync/shuffled
    thread/cores thread/exiting thread/forking thread/signal-masks thread/virtual-clock
    thread/without-fence thread/wrong-loop-messages
""".split()

TARGETS = {
    # qemu-user crashes when a forked child starts a thread, and hides a failed exec.
    "aarch64": under_qemu("aarch64-linux-gnu", "qemu-aarch64",
                          "language runtime sync thread io files", "thread/forking io/process"),
    "i686": under_qemu("i686-linux-gnu", "qemu-i386", "language"),
    "s390x": under_qemu("s390x-linux-gnu", "qemu-s390x", "language"),
    "windows": Target("x86_64-w64-mingw32-gcc-posix", [wine.WINE],
                      ["--toolchain", f"{ROOT}/cmake/mingw-w64.cmake"],
                      "io thread language runtime sync windows".split(), NOT_ON_WINDOWS,
                      ["-iquote", f"{ROOT}/src/windows/include"], ".exe"),
}


def build(target: Target, folder: Path, jobs: int) -> None:
    for arguments in (["-S", ROOT, "-B", folder, *target.configuration,
                       f"-DCOAX_HOST_COAXCC={folder.parent}/bin/coaxcc"],
                      ["--build", folder, "-j", str(jobs)]):
        done = subprocess.run(["cmake", *arguments], stdout=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(done.stdout)


def report(name: str, *commands: list) -> bool:
    """Runs the commands until one fails."""
    start = time.monotonic()
    for command in commands:
        done = subprocess.run(["timeout", "120", *command], stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              errors="replace")
        if done.returncode:
            break
    verdict = {0: "ok", SKIPPED: "skipped"}.get(done.returncode, f"FAILED ({done.returncode})")
    details = done.stdout if done.returncode else ""
    print(f"{name}: {verdict}, {time.monotonic() - start:.1f} s\n{details}", end="", flush=True)
    return done.returncode in (0, SKIPPED)


def name_of(source: Path) -> str:
    return f"{source.parent.name}/{source.stem}"


def check(target: Target, folder: Path, source: Path, level: str) -> bool:
    name = name_of(source) + level
    program = folder / "tests" / (name + target.suffix)
    program.parent.mkdir(parents=True, exist_ok=True)
    compile_it = [folder / "coaxcc", level, "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/tests",
                  f"-I{ROOT}/src", *["-D_GNU_SOURCE"] * (source.parent.name in ("io", "files")),
                  *target.flags, source, "-o", program, "-lm"]
    return report(name, compile_it, [*target.emulator, program])


def windows_programs(folder: Path) -> dict[str, list]:
    echo = shlex.join([wine.WINE, str(folder / "bench/echo.exe")])
    return {"coaxcc.exe": [sys.executable, ROOT / "tests/windows/driver/check.py", folder],
            "echo.exe": [sys.executable, ROOT / "bench/peers/net/check.py", "--only=coax",
                         f"--server=coax={echo}"]}


def run_all(args: argparse.Namespace, folder: Path, others: dict[str, list]) -> list[bool]:
    target = TARGETS[args.target]
    patterns = args.patterns or [f"{name}/*" for name in target.folders]
    sources = [path for each in patterns for path in sorted(ROOT.glob(f"tests/{each}.c"))
               if name_of(path) not in target.left_out]
    os.environ.update(COAX_CC=target.compiler, PYTHONDONTWRITEBYTECODE="1")
    with ThreadPoolExecutor(args.jobs) as pool:
        results = [pool.submit(report, name, command) for name, command in others.items()
                   if not args.patterns or name in args.patterns]
        results += [pool.submit(check, target, folder, each, f"-O{args.level}") for each in sources]
    return [result.result() for result in results]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("patterns", nargs="*", help="such as 'thread/*'; the target's own if none")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--level", default="2", help="of optimization")
    args = parser.parse_intermixed_args()
    folder = args.build.resolve() / args.target
    if args.target == "windows":
        with wine.running(folder / "wine") as preparing:
            build(TARGETS[args.target], folder, args.jobs)
            if preparing.wait():
                sys.exit(f"Wine did not start: see {folder}/wine.log")
            passed = run_all(args, folder, windows_programs(folder))
    else:
        build(TARGETS[args.target], folder, args.jobs)
        passed = run_all(args, folder, {})
    print(f"{args.target}: {sum(passed)} of {len(passed)} passed or were skipped")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
