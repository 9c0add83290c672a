"""tls-cat against `openssl s_server`, and the manual's server against `openssl s_client`."""
import contextlib
import os
import re
import shutil
import socket
import ssl
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

import needs

HERE = Path(__file__).resolve().parent
TLS_CAT = Path(os.environ["COAX_BUILD"]) / "examples" / "tls-cat"
VERSIONS = ["-tls1_2", "-tls1_3"]


def setUpModule():
    needs.require("openssl")
    folder = tempfile.mkdtemp()
    unittest.addModuleCleanup(shutil.rmtree, folder)
    subprocess.run([HERE / "certificates.sh", folder], check=True)
    os.chdir(folder)


@contextlib.contextmanager
def listening(*command):
    """Yields the address that the server prints."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield next(m[0] for line in server.stdout if (m := re.search(r"127.0.0.1:\d+", line)))
        finally:
            server.kill()


def s_server(*options, certificate="server.pem"):
    return listening("openssl", "s_server", "-accept", "127.0.0.1:0", "-cert", certificate,
                     *options)


@contextlib.contextmanager
def python_server(handler):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("server.pem")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)

        def serve():
            with context.wrap_socket(listener.accept()[0], server_side=True) as peer:
                handler(peer)

        thread = threading.Thread(target=serve)
        thread.start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"
        thread.join()


def tls_cat(*arguments, **options):
    if "stdin" not in options:
        options.setdefault("input", b"hello\n")
    return subprocess.run([TLS_CAT, *arguments], capture_output=True, timeout=30, **options)


class Client(unittest.TestCase):
    def check_output(self, expected, done):
        self.assertEqual((0, b""), (done.returncode, done.stderr))
        self.assertEqual(expected, done.stdout)

    def check_failure(self, cause, done):
        self.assertEqual(1, done.returncode)
        self.assertIn(cause, done.stderr.decode())

    def test_many_lines_from_a_file(self):
        lines = [f"{i:0900}".encode() for i in range(500)]
        Path("lines").write_bytes(b"".join(line + b"\n" for line in lines))
        for version in VERSIONS:
            with self.subTest(version), s_server("-rev", version) as address, open("lines") as file:
                self.check_output(b"".join(line[::-1] + b"\n" for line in lines),
                                  tls_cat("--ca", "ca.crt", address, stdin=file))

    def test_names_the_server(self):
        with s_server("-rev", "-servername", "localhost", "-cert2", "server.pem", "-key2",
                      "server.key", certificate="stranger.pem") as address:
            by_name = address.replace("127.0.0.1", "localhost")
            self.check_output(b"olleh\n", tls_cat("--ca", "ca.crt", by_name))
            self.check_failure("self-signed", tls_cat("--ca", "ca.crt", address))

    def test_trusts_the_system_by_default(self):
        with s_server("-rev") as address:
            self.check_failure("unknown issuer", tls_cat(address))
            system = {**os.environ, "SSL_CERT_FILE": "ca.crt"}
            self.check_output(b"olleh\n", tls_cat(address, env=system))
            done = tls_cat("--ca", "stranger.crt", address, env=system)
            self.check_failure("unknown issuer", done)

    def test_ca_file_as_an_editor_saves_it(self):
        path = Path("my cä.crt")
        path.write_bytes(b"\xef\xbb\xbf" + Path("ca.crt").read_bytes().replace(b"\n", b"\r\n"))
        with s_server("-rev") as address:
            self.check_output(b"olleh\n", tls_cat("--ca", path, address))

    def test_gives_the_cause(self):
        for cause, pem, options in [
            ("has expired", "expired.pem", []),
            ("does not match the host", "wildcard.pem", ["-cert_chain", "middle.crt"]),
            ("client certificate is required", "server.pem", ["-Verify", "1"]),
            ("No TLS version", "server.pem", ["-tls1_1", "-cipher", "ALL:@SECLEVEL=0"]),
        ]:
            with self.subTest(cause), s_server("-rev", *options, certificate=pem) as address:
                self.check_failure(cause, tls_cat("--ca", "ca.crt", address))
        self.check_failure("absent: No such file", tls_cat("--ca", "absent", "127.0.0.1:1"))
        self.check_failure("usage", tls_cat())
        self.check_failure("expected HOST:PORT", tls_cat("localhost"))

    def test_blames_its_own_input_and_output(self):
        for redirection, cause in [("<&-", "standard input: Bad file descriptor"),
                                   (">&-", "standard output: Bad file descriptor"),
                                   (">/dev/full", "standard output: No space left")]:
            with self.subTest(redirection), s_server("-rev") as address:
                command = ["sh", "-c", f'"$0" --ca ca.crt {address} {redirection}', TLS_CAT]
                self.check_failure(cause, subprocess.run(command, input=b"hello\n",
                                                         capture_output=True, timeout=30))

    def test_truncation_fails_after_the_output(self):
        def reply_and_drop(peer):
            while peer.recv(10):
                pass
            peer.send(b"part")

        with python_server(reply_and_drop) as address:
            done = tls_cat("--ca", "ca.crt", address)
        self.check_failure("truncated", done)
        self.assertEqual(b"part", done.stdout)

    def test_ends_with_the_peer_though_its_input_is_open(self):
        reading, writing = os.pipe()
        self.addCleanup(os.close, reading)
        self.addCleanup(os.close, writing)
        with python_server(lambda peer: (peer.send(b"bye"), peer.unwrap())) as address:
            self.check_output(b"bye", tls_cat("--ca", "ca.crt", address, stdin=reading))


class Server(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        manual = (HERE.parents[1] / "docs" / "tls.md").read_text()
        source = next(code for code in re.findall(r"```c\n(.*?)```", manual, re.S)
                      if "coax_serve(" in code)
        Path("server.c").write_text(source)
        subprocess.run([os.environ["COAXCC"], "server.c", "-lcoax-tls", "-o", "server"], check=True)
        shutil.copy("server.crt", "chain.pem")
        shutil.copy("server.key", "key.pem")
        cls.address = cls.enterClassContext(listening("./server", "127.0.0.1:0"))

    def s_client(self, *options):
        return subprocess.run(["openssl", "s_client", "-connect", self.address, "-CAfile", "ca.crt",
                               "-verify_return_error", "-verify_ip", "127.0.0.1", "-ign_eof",
                               *options],
                              input="hello\n", capture_output=True, text=True, timeout=30)

    def test_answers_resumes_and_ends_cleanly(self):
        for version in VERSIONS:
            for option, session in [("-sess_out", "New, TLS"), ("-sess_in", "Reused, TLS")]:
                with self.subTest(version=version, option=option):
                    done = self.s_client(version, option, "session")
                    self.assertEqual(0, done.returncode, done.stderr)
                    self.assertIn(session, done.stdout)
                    self.assertRegex(done.stdout, "(?s)you said hello\n.*closed\n")

    def test_refuses_old_versions(self):
        done = self.s_client("-tls1_1", "-cipher", "ALL:@SECLEVEL=0")
        self.assertIn("alert protocol version", done.stderr)
