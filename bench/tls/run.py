#!/usr/bin/env python3
"""Compares coax's TLS server with Asio's, on the same OpenSSL, and with Go's, which has its own
cryptography. All use X25519, an ECDSA P-256 certificate and AES-128-GCM.

The server and the load generator share one core. CPU is the server's, all threads included."""
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness  # noqa: E402

PEERS = harness.ROOT / "bench" / "peers" / "tls"


class Workload(NamedTuple):
    mode: str
    connections: int
    size: int


WORKLOADS = {
    "Echo 1 KiB, 1 connection": Workload("echo", 1, 1024),
    "Echo 1 KiB, 1,000 connections": Workload("echo", 1000, 1024),
    "Echo 1 MiB": Workload("echo", 4, 1 << 20),
    "Receive 1 MiB": Workload("take", 1, 1 << 20),
    "Send 1 MiB": Workload("give", 1, 1 << 20),
    "Handshake": Workload("reconnect", 16, 64),
}
MEMORY_WORKLOAD = "Echo 1 KiB, 1,000 connections"


def build_asio() -> Path:
    source, program = PEERS / "asio.cpp", harness.peers_build("tls") / "asio"
    if harness.is_stale(program, source):
        program.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as only_boost:  # the prefix may have another OpenSSL
            Path(only_boost, "boost").symlink_to(harness.peers_env() / "include" / "boost")
            harness.output("g++", "-std=c++20", "-O3", "-DNDEBUG", "-isystem", only_boost, source,
                           "-o", program, "-pthread", "-lssl", "-lcrypto")
    return program


def measure(server: Path, load: Path, workload: Workload, folder: str, ms: int) -> list[float]:
    """Returns microseconds of CPU for a request, and KiB for an idle connection."""
    mode = "echo" if workload.mode == "reconnect" else workload.mode
    with subprocess.Popen([server, f"{folder}/server.pem", mode],
                          stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            address = f"127.0.0.1:{int(process.stdout.readline())}"
            idle_bytes, requests, cpu_ns = harness.numbers(
                load, address, f"{folder}/ca.crt", process.pid,
                *workload, ms)
        finally:
            process.kill()
    return [cpu_ns / requests / 1e3, idle_bytes / workload.connections / 1024]


def row(title: str, figures: dict[str, float]) -> list[str]:
    best = min(figure for name, figure in figures.items() if name != "coax")
    return [title, *map(harness.number, figures.values()),
            *(harness.gain(peer / figures["coax"]) for peer in (figures["Asio"], best))]


def main() -> None:
    parser = harness.suite_parser(__doc__, rounds=3)
    parser.add_argument("--rows", metavar="TEXT", default="", help="those with this in them")
    parser.add_argument("--milliseconds", type=int, default=200, help="of each sample (200)")
    args = parser.parse_args()
    servers = {"coax": args.build / "bench" / "tls-echo", "Asio": build_asio()}
    if go := harness.build_go(PEERS, harness.peers_build("tls")):
        servers["Go"] = go
    harness.raise_descriptor_limit()
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    load = args.build / "bench" / "tls-load"
    table = [["TLS server, µs of CPU", *servers, "Gain on Asio", "Gain"]]
    with tempfile.TemporaryDirectory() as folder:
        harness.output(harness.ROOT / "tests" / "tls" / "certificates.sh", folder)
        for title, workload in WORKLOADS.items():
            if args.rows not in title:
                continue
            medians = harness.medians(servers, args.rounds, lambda name: measure(
                servers[name], load, workload, folder, args.milliseconds))
            table.append(row(title, {name: medians[name][0] for name in servers}))
            if title == MEMORY_WORKLOAD:
                table.append(row("KiB for each of those, idle",
                                 {name: medians[name][1] for name in servers}))
    harness.print_table(table)


if __name__ == "__main__":
    main()
