#!/usr/bin/env python3
"""Builds coax with each compiler, and its peers; prints the tables of docs/performance.md.

BUILD/bench keeps the samples and every peer's figures (micro.* and net.*), and the chart. The
chart in docs is replaced only by a run of all micro and net rows, with every peer, both compilers
and at least three rounds."""
import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import IO, Any

import chart
import harness
import tables

BENCH = harness.ROOT / "bench"
CONDA_PACKAGES = ["go=1.26", "libboost-headers=1.91", "libboost=1.91", "liburing"]
COMPILERS = ["gcc", "clang"]
CHART_ROUNDS_MIN = 3
# In these, all builds of coax take turns with the peers, which therefore run only once.
JOINT_PARTS = ["micro", "net"]
# Each of these measures one build of coax, and prints its own tables.
SUITES = {script.parent.name: script for script in sorted(BENCH.glob("*/run.py"))}
SUITES["translation"] = BENCH / "translation.py"


class Runner:
    def __init__(self, args: argparse.Namespace) -> None:
        self.args = args
        self.builds: dict[str, Path] = {name: args.build / f"by-{name}" for name in args.compilers}
        self.results: Path = args.build / "bench"
        self.peers: Path = args.build / "peers"
        self.toolchains = Path(os.environ.get("PEERS_ENV", self.peers / "env")).resolve()
        self.failures: list[str] = []
        self.is_rough = False

    def run(self, part: str, *command: str | Path, stdout: IO[str] = sys.stderr,
            **environment: str) -> None:
        environment |= {"PEERS_ENV": str(self.toolchains), "PEERS_BUILD": str(self.peers / part)}
        start = time.monotonic()
        sys.stdout.flush()
        if subprocess.run(command, env=os.environ | environment, stdout=stdout).returncode:
            self.failures.append(shlex.join(map(str, command)))
        print(f"{part} took {time.monotonic() - start:.0f} s", file=sys.stderr)

    def build_coax(self) -> None:
        for compiler, build in self.builds.items():
            for command in (["-S", str(harness.ROOT), "-B", str(build), "-DCOAX_BUILD_TESTS=OFF",
                             f"-DCMAKE_C_COMPILER={compiler}"],
                            ["--build", str(build), "--parallel", str(os.cpu_count())]):
                subprocess.run(["cmake", *command], stdout=sys.stderr, check=True)

    def install_toolchains(self) -> None:
        if self.toolchains.exists():
            return
        if not shutil.which("micromamba"):
            print("skip: without micromamba there is no recent Boost, Go or liburing for the peers",
                  file=sys.stderr)
            return
        self.run("env", "micromamba", "create", "--yes", "--quiet", "--prefix", self.toolchains,
                 "--override-channels", "--channel", "conda-forge", *CONDA_PACKAGES)

    def build_all(self) -> None:
        self.build_coax()
        self.install_toolchains()
        for part in JOINT_PARTS:
            if part in self.args.only:
                self.run(part, BENCH / "peers" / part / "build.sh")

    def measure(self, part: str, options: list[str]) -> Any:
        """Returns the JSON of bench/peers/PART/run.py."""
        samples = self.results / f"{part}.json"
        if not self.args.replay:
            samples.unlink(missing_ok=True)
            for name in ("rounds", "workload", "lock"):
                if value := getattr(self.args, name):
                    options = [*options, f"--{name}={value}"]
            with samples.with_suffix(".md").open("w") as details:
                self.run(part, BENCH / "peers" / part / "run.py", *options, "--json", samples,
                         stdout=details)
        if not samples.exists():
            sys.exit(f"{part} has measured nothing")
        result = json.loads(samples.read_text())
        self.failures += result["failures"]
        self.is_rough |= result["rounds"] < CHART_ROUNDS_MIN
        return result

    def micro(self) -> tables.Table:
        # The two programs of a build have different rows, and so share a column.
        options = [f"--program=coax-{compiler}:{program}={build / 'bench' / program}"
                   for compiler, build in self.builds.items() for program in ("micro", "channels")]
        return {label: {name.partition(":")[0]: cell["median"]
                        for name, cell in row["programs"].items()}
                for label, row in self.measure("micro", options)["rows"].items()}

    def net(self) -> tables.Table:
        if not (self.peers / "net" / "loadgen").exists():
            print("skip net: the load generator was not built", file=sys.stderr)
            return {}
        core = max(os.sched_getaffinity(0))
        options = [f"--cpus={core},{core}", "--seconds=0.4"]
        for compiler, build in self.builds.items():
            echo = shlex.quote(str(build / "bench" / "echo"))
            options += [f"--server=coax-{compiler}={echo}",
                        f"--server=on-epoll-{compiler}=env COAX_BACKEND=epoll {echo}"]
        table = {}
        for label, servers in self.measure("net", options)["medians"].items():
            metric = "rss_bytes_per_conn" if label == "idle" else "cpu_us_per_request"
            table[label] = {name: medians[metric] for name, medians in servers.items()}
        return table

    def draw(self, micro: tables.Table, net: tables.Table) -> None:
        drawn = self.results / "performance.svg"
        chart.draw(tables.gains(micro, net), drawn)
        if not self.failures and not self.is_rough and tables.is_complete(micro, net, COMPILERS):
            drawn = Path(shutil.copy(drawn, harness.ROOT / "docs"))
        print(f"the chart is {drawn}", file=sys.stderr)

    def joint_parts(self) -> None:
        self.results.mkdir(parents=True, exist_ok=True)
        micro = self.micro() if "micro" in self.args.only else {}
        tables.print_micro(micro, self.args.compilers)
        net = self.net() if "net" in self.args.only else {}
        tables.print_net(net, self.args.compilers)
        if tables.gains(micro, net):
            tables.print_not_ahead(micro, net)
            self.draw(micro, net)

    def suite(self, name: str) -> None:
        for compiler, build in self.builds.items():
            print(f"## {name}, {compiler}\n")
            with harness.locked(self.args.lock):
                self.run(name, SUITES[name], "--build", build, stdout=sys.stdout, COAX_CC=compiler)


