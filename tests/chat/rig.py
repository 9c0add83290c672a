"""The real chat programs, their databases, and a client that speaks the protocol."""
import collections
import contextlib
import hashlib
import itertools
import json
import os
import select
import signal
import socket
import sqlite3
import ssl
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import services
from needs import report_missing, require_plain_build

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ["COAX_BUILD"])
PATIENCE = 40
Account = collections.namedtuple("Account", "name token")


def program(name):
    path = BUILD / "examples" / name
    return path if path.exists() else report_missing(name)


def wait_until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return value


class Database:
    def accounts(self):
        """Users with tokens, made in SQL because a password takes a tenth of a second."""
        for batch in itertools.count():
            made = [Account(f"user{batch}.{i}", os.urandom(8).hex()) for i in range(100)]
            users = ",".join(f"('{name}', '')" for name, _ in made)
            tokens = ",".join(
                f"({self.blob(hashlib.blake2b(token.encode(), digest_size=32).digest())},"
                f" '{name}', {2**60})" for name, token in made)
            self.sql(f"INSERT INTO chat_users VALUES {users};"
                     f"INSERT INTO chat_tokens VALUES {tokens};")
            yield from made

    def blob(self, data):
        return f"x'{data.hex()}'"

    def column(self, query):
        return self.sql(query).splitlines()


class SQLite(Database):
    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name) / "the chät.db"
        self.url = f"sqlite:{self.path}"

    def sql(self, script):
        with contextlib.closing(sqlite3.connect(self.path, timeout=PATIENCE)) as connection:
            connection.executescript(script)

    def column(self, query):
        with contextlib.closing(sqlite3.connect(self.path, timeout=PATIENCE)) as connection:
            return [str(row[0]) for row in connection.execute(query)]

    def refuse_text(self, text):
        self.sql(f"CREATE TRIGGER picky BEFORE INSERT ON chat_log WHEN NEW.body = {self.blob(text)}"
                 " BEGIN SELECT RAISE(ABORT, 'picky'); END")

    def clear(self):
        for file in self.path.parent.iterdir():
            file.unlink()

    def close(self):
        self.folder.cleanup()


class Served(Database):
    def refuse_text(self, text):
        self.sql(f"ALTER TABLE chat_log ADD CONSTRAINT picky CHECK (body <> {self.blob(text)})")


class Postgres(Served, services.Postgres):
    def sql(self, script):
        return self.run(self.programs / "psql", "-XqAt", "-vON_ERROR_STOP=1", self.url,
                        stdin=script)

    def blob(self, data):
        return f"'\\x{data.hex()}'"

    def clear(self):
        self.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


class MariaDB(Served, services.MariaDB):
    def sql(self, script):
        return self.run(services.find_program("mariadb"), "--no-defaults", "-BN", "-h127.0.0.1",
                        f"-P{self.port}", "-ucoax", "--default-character-set=utf8mb4", "coax",
                        stdin=script)

    def clear(self):
        self.sql("DROP DATABASE coax; CREATE DATABASE coax")


class Server:
    def __init__(self, url, *options, executable=None, ca_file=None, wait=True, **popen):
        self.command = [executable or program("chat-server"), "--db", url, *options]
        self.ca_file, self.popen = ca_file, popen
        # Bound but not listening, it keeps the port from others while the server is down.
        self.reservation = socket.socket()
        self.reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.reservation.bind(("127.0.0.1", 0))
        self.port = self.reservation.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.errors = tempfile.TemporaryFile("a+", errors="replace")
        self.start(wait)

    def start(self, wait=True):
        self.process = subprocess.Popen([*self.command, "--listen", self.address],
                                        stdout=subprocess.PIPE, stderr=self.errors, **self.popen)
        if wait:
            self.wait_until_ready()

    def wait_until_ready(self):
        assert select.select([self.process.stdout], [], [], PATIENCE)[0], self.log()
        line = self.process.stdout.readline().decode()
        assert line == f"listening on {self.address}\n", line + self.log()

    def log(self):
        self.errors.seek(0)
        return self.errors.read()

    def memory(self, figure="VmRSS"):
        require_plain_build()
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(figure + ":")[1].split()[0]) * 1024

    def forget_peak_memory(self):
        """Returns the new peak, which is the present size."""
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        return self.memory("VmHWM")

    def end(self, number):
        self.process.send_signal(number)
        try:
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def kill(self):
        self.end(signal.SIGKILL)

    def close(self):
        """Unless it was killed, it must stop cleanly."""
        with self.errors, self.reservation:
            status = self.end(signal.SIGTERM)
            assert status in (0, -signal.SIGKILL), f"status {status}\n{self.log()}"


