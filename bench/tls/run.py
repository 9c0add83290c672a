#!/usr/bin/env python3
"""Compares coax's TLS echo server with Asio's, on the same OpenSSL, and prints medians and ratios.

The server and the load generator each have one core. CPU is the server's, all threads included.
Boost comes from the system, or from the prefix that PEERS_ENV names."""
import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness  # noqa: E402


class Workload(NamedTuple):
    connections: int
    size: int
    mode: str = "keep"


WORKLOADS = {
    "echo-1k": Workload(1000, 1024),
    "small-1k": Workload(1000, 64),
    "echo-1": Workload(1, 1024),
    "record": Workload(100, 16384),
    "bulk": Workload(4, 1 << 20),
    "handshake": Workload(16, 64, "reconnect"),
}
MEMORY_WORKLOAD = "echo-1k"

Sample = dict[str, float]


def build_asio() -> Path:
    source = harness.ROOT / "bench" / "peers" / "tls" / "asio.cpp"
    program = harness.peers_build("tls") / "asio"
    if not program.exists() or program.stat().st_mtime < source.stat().st_mtime:
        program.parent.mkdir(parents=True, exist_ok=True)
        prefix = Path(os.environ.get("PEERS_ENV", harness.ROOT / "build" / "peers" / "env"))
        with tempfile.TemporaryDirectory() as only_boost:  # the prefix may have another OpenSSL
            Path(only_boost, "boost").symlink_to(prefix.resolve() / "include" / "boost")
            subprocess.run(["g++", "-std=c++20", "-O3", "-DNDEBUG", "-isystem", only_boost, source,
                            "-o", program, "-pthread", "-lssl", "-lcrypto"], check=True)
    return program


def measure(server: Path, workload: Workload, folder: str, args: argparse.Namespace) -> Sample:
    cores = sorted(os.sched_getaffinity(0))
    with subprocess.Popen(["taskset", "-c", str(cores[-1]), server, f"{folder}/server.pem"],
                          stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port = int(process.stdout.readline())
            load = [cores[0], args.build / "bench" / "tls-load", f"127.0.0.1:{port}",
                    f"{folder}/ca.crt", process.pid, workload.mode, workload.connections,
                    workload.size, args.milliseconds]
            counts = json.loads(subprocess.check_output(["taskset", "-c", *map(str, load)]))
        finally:
            process.kill()
    return {"CPU us/request": counts["cpu_ns"] / counts["echoes"] / 1e3,
            "requests/s": counts["echoes"] / counts["ns"] * 1e9,
            "KiB/idle connection": counts["idle_bytes"] / workload.connections / 1024}


def rows(title: str, samples: dict[str, list[Sample]]) -> list[list[str]]:
    lines = []
    for metric in samples["coax"][0]:
        if "idle" in metric and title != MEMORY_WORKLOAD:
            continue
        ours, theirs = (statistics.median(s[metric] for s in samples[n]) for n in ("coax", "asio"))
        lines.append([f"{title}: {metric}", *map(harness.number, (ours, theirs, ours / theirs))])
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=WORKLOADS, help=", ".join(WORKLOADS))
    parser.add_argument("--build", type=Path, default=harness.ROOT / "build")
    parser.add_argument("--milliseconds", type=int, default=1000, help="of each sample (1000)")
    parser.add_argument("--rounds", type=int, default=5, help="samples of each server (5)")
    parser.add_argument("--prepare", action="store_true", help="only build the peer")
    args = parser.parse_args()
    servers = {"coax": args.build / "bench" / "tls-echo", "asio": build_asio()}
    if args.prepare:
        return
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    table = [["TLS", "coax", "Asio", "coax / Asio"]]
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([harness.ROOT / "tests" / "tls" / "certificates.sh", folder], check=True)
        for title in args.workloads:
            samples: dict[str, list[Sample]] = {name: [] for name in servers}
            for round_ in range(args.rounds):
                for name in sorted(servers, reverse=bool(round_ % 2)):
                    samples[name].append(measure(servers[name], WORKLOADS[title], folder, args))
            table += rows(title, samples)
    harness.print_table(table)


if __name__ == "__main__":
    main()
