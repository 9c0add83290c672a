"""The examples and bench/echo, as programs."""
import contextlib
import os
import random
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import servers
from needs import require, require_plain_build
from servers import BUILD, PATIENCE, ROOT, connect, eventually, receive


def is_listening(process):
    table = Path("/proc/net/tcp").read_text().splitlines()[1:]
    listeners = {f"socket:[{row[9]}]" for row in map(str.split, table) if row[3] == "0A"}
    with contextlib.suppress(FileNotFoundError):
        descriptors = Path(f"/proc/{process.pid}/fd").iterdir()
        return any(os.readlink(descriptor) in listeners for descriptor in descriptors)
    return False


def echo_client(*arguments):
    return subprocess.run([BUILD / "examples/echo-client", *arguments], capture_output=True,
                          text=True, timeout=PATIENCE)


def send_and_finish(peer, data):
    peer.sendall(data)
    peer.shutdown(socket.SHUT_WR)


class Echo(unittest.TestCase):
    def test_serves_its_client_and_a_long_stream(self):
        with servers.running("examples/echo") as server:
            self.assertTrue(eventually(lambda: is_listening(server)), "is port 7000 taken?")
            done = echo_client()
            self.assertEqual(0, done.returncode, done.stderr)
            self.assertIn('got "goodbye" back', done.stdout)
            data = random.randbytes(3 << 20)
            with connect(7000) as peer, ThreadPoolExecutor() as pool:
                pool.submit(send_and_finish, peer, data)
                self.assertEqual(data, receive(peer))

    def test_client_fails_when_refused(self):
        with socket.socket() as unused:
            unused.bind(("127.0.0.1", 0))
            done = echo_client(f"127.0.0.1:{unused.getsockname()[1]}")
        self.assertEqual(1, done.returncode)
        self.assertIn("refused", done.stderr)

    def test_client_fails_on_a_wrong_echo(self):
        with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
            client = pool.submit(echo_client, f"127.0.0.1:{listener.getsockname()[1]}")
            with listener.accept()[0] as peer:
                peer.sendall(b"HELLO")
                self.assertIn("Bad message", client.result().stderr)