def parse_arguments() -> argparse.Namespace:
    def names(text: str) -> list[str]:
        return text.split(",")

    parts = [*JOINT_PARTS, *SUITES]
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("--build", type=lambda text: Path(text).resolve(), default=harness.ROOT / "build")
    add("--rounds", type=int, default=5, help="of micro and net (5)")
    add("--only", type=names, default=parts, metavar="PART,...", help=", ".join(parts))
    add("--workload", metavar="NAME,...", help="rows of micro, or of net")
    add("--compilers", type=names, default=COMPILERS, metavar="NAME,...",
        help="each builds coax in BUILD/by-NAME (gcc,clang)")
    add("--lock", metavar="FILE", help="hold flock(2) on FILE while timing")
    step = parser.add_mutually_exclusive_group().add_argument
    step("--prepare", action="store_true", help="only build")
    step("--no-build", action="store_true", help="use coax and the peers as they were built")
    step("--replay", action="store_true", help="only print and draw the last micro and net run")
    args = parser.parse_args()
    for name in set(args.only) - set(parts):
        parser.error(f"--only {name}: choose from {', '.join(parts)}")
    if args.workload and args.only not in (["micro"], ["net"]):
        parser.error("--workload needs --only micro or --only net")
    return args


def main() -> int:
    args = parse_arguments()
    runner = Runner(args)
    if not args.no_build and not args.replay:
        runner.build_all()
    if not args.prepare:
        runner.joint_parts()
        for name in SUITES:
            if name in args.only and not args.replay:
                runner.suite(name)
    for failure in runner.failures:
        print("FAILED:", failure, file=sys.stderr)
    return 1 if runner.failures else 0


if __name__ == "__main__":
    sys.exit(main())
