"""examples/redis, and through it URLs, logging in and TLS."""
import os
import subprocess
import time

from needs import require
from sandbox import BUILD, Sandbox
from services import Redis

REDIS = BUILD / "examples/redis"
PASSWORD = "hunter2"


class Example(Sandbox):
    def setUp(self):
        super().setUp()
        require(REDIS)

    def serve(self, **options):
        return self.enterContext(Redis(**options))

    def assert_fails(self, cause, *arguments):
        done = self.attempt(REDIS, *arguments)
        self.assertEqual((1, ""), (done.returncode, done.stdout), arguments)
        self.assertIn(cause, done.stderr)
        self.assertNotIn(PASSWORD, done.stderr)

    def test_replies_and_errors(self):
        server = self.serve()
        self.assertEqual("2\n", self.succeed(REDIS, server.url, "RPUSH", "l", "a b", "żółw"))
        self.assertEqual("a b\nżółw\n", self.succeed(REDIS, server.url, "LRANGE", "l", "0", "-1"))
        self.assertEqual("\n", self.succeed(REDIS, server.url, "GET", "missing"))
        self.assertEqual("OK\n", self.succeed(REDIS, server.url, "MULTI"))
        self.assert_fails("WRONGTYPE", server.url, "GET", "l")
        server.kill()
        self.assert_fails(f"127.0.0.1:{server.port}: Connection refused", server.url, "PING")

    def test_forms_of_url(self):
        server = self.serve(password="a:b@c/d?e%#")
        password = server.credentials("")[1:]
        place = f"127.0.0.1:{server.port}"
        self.succeed(REDIS, f"{server.url}/3", "SET", "k", "three")
        self.succeed(REDIS, server.url, "ACL", "SETUSER", "al@ice", "on", ">x@y", "~*",
                     "+get", "+select")
        for url in [f"redis://{password}@{place}/3", f"redis://default:{password}@{place}?db=3",
                    f" REDIS://:{password}@localhost:{server.port}/03\r\n",
                    f"redis://al%40ice:x@y@{place}/3",
                    f"unix://:{password}@{server.socket_path}?db=3"]:
            self.assertEqual("three\n", self.succeed(REDIS, url, "GET", "k"), url)
        self.assertEqual("\n", self.succeed(REDIS, f"{server.url}/", "GET", "k"))
        self.assert_fails("DB index is out of range", f"{server.url}/99", "PING")
        self.assert_fails("NOAUTH", f"redis://{place}", "PING")
        self.assert_fails("WRONGPASS", f"redis://:{PASSWORD}@{place}", "PING")

    def test_bad_urls(self):
        place = f"localhost:{self.serve().port}"
        for url in [place, f"http://{place}", f"redis://{place}00000", f"unix://x{self.folder}/y",
                    f"redis://{place}/one", f"redis://{place}?ssl=1", f"redis://:%zz@{place}",
                    f"redis://:a%00@{place}", f"redis://{place}{PASSWORD}",
                    f"redis://{PASSWORD}.{place}/x@{place}", f"redis://{place}?{PASSWORD}@{place}",
                    f"redis://:a@{PASSWORD}.{place}/x@{place}"]:
            self.assert_fails("bad Redis URL", url, "PING")

    def test_a_server_that_quotes_the_password(self):
        server = self.serve(settings=["--rename-command", "AUTH", ""])
        self.assert_fails("unknown command", f"redis://:{PASSWORD}@127.0.0.1:{server.port}", "PING")
        self.assert_fails("unknown command", server.url, "AUTH", PASSWORD)

    def test_tls_is_verified(self):
        server = self.serve(tls=True, password=PASSWORD)
        self.assertEqual("PONG\n", self.succeed(REDIS, "--ca", server.ca_file, server.url, "PING"))
        self.assertEqual("PONG\n", self.succeed(REDIS, server.url, "PING",
                                                SSL_CERT_FILE=str(server.ca_file)))
        self.assert_fails("certificate", server.url, "PING")
        self.assert_fails("certificate", "--ca", server.ca_file,
                          server.url.replace("127.0.0.1", "other.localhost"), "PING")
        self.assert_fails("No such file", "--ca", "missing", server.url, "PING")
        self.assert_fails("rediss://", "--ca", server.ca_file,
                          server.url.replace("rediss", "redis"), "PING")

    def test_a_server_that_demands_a_certificate(self):
        server = self.serve(tls=True, settings=["--tls-auth-clients", "yes", "--tls-ca-cert-file",
                                                "server.crt"])
        self.assert_fails("cannot connect", "--ca", server.ca_file, server.url, "PING")

    def test_a_closed_pipe_and_a_missing_command(self):
        url = self.serve().url
        self.assert_fails("usage", url)
        reading, writing = os.pipe()
        os.close(reading)
        with open(writing) as pipe:
            done = subprocess.run([REDIS, url, "PING"], stdout=pipe, stderr=subprocess.PIPE)
        self.assertEqual((1, b"redis: Broken pipe\n"), (done.returncode, done.stderr))

    def test_subscribing_until_the_server_dies(self):
        server = self.serve()
        with subprocess.Popen([REDIS, server.url, "PSUBSCRIBE", "n*"], text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as listener:
            while self.succeed(REDIS, server.url, "PUBLISH", "news", "hello") != "1\n":
                self.assertIsNone(listener.poll())
                time.sleep(0.01)
            self.assertEqual("news\thello\n", listener.stdout.readline())
            server.kill()
            self.assertIn("Connection reset", listener.stderr.read())
        self.assertEqual(1, listener.returncode)
