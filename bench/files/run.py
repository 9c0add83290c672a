#!/usr/bin/env python3
"""Times file calls and streams beside libuv, Tokio and the plain calls that would block a loop.

  read, write    at scattered offsets of a 64 MiB file; sync is a write and an fsync
  scan, append   in sequence, through a stream; each library may buffer
  print          the same writes, but each must be in the kernel on return, as for redirected output
  lines          read and split a file; the blocking program uses getline
  copy           a file to an empty one; the blocking program uses copy_file_range
  relay          one TCP connection to another; the blocking program uses splice"""
import os
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))
import harness  # noqa: E402

HERE = Path(__file__).resolve().parent
KIB, MIB = 1 << 10, 1 << 20
FILE_SIZE = 64 * MIB
SOURCE, SINK = 100, 101  # as in job.h
OPERATIONS = {"libuv": {"read", "write", "sync", "stat", "open", "scan", "append", "print", "copy"},
              "Tokio": {"scan", "append", "print", "lines", "copy", "relay"}}


class Workload(NamedTuple):
    operation: str
    size: int
    steps: int
    tasks: int = 1
    is_cached: bool = True


WORKLOADS = {
    "Read 4 KiB, cached": Workload("read", 4 * KIB, 4000),
    "Read 4 KiB from the disk, 32 tasks": Workload("read", 4 * KIB, 2048, 32, False),
    "Write 4 KiB": Workload("write", 4 * KIB, 2000),
    "Write 4 KiB and sync": Workload("sync", 4 * KIB, 64),
    "Open and close": Workload("open", 1, 1000),
    "Stream: read 64 KiB": Workload("scan", 64 * KIB, 1024),
    "Stream: write 64 B": Workload("append", 64, 200_000),
    "Stream: write 1 MiB": Workload("append", MIB, 32),
    "Redirected output: write 64 B": Workload("print", 64, 2000),
    "Read a line of 64 B": Workload("lines", 64, MIB),
    "Copy 1 MiB, file to file": Workload("copy", MIB, 64),
    "Copy 1 MiB, TCP to TCP": Workload("relay", MIB, 256),
}
MORE_WORKLOADS = {
    "Read 1 MiB, cached": Workload("read", MIB, 64),
    "Read 4 KiB from the disk": Workload("read", 4 * KIB, 512, 1, False),
    "Write 4 KiB, 32 tasks": Workload("write", 4 * KIB, 4096, 32),
    "Write 1 MiB": Workload("write", MIB, 32),
    "Stat": Workload("stat", 1, 2000),
    "Stream: read 64 B": Workload("scan", 64, MIB),
    "Stream: read 64 KiB from the disk": Workload("scan", 64 * KIB, 512, 1, False),
    "Stream: write 16 KiB": Workload("append", 16 * KIB, 2048),
    "Read a line of 8 B": Workload("lines", 8, 8 * MIB),
    "Read a line of 64 KiB": Workload("lines", 64 * KIB, 1024),
}
STEPS_OF_UNBUFFERED_LIBUV = 2000


def fill(path: Path, workload: Workload) -> None:
    line = b"x" * (workload.size - 1) + b"\n" if workload.operation == "lines" else b"x"
    path.write_bytes(line * (FILE_SIZE // len(line)))


def connect(descriptor: int) -> socket.socket:
    """Leaves the other end at that number."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        near = socket.create_connection(listener.getsockname())
        with listener.accept()[0] as far:
            os.dup2(far.fileno(), descriptor)
    return near


def feed(source: socket.socket, path: Path, size: int) -> None:
    with source, path.open("rb") as file:
        for _ in range(size // FILE_SIZE):
            source.sendfile(file, 0)


def drain(sink: socket.socket) -> None:
    buffer = bytearray(MIB)
    with sink:
        while sink.recv_into(buffer, 0, socket.MSG_TRUNC):
            pass


def relay(command: list[str], path: Path, size: int) -> bytes:
    with ThreadPoolExecutor() as pool:
        pool.submit(feed, connect(SOURCE), path, size)
        pool.submit(drain, connect(SINK))
        try:
            return subprocess.check_output(command, pass_fds=[SOURCE, SINK])
        finally:
            os.closerange(SOURCE, SINK + 1)


def measure(name: str, program: Path, workload: Workload, path: Path) -> list[float]:
    steps = workload.steps
    if name == "libuv" and workload.size < KIB:
        steps = min(steps, STEPS_OF_UNBUFFERED_LIBUV)
    with path.open("rb") as file, tempfile.NamedTemporaryFile(dir=path.parent) as copy:
        os.fsync(file.fileno())
        if not workload.is_cached:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        command = [str(word) for word in (program, workload.operation, workload.size, steps,
                                          workload.tasks, path, copy.name)]
        if workload.operation == "relay":
            return [int(relay(command, path, workload.size * steps)) / steps]
        return [int(subprocess.check_output(command)) / steps]


def main() -> None:
    parser = harness.suite_parser(__doc__)
    parser.add_argument("--folder", default="/var/tmp", help="on the disk to time (/var/tmp)")
    parser.add_argument("--rows", metavar="TEXT", help="of all there are, those with this in them")
    args = parser.parse_args()
    built = args.build / "bench"
    programs = {"coax": built / "files-coax", "Blocking": built / "files-blocking",
                "libuv": built / "files-libuv"}
    if tokio := harness.build_rust(HERE, "files", harness.peers_build("files")):
        programs["Tokio"] = tokio
    workloads = WORKLOADS if args.rows is None else {
        title: workload for title, workload in (WORKLOADS | MORE_WORKLOADS).items()
        if args.rows in title}

    table = [["Files and streams, ns", *programs, "Gain"]]
    with tempfile.NamedTemporaryFile(dir=args.folder) as file:
        path = Path(file.name)
        for title, workload in workloads.items():
            fill(path, workload)
            names = [name for name in programs
                     if name not in OPERATIONS or workload.operation in OPERATIONS[name]]
            ns = harness.medians(names, args.rounds,
                                 lambda name: measure(name, programs[name], workload, path))
            peers = [ns[name][0] for name in names if name in OPERATIONS]
            table.append([title, *(harness.number(ns[n][0]) if n in ns else "" for n in programs),
                          harness.gain(min(peers) / ns["coax"][0]) if peers else ""])
    harness.print_table(table)


if __name__ == "__main__":
    main()
