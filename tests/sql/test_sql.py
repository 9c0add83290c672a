"""Runs the C suite in this folder, and the sql example, on each database."""
import os
import socket
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

from needs import require, require_plain_build
from services import DelayProxy, MariaDB, Postgres

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["COAX_BUILD"])
DRIVERS = ("sqlite", "postgres", "mysql")
PASSWORD = "s3cret p@ss/word"
PROGRAMS = BUILD / "tests/programs/sql"


def compile_suite(name, sources, *flags, compiler="gcc"):
    subprocess.run([os.environ["COAXCC"], "-g", "-Wall", "-Wextra", "-Werror", f"-I{HERE.parent}",
                    f"-I{HERE.parent.parent}/src", f"@{BUILD}/includes.rsp", *sources, *flags,
                    *(f"-lcoax-{driver}" for driver in DRIVERS), "-o", PROGRAMS / name],
                   check=True, cwd=HERE, env=os.environ | {"COAX_CC": compiler})


def setUpModule():
    require(*(str(BUILD / f"lib/libcoax-{driver}.a") for driver in DRIVERS))
    PROGRAMS.mkdir(parents=True, exist_ok=True)
    compile_suite("sanitized", sorted(HERE.glob("*.c")), f"@{BUILD}/tests/sanitized.rsp", "-O0")
    compile_suite("plain", ["support.c", "streams.c", "pool.c"], compiler="clang")
    compile_suite("tsan", ["support.c", "cancel.c"], f"@{BUILD}/tests/tsan.rsp", "-O0")


def example(*arguments):
    return subprocess.run([BUILD / "examples/sql", *arguments], capture_output=True, text=True,
                          timeout=60)


class Database:
    """The tests for every database. A subclass sets `url`."""
    server = None

    def run_test(self, program, name, url):
        with subprocess.Popen([PROGRAMS / program, name, url], stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, bufsize=0) as process:
            watchdog = threading.Timer(180, process.kill)
            watchdog.start()
            for line in process.stdout:
                if line.startswith(b"server "):
                    getattr(self.server, line.split()[1].decode())()
                    process.stdin.write(b".")
            watchdog.cancel()
        self.assertEqual(process.returncode, 0)

    def run_group(self, group, url=None, program="sanitized"):
        listed = subprocess.check_output([PROGRAMS / program], text=True).splitlines()
        names = [line.split()[1] for line in listed if line.startswith(f"{group} ")]
        self.assertTrue(names)
        for name in names:
            with self.subTest(name):
                self.run_test(program, name, url or self.url)

    def test_all(self):
        self.run_group("all")

    def test_cancellation(self):
        self.run_group("swept")

    def test_memory_and_stalls(self):
        self.run_group("measured", program="plain")

    def test_example_prints_rows(self):
        done = example(self.url, "SELECT $1, NULL, $2, 1 + $3 UNION ALL SELECT 'é', 'b', '', 4",
                       "a\tb\n\\", "007", "41")
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(done.stdout, "a\\tb\\n\\\\\t\\N\t007\t42\né\tb\t\t4\n")

    def test_example_takes_a_limit_and_a_url_with_its_line_end(self):
        done = example(self.url + "\r\n", "SELECT 1 WHERE 5 = $1 LIMIT $2", "5", "1")
        self.assertEqual((done.stderr, done.stdout), ("", "1\n"))

    def test_example_compares_fractions_as_numbers(self):
        done = example(self.url, "SELECT $1, $2 WHERE 1.5 * 2 > $3", "1.10", "-0.25", "2.5")
        self.assertEqual((done.stderr, done.stdout), ("", "1.10\t-0.25\n"))

    def test_example_reports_a_closed_pipe(self):
        reading, writing = os.pipe()
        os.close(reading)
        with open(writing) as pipe:
            done = subprocess.run([BUILD / "examples/sql", self.url, "SELECT 1"], stdout=pipe,
                                  stderr=subprocess.PIPE)
        self.assertEqual((done.returncode, done.stderr), (1, b"sql: Broken pipe\n"))

    def test_example_names_the_cause(self):
        done = example(self.url, "SELECT * FROM nowhere")
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertRegex(done.stderr, r"^sql: .*nowhere.* \(SQLSTATE \w{5}\)\n$")


