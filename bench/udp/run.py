#!/usr/bin/env python3
"""Compares UDP echo servers: microseconds of the server's CPU for each datagram.

The server and the load generator share one core, and neither preempts the other, so a burst arrives
whole. "By hand" blocks in recvmmsg and answers with sendmmsg, with no event loop."""
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness  # noqa: E402

DATAGRAMS = 16_000
LIBRARIES = ["libuv", "Asio"]


class Workload(NamedTuple):
    peers: int
    burst: int
    size: int


WORKLOADS = {
    "Ping-pong, 64 B": Workload(1, 1, 64),
    "Ping-pong, 1,400 B": Workload(1, 1, 1400),
    "32 peers, 64 B": Workload(32, 1, 64),
    "32 peers, 1,400 B": Workload(32, 1, 1400),
    "Bursts of 32, 64 B": Workload(1, 32, 64),
    "Bursts of 32, 1,400 B": Workload(1, 32, 1400),
}


def build_asio() -> Path:
    source, program = Path(__file__).with_name("asio.cpp"), harness.peers_build("udp") / "asio"
    if harness.is_stale(program, source):
        program.parent.mkdir(parents=True, exist_ok=True)
        harness.output("g++", "-std=c++20", "-O3", "-DNDEBUG", "-isystem",
                       harness.peers_env() / "include", source, "-o", program, "-pthread")
    return program


def measure(server: Path, load: Path, workload: Workload) -> list[float]:
    with subprocess.Popen([server], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            port = process.stdout.readline().strip().rpartition(":")[2]
            harness.output(load, port, *workload, 10)
            before = harness.cpu_seconds(process.pid)
            harness.output(load, port, *workload, DATAGRAMS // workload.peers // workload.burst)
            return [(harness.cpu_seconds(process.pid) - before) / DATAGRAMS * 1e6]
        finally:
            process.kill()


def main() -> None:
    args = harness.suite_parser(__doc__).parse_args()
    built = args.build / "bench"
    servers = {"coax": built / "udp-coax", "By hand": built / "udp-by-hand",
               "libuv": built / "udp-libuv", "Asio": build_asio()}
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    table = [["UDP echo, µs of CPU", *servers, "Gain"]]
    for title, workload in WORKLOADS.items():
        cpu = harness.medians(servers, args.rounds,
                              lambda name: measure(servers[name], built / "udp-load", workload))
        best = min(cpu[name][0] for name in LIBRARIES)
        table.append([title, *(harness.number(cpu[name][0]) for name in servers),
                      harness.gain(best / cpu["coax"][0])])
    harness.print_table(table)


if __name__ == "__main__":
    main()
