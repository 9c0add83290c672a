#!/usr/bin/env python3
"""PostgreSQL point queries, awaited and blocking, and the memory of a streamed result."""
import argparse
import statistics
import subprocess
import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[2] / folder) for folder in ("bench", "tests")]

from harness import ROOT, number, print_table  # noqa: E402
from services import DelayProxy, Postgres  # type: ignore[import]  # noqa: E402

TABLE = ("CREATE TABLE accounts AS SELECT id, 7 * id::int8 AS balance, md5(id::text) AS name"
         " FROM generate_series(1, 100000) id", "ALTER TABLE accounts ADD PRIMARY KEY (id)",
         "VACUUM ANALYZE accounts")


def compare(options: argparse.Namespace, name: str, url: str) -> list[str]:
    """The sides take turns, and each figure is a median."""
    workers = {"awaited": options.tasks, "blocking": 4}
    runs: dict[str, list[list[float]]] = {side: [] for side in workers}
    for _ in range(options.rounds):
        for side, count in workers.items():
            command = [options.build / f"bench/sql-{side}", url, str(count), str(options.seconds)]
            runs[side].append(list(map(float, subprocess.check_output(command).split())))
    rate, cpu, peer_rate, peer_cpu = (statistics.median(run[figure] for run in runs[side])
                                      for side in workers for figure in (0, 1))
    return [name, *map(number, (rate, peer_rate, rate / peer_rate, cpu, peer_cpu))]


def streaming_peak(build: Path, url: str, rows: int) -> str:
    """Looks just before the end, while unread output keeps the process alive."""
    query = "SELECT n, repeat('x', 100) FROM (SELECT generate_series(1, $1) n) numbers"
    with subprocess.Popen([build / "examples/sql", url, query, str(rows)],
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        for _ in range(rows - 2000):
            process.stdout.readline()
        status = Path(f"/proc/{process.pid}/status").read_text()
        assert len(process.stdout.readlines()) == 2000
    return number(int(status.split("VmHWM:")[1].split()[0]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--seconds", type=float, default=1, help="of each measurement")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with Postgres() as server, DelayProxy(server.port, 5, options.build) as proxy:
        for statement in TABLE:
            subprocess.run([options.build / "examples/sql", server.url, statement], check=True)
        print_table([["point queries", "coax, /s", "blocking, /s", "ratio", "coax, CPU µs",
                      "blocking, CPU µs"],
                     compare(options, "loopback", server.url),
                     compare(options, "5 ms away", server.url_at(proxy.port))])
        print_table([["rows streamed", "peak resident KiB"],
                     *([number(rows), streaming_peak(options.build, server.url, rows)]
                       for rows in (10_000, 1_000_000))])


if __name__ == "__main__":
    main()