class Server(Database):
    """A subclass sets `service`, and what to add to the URL with and without TLS."""

    @classmethod
    def setUpClass(cls):
        cls.server = cls.service(password=PASSWORD, tls=True, settings=cls.settings)
        cls.addClassCleanup(cls.server.close)
        cls.url = cls.server.url + cls.without_tls
        cls.tls_url = cls.server.url + cls.with_tls.format(cls.server.ca_file)

    def run_group_far_away(self, group):
        with DelayProxy(self.server.port, 2) as proxy:
            self.run_group(group, self.server.url_at(proxy.port) + self.without_tls)

    def test_server(self):
        self.run_group("server")

    def test_cancellation_far_away(self):
        self.run_group_far_away("swept")

    def test_reply_sizes(self):
        self.run_group("wire")
        self.run_group("wire", self.tls_url)

    def test_no_stall_with_tls(self):
        self.run_test("plain", "no_call_keeps_the_loop_busy", self.tls_url)


class OnSQLite(Database, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="coax sql ")
        cls.addClassCleanup(folder.cleanup)
        cls.url = f"sqlite:{folder.name}/tést.db"

    def test_without_a_database(self):
        self.run_group("alone")

    def test_large_values(self):
        require_plain_build()
        self.run_group("bulk", program="plain")

    def test_a_driver_that_was_not_linked_is_named(self):
        source = PROGRAMS / "sqlite-only"
        subprocess.run([os.environ["COAXCC"], HERE / "../../examples/sql.c", "-lcoax-sqlite", "-o",
                        source], check=True)
        done = subprocess.run([source, "postgres://", "SELECT 1"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1)
        self.assertIn("-lcoax-postgres", done.stderr)


class OnMariaDB(Server, unittest.TestCase):
    service = MariaDB
    settings = []
    without_tls = ""
    with_tls = "?ssl-ca={}"


class OnPostgres(Server, unittest.TestCase):
    service = Postgres
    settings = ["--deadlock_timeout=50ms"]
    without_tls = "?sslmode=disable"
    with_tls = "?sslmode=verify-full&sslrootcert={}"

    def test_threads(self):
        self.run_group("swept", program="tsan")

    def test_postgres(self):
        self.run_group("postgres")
        self.run_group_far_away("postgres_far")

    def test_large_values(self):
        require_plain_build()
        self.run_group("bulk", program="plain")

    def test_a_password_is_not_taken_for_a_port(self):
        done = example("postgres://localhost:s3cret/postgres", "SELECT 1")
        self.assertIn("malformed", done.stderr)
        self.assertNotIn("s3cret", done.stderr)

    def test_large_batch_with_tls(self):
        self.run_test("sanitized", "a_batch_larger_than_both_socket_buffers_does_not_stall",
                      self.tls_url)

    def test_the_certificate_is_checked_against_the_name(self):
        named = self.tls_url.replace("127.0.0.1", "localhost")
        self.assertEqual(example(named, "SELECT 1").stdout, "1\n")
        done = example(self.tls_url.replace("127.0.0.1", "[::ffff:127.0.0.1]"), "SELECT 1")
        self.assertIn("does not match host name", done.stderr)

    def test_a_socket_and_a_list_of_hosts(self):
        local = f"{self.url}&host={self.server.folder}"
        self.assertEqual(example(local, "SELECT inet_server_addr()").stdout, "\\N\n")
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            listed = self.url.replace("@127", f"@127.0.0.1:{closed.getsockname()[1]},127")
            self.assertEqual(example(listed, "SELECT 1").stdout, "1\n")
