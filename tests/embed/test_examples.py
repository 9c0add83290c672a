"""The examples that embed coax or wrap a library, against servers of the test's own."""
import http.server
import os
import signal
import socket
import subprocess
import threading
import unittest

from needs import require
from sandbox import BUILD, Sandbox

PATIENCE = 20
BACKENDS = ["", "epoll"] + (["libuv"] if (BUILD / "lib/libcoax-libuv.a").exists() else [])


class Example(unittest.TestCase):
    def start(self, name, *arguments, backend=""):
        require(str(BUILD / "examples" / name))
        environment = os.environ | {"COAX_BACKEND": backend, "no_proxy": "*", "LC_ALL": "C"}
        process = self.enterContext(subprocess.Popen(
            [BUILD / "examples" / name, *map(str, arguments)], env=environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        self.addCleanup(process.kill)
        return process

    def unused_port(self):
        """Refuses connections until it is told to listen."""
        port = self.enterContext(socket.socket())
        port.bind(("127.0.0.1", 0))
        port.settimeout(PATIENCE)
        return port, "127.0.0.1:%d" % port.getsockname()[1]


class Libuv(Example):
    def test_the_timer_runs_while_the_task_retries(self):
        for backend in BACKENDS:
            server, address = self.unused_port()
            program = self.start("libuv", address, backend=backend)
            self.assertEqual("waiting\n", program.stderr.readline())
            server.listen()
            with server.accept()[0] as peer:
                peer.sendall(b"hello\r\n")
                self.assertEqual(("hello\n", 0), (program.stdout.read(), program.wait(PATIENCE)))

    def test_a_callback_cancels_the_task(self):
        program = self.start("libuv", self.unused_port()[1])
        program.stderr.readline()
        program.send_signal(signal.SIGINT)
        self.assertIn("cancel", program.stderr.read())
        self.assertEqual(1, program.wait(PATIENCE))


class Glib(Example):
    def test_a_timer_wakes_tasks_which_end_before_the_program(self):
        for backend in BACKENDS:
            program = self.start("glib", "127.0.0.1:0", backend=backend)
            address = ("127.0.0.1", int(program.stdout.readline().rpartition(":")[2]))
            peers = [self.enterContext(socket.create_connection(address, PATIENCE)).makefile()
                     for _ in range(3)]
            for peer in peers:
                first, second = (int(peer.readline().removeprefix("tick ")) for _ in range(2))
                self.assertLess(first, second)
            program.terminate()
            for peer in peers:
                with peer:
                    self.assertEqual("bye\n", peer.readlines()[-1])
            self.assertEqual(("", 0), (program.stderr.read(), program.wait(PATIENCE)))


class Site(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Page)
        self.url = "http://127.0.0.1:%d" % self.server_address[1]
        self.changed = threading.Condition()
        self.in_flight = self.most = self.requests = self.hang_ups = 0

    def wait_for(self, condition):
        with self.changed:
            assert self.changed.wait_for(condition, PATIENCE)

    def count(self, **steps):
        with self.changed:
            for name, step in steps.items():
                setattr(self, name, getattr(self, name) + step)
            self.most = max(self.most, self.in_flight)
            self.changed.notify_all()


class Page(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def reply(self, status, size, missing=0):
        self.send_response(status)
        self.send_header("Content-Length", size + missing)
        self.end_headers()
        self.wfile.write(bytes(size))
        self.close_connection = missing > 0

    def do_GET(self):
        _, kind, number = self.path.split("/")
        number = int(number)
        self.server.count(requests=1, in_flight=1)
        if kind == "together":
            self.server.wait_for(lambda: self.server.most >= number)
            threading.Event().wait(0.01)  # for one too many to show
        elif kind == "stall":
            if number:
                self.reply(200, number, missing=1)
            self.rfile.read()
            self.server.count(hang_ups=1)
        self.server.count(in_flight=-1)
        if kind == "status":
            self.reply(number, 0)
        elif kind != "stall":
            self.reply(200, number, missing=kind == "cut")


class Fetch(Example):
    def open_site(self):
        site = self.enterContext(Site())
        threading.Thread(target=site.serve_forever, args=(0.01,)).start()
        self.addCleanup(site.shutdown)
        return site

    def results(self, program, status):
        output, errors = program.communicate(timeout=PATIENCE)
        self.assertEqual((status, ""), (program.returncode, errors))
        return [line.split(": ", 1) for line in output.splitlines()]

    def test_exactly_k_are_in_flight(self):
        for backend, limit in zip(BACKENDS, (5, 1, 20)):
            site = self.open_site()
            url = f"{site.url}/together/{limit}"
            program = self.start("fetch", "-k", limit, *[url] * 6 * limit, backend=backend)
            self.assertEqual([[url, f"200, {limit} bytes"]] * 6 * limit, self.results(program, 0))
            self.assertEqual(limit, site.most)

    def test_each_failure_is_its_own(self):
        for backend in BACKENDS:
            site = self.open_site()
            expected = {
                f"{site.url}/status/503": "503, 0 bytes",
                f"{site.url}/cut/10": "partial file",
                f"http://{self.unused_port()[1]}/": "connect",
                "nonsense://127.0.0.1/": "Unsupported protocol",
                f"{site.url}/size/3000000": "200, 3000000 bytes",
            }
            results = dict(self.results(self.start("fetch", "-k2", *expected, backend=backend), 1))
            for url, text in expected.items():
                self.assertIn(text, results[url])

    def test_a_stalled_transfer_times_out_and_makes_room(self):
        site = self.open_site()
        urls = [f"{site.url}/stall/0", f"{site.url}/stall/10", f"{site.url}/size/1"]
        results = dict(self.results(self.start("fetch", "-k2", "-t4", *urls), 1))
        self.assertEqual(["Operation timed out"] * 2 + ["200, 1 bytes"], [*map(results.get, urls)])
        site.wait_for(lambda: site.hang_ups == 2)

    def test_an_interrupt_cancels_those_in_flight_and_starts_no_more(self):
        for backend in BACKENDS:
            site = self.open_site()
            program = self.start("fetch", "-k3", *[f"{site.url}/stall/0"] * 10, backend=backend)
            site.wait_for(lambda: site.in_flight == 3)
            program.send_signal(signal.SIGINT)
            self.assertEqual(3, program.stdout.read().count("Operation canceled"))
            self.assertEqual(1, program.wait(PATIENCE))
            site.wait_for(lambda: site.hang_ups == 3)
            self.assertEqual(3, site.requests)

    def test_bad_options_give_the_usage(self):
        for options in (["-k0", "x"], ["-t", "soon", "x"], []):
            program = self.start("fetch", *options)
            self.assertIn("usage", program.stderr.read())
            self.assertEqual(2, program.wait(PATIENCE))


class WithoutLibuv(Sandbox):
    def test_a_program_needs_no_libuv_and_says_how_to_get_it(self):
        self.write("main.c", "#include <coax.h>\nint main(void) { return !coax_backend(); }\n")
        self.coaxcc("main.c")
        self.assertNotIn("libuv", self.succeed("readelf", "-d", "a.out"))
        self.succeed("./a.out", COAX_BACKEND="")
        done = self.attempt("./a.out", COAX_BACKEND="libuv")
        self.assertEqual(1, done.returncode)
        self.assertIn("linked with -lcoax-libuv", done.stderr)
