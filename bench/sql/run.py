#!/usr/bin/env python3
"""The SQL clients beside their libraries' blocking calls, and the memory of a streamed result."""
import argparse
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[2] / folder) for folder in ("bench", "tests")]

import harness  # noqa: E402
from services import DelayProxy, MariaDB, Postgres  # type: ignore[import]  # noqa: E402

PARTS = ["target", "postgres", "sqlite", "mysql"]
# Those of drivers.c.
WORKLOADS = {"alone": "point query, 1 task", "crowd": "point query, 1,000 tasks",
             "text": "point query that compares text, 1 task",
             "writes": "write in a transaction, 1,000 tasks", "whole": "row of a whole result",
             "streamed": "row of a stream"}
TABLE = ("CREATE TABLE accounts AS SELECT id, 7 * id::int8 AS balance, md5(id::text) AS name"
         " FROM generate_series(1, 100000) id", "ALTER TABLE accounts ADD PRIMARY KEY (id)",
         "VACUUM ANALYZE accounts")


def line(name: str, ours: float, peer: float, target: float = 1) -> list[str]:
    return [name, harness.number(ours), harness.number(peer), harness.gain(peer / ours, target)]


def point_queries(options: argparse.Namespace, name: str, url: str, target: float) -> list[str]:
    workers = {"awaited": options.tasks, "blocking": 4}
    rates = harness.medians(workers, options.rounds, lambda side: harness.numbers(
        options.build / f"bench/sql-{side}", url, workers[side], options.seconds))
    return line(name, 1e9 / rates["awaited"][0], 1e9 / rates["blocking"][0], target)


def drivers(options: argparse.Namespace, database: str, url: str, *names: str) -> list[list[str]]:
    output = harness.output(options.build / "bench/sql-drivers", url, options.rounds, *names)
    samples = [text.split() for text in output.splitlines()]
    return [line(f"{database}: {WORKLOADS[name]}",
                 *(statistics.median(float(s[side]) for s in samples if s[0] == name)
                   for side in (1, 2))) for name in names]


def streaming_peak(build: Path, url: str, rows: int) -> str:
    """Looks just before the end, while unread output keeps the process alive."""
    query = "SELECT n, repeat('x', 100) FROM (SELECT generate_series(1, $1) n) numbers"
    with subprocess.Popen([build / "examples/sql", url, query, str(rows)],
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        for _ in range(rows - 2000):
            process.stdout.readline()
        peak = harness.proc_bytes(f"/proc/{process.pid}/status", "VmHWM")
        assert len(process.stdout.readlines()) == 2000
    return f"{harness.number(peak / 1e6)} MB"


def main() -> None:
    parser = harness.suite_parser(__doc__, rounds=3)
    parser.add_argument("--only", choices=PARTS, action="append")
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=0.5, help="of a target's measurement")
    options = parser.parse_args()
    parts = options.only or PARTS
    table = [["Elapsed ns for each", "coax", "Blocking", "Gain"]]
    with Postgres(settings=["--max_wal_size=1GB"]) as server:
        if "target" in parts:
            for statement in TABLE:
                harness.output(options.build / "examples/sql", server.url, statement)
            name = f"PostgreSQL: point query, {options.tasks:,} tasks against 4 threads"
            table.append(point_queries(options, name, server.url, 2))
            with DelayProxy(server.port, 5, options.build) as proxy:
                table.append(point_queries(options, "The same, 5 ms away",
                                           server.url_at(proxy.port), 20))
        if "postgres" in parts:
            table += drivers(options, "PostgreSQL", server.url, "alone", "text", "writes", "whole")
        few, many = (streaming_peak(options.build, server.url, rows) for rows in (10**4, 10**6))
    reads = "alone", "crowd", "whole", "streamed"
    if "sqlite" in parts:
        with tempfile.TemporaryDirectory() as folder:
            table += drivers(options, "SQLite", f"sqlite:{folder}/bench.db", *reads)
    if "mysql" in parts:
        with MariaDB(settings=["--innodb-buffer-pool-size=128M"]) as server:
            table += drivers(options, "MariaDB", server.url + "?ssl-mode=disabled", *reads)
    harness.print_table(table)
    print("Unless a row says otherwise, the blocking side is one connection of the same library.",
          f"Streaming 10,000 rows peaks at {few}, and 1,000,000 at {many}.\n", sep="\n")


if __name__ == "__main__":
    main()
