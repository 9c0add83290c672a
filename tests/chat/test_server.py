"""The server as a process: starting, stopping, being killed, and keeping its users' secrets."""
import contextlib
import hashlib
import resource
import signal
import socket
import subprocess
import tempfile
import time
from pathlib import Path

import rig
from traffic import Sender


class Starting(rig.Case):
    def test_mistakes_are_named(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        Path(folder, "text").write_text("This is no database, and must stay as it is. " * 50)
        rig.make_certificate(folder)
        Path(folder, "other").mkdir()
        rig.make_certificate(Path(folder, "other"))
        for options, cause in [
                (["--threads", "0"], "--threads takes a number"),
                (["--tls-cert", "c"], "go together"),
                (["--tls-cert", "gone.pem", "--tls-key", "k"], "gone.pem: No such file"),
                (["--tls-cert", "server.crt", "--tls-key", "gone.key"], "gone.key: No such file"),
                (["--tls-cert", "server.crt", "--tls-key", "text"], "the key text: "),
                (["--tls-cert", "server.crt", "--tls-key", "other"], "the key other: "),
                (["--tls-cert", "server.crt", "--tls-key", "other/server.key"],
                 "other/server.key: The private key does not belong"),
                (["--tls-cert", "text", "--tls-key", "server.key"], "the certificate text: "),
                (["--threads", "3", "--db-connections", "5"], "at least 2 for each thread"),
                (["--listen", "\x1b[2Jnowhere"], "cannot listen on \\x1b[2Jnowhere"),
                (["--db", "oracle://x"], "database: "),
                (["--db", "sqlite:no/such/folder"], "No such file"),
                (["--db", "sqlite:text"], "not a database"),
                (["--redis", "http://127.0.0.1"], "Redis: "),
                (["surplus"], "unexpected argument")]:
            with self.subTest(options):
                done = subprocess.run(
                    [rig.program("chat-server"), "--listen", "127.0.0.1:0", *options], cwd=folder,
                    capture_output=True, text=True, timeout=rig.PATIENCE)
                self.assertIn(done.returncode, (1, 2))
                self.assertEqual("", done.stdout)
                self.assertIn(cause, done.stderr)

    def test_by_default_it_keeps_a_file_that_only_its_owner_can_read(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with subprocess.Popen([rig.program("chat-server"), "--listen", "127.0.0.1:0"], cwd=folder,
                              umask=0, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            modes = {file.name: file.stat().st_mode & 0o777 for file in folder.iterdir()}
            process.terminate()
        self.assertEqual(dict.fromkeys(["chat.db", "chat.db-wal", "chat.db-shm"], 0o600), modes)
        self.assertEqual(0, process.returncode)

    def test_the_demo_plays(self):
        output = subprocess.check_output([rig.ROOT / "scripts/demo.sh", rig.BUILD], text=True,
                                         timeout=rig.PATIENCE)
        self.assertIn("alice: Are you there, Bob?", output)
        self.assertIn("bob in lobby: ", output)
        self.assertNotIn("error", output)


class Stopping(rig.Case):
    def test_kill_loses_nothing_that_was_answered(self):
        server = self.start()
        recipient = next(self.accounts)
        senders = [Sender(next(self.accounts), recipient.name, [server]) for _ in range(3)]
        for _ in range(4):
            Sender.wait_for_progress(senders)
            server.kill()
            server.start()
        Sender.check(self, senders, self.user(recipient).due)

    def test_an_ack_outlives_a_kill(self):
        server = self.start()
        a = self.user()
        a.send_all(a.name, ["seen", "unseen"])
        a.ok("ack", seq=a.event()["seq"])
        server.kill()
        server.start()
        self.assertEqual(["unseen"], self.user(a.account).due())

    def test_sigterm_answers_all_that_it_stores(self):
        server = self.start("--threads", "2")
        idle, stalled, busy, away = self.user(), self.user(), self.user(), next(self.accounts)
        busy.send_all(stalled.name, ["x" * 60000] * 150)
        busy.write('{"op":"send","to":"%s","text":"x"}' % away.name * 1000)
        busy.reply()
        server.process.send_signal(signal.SIGTERM)
        *replies, goodbye = busy.rest()
        self.assertEqual({"event": "goodbye", "reason": "the server is stopping"}, goodbye)
        self.assertEqual([goodbye], idle.rest())
        self.assertEqual(0, server.process.wait(rig.PATIENCE))
        self.assertTrue(all(reply["ok"] for reply in replies))
        self.assertEqual([str(1 + len(replies))], self.database.column(
            f"SELECT COUNT(*) FROM chat_log WHERE target = '{away.name}'"))


class Connections(rig.Case):
    def test_a_half_closed_client_gets_its_replies_and_messages(self):
        self.start()
        account = next(self.accounts)
        self.user().send_all(account.name, ["old"] * 300)
        nc = self.connect()
        nc.write('{"id":1,"op":"resume","token":"%s"}\r\n' % account.token +
                 '{"id":2,"op":"send","to":"%s","text":"new"}\r\n' % account.name)
        nc.socket.shutdown(socket.SHUT_WR)
        lines = nc.rest()
        self.assertEqual([(1, True), (2, True)], [(x["id"], x["ok"]) for x in lines if "id" in x])
        self.assertEqual(["old"] * 300 + ["new"], [x["text"] for x in lines if "text" in x])

        nc = self.connect()
        nc.write('{"id":3,"op":"pi')
        nc.socket.shutdown(socket.SHUT_WR)
        self.assertEqual([{"id": 3, "ok": False,
                           "error": "malformed JSON: the input ends inside a request"}], nc.rest())

    def test_the_heartbeat_keeps_those_who_answer(self):
        def log_in_in_time():
            with contextlib.suppress(ConnectionError):
                return self.user()

        self.start("--heartbeat", "1")
        trickling = self.connect()
        trickling.write('{"id":1,')
        silent, alive = rig.wait_until(log_in_in_time), rig.wait_until(log_in_in_time)
        for _ in range(3):
            self.assertEqual({"event": "ping"}, alive.event())
            alive.ok("ping")
        for client in silent, trickling:
            self.assertEqual({"event": "goodbye", "reason": "silent for too long"},
                             client.rest()[-1])
        alive.ok("history")

    def test_a_flooder_that_never_reads_is_held_back(self):
        server = self.start()
        flooder, other = self.user(), self.user()
        before = server.memory()
        flooder.socket.settimeout(0.5)
        with self.assertRaises(TimeoutError):
            for _ in range(2000):
                flooder.write('{"op":"ping","id":"%s"}' % ("x" * 100) * 1000)
        self.assertEqual([], other.due())
        self.assertLess(server.memory() - before, 16 << 20)

    def test_a_connection_outlasts_its_count_of_requests(self):
        self.start()
        a = self.user()
        for _ in range(66):
            a.write('{"op":"ping"}' * 1000)
            self.assertEqual({b'{"id":null,"ok":true}\n'}, {a.file.readline() for _ in range(1000)})
        self.assertEqual([], a.due())

    def test_a_user_can_be_in_many_rooms_but_not_any_number(self):
        self.start()
        a = self.user()
        rooms = [str(i) for i in range(256)]
        a.pipeline([{"op": "join", "room": room} for room in rooms])
        self.assertIn("too many rooms", a.error("join", room="one more"))
        a.pipeline([{"op": "post", "room": room, "text": room} for room in reversed(rooms)])
        self.assertEqual(rooms[::-1], self.user(a.account).due())

    def test_one_address_cannot_take_every_place(self):
        self.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200)))
        turned_away = 0
        for _ in range(200):
            client = self.connect(source="127.0.0.2")
            with contextlib.suppress(ConnectionError):
                client.ok("ping")
                continue
            turned_away += 1
        self.assertIn(turned_away, range(1, 150))
        self.assertEqual([], self.user().due())

    def test_an_idle_user_costs_at_most_a_kibibyte(self):
        count = 10000
        if resource.getrlimit(resource.RLIMIT_NOFILE)[1] < count + 200:
            self.skipTest("too few descriptors")
        server = self.start()
        self.user().due()
        before = server.memory("RssAnon")
        with subprocess.Popen([rig.program("chat-load"), "idle", server.address, self.database.url,
                               str(count)], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as load:
            self.assertEqual(b"ready\n", load.stdout.readline())
            rig.wait_until(lambda: server.memory("RssAnon") - before <= 1024 * count)
        self.assertEqual(0, load.returncode)

    def test_the_load_tool_gets_all_that_it_sends(self):
        server = self.start()
        for scenario, count in ("logins", 20), ("send", 20 * 5), ("room", 20 * 10 * 5):
            output = subprocess.check_output(
                [rig.program("chat-load"), scenario, server.address, self.database.url, "20", "5"],
                stdin=subprocess.DEVNULL, text=True, timeout=rig.PATIENCE)
            self.assertIn(f'"count": {count},', output)


class Secrets(rig.Case):
    def test_only_hashes_are_stored(self):
        server = self.start()
        client = self.connect()
        client.ok("register", name="ann", password="correct horse")
        tokens = [client.ok("login", name="ann", password="correct horse")["token"] for _ in "12"]
        client.ok("logout")
        client.ok("resume", token=tokens[0])
        [stored] = self.database.column("SELECT password_hash FROM chat_users WHERE name = 'ann'")
        self.assertTrue(stored.startswith("$argon2id$v=19$m=65536,t=2,"), stored)
        files = b"".join(file.read_bytes() for file in self.database.path.parent.iterdir())
        self.assertIn(hashlib.blake2b(tokens[0].encode(), digest_size=32).digest(), files)
        for secret in b"correct horse", tokens[0].encode(), bytes.fromhex(tokens[0]):
            self.assertNotIn(secret, files + server.log().encode())

    def test_a_logout_that_failed_can_be_repeated(self):
        self.start()
        a = self.user()
        self.database.sql("CREATE TRIGGER stubborn BEFORE DELETE ON chat_tokens"
                          " BEGIN SELECT RAISE(ABORT, 'stubborn'); END")
        self.assertIn("database", a.error("logout"))
        self.database.sql("DROP TRIGGER stubborn")
        a.ok("logout")
        self.assertIn("unknown", a.error("resume", token=a.account.token))

    def test_an_expired_token_has_no_rights(self):
        self.start("--token-lifetime", "1")
        client, sender = self.connect(), self.user()
        client.ok("register", name="brief", password="p")
        # On a busy machine, a token can expire before its login is answered.
        token = rig.wait_until(
            lambda: client.call("login", name="brief", password="p").get("token"))
        time.sleep(1)
        sender.send_all("brief", ["too late"])
        self.assertEqual({"event": "logged_out", "reason": "the token has expired"}, client.event())
        self.assertEqual("not logged in", client.error("history"))
        self.assertIn("expired", client.error("resume", token=token))

    def test_guessing_is_limited_without_locking_the_owner_out(self):
        server = self.start()
        self.connect().ok("register", name="vic", password="right")
        guessers = [self.connect(source="127.0.0.3") for _ in range(40)]
        for guesser in guessers:
            guesser.write('{"op":"login","name":"vic","password":"wrong"}')
        errors = [guesser.reply()["error"] for guesser in guessers]
        refusals = [error for error in errors if error != "wrong name or password"]
        self.assertIn(len(errors) - len(refusals), range(5, 12))
        for refusal in refusals:
            self.assertIn("too many failed logins for this name from this address", refusal)
        self.assertLess(server.memory("VmHWM"), (4 * 64 + 40) << 20)
        self.connect().ok("login", name="vic", password="right")

    def test_guessing_at_many_names_is_limited(self):
        self.start()
        guesser = self.connect(source="127.0.0.4")
        guesser.ok("register", name="second", password="x")
        guesser.error("login", name="first", password="x")
        self.database.sql("UPDATE chat_failures SET clear_at = clear_at + 600000")
        self.assertRegex(guesser.error("login", name="second", password="x"),
                         r"failed logins from this address, for any name; try again in 5\d\d s$")
        self.database.sql("UPDATE chat_failures SET clear_at = clear_at + 600000"
                          " WHERE subject LIKE '%:'")
        self.assertRegex(guesser.error("login", name="first", password="x"),
                         r"for any name; try again in 1\d\d\d s$", "the longer of two waits")
        guesser.ok("resume", token=next(self.accounts).token)

    def test_an_unknown_name_costs_a_hash_too(self):
        server = self.start()
        before = server.forget_peak_memory()
        client = self.connect(source="127.0.0.5")
        self.assertEqual("wrong name or password", client.error("login", name="?", password="x"))
        self.assertGreater(server.memory("VmHWM") - before, 48 << 20)
