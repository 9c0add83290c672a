"""Runs lookups.c against the mock name server, on c-ares and on the blocking pool."""
import socket

import name_server
from needs import report_missing
from sandbox import BUILD, ROOT, Sandbox

PORT = name_server.start()


class Lookups(Sandbox):
    def run_lookups(self, backends, *flags, variant="sanitized"):
        self.coaxcc("-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE=", f"-I{ROOT}/tests",
                    f"-I{ROOT}/src", ROOT / "tests/dns/lookups.c", "-Wl,--wrap=getaddrinfo", *flags,
                    f"@{BUILD}/tests/{variant}.rsp")
        self.write("hosts", "# saved with CRLF\r\n127.0.0.8\tother listed.test\r\n")
        with socket.socket(type=socket.SOCK_DGRAM) as silent:
            silent.bind(("127.0.0.1", 0))
            for backend in backends:
                print(self.succeed(
                    "./a.out", str(PORT), str(silent.getsockname()[1]), COAX_BACKEND=backend,
                    CARES_HOSTS="hosts", LOCALDOMAIN="search.test", RES_OPTIONS="ndots:1"))

    def test_c_ares(self):
        if "-lcares" not in (BUILD / "lib/coax/runtime.flags").read_text():
            report_missing("c-ares")
        self.run_lookups(["", "epoll"], "-DON_CARES")

    def test_blocking_pool(self):
        """Its object supplies what would come from the library's cares.c."""
        self.run_lookups([""], ROOT / "src/dns/pool.c")

    def test_threads(self):
        self.run_lookups([""], ROOT / "src/dns/pool.c", variant="tsan")

    def test_a_program_that_never_connects_does_without(self):
        self.coaxcc(ROOT / "examples/echo.c")
        symbols = self.succeed("nm", "a.out")
        self.assertIn("coax_listen", symbols)
        self.assertNotRegex(symbols, "ares_|getaddrinfo")
        self.assertNotIn("cares", self.succeed("readelf", "--dynamic", "a.out"))
