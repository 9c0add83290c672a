#!/usr/bin/env python3
"""Compares installed single-file libraries, run by the drivers in libraries/, with their async
forms under every compiler and level. Exits with 1 unless all agree."""
import argparse
import subprocess
import sys
from pathlib import Path

from compare import CONFIGURATIONS, HERE, Program, Tester

DRIVERS = HERE / "libraries"
NAMES = sorted(driver.stem for driver in DRIVERS.glob("*.c"))
DENSITY = 0.08


def flatten(name, folder):
    """Returns the driver and its library as one file without macros, and without clang's
    intrinsics, which gcc could not read."""
    opening, marker = '#include "common.h"\n', "end_of_common"
    text = subprocess.check_output(["clang", "-w", "-E", "-P", "-U__SSE2__", f"-I{DRIVERS}", "-"],
                                   input=f'{opening}{marker}\n#include "{name}.c"\n'.encode())
    path = folder / "original.c"
    path.write_bytes(opening.encode() + text.partition(marker.encode())[2])
    return Program(path, [f"-I{DRIVERS}", "-ffp-contract=off"], [], DENSITY)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coaxcc", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=NAMES)
    parser.add_argument("--first-seed", type=int, default=0)
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    tester = Tester(args.coaxcc.resolve(), args.folder.resolve())
    for name in args.names:
        program = flatten(name, tester.folder)
        for seed, configuration in enumerate(CONFIGURATIONS, args.first_seed):
            verdict = tester.compare(program, configuration, seed)
            print(name, *configuration, verdict, flush=True)
            if verdict.outcome != "agreed":
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
