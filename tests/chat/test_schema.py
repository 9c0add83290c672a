"""Creating the schema, opening what version 1 stored, and refusing what is newer."""
import subprocess
from pathlib import Path

import rig


class Schema:
    def setUp(self):
        self.database.clear()

    def test_servers_may_start_at_once_on_an_empty_database(self):
        servers = [self.start("--threads", "2", wait=False) for _ in range(3)]
        for server in servers:
            server.wait_until_ready()
            self.assertEqual("", server.log())
        self.assertEqual(["1"], self.database.column("SELECT version FROM chat_schema"))

    def test_a_newer_schema_is_refused(self):
        server = self.start()
        a = self.user(next(self.database.accounts()))
        self.database.sql("UPDATE chat_schema SET version = 99")
        a.error("send", to=a.name, text="in the old form")
        self.assertIn("upgrade this server", server.log())
        done = subprocess.run([*server.command, "--listen", "127.0.0.1:0"], capture_output=True,
                              text=True, timeout=rig.PATIENCE)
        self.assertEqual((1, ""), (done.returncode, done.stdout))
        self.assertIn("schema version 99, newer", done.stderr)


class Served(Schema):
    def test_a_current_schema_needs_no_right_to_create(self):
        self.start().kill()
        self.database.sql(self.make_clerk)
        self.start(url=self.database.url.replace("//coax@", "//clerk@"))
        a = self.connect()
        a.name = "a"
        a.ok("register", name=a.name, password="p")
        a.ok("login", name=a.name, password="p")
        self.assertEqual([], a.due())
        a.ok("logout")
        self.assertEqual("", self.server.log())


class OnSQLite(Schema, rig.Case):
    def test_version_1_still_opens(self):
        self.database.sql(Path(__file__).with_name("version-1.sql").read_text())
        self.start()
        bob = self.connect()
        bob.ok("login", name="bob", password="builder")
        events = bob.event(), bob.event()
        self.assertEqual([("alice", None, "not yet acknowledged"), ("alice", "lobby", "a\0post 😀")],
                         [(e["from"], e.get("room"), e["text"]) for e in events])
        self.assertEqual("acknowledged", bob.ok("history")["messages"][0]["text"])
        alice = self.user(rig.Account("alice", "the token of alice"))
        self.assertIn("different message", alice.error("send", to="bob", text="x", key="first"))
        alice.ok("post", room="lobby", text="new")
        self.assertEqual(["new"], bob.texts(1))


class OnPostgres(Served, rig.Case):
    kind = rig.Postgres
    make_clerk = ("CREATE ROLE clerk LOGIN; GRANT USAGE ON SCHEMA public TO clerk;"
                  "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA public TO clerk")


class OnMariaDB(Served, rig.Case):
    kind = rig.MariaDB
    make_clerk = "CREATE USER clerk; GRANT SELECT, INSERT, UPDATE, DELETE ON coax.* TO clerk"
