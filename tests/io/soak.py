#!/usr/bin/env python3
"""soak.py [SECONDS]: mistreats examples/framed, whose memory and descriptors must stay flat."""
import contextlib
import random
import struct
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import servers
from servers import connect, frame, receive

BYTES = random.Random(0).randbytes(1 << 20)
SLACK = 3 << 20


def some_body(chance):
    return BYTES[:chance.randrange(chance.choice([100, 100, 10000, 300000]))]


def behave(peer, chance):
    for _ in range(5):
        servers.ask(peer, some_body(chance))


def reset_in_mid_frame(peer, chance):
    request = frame(some_body(chance))
    peer.sendall(request[:chance.randrange(len(request))])
    servers.reset(peer)


def send_and_never_read(peer, chance):
    peer.settimeout(0.3)
    with contextlib.suppress(TimeoutError):
        peer.sendall(frame(BYTES[:chance.choice([1000, 1 << 20])]) * 12)
    time.sleep(0.3)
    servers.reset(peer)


def stall_in_mid_frame(peer, chance):
    peer.sendall(frame(BYTES)[:chance.randrange(100000)])
    time.sleep(0.3)


def send_byte_by_byte(peer, chance):
    body = BYTES[:chance.randrange(40)]
    for byte in frame(body):
        peer.sendall(bytes([byte]))
        time.sleep(0.002)
    assert receive(peer, len(body) + 8) == servers.reply_to(body), "wrong reply"


def send_an_oversized_frame(peer, chance):
    peer.sendall(struct.pack(">I", chance.randrange((1 << 20) + 1, 1 << 32)))
    assert receive(peer) == b"", "an oversized frame was answered"


CLIENTS = [behave, behave, reset_in_mid_frame, send_and_never_read, stall_in_mid_frame,
           send_byte_by_byte, send_an_oversized_frame]


def repeat(client, port, seed, until):
    chance, connections = random.Random(seed), 0
    while time.monotonic() < until:
        with connect(port) as peer:
            client(peer, chance)
        connections += 1
        time.sleep(0.02)
    return connections


def mistreat(port, seconds, first_seed):
    until = time.monotonic() + seconds
    with ThreadPoolExecutor(len(CLIENTS)) as pool:
        runs = [pool.submit(repeat, client, port, seed, until)
                for seed, client in enumerate(CLIENTS, first_seed)]
        return sum(run.result() for run in runs)


def soak(seconds, rounds):
    with servers.example("framed") as (server, port), connect(port) as bystander:
        servers.ask(bystander, b"before")
        descriptors, limit = servers.descriptors(server), servers.resident_bytes(server) + SLACK
        for number in range(rounds):
            connections = mistreat(port, seconds / rounds, number * len(CLIENTS))
            assert servers.eventually(lambda: servers.descriptors(server) == descriptors)
            if not servers.is_sanitized():
                assert servers.eventually(lambda: servers.resident_bytes(server) <= limit)
            print(f"round {number + 1}: {connections} connections, then "
                  f"{servers.resident_bytes(server) >> 10} KiB resident", flush=True)
        servers.ask(bystander, b"after")
        bystander.close()
        server.terminate()
        assert server.wait(servers.PATIENCE) == 0


if __name__ == "__main__":
    soak(float(sys.argv[1]) if len(sys.argv) > 1 else 600, rounds=10)
