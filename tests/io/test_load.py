"""Many connections, bursts and a short soak."""
import contextlib
import os
import resource
import unittest

import servers
import soak
from needs import require_plain_build
from servers import eventually, resident_bytes


@contextlib.contextmanager
def connections(port, count):
    peers = []
    try:
        for _ in range(count):
            peers.append(servers.connect(port))
            servers.ask(peers[-1], b"x" * 64)
        yield peers
    finally:
        for peer in peers:
            servers.reset(peer)


class Load(unittest.TestCase):
    def setUp(self):
        require_plain_build()

    def test_ten_thousand_connections_on_one_thread(self):
        count, limit = 10000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        if limit < count + 100:
            self.skipTest(f"the descriptor limit is {limit}")
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))
        with servers.bench_echo("framed") as (server, port):
            before = resident_bytes(server)
            with connections(port, count) as peers:
                each = (resident_bytes(server) - before) / count
                for peer in peers:
                    servers.ask(peer, b"still there")
                self.assertEqual(1, len(os.listdir(f"/proc/{server.pid}/task")))
        print(f"{each:.0f} bytes for each idle connection")
        if not servers.is_sanitized():
            poll_handle = 160 if os.environ.get("COAX_BACKEND") == "libuv" else 0  # a uv_poll_t
            self.assertLess(each, 302 + poll_handle)

    @unittest.skipIf(servers.is_sanitized(), "ASan keeps freed memory")
    def test_memory_of_a_burst_goes_back(self):
        with servers.bench_echo("framed") as (server, port), connections(port, 400) as peers:
            before = resident_bytes(server)
            bodies = [bytes(size) for size in (3000, 12000, 60000, 500000)] * 100
            for peer, body in zip(peers, bodies):
                peer.sendall(servers.frame(body)[:-1])
            self.assertTrue(eventually(lambda: resident_bytes(server) > before + (50 << 20)))
            for peer, body in zip(peers, bodies):
                peer.sendall(b"\0")
                self.assertEqual(servers.frame(body + bytes(4)),
                                 servers.receive(peer, len(body) + 8))
            self.assertTrue(eventually(lambda: resident_bytes(server) < before + soak.SLACK))

    def test_short_soak(self):
        soak.soak(seconds=3, rounds=2)


if __name__ == "__main__":
    servers.main()