class Client:
    def __init__(self, server, source="127.0.0.1", narrow=False):
        """The kernel buffers little for a narrow client, so its queue in the server soon fills."""
        self.socket = socket.socket()
        self.socket.settimeout(PATIENCE)
        if narrow:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
        self.socket.bind((source, 0))
        self.socket.connect(("127.0.0.1", server.port))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if server.ca_file:
            context = ssl.create_default_context(cafile=server.ca_file)
            self.socket = context.wrap_socket(self.socket, server_hostname="localhost")
        self.file = self.socket.makefile("rb")
        self.ids = itertools.count(1)
        self.events = collections.deque()

    def close(self):
        self.file.close()
        self.socket.close()

    def write(self, data):
        self.socket.sendall(data if isinstance(data, bytes) else data.encode())

    def line(self):
        line = self.file.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError("the server has closed the connection")
        return json.loads(line)

    def rest(self):
        return [json.loads(line) for line in self.file]

    def reply(self):
        while "event" in (line := self.line()):
            self.events.append(line)
        return line

    def event(self):
        return self.events.popleft() if self.events else self.line()

    def texts(self, count):
        return [self.event()["text"] for _ in range(count)]

    def pipeline(self, requests):
        """Sends them in one piece, and returns their replies."""
        requests = [{"id": next(self.ids)} | request for request in requests]
        self.write("".join(json.dumps(request, ensure_ascii=False) for request in requests))
        replies = [self.reply() for _ in requests]
        assert [r["id"] for r in replies] == [r["id"] for r in requests], replies
        return replies

    def call(self, op, **members):
        return self.pipeline([{"op": op} | members])[0]

    def ok(self, op, **members):
        reply = self.call(op, **members)
        assert reply["ok"] is True, reply
        return reply

    def error(self, op, **members):
        reply = self.call(op, **members)
        assert reply["ok"] is False and set(reply) == {"id", "ok", "error"}, reply
        return reply["error"]

    def send_all(self, to, texts):
        replies = self.pipeline([{"op": "send", "to": to, "text": text} for text in texts])
        assert all(reply["ok"] for reply in replies), replies

    def due(self):
        """The texts of all messages that have not been taken yet, found by sending a last one."""
        mark = os.urandom(8).hex()
        self.ok("send", to=self.name, text="mark " + mark)
        texts = iter(lambda: self.event()["text"], "mark " + mark)
        return [text for text in texts if not text.startswith("mark ")]


class Case(unittest.TestCase):
    """One database for the class. `server` is what `connect` and `user` go to by default."""
    kind = SQLite

    @classmethod
    def setUpClass(cls):
        program("chat-server")
        cls.database = cls.kind()
        cls.addClassCleanup(cls.database.close)
        cls.accounts = cls.database.accounts()

    def start(self, *options, url=None, **more):
        self.server = Server(url or self.database.url, *options, **more)
        self.addCleanup(self.server.close)
        return self.server

    def connect(self, server=None, **options):
        client = Client(server or self.server, **options)
        self.addCleanup(client.close)
        return client

    def user(self, account=None, server=None, **options):
        """A connection that is logged in, by default as a new user."""
        account = account or next(self.accounts)
        client = self.connect(server, **options)
        client.account, client.name = account, account.name
        assert client.ok("resume", token=account.token)["name"] == account.name
        return client


def make_certificate(folder):
    """Returns the server's options, and the file to trust."""
    certificate, key = Path(folder) / "server.crt", Path(folder) / "server.key"
    subprocess.run([services.find_program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=localhost", "-addext",
                    "subjectAltName=DNS:localhost,IP:127.0.0.1", "-keyout", key, "-out",
                    certificate], check=True, capture_output=True)
    return ["--tls-cert", certificate, "--tls-key", key], certificate
