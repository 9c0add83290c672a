"""Runs the C programs of this folder against redis-server, plain and with TLS."""
import subprocess

from needs import require
from sandbox import BUILD, ROOT, Sandbox
from services import DelayProxy, Redis


class Client(Sandbox):
    def build(self, name, *flags, **environment):
        require(BUILD / "lib/libcoax-redis.a")
        self.coaxcc("-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}/tests",
                    f"-I{ROOT}/src", ROOT / f"tests/redis/{name}.c", "-lcoax-redis", *flags,
                    **environment)

    def run_against(self, backend, environment={}, **settings):
        demand = ["--tls-auth-clients", "yes", "--tls-ca-cert-file", "server.crt"]
        with Redis(settings=["--hz", "200", *demand], **settings) as server, \
                DelayProxy(server.port, 20) as proxy:
            command = ["./a.out", server.url + "/2", server.url_at(proxy.port) + "/2",
                       server.ca_file if server.tls else "", server.key_file]
            with subprocess.Popen(command, cwd=self.folder, text=True, bufsize=1,
                                  env=self.environment | {"COAX_BACKEND": backend} | environment,
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE) as program:
                for line in program.stdout:
                    print(line, end="", flush=True)
                    if line.startswith("!"):
                        getattr(server, line[1:].strip())()
                        program.stdin.write("\n")
            self.assertEqual(0, program.returncode)

    def check(self, name):
        self.build(name, f"@{BUILD}/tests/sanitized.rsp")
        self.run_against("")
        self.run_against("epoll", tls=True, password="s3cret/?@")

    def test_commands(self):
        self.check("commands")
        self.build("commands", "-O0", COAX_CC="clang")
        self.run_against("", {"WITHOUT_SANITIZER": "1"}, tls=True)

    def test_threads(self):
        self.build("commands", f"@{BUILD}/tests/tsan.rsp", "-O0")
        self.run_against("", tls=True)

    def test_faults(self):
        self.check("faults")

    def test_bad_server(self):
        self.build("bad-server", f"@{BUILD}/tests/sanitized.rsp")
        self.succeed("./a.out")
