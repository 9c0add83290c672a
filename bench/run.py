#!/usr/bin/env python3
"""Builds the peers, runs every benchmark once, and prints coax's ratios. Details are kept as JSON
in the build directory."""
import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import harness

BENCH = harness.ROOT / "bench"
CONDA_PACKAGES = ["go=1.26", "libboost-headers=1.91", "libboost=1.91", "liburing"]
LIBRARIES = ["asio", "tokio", "go", "fiber", "rayon", "tbb", "omp"]
# Each folder of these has a run.py that prints its own ratios.
SUITES = sorted(script.parent.name for script in BENCH.glob("*/run.py"))
CPP20 = ["cpp-gcc", "cpp-clang"]

Figures = dict[str, float]  # by program; lower is better
Table = dict[str, Figures]  # by row


class Runner:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.build: Path = args.build.resolve()
        self.toolchains = Path(os.environ.get("PEERS_ENV", self.build / "peers" / "env"))
        self.lock = ["--lock", args.lock] if args.lock else []
        self.failed = False

    def run(self, suite: str, *command: str | Path) -> None:
        environment = {"PEERS_ENV": str(self.toolchains),
                       "PEERS_BUILD": str(self.build / "peers" / suite)}
        if subprocess.run(command, env=os.environ | environment).returncode:
            self.failed = True

    def install_toolchains(self) -> None:
        if self.toolchains.exists():
            return
        if not shutil.which("micromamba"):
            print("skip: without micromamba there is no recent Boost, Go or liburing for the peers")
            return
        self.run("", "micromamba", "create", "--yes", "--quiet", "--prefix", self.toolchains,
                 "--override-channels", "--channel", "conda-forge", *CONDA_PACKAGES)

    def build_peers(self, suite: str) -> None:
        if not self.args.no_peer_build:
            self.run(suite, BENCH / "peers" / suite / "build.sh")

    def measure(self, suite: str, *options: str) -> Path:
        results = self.build / "bench" / f"{suite}.json"
        results.unlink(missing_ok=True)
        if self.args.workload:
            options += ("--workload", self.args.workload)
        self.run(suite, BENCH / "peers" / suite / "run.py", *options, *self.lock,
                 "--rounds", str(self.args.rounds), "--json", results)
        return results if results.exists() else sys.exit(f"{suite} measured nothing")

    def micro(self) -> Table:
        self.build_peers("micro")
        programs = [f"--program=coax={self.build / 'bench' / 'channels'}"]
        for compiler in self.args.compilers.split(","):
            program = self.build / "bench" / f"micro-{compiler}"
            subprocess.run([self.build / "coaxcc", "--launch", compiler, "-O2",
                            "-falign-functions=64", BENCH / "micro.c", "-o", program], check=True)
            programs.append(f"--program=coax-{compiler}={program}")
        rows = json.loads(self.measure("micro", *programs).read_text())["rows"]
        return {label: {name: cell["median"] for name, cell in row["programs"].items()}
                for label, row in rows.items()}

    def net(self) -> Table:
        self.build_peers("net")
        if not (self.build / "peers" / "net" / "loadgen").exists():
            print("skip net: the load generator was not built")
            return {}
        echo = shlex.quote(str(self.build / "bench" / "echo"))
        core = max(os.sched_getaffinity(0))
        results = self.measure("net", f"--server=coax={echo}", f"--cpus={core},{core}",
                               f"--server=coax-epoll=env COAX_BACKEND=epoll {echo}",
                               "--seconds=0.4")
        table = {}
        for label, servers in json.loads(results.read_text())["medians"].items():
            metric = "rss_bytes_per_conn" if label == "idle" else "cpu_us_per_request"
            table[label] = {name: medians[metric] for name, medians in servers.items()}
        return table

    def translation(self) -> None:
        self.run("", BENCH / "translation.py", "--build", self.build, *self.lock,
                 "--rounds", str(self.args.rounds))

    def suite(self, name: str) -> None:
        print(f"## {name}\n", flush=True)
        with harness.locked(self.args.lock):
            self.run(name, BENCH / name / "run.py", "--build", self.build)


def cost(figures: Figures, ours: str, floor: str) -> str:
    return f"{figures[ours] / figures[floor]:.2f}x" if figures.get(floor, 0) > 0 else ""


def gain(figures: Figures, ours: str, peers: list[str]) -> str:
    present = sorted((name for name in peers if name in figures), key=figures.__getitem__)
    if not present or figures[ours] <= 0:
        return ""
    return f"{figures[present[0]] / figures[ours]:.2f}x" + f" ({present[0]})" * (len(peers) > 1)


def print_ratios(unit: str, table: Table, floors: list[str], peers: dict[str, list[str]]) -> None:
    lines = [["row", "program", unit, *(f"cost against {name}" for name in floors),
              *(f"gain on {name}" for name in peers)]]
    for label, figures in table.items():
        for ours in sorted(name for name in figures if name.startswith("coax")):
            lines.append([label, ours, harness.number(figures[ours]),
                          *(cost(figures, ours, floor) for floor in floors),
                          *(gain(figures, ours, group) for group in peers.values())])
    if table:
        harness.print_table(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=harness.ROOT / "build")
    parser.add_argument("--only", choices=["micro", "net", "translation", *SUITES])
    parser.add_argument("--workload", metavar="NAME,...", help="with --only micro or net")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--compilers", default="gcc,clang", help="for bench/micro.c (gcc,clang)")
    parser.add_argument("--no-peer-build", action="store_true", help="use the peers built earlier")
    parser.add_argument("--lock", metavar="FILE", help="hold flock(2) on FILE while timing")
    args = parser.parse_args()

    runner = Runner(args)
    runner.install_toolchains()
    micro = runner.micro() if args.only in (None, "micro") else {}
    net = runner.net() if args.only in (None, "net") else {}
    if args.only in (None, "translation"):
        runner.translation()
    for name in SUITES:
        if args.only in (None, name):
            runner.suite(name)

    if micro or net:
        print("Cost is coax's figure over the other's; gain is the other's over coax's.\n")
    print_ratios("ns (park bytes: B)", micro, ["c"],
                 {"best library": LIBRARIES, "Tokio": ["tokio"], "C++20": CPP20})
    print_ratios("CPU us (idle: B)", net, ["epoll", "uring"],
                 {"best library": LIBRARIES, "libuv": ["libuv"]})
    return 1 if runner.failed else 0


if __name__ == "__main__":
    sys.exit(main())
