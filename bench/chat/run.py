#!/usr/bin/env python3
"""Measures the chat server with chat-load: token logins, idle memory, and messages and posts."""
import contextlib
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import IO, Any, Iterator, cast

sys.path[:0] = [str(Path(__file__).resolve().parents[2] / folder) for folder in ("bench", "tests")]

import harness  # noqa: E402
import services  # type: ignore[import]  # noqa: E402

PARTS = ["logins", "idle", "messages"]
DATABASES = {"sqlite": "SQLite", "postgres": "PostgreSQL", "mysql": "MariaDB"}
# chat-load's scenario, users and rounds. Each pair is the same number of messages.
CASES = [("send", 100, 100, "Stored messages, 100 senders"),
         ("send", 1000, 10, "Stored messages, 1,000 senders"),
         ("room", 1000, 40, "Deliveries, room of 1,000"),
         ("room", 10000, 4, "Deliveries, room of 10,000")]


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
        return harness.proc_bytes(f"/proc/{self.process.pid}/status", "VmRSS")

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
            before = harness.cpu_seconds(self.process.pid)
            start.write("\n")
            figures = [json.loads(output.readline()) for _ in range(lines)]
            figures[0]["cpu_seconds"] = harness.cpu_seconds(self.process.pid) - before
        return figures


def logins(build: Path, rounds: int) -> None:
    with services.Postgres() as postgres, services.DelayProxy(postgres.port, 5, build) as proxy, \
            contextlib.closing(Server(build, postgres.url_at(proxy.port))) as server:
        samples = [server.measure("logins", 1000, lines=2) for _ in range(rounds)]
    ours, workers = (statistics.median(s[side]["seconds"] for s in samples) for side in (0, 1))
    harness.print_table([
        ["Elapsed ms", "chat-server", "4 blocking workers", "Gain"],
        ["1,000 token logins at once, PostgreSQL 5 ms away", harness.number(ours * 1000),
         harness.number(workers * 1000), harness.gain(workers / ours, 10)]])


def idle(server: Server) -> dict[str, str]:
    count = 10000
    time.sleep(0.3)
    before = server.memory()
    with server.load("idle", count):
        time.sleep(2)  # for the memory of the burst to go back
        each = (server.memory() - before) / count
    return {f"Bytes for each of {count:,} idle users; the target is 1,024":
            harness.marked(harness.number(each), each > 1024)}


def messages(server: Server, rounds: int) -> dict[str, str]:
    """The median run of each case, by its elapsed time."""
    figures = {}
    for scenario, users, repeats, title in CASES:
        runs = [server.measure(scenario, users, repeats)[0] for _ in range(rounds)]
        run = sorted(runs, key=lambda run: float(run["seconds"]))[(rounds - 1) // 2]
        figures[f"{title}: a second"] = harness.number(run["count"] / run["seconds"])
        figures[f"{title}: p50 and p99, ms"] = ", ".join(
            harness.number(run[name]) for name in ("p50_ms", "p99_ms"))
        figures[f"{title}: server CPU for each, µs"] = harness.number(
            run["cpu_seconds"] * 1e6 / run["count"])
    return figures


def main() -> None:
    parser = harness.suite_parser(__doc__, rounds=1)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--db", choices=DATABASES, action="append", help="for idle and messages")
    args = parser.parse_args()
    parts = args.only or PARTS
    if "logins" in parts:
        logins(args.build, args.rounds)
    if parts == ["logins"]:
        return
    columns = {}
    for kind in args.db or DATABASES:
        with database(kind) as url, contextlib.closing(Server(args.build, url)) as server:
            columns[DATABASES[kind]] = ((idle(server) if "idle" in parts else {}) |
                                        (messages(server, args.rounds) if "messages" in parts
                                         else {}))
    harness.print_table([["One server thread", *columns],
                         *([row, *(column[row] for column in columns.values())]
                           for row in next(iter(columns.values())))])


if __name__ == "__main__":
    main()
