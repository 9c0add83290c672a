"""The protocol suite on each database, and with threads and TLS."""
import rig
import suite


class OnSQLite(suite.Suite, rig.Case):
    pass


class OnPostgres(suite.Suite, rig.Case):
    kind = rig.Postgres


class OnMariaDB(suite.Suite, rig.Case):
    kind = rig.MariaDB

    def test_a_backlog_costs_the_same_for_each_message_in_many_rooms(self):
        def count(name):
            return int(self.database.sql(f"SHOW GLOBAL STATUS LIKE '{name}'").split()[1])

        a, rooms = self.user(), [f"one of many {i}" for i in range(200)]
        a.pipeline([{"op": "join", "room": room} for room in rooms])
        for _ in range(50):
            a.pipeline([{"op": "post", "room": room, "text": ""} for room in rooms])
        rows, queries = count("Rows_sent"), count("Com_select")
        messages = len(self.user(a.account).due())
        self.assertEqual(50 * len(rooms), messages)
        self.assertLess(count("Rows_sent") - rows, 3 * messages)
        self.assertLess(count("Com_select") - queries, messages / 5)


class WithThreadsAndTLS(suite.Suite, rig.Case):
    options = ["--threads", "3"]
    uses_tls = True
