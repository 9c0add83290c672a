#!/usr/bin/env python3
"""Cross-builds coax for a target, and runs the self-checking test programs there, under an emulator.

The build goes to BUILD/TARGET."""
import argparse
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
SKIPPED = 77


class Target(NamedTuple):
    compiler: str
    emulator: list[str]
    folders: list[str]


def under_qemu(triple: str, emulator: str, folders: str) -> Target:
    return Target(f"{triple}-gcc", [emulator, "-L", f"/usr/{triple}"], folders.split())


TARGETS = {
    "aarch64": under_qemu("aarch64-linux-gnu", "qemu-aarch64",
                          "language runtime sync thread io files"),
    "i686": under_qemu("i686-linux-gnu", "qemu-i386", "language"),
    "s390x": under_qemu("s390x-linux-gnu", "qemu-s390x", "language"),
}


def build(target: Target, folder: Path, jobs: int) -> None:
    quietly = {"check": True, "stdout": subprocess.DEVNULL}
    subprocess.run(["cmake", "-S", ROOT, "-B", folder, "-DCMAKE_SYSTEM_NAME=Linux",
                    f"-DCMAKE_C_COMPILER={target.compiler}", "-DCOAX_USE_CARES=OFF",
                    "-DCOAX_BUILD_PROGRAMS=OFF"], **quietly)
    subprocess.run(["cmake", "--build", folder, "--target", "coax", "-j", str(jobs)], **quietly)


def check(target: Target, folder: Path, source: Path, level: str) -> bool:
    name = f"{source.parent.name}/{source.stem}{level}"
    program = folder / "tests" / name
    program.parent.mkdir(parents=True, exist_ok=True)
    compile_it = [folder / "coaxcc", level, "-Wall", "-Wextra", "-Werror", f"-I{ROOT}/tests",
                  f"-I{ROOT}/src", *["-D_GNU_SOURCE"] * (source.parent.name in ("io", "files")),
                  source, "-o", program, "-lm"]
    for command in compile_it, ["timeout", "120", *target.emulator, program]:
        done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              errors="replace", env=os.environ | {"COAX_CC": target.compiler})
        if done.returncode:
            break
    verdict = {0: "ok", SKIPPED: "skipped"}.get(done.returncode, f"FAILED ({done.returncode})")
    print(f"{name}: {verdict}\n{done.stdout if done.returncode else ''}", end="", flush=True)
    return done.returncode in (0, SKIPPED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("patterns", nargs="*", help="such as 'thread/*'; the target's own if none")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--level", default="2", help="of optimization")
    args = parser.parse_args()
    target = TARGETS[args.target]
    folder = args.build.resolve() / args.target
    build(target, folder, args.jobs)
    patterns = args.patterns or [f"{name}/*" for name in target.folders]
    sources = sorted(path for each in patterns for path in ROOT.glob(f"tests/{each}.c"))
    with ThreadPoolExecutor(args.jobs) as pool:
        passed = list(pool.map(lambda each: check(target, folder, each, f"-O{args.level}"), sources))
    print(f"{args.target}: {sum(passed)} of {len(passed)} passed or were skipped")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
