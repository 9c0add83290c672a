"""Runs mysql.c against a real server, whose defaults are the unsafe ones."""
import contextlib
import os
import queue
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

from needs import report_missing
from sandbox import BUILD, COAXCC, ROOT
from services import HOST, MariaDB

PASSWORD = "p@ss:wörd/?"
UNSAFE = ["--sql-mode=", "--autocommit=0", "--local-infile=1", "--character-set-server=latin1",
          "--init-connect=SET NAMES latin1", "--skip-character-set-client-handshake"]


class Mysql(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if not (BUILD / "lib/libcoax-mysql.a").exists():
            report_missing("libmariadb-dev")
        settings = [*UNSAFE, "--ssl-ca=../server.crt"]
        cls.server = cls.enterClassContext(MariaDB(PASSWORD, tls=True, settings=settings))
        cls.server.run("mariadb", "--no-defaults", f"--socket={cls.server.socket_path}", "-ucoax",
                       f"-p{PASSWORD}", "-e", "ALTER DATABASE coax CHARACTER SET utf8mb4;"
                       "CREATE USER bearer REQUIRE X509")
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for variant in "sanitized", "tsan":
            subprocess.run([COAXCC, "-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE",
                            f"-I{ROOT}/tests", f"@{BUILD}/includes.rsp",
                            ROOT / "tests/mysql/mysql.c", f"@{BUILD}/tests/{variant}.rsp", "-O0",
                            "-lcoax-mysql", "-o", cls.folder / variant], check=True)

    def run_program(self, mode, url, variant="sanitized", **environment):
        done = subprocess.run([self.folder / variant, mode, url], capture_output=True, text=True,
                              env=os.environ | environment, timeout=120)
        self.assertEqual((0, ""), (done.returncode, done.stderr), done.stdout)
        self.assertNotIn("wörd", done.stdout)
        return done.stdout.strip()

    def open(self, url, **environment):
        return self.run_program("open", url, **environment)

    def test_plain(self):
        self.run_program("all", self.server.url + "?ssl-mode=disabled", COAX_BACKEND="epoll")

    def test_over_tls(self):
        self.run_program("all", f"{self.server.url}?ssl-ca={self.server.ca_file}")

    def test_threads(self):
        self.run_program("all", self.server.url, "tsan")

    def test_urls(self):
        url = self.server.url
        self.assertEqual("encrypted", self.open(url))
        self.assertEqual("plain", self.open(url + "?ssl-mode=DISABLED"))
        self.assertEqual("plain", self.open(f"{url}?socket={self.server.socket_path}"))
        self.assertEqual("encrypted", self.open(url.removesuffix("/coax")))
        self.assertRegex(self.open(url.replace("p%40", "q%40")), "^EACCES: Access denied")
        self.assertRegex(self.open(url + "x"), "^ENOTCONN: Unknown database")
        for bad in "?sslmode=required", "?ssl-mode=yes", "?ssl-ca=%zz":
            self.assertRegex(self.open(url + bad), "^EINVAL: bad MySQL URL")

    def test_certificates(self):
        url, trusted = self.server.url, f"?ssl-ca={self.server.ca_file}"
        self.assertEqual("encrypted", self.open(url + "?ssl-mode=required"))
        self.assertEqual("encrypted", self.open(url.replace(HOST, "localhost") + trusted))
        self.assertRegex(self.open(url + "?ssl-mode=verify_identity"), "^ENOTCONN: .*self.signed")
        # It leads to an address that the certificate has, but is not a name that it has.
        self.assertRegex(self.open(url.replace(HOST, "other.localhost") + trusted),
                         "^ENOTCONN: .*(certificate|ostname)")

    def test_client_certificate(self):
        url = f"mysql://bearer@{HOST}:{self.server.port}"
        self.assertRegex(self.open(url), "^EACCES")
        self.assertEqual("encrypted", self.open(
            f"{url}?ssl-cert={self.server.ca_file}&ssl-key={self.server.key_file}"))

    def open_mock(self, steps, options="", **environment):
        """Against a server that takes these steps, and then says nothing more."""
        def serve():
            with listener.accept()[0] as client, contextlib.suppress(OSError):
                for step in steps:
                    client = step(client) or client
                while client.recv(4096):
                    pass

        with socket.create_server((HOST, 0)) as listener:
            threading.Thread(target=serve, daemon=True).start()
            return self.open(self.server.url_at(listener.getsockname()[1]) + options, **environment)

    def shake_hands(self, client):
        client.recv(36, socket.MSG_WAITALL)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.server.ca_file, self.server.key_file)
        return context.wrap_socket(client, server_side=True)

    def test_tls_is_not_given_up(self):
        for mode, cause in ("verify_identity", "does not support"), ("required", "TLS is required"):
            for pause in 0, 0.02:
                logins = queue.Queue()
                steps = [greeting(has_tls=False, pause=pause), record_login(logins)]
                self.assertRegex(self.open_mock(steps, f"?ssl-mode={mode}"), cause)
                self.assertNotIn(b"coax", logins.get(timeout=60))

    def test_stalled_logins_time_out(self):
        for steps in [], [greeting(has_tls=True)], [greeting(has_tls=True), self.shake_hands]:
            self.assertRegex(self.open_mock(steps, TIMEOUT_MS="300"), "^ETIMEDOUT")


def record_login(logins):
    def record(client):
        received = b""
        with contextlib.suppress(ConnectionResetError):
            received = client.recv(4096)
        logins.put(received)
    return record


def packet(number, body):
    return len(body).to_bytes(3, "little") + bytes([number]) + body


def greeting(has_tls, pause=0):
    capabilities = 0x8209 | (0x800 if has_tls else 0)
    body = b"\x0a10.11.0\0" + bytes(13) + capabilities.to_bytes(2, "little") + bytes(16) + b"x" * 13

    def send(client):
        client.sendall(packet(0, body)[:9])
        time.sleep(pause)
        client.sendall(packet(0, body)[9:])
    return send
