#!/usr/bin/env python3
"""Runs the network benchmark and prints medians as Markdown. See README.md."""
import argparse
import contextlib
import fnmatch
import json
import os
import platform
import select
import shlex
import signal
import socket
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Any, Callable, Iterator, NamedTuple, TypeVar

sys.path.insert(0, str(Path(__file__).resolve().parents[2]))
import harness  # noqa: E402

BUILD = harness.peers_build("net")
PEERS = ["epoll", "uring", "libuv", "asio", "tokio", "go"]
PLAIN = ["asio", "tokio", "go"]
PLAIN_WORKLOADS = ["framed-d1", "framed-d16", "idle"]
WORKLOADS: dict[str, dict[str, float]] = {  # arguments of loadgen
    "raw-1": dict(size=1024, conns=1),
    "raw-100": dict(size=1024, conns=100),
    "raw-1k": dict(size=1024, conns=1000),
    "raw-10k": dict(size=1024, conns=10000, warmup=0.4),
    "stream": dict(size=65536, conns=4, window=4),
    "framed-d1": dict(framed=1, size=64, conns=100),
    "framed-d16": dict(framed=1, size=64, conns=100, depth=16),
    "paced": dict(framed=1, size=64, conns=10000, rate=5, warmup=0.4),
    "churn": dict(framed=1, size=64, conns=32, churn=1),
    "idle": dict(framed=1, size=64, conns=10000, idle=1, seconds=0.1),
}
DISTURBED = 0.03  # share of the window in which another process or the hypervisor had a core

Record = dict[str, Any]  # a JSON object
T = TypeVar("T")


class Server(NamedTuple):
    command: list[str]
    modes: dict[str, str]  # the MODE argument for each mode of the contract that it serves


class Failure(Exception):
    pass


def servers(extra: list[str], only: list[str]) -> dict[str, Server]:
    both = {"raw": "raw", "framed": "framed"}
    found = {n: Server([str(BUILD / n)], both) for n in PEERS}
    found |= {n + "-plain": Server([str(BUILD / n)], {"framed": "framed-plain"}) for n in PLAIN}
    for name in [n for n, server in found.items() if not os.path.exists(server.command[0])]:
        print(f"skipped {name}: not built", file=sys.stderr)
        del found[name]
    for item in extra:
        name, _, command = item.partition("=")
        if not command:
            sys.exit(f"--server wants NAME=COMMAND, not {item!r}")
        found[name] = Server([command] if os.path.exists(command) else shlex.split(command), both)
    return choose(found, only, "server")


def choose(table: dict[str, T], patterns: list[str], what: str) -> dict[str, T]:
    patterns = [p for group in patterns for p in group.split(",")] or ["*"]
    for p in patterns:
        if not fnmatch.filter(table, p):
            sys.exit(f"no {what} matches {p!r}; there are: {', '.join(table)}")
    return {k: v for k, v in table.items() if any(fnmatch.fnmatch(k, p) for p in patterns)}


def pin(cpu: int | None) -> Callable[[], None] | None:
    if cpu is None:
        return None
    cpus = {cpu}
    return lambda: os.sched_setaffinity(0, cpus)


@contextlib.contextmanager
def started(command: list[str], mode: str, cpu: int | None = None,
            threads: int | None = None) -> Iterator[tuple["subprocess.Popen[bytes]", int]]:
    """Starts a server on a free loopback port and yields (process, port)."""
    with socket.socket() as s:
        s.bind(("127.0.0.1", 0))
        port = s.getsockname()[1]
    argv = command + [str(port), mode] + ([str(threads)] if threads else [])
    with subprocess.Popen(argv, stdout=subprocess.PIPE, preexec_fn=pin(cpu)) as p:
        try:
            assert p.stdout
            ready = select.select([p.stdout], [], [], 10)[0]
            if not ready or b"listening" not in os.read(p.stdout.fileno(), 4096):
                raise Failure('the server did not print "listening"')
            yield p, port
            if p.poll() is not None:
                raise Failure(f"the server exited with status {p.returncode}")
        finally:
            p.kill()