class Framed(unittest.TestCase):
    def test_answers_however_requests_are_cut(self):
        bodies = [b"", b"\xff" * 5, random.randbytes(1 << 20), b"end"]
        with servers.example("framed") as (_, port), connect(port) as peer:
            for byte in servers.frame(b"slow"):
                peer.sendall(bytes([byte]))
                time.sleep(0.001)
            self.assertEqual(servers.reply_to(b"slow"), receive(peer, 12))
            with ThreadPoolExecutor() as pool:
                pool.submit(send_and_finish, peer, b"".join(map(servers.frame, bodies)))
                self.assertEqual(b"".join(map(servers.reply_to, bodies)), receive(peer))

    def test_drops_only_the_peer_whose_frame_is_too_long(self):
        with servers.example("framed") as (_, port), connect(port) as good, connect(port) as bad:
            bad.sendall(struct.pack(">I", (1 << 20) + 1))
            self.assertEqual(b"", receive(bad))
            servers.ask(good, b"hello")

    def test_restarts_at_once_after_being_killed(self):
        with servers.example("framed") as (_, port), connect(port) as peer:
            servers.ask(peer, b"hello")
        with servers.running("examples/framed", f"127.0.0.1:{port}") as successor:
            self.assertIn("listening", successor.stdout.readline())

    def test_ends_on_ctrl_c(self):
        with servers.example("framed") as (server, port):
            with connect(port) as peer:
                servers.ask(peer, b"hello")
            server.send_signal(signal.SIGINT)
            self.assertEqual(0, server.wait(PATIENCE))

    @unittest.skipIf(servers.is_sanitized(), "Valgrind cannot run a sanitized build")
    def test_is_clean_and_hears_signals_under_valgrind(self):
        require_plain_build()
        require("valgrind")
        # Valgrind 3.19 cannot read clang's debugging information.
        program = Path(self.enterContext(tempfile.TemporaryDirectory()), "framed")
        subprocess.run(["strip", "-g", "-o", program, BUILD / "examples/framed"], check=True)
        command = ["valgrind", "-q", "--leak-check=full", program, "127.0.0.1:0"]
        server = subprocess.Popen(command, env={**os.environ, "COAX_BACKEND": ""}, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(server.kill)
        with connect(int(server.stdout.readline().rpartition(":")[2])) as peer:
            servers.ask(peer, bytes(100000))
            server.terminate()
            self.assertTrue(eventually(lambda: not is_listening(server)))
        self.assertEqual("", server.communicate(timeout=PATIENCE)[1])
        self.assertEqual(0, server.returncode)


class Proxy(unittest.TestCase):
    def start(self, idle=60, grace=60):
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.settimeout(PATIENCE)
        target = f"127.0.0.1:{listener.getsockname()[1]}"
        self.proxy, self.port = self.enterContext(servers.example("proxy", target, idle, grace))
        self.client = self.enterContext(connect(self.port))
        self.server = self.enterContext(listener.accept()[0])
        self.server.settimeout(PATIENCE)

    def pass_on(self, sender, receiver):
        sender.sendall(b"x")
        self.assertEqual(b"x", receive(receiver, 1))

    def test_half_close(self):
        self.start()
        request, reply = random.randbytes(8 << 20), random.randbytes(8 << 20)
        with ThreadPoolExecutor() as pool:
            pool.submit(send_and_finish, self.client, request)
            self.assertEqual(request, receive(self.server))
            pool.submit(send_and_finish, self.server, reply)
            self.assertEqual(reply, receive(self.client))

    def chat_past_the_idle_time(self, idle):
        """Returns when the last byte was sent; or None if a stall came to that time itself."""
        last_sent = time.monotonic()
        try:
            self.start(idle=idle)
            for ends in (self.client, self.server), (self.server, self.client):
                for _ in range(8):
                    time.sleep(idle / 6)
                    now = time.monotonic()
                    self.pass_on(*ends)
                    last_sent = now
        except (AssertionError, OSError):
            if time.monotonic() - last_sent < idle:
                raise
            return None
        return last_sent

    def test_either_direction_resets_the_idle_timeout(self):
        for idle in 0.6, 3, 6:
            if last_sent := self.chat_past_the_idle_time(idle):
                break
        self.assertIsNotNone(last_sent)
        self.assertEqual(b"", receive(self.client))
        self.assertEqual(b"", receive(self.server))
        self.assertGreaterEqual(time.monotonic() - last_sent, idle)

    def test_a_reset_on_one_side_ends_the_other(self):
        self.start()
        servers.reset(self.server)
        self.assertEqual(b"", receive(self.client))

    def test_shutdown_lets_connections_finish(self):
        self.start()
        self.proxy.terminate()
        self.assertTrue(eventually(lambda: not is_listening(self.proxy)))
        self.pass_on(self.client, self.server)
        self.client.close()
        self.server.close()
        self.assertEqual(0, self.proxy.wait(PATIENCE))

    def test_shutdown_cancels_after_the_grace_period(self):
        self.start(grace=0.2)
        self.proxy.terminate()
        self.assertEqual(b"", receive(self.client))
        self.assertEqual(0, self.proxy.wait(PATIENCE))


class BenchEcho(unittest.TestCase):
    def test_follows_the_contract_of_the_peers(self):
        program = BUILD / "bench/echo"
        done = subprocess.run([sys.executable, ROOT / "bench/peers/net/check.py",
                               f"--server=flat={program}", f"--server=nested='{program}' --nested",
                               "--only=flat,nested"], capture_output=True, text=True)
        self.assertEqual(0, done.returncode, done.stdout + done.stderr)
        self.assertEqual(8, done.stdout.count(": ok"))


if __name__ == "__main__":
    servers.main()
