"""Runs mysql.c against a real server, whose defaults are the unsafe ones."""
import os
import socket
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from needs import report_missing
from sandbox import BUILD, COAXCC, ROOT
from services import HOST, MariaDB

PASSWORD = "p@ss:wörd/?"
UNSAFE = ["--sql-mode=", "--autocommit=0", "--local-infile=1", "--character-set-server=latin1",
          "--init-connect=SET NAMES latin1", "--skip-character-set-client-handshake"]
GREETING_START = b"\x0a10.11.0\0" + bytes(13)


class Mysql(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        if not (BUILD / "lib/libcoax-mysql.a").exists():
            report_missing("libmariadb-dev")
        cls.server = cls.enterClassContext(MariaDB(PASSWORD, tls=True, settings=UNSAFE))
        cls.server.run("mariadb", "--no-defaults", f"--socket={cls.server.socket_path}", "-ucoax",
                       f"-p{PASSWORD}", "-e", "ALTER DATABASE coax CHARACTER SET utf8mb4")
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        for variant in "sanitized", "tsan":
            subprocess.run([COAXCC, "-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE",
                            f"-I{ROOT}/tests", f"@{BUILD}/includes.rsp", ROOT / "tests/mysql/mysql.c",
                            f"@{BUILD}/tests/{variant}.rsp", "-lcoax-mysql", "-o",
                            cls.folder / variant], check=True)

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
        self.assertEqual("plain", self.open(f"{self.server.url_at(1)}?socket={self.server.socket_path}"))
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

    def test_tls_is_not_given_up(self):
        with socket.create_server((HOST, 0)) as listener:
            threading.Thread(target=greet_and_stall, args=(listener, 0x8201), daemon=True).start()
            url = self.server.url_at(listener.getsockname()[1]) + "?ssl-mode=verify_identity"
            self.assertRegex(self.open(url), "^ENOTCONN: .*does not support")

    def test_stalled_handshakes_time_out(self):
        for capabilities in None, 0x8a01:
            with socket.create_server((HOST, 0)) as listener:
                threading.Thread(target=greet_and_stall, args=(listener, capabilities),
                                 daemon=True).start()
                url = self.server.url_at(listener.getsockname()[1])
                self.assertRegex(self.open(url, TIMEOUT_MS="200"), "^ETIMEDOUT")


def greet_and_stall(listener, capabilities):
    """A server that says hello, if it has capabilities (0x800 is TLS), and then nothing."""
    with listener.accept()[0] as client:
        if capabilities:
            greeting = GREETING_START + capabilities.to_bytes(2, "little") + bytes(16) + b"x" * 13
            client.sendall(len(greeting).to_bytes(4, "little") + greeting)
        while client.recv(4096):
            pass