def generate_load(options: dict[str, float], cpu: int) -> Record:
    argv = [str(BUILD / "loadgen")] + [f"{k}={v}" for k, v in options.items()]
    try:
        done = subprocess.run(argv, capture_output=True, text=True, preexec_fn=pin(cpu),
                              timeout=options["seconds"] + 30)
    except subprocess.TimeoutExpired:
        raise Failure("the generator timed out") from None
    if done.returncode:
        raise Failure(done.stderr.strip() or f"the generator exited with status {done.returncode}")
    return dict(json.loads(done.stdout))


def measure(server: Server, title: str, seconds: float, cpus: list[int]) -> Record:
    workload, shared = WORKLOADS[title], cpus[0] == cpus[1]
    with started(server.command, server.modes[mode_of(title)], cpus[0]) as (process, port):
        s = generate_load({"seconds": seconds, **workload, "port": port, "pid": process.pid,
                           "core": cpus[0], "sleep": int(shared)}, cpus[1])
    s["rss_bytes_per_conn"] = (s["rss_after_kib"] - s["rss_before_kib"]) * 1024 / workload["conns"]
    s["disturbance"] = 0
    if s["requests"]:
        s["rps"] = s["requests"] / s["seconds"]
        s["cpu_us_per_request"] = s["server_cpu_ns"] / 1e3 / s["requests"]
        s["cpu_percent"] = s["server_cpu_ns"] / 1e7 / s["seconds"]
        if not shared:
            # A server's threads also wait for each other, so count only time it did not use itself.
            foreign = min(s["server_waited"], 1 - s["core_idle"] - s["cpu_percent"] / 100)
            s["disturbance"] = max(s["stolen"], s["generator_waited"], foreign)
    return s


def mode_of(title: str) -> str:
    return "framed" if WORKLOADS[title].get("framed") else "raw"


def medians_of(group: list[Record]) -> Record:
    """Leaves out disturbed samples if three others remain."""
    clean = [s for s in group if s["disturbance"] <= DISTURBED]
    group = clean if len(clean) >= 3 else group
    metrics = [k for k in group[0] if k not in ("workload", "server", "round")]
    row = {k: statistics.median(s[k] for s in group) for k in metrics}
    for k in ("rps", "cpu_us_per_request", "p99_us", "rss_bytes_per_conn"):
        if k in row:
            row[k + "_range"] = [min(s[k] for s in group), max(s[k] for s in group)]
    user, system = (sum(s[f"server_{k}_ticks"] for s in group) for k in ("user", "sys"))
    row["user_percent"] = 100 * user / max(1, user + system)
    row["rounds"] = len(group)
    row["disturbed_rounds"] = sum(s["disturbance"] > DISTURBED for s in group)
    return row


def summarize(samples: list[Record]) -> dict[str, dict[str, Record]]:
    """{workload: {server: {metric: median}}}"""
    groups: dict[str, dict[str, list[Record]]] = {}
    for s in samples:
        groups.setdefault(s["workload"], {}).setdefault(s["server"], []).append(s)
    return {workload: {server: medians_of(group) for server, group in by_server.items()}
            for workload, by_server in groups.items()}


def cells(workload: str, row: Record) -> dict[str, str]:
    def ranged(key: str, scale: int = 1) -> str:
        median, low, high = (harness.number(x / scale) for x in (row[key], *row[key + "_range"]))
        return f"{median} ({low}-{high})"

    common = {"peak MiB": f"{row['rss_peak_kib'] / 1024:.1f}", "n": str(row["rounds"])}
    if workload == "idle":
        return {"RSS bytes/connection": ranged("rss_bytes_per_conn"), **common}
    return {
        "k req/s": ranged("rps", 1000),
        "CPU us/req": ranged("cpu_us_per_request"),
        "CPU %": f"{row['cpu_percent']:.0f}",
        "user %": f"{row['user_percent']:.0f}",
        "gen %": f"{100 * row['generator_busy']:.0f}",
        "p50 us": harness.number(row["p50_us"]),
        "p99 us": harness.number(row["p99_us"]),
        **common,
    }


