"""Starts the project's servers on loopback, and speaks their protocols."""
import contextlib
import os
import socket
import struct
import subprocess
import sys
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("COAX_BUILD", ROOT / "build"))
PATIENCE = 20


@contextlib.contextmanager
def running(program, *arguments, **options):
    command = [BUILD / program, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def example(name, *arguments):
    """Yields (process, port) for an example that takes an address first."""
    with running("examples/" + name, "127.0.0.1:0", *arguments,
                 stderr=subprocess.DEVNULL) as process:
        yield process, int(process.stdout.readline().rpartition(":")[2])


@contextlib.contextmanager
def bench_echo(mode):
    with socket.socket() as reservation:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        port = reservation.getsockname()[1]
        with running("bench/echo", port, mode) as process:
            assert process.stdout.readline() == "listening\n"
            yield process, port


def connect(port):
    peer = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return peer


def reset(peer):
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    peer.close()


def receive(peer, size=sys.maxsize):
    """Reads that many bytes, or to the end."""
    received = bytearray()
    while len(received) < size and (more := peer.recv(min(size - len(received), 1 << 20))):
        received += more
    return bytes(received)


def frame(body):
    return struct.pack(">I", len(body)) + body


def reply_to(body):
    return frame(body + struct.pack(">I", sum(body)))


def ask(peer, body):
    peer.sendall(frame(body))
    assert receive(peer, len(body) + 8) == reply_to(body), "wrong reply"


def resident_bytes(process):
    text = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
    return int(text.partition("Rss:")[2].split()[0]) * 1024


def descriptors(process):
    return len(os.listdir(f"/proc/{process.pid}/fd"))


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True


def is_sanitized():
    """ASan keeps freed memory, so the size of such a build's processes says nothing."""
    return b"__asan_init" in (BUILD / "bench/echo").read_bytes()


def main():
    with running("examples/framed", "127.0.0.1:0", stderr=subprocess.STDOUT) as probe:
        if "cannot start" in probe.stdout.readline():
            sys.exit(77)
    unittest.main()
