#!/usr/bin/env python3
"""Measures the chat server with chat-load: token logins, idle memory, and messages and posts."""
import argparse
import contextlib
import importlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO, Any, Iterator, cast

ROOT = Path(__file__).resolve().parents[2]
sys.path += [str(ROOT / "bench"), str(ROOT / "tests")]
harness = importlib.import_module("harness")
services = importlib.import_module("services")

PARTS = ["logins", "idle", "messages"]
DATABASES = ["sqlite", "postgres", "mysql"]


@contextlib.contextmanager
def database(kind: str) -> Iterator[str]:
    """The tests' servers do not wait for the disk, but these do."""
    if kind == "sqlite":
        with tempfile.TemporaryDirectory() as folder:
            yield f"sqlite:{folder}/chat.db"
    elif kind == "postgres":
        with services.Postgres(settings=["--fsync=on", "--max_wal_size=1GB"]) as server:
            yield server.url
    else:
        with services.MariaDB(settings=["--innodb-flush-method=fsync", "--skip-debug-no-sync",
                                        "--innodb-log-file-size=96M",
                                        "--innodb-buffer-pool-size=128M"]) as server:
            yield server.url


class Server:
    """With default settings, and so on one thread."""

    def __init__(self, build: Path, url: str):
        self.programs = build / "examples"
        self.url = url
        self.process = subprocess.Popen(
            [self.programs / "chat-server", "--listen", "127.0.0.1:0", "--db", url],
            stdout=subprocess.PIPE, text=True)
        self.address = cast(IO[str], self.process.stdout).readline().split()[-1]

    def close(self) -> None:
        self.process.terminate()
        self.process.communicate()

    def memory(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) * 1024

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9

    @contextlib.contextmanager
    def load(self, scenario: str, *sizes: int) -> Iterator[tuple[IO[str], IO[str]]]:
        """Gives the tool's input and output, once it is ready to start."""
        command = [str(self.programs / "chat-load"), scenario, self.address, self.url]
        with subprocess.Popen([*command, *map(str, sizes)], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True, bufsize=1) as tool:
            assert tool.stdin and tool.stdout
            if tool.stdout.readline() != "ready\n":
                sys.exit("chat-load failed")
            yield tool.stdin, tool.stdout
        if tool.returncode:
            sys.exit("chat-load failed")

    def measure(self, scenario: str, *sizes: int, lines: int = 1) -> list[dict[str, Any]]:
        with self.load(scenario, *sizes) as (start, output):
            time.sleep(0.3)  # the logins' backlogs and presence are not part of it
            before = self.cpu_seconds()
            start.write("\n")
            figures = [json.loads(output.readline()) for _ in range(lines)]
            figures[0]["cpu_seconds"] = self.cpu_seconds() - before
        return figures


def logins(build: Path, runs: int) -> None:
    print("1,000 token logins at once, against PostgreSQL behind a 5 ms delay\n")
    table = [["Run", "chat-server, ms", "4 blocking workers, ms", "Times sooner"]]
    with services.Postgres() as postgres, services.DelayProxy(postgres.port, 5, build) as proxy, \
            contextlib.closing(Server(build, postgres.url_at(proxy.port))) as server:
        for run in range(runs):
            ours, workers = (f["seconds"] for f in server.measure("logins", 1000, lines=2))
            table.append([str(run + 1) if run else "1, on a new server",
                          *map(harness.number, [ours * 1000, workers * 1000, workers / ours])])
    harness.print_table(table)


def idle(build: Path, kinds: list[str]) -> None:
    count = 10000
    table = [[f"{count:,} idle users", "Growth of resident memory, bytes each"]]
    for kind in kinds:
        with database(kind) as url, contextlib.closing(Server(build, url)) as server:
            time.sleep(0.3)
            before = server.memory()
            with server.load("idle", count):
                time.sleep(3)  # for the memory of the burst to go back
                table.append([kind, harness.number((server.memory() - before) / count)])
    harness.print_table(table)


def messages(build: Path, kinds: list[str], runs: int) -> None:
    table = [["Median run", "Per second", "p50, ms", "p99, ms", "Server's CPU for each, us"]]
    cases = [("send", 100, 200, "stored messages, 100 senders"),
             ("send", 1000, 20, "stored messages, 1,000 senders"),
             ("room", 1000, 20, "deliveries, room of 1,000"),
             ("room", 10000, 4, "deliveries, room of 10,000")]
    for kind in kinds:
        with database(kind) as url, contextlib.closing(Server(build, url)) as server:
            for scenario, users, rounds, title in cases:
                results = [server.measure(scenario, users, rounds)[0] for _ in range(runs)]
                seconds = statistics.median_low(result["seconds"] for result in results)
                run = next(result for result in results if result["seconds"] == seconds)
                table.append([f"{kind}: {title}", *map(harness.number, [
                    run["count"] / seconds, run["p50_ms"], run["p99_ms"],
                    run["cpu_seconds"] * 1e6 / run["count"]])])
    harness.print_table(table)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--db", choices=DATABASES, action="append", help="for idle and messages")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    build, parts, kinds = args.build.resolve(), args.only or PARTS, args.db or DATABASES
    if "logins" in parts:
        logins(build, args.runs)
    if "idle" in parts:
        idle(build, kinds)
    if "messages" in parts:
        messages(build, kinds, args.runs)


if __name__ == "__main__":
    main()
