"""Someone who has obtained coax, and builds the echo server with it."""
import socket
import subprocess
import time

from sandbox import ROOT, Sandbox

PATIENCE = 60  # seconds

# The server's code is in a library, and the program gets coax only through that.
PROJECT = """\
cmake_minimum_required(VERSION 3.21)
project(user C)
{}
add_library(server OBJECT echo.c)
target_link_libraries(server PUBLIC coax::coax)
add_subdirectory(program)
"""

PROGRAM = "add_executable(echo ../more.c)\ntarget_link_libraries(echo PRIVATE server)\n"


class EchoUser(Sandbox):
    def setUp(self):
        super().setUp()
        del self.environment["COAX_CC"]
        # Bound but not listening, it keeps the port from others during the build.
        reservation = socket.socket()
        self.addCleanup(reservation.close)
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind(("127.0.0.1", 0))
        self.port = reservation.getsockname()[1]
        source = (ROOT / "examples/echo.c").read_text()
        self.write("echo.c", source.replace(":7000", f":{self.port}"))

    def connect(self, server):
        deadline = time.monotonic() + PATIENCE
        while server.poll() is None and time.monotonic() < deadline:
            try:
                return socket.create_connection(("127.0.0.1", self.port), timeout=PATIENCE)
            except ConnectionRefusedError:
                time.sleep(0.05)
        self.fail("the server did not listen")

    def assert_echoes(self, program):
        with subprocess.Popen([self.folder / program]) as server:
            try:
                with self.connect(server) as client:
                    client.sendall(b"hello")
                    with client.makefile("rb") as replies:
                        self.assertEqual(b"hello", replies.read(5))
            finally:
                server.kill()

    def assert_cmake_builds(self, how_coax_is_found, *options):
        self.write("CMakeLists.txt", PROJECT.format(how_coax_is_found))
        self.write("program/CMakeLists.txt", PROGRAM)
        self.write("more.c", "#include <coax.h>\nco_async void more(void) {}\n")
        self.succeed("cmake", "-S", ".", "-B", "out", *options)
        self.succeed("cmake", "--build", "out", "-j2")
        self.assert_echoes("out/program/echo")
