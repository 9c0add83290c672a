#!/usr/bin/env python3
"""Checks that servers follow the contract in the cases that the timed workloads do not reach."""
import argparse
import random
import socket
import struct
import sys
import threading
import time
from typing import Callable, Iterator

import run

Case = tuple[str, Callable[[int], None]]  # a title, and a check that takes the port


def connect(port: int) -> socket.socket:
    s = socket.create_connection(("127.0.0.1", port), timeout=10)
    s.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return s


def exchange(port: int, pieces: list[bytes], expected: bytes, gap: float = 0,
             stall: float = 0) -> None:
    """Sends the pieces and half-closes; the server must answer `expected`, then close."""
    def send() -> None:
        for piece in pieces:
            s.sendall(piece)
            if gap:
                time.sleep(gap)
        s.shutdown(socket.SHUT_WR)

    with connect(port) as s:
        sender = threading.Thread(target=send, daemon=True)
        sender.start()
        time.sleep(stall)
        got = b"".join(iter(lambda: s.recv(1 << 20), b""))
        sender.join()
    if got != expected:
        raise run.Failure(f"wrong reply ({len(got)} bytes, expected {len(expected)})")


def reset(port: int, data: bytes) -> None:
    with connect(port) as s:
        s.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        s.sendall(data)


def too_long(port: int) -> None:
    with connect(port) as s:
        s.sendall(struct.pack(">I", (1 << 20) + 1))
        if s.recv(1):
            raise run.Failure("answered")


def frame(body: bytes) -> bytes:
    return struct.pack(">I", len(body)) + body


def streams(framed: bool, sizes: list[int]) -> tuple[bytes, bytes]:
    """Returns requests of these sizes, and the replies to them."""
    bodies = [random.randbytes(n) for n in sizes]
    if not framed:
        return b"".join(bodies), b"".join(bodies)
    replies = (frame(body + struct.pack(">I", sum(body))) for body in bodies)
    return b"".join(map(frame, bodies)), b"".join(replies)


def cases(framed: bool) -> Iterator[Case]:
    small, small_reply = streams(framed, [0, 1, 5, 0, 9])
    mixed, mixed_reply = streams(framed, random.choices(range(9000), k=200))
    large, large_reply = streams(framed, [1 << 20])
    single_bytes = [bytes([b]) for b in small]

    yield "reset in mid-stream", lambda port: reset(port, mixed[:50000])
    yield "data and FIN together", lambda port: exchange(port, [small], small_reply)
    yield "byte by byte", lambda port: exchange(port, single_bytes, small_reply, gap=0.001)
    yield "mixed sizes", lambda port: exchange(port, [mixed], mixed_reply)
    yield ("1 MiB messages, late reader",
           lambda port: exchange(port, [large] * 24, large_reply * 24, stall=0.15))
    if framed:
        yield "truncated frame", lambda port: exchange(port, [small + b"\0\0\0\5ab"], small_reply)
        yield "frame too long", too_long


def verdict(command: list[str], mode: str, threads: int, tests: list[Case]) -> str:
    title = "start"
    try:
        with run.started(command, mode, threads=threads) as (_, port):
            for title, test in tests:
                test(port)
    except (run.Failure, OSError) as error:
        return f"FAILED: {title}: {error}"
    return "ok"


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    run.add_server_options(parser)
    args = parser.parse_args()
    tests, failed = {mode: list(cases(mode == "framed")) for mode in ("raw", "framed")}, False
    for name, server in run.servers(args.server, args.only).items():
        for mode, argument in server.modes.items():
            for threads in (1, 2):
                result = verdict(server.command, argument, threads, tests[mode])
                failed |= result != "ok"
                print(f"{name} {argument} {threads}: {result}")
    return failed


if __name__ == "__main__":
    sys.exit(main())