def report(medians: dict[str, dict[str, Record]]) -> None:
    for workload, rows in medians.items():
        table = {name + "*" * bool(row["disturbed_rounds"]): cells(workload, row)
                 for name, row in rows.items()}
        heading = [workload, *next(iter(table.values()))]
        harness.print_table([heading, *([name, *line.values()] for name, line in table.items())])


def measure_undisturbed(server: Server, title: str, cpus: list[int],
                        args: argparse.Namespace) -> Record:
    for _ in range(1 + args.retries):
        sample = measure(server, title, args.seconds, cpus)
        if sample["disturbance"] <= DISTURBED:
            break
    return sample


def take_turns(chosen: dict[str, Server], title: str, round_: int, args: argparse.Namespace,
               result: Record) -> None:
    names = [name for name in chosen if title in PLAIN_WORKLOADS or not name.endswith("-plain")]
    for name in harness.rotated(names, round_):
        try:
            sample = measure_undisturbed(chosen[name], title, result["cpus"], args)
            result["samples"].append({"workload": title, "server": name, "round": round_, **sample})
        except Failure as failure:
            result["failures"].append(f"{name} on {title}: {failure}")
            print("FAILED:", result["failures"][-1], file=sys.stderr)


def benchmark(args: argparse.Namespace) -> Record:
    chosen, titles = servers(args.server, args.only), choose(WORKLOADS, args.workload, "workload")
    last_two = sorted(os.sched_getaffinity(0), reverse=True)[:2]
    cpus = [int(c) for c in args.cpus.split(",")] if args.cpus else last_two
    if len(cpus) != 2:
        sys.exit("needs two cores, or --cpus N,N")
    if not (BUILD / "loadgen").exists():
        sys.exit(f"no loadgen in {BUILD}: run build.sh")
    harness.raise_descriptor_limit()
    result = {"kernel": platform.release(), "cpus": cpus, "rounds": args.rounds, "failures": [],
              "samples": []}
    for round_ in range(args.rounds):
        for title in titles:
            print(f"round {round_ + 1}/{args.rounds}: {title}", file=sys.stderr)
            with harness.locked(args.lock):
                take_turns(chosen, title, round_, args, result)
            save(result, args.json)
    return result


def save(result: Record, path: str | None) -> None:
    if path and path != "-":
        Path(path).write_text(json.dumps(result))


def pooled(paths: list[str]) -> Record:
    runs = [json.loads(Path(path).read_text()) for path in paths]
    return {**runs[0], **{k: [x for run in runs for x in run[k]] for k in ("samples", "failures")}}


def add_server_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--server", action="append", default=[], metavar="NAME=COMMAND",
                        help="add a server")
    parser.add_argument("--only", action="append", default=[], metavar="NAMES",
                        help="servers (commas, wildcards)")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add_server_options(parser)
    add = parser.add_argument
    add("--workload", action="append", default=[], metavar="NAMES", help=", ".join(WORKLOADS))
    add("--seconds", type=float, default=1, help="timed window per sample (1)")
    add("--rounds", type=int, default=5, help="samples per server and workload (5)")
    add("--retries", type=int, default=2, help="repeats of a sample that was disturbed (2)")
    add("--cpus", metavar="SERVER,GENERATOR", help="cores; the same one twice shares it")
    add("--lock", metavar="FILE", help="flock FILE while the servers take turns on a workload")
    add("--json", metavar="FILE", nargs="?", const="-",
        help="write samples and medians (to stdout without FILE)")
    add("--from-json", metavar="FILE", nargs="+", help="pool earlier runs; measure nothing")
    return parser


def main() -> None:
    args = make_parser().parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # unwind, so that the server is stopped
    result = pooled(args.from_json) if args.from_json else benchmark(args)
    result["medians"] = summarize(result["samples"])
    save(result, args.json)
    if args.json == "-":
        json.dump(result, sys.stdout)
    else:
        report(result["medians"])
    if result["failures"]:
        sys.exit("FAILED:\n  " + "\n  ".join(result["failures"]))


if __name__ == "__main__":
    main()
