"""Two servers that share a database, and Redis, through failures of each."""
import contextlib
import select
import signal
import socket
import threading

import rig
import services
from traffic import Receiver, Sender


class CommitCutter:
    """A proxy that, once armed, lets one COMMIT through and drops the connection at its answer.
    Or it swallows the COMMIT and stays connected, like a machine that has lost power."""

    def __init__(self, port, swallows=False):
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.target, self.port = port, self.listener.getsockname()[1]
        self.swallows, self.is_armed, self.cuts = swallows, False, 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                threading.Thread(target=self.relay, args=[client], daemon=True).start()

    def relay(self, client):
        with contextlib.suppress(OSError), client, \
                socket.create_connection(("127.0.0.1", self.target)) as server:
            while data := (source := select.select([client, server], [], [])[0][0]).recv(65536):
                if self.is_armed and source is client and b"COMMIT" in data:
                    self.is_armed = False
                    self.cuts += 1
                    server.sendall(b"" if self.swallows else data)
                    server.recv(1)
                    return
                (server if source is client else client).sendall(data)

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()


class Cluster:
    def start_two(self):
        self.redis = self.enterContext(services.Redis())
        return [self.start("--redis", self.redis.url, "--threads", threads) for threads in "12"]

    def test_they_act_as_one(self):
        one, two = self.start_two()
        a, b = self.user(server=one), self.user(server=two)
        a.ok("send", to=b.name, text="across", key="k")
        a_too = self.user(a.account, two)
        a_too.ok("send", to=b.name, text="across", key="k")
        self.user(b.account, one).ok("join", room="r")
        a.ok("join", room="r")
        a.ok("post", room="r", text="to all")
        self.assertEqual(["across", "to all"], b.texts(2))

        self.redis.kill()
        a.ok("logout")
        self.assertEqual("not logged in", a_too.error("send", to=b.name, text="after logout"))
        c = self.user(server=one)
        c.send_all(b.name, ["without Redis"])
        self.assertEqual(["without Redis"], b.texts(1))

        guessers = [self.connect(server, source="127.0.0.2") for server in (one, two)]
        errors = [guessers[i % 2].error("login", name=a.name, password="x") for i in range(8)]
        self.assertIn("too many", "".join(errors[5:]))

    def test_hints_go_through_redis_also_after_its_restart(self):
        one, _ = self.start_two()
        a = self.user(server=one)
        self.redis.restart()
        with socket.create_connection(("127.0.0.1", self.redis.port)) as redis:
            def has_counted(command, answer):
                redis.sendall(command + b"\r\n")
                return answer in redis.recv(65536)
            rig.wait_until(lambda: has_counted(b"PUBSUB NUMSUB chat:news", b":3\r\n"))

            def has_published():
                a.send_all(a.name, ["news"])
                return has_counted(b"INFO commandstats", b"cmdstat_publish")
            rig.wait_until(has_published)

    def test_presence_ends_with_its_server(self):
        one, two = self.start_two()
        a, b, c = self.user(server=one), self.user(server=two), self.user(server=two)
        rig.wait_until(lambda: a.ok("presence", name=c.name)["online"])
        c.close()
        rig.wait_until(lambda: not a.ok("presence", name=c.name)["online"])
        self.assertTrue(a.ok("presence", name=b.name)["online"])
        two.kill()
        self.database.sql("UPDATE chat_nodes SET expires = expires - 10000")
        rig.wait_until(lambda: not a.ok("presence", name=b.name)["online"])

    def test_nothing_answered_ok_is_lost(self):
        one, two = self.start_two()
        account = next(self.accounts)
        receiver = Receiver(account, [one, two])
        senders = [Sender(next(self.accounts), account.name, servers)
                   for servers in ([one, two], [two, one]) * 2]
        for failure in (self.redis.restart, self.database.restart, one.kill, one.start, two.kill,
                        two.start, self.database.restart, self.redis.restart):
            Sender.wait_for_progress(senders)
            failure()
        Sender.check(self, senders, lambda: receiver.finish(self.user()))
        self.assertEqual([str(sum(sender.confirmed for sender in senders) + 1)],
                         self.database.column(
                             f"SELECT COUNT(*) FROM chat_log WHERE target = '{account.name}'"))

    def test_a_commit_whose_answer_is_lost_is_stored_once(self):
        proxy = self.enterContext(contextlib.closing(CommitCutter(self.database.port)))
        self.start(url=self.database.url_at(proxy.port))
        a, b = self.user(), self.user()
        proxy.is_armed = True
        a.send_all(b.name, ["no key", "no key"])
        self.assertEqual(1, proxy.cuts)
        self.assertEqual(["no key", "no key"], b.due())

    def test_a_server_that_vanishes_does_not_keep_the_lock(self):
        proxy = self.enterContext(contextlib.closing(CommitCutter(self.database.port, True)))
        doomed, _ = self.start(url=self.database.url_at(proxy.port)), self.start()
        a, b = self.user(server=doomed), self.user()
        proxy.is_armed = True
        a.write('{"op":"send","to":"%s","text":"never confirmed"}' % b.name)
        rig.wait_until(lambda: proxy.cuts)
        doomed.kill()
        self.assertEqual([], b.due())

    def test_many_threads_leave_connections_for_others(self):
        def connections():
            return set(self.database.column(self.list_connections))

        def check(options, limit):
            others = connections()
            server = self.start(*options)
            clients = [self.user() for _ in range(32)]
            for client in clients:
                client.write('{"op":"send","to":"%s","text":""}' % client.name +
                             "".join('{"op":"post","room":"%d","text":""}' % i for i in range(20)))
            for client in clients:
                self.assertEqual([True] + [False] * 20, [client.reply()["ok"] for _ in range(21)])
            # The test's own connections take a moment to go; the server's stay for minutes.
            rig.wait_until(lambda: 0 < len(connections() - others) <= limit)
            self.assertEqual("", server.log())
            server.kill()

        check(["--threads", "16"], 40)
        check(["--db-connections", "2"], 2)

    def test_a_log_that_has_lost_its_end_is_noticed(self):
        self.start()
        a, b = self.user(), self.user()
        a.send_all(b.name, ["forgotten"])
        self.database.sql(f"DELETE FROM chat_log WHERE seq = {b.event()['seq']}")
        self.assertEqual([], b.rest())
        self.user(a.account).send_all(b.name, ["under the same number"])
        self.assertEqual(["under the same number"], self.user(b.account).due())


class OnPostgres(Cluster, rig.Case):
    kind = rig.Postgres
    list_connections = ("SELECT pid FROM pg_stat_activity"
                        " WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()")

    def test_a_long_outage_gets_an_error_and_then_service_again(self):
        self.start()
        a, b = self.user(), self.user()
        self.database.kill()
        try:
            error = a.error("send", to=b.name, text="patient", key="k")
        finally:
            self.database.start()
        self.assertRegex(error, "^try again: the database is unavailable")
        a.ok("send", to=b.name, text="patient", key="k")
        self.assertEqual(["patient"], b.due())


class OnMariaDB(Cluster, rig.Case):
    kind = rig.MariaDB
    list_connections = "SELECT id FROM information_schema.processlist WHERE id <> CONNECTION_ID()"

    def test_a_frozen_database_does_not_keep_a_server_from_stopping(self):
        server = self.start()
        a = self.user()
        self.database.freeze()
        self.addCleanup(self.database.thaw)
        a.write('{"op":"ping"}{"op":"send","to":"%s","text":"x"}' % a.name)
        a.reply()
        self.assertEqual(0, server.end(signal.SIGTERM))
        self.assertRegex(a.reply()["error"], "^try again: ")
