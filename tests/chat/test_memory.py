"""Many connections that each hold much memory: the total is bounded, and at their own cost."""
import select

import rig

HELD_MAX = 64 << 20
REASON = "the server is short of memory, and this address holds the most"
HOARDER = "127.0.0.2"
UNFINISHED = '{"id":1,"op":"ping","x":"'


def hoard_requests(case):
    """Leaves 200 MB of requests unfinished, and returns the clients, oldest first."""
    clients = [case.connect(source=HOARDER) for _ in range(400)]
    for client in clients:
        client.write(UNFINISHED + "x" * 500_000)
    poll = select.poll()
    for client in clients:
        poll.register(client.socket, select.POLLIN)
    rig.wait_until(lambda: len(poll.poll(0)) >= len(clients) - HELD_MAX // 500_000)
    return clients


def hoard_output(case):
    """Stalls 900 readers of a backlog until 300 are cut off. Returns their account and texts."""
    account, texts = next(case.accounts), [f"{i:<60000}" for i in range(10)]
    case.user().send_all(account.name, texts)
    poll = select.poll()
    for _ in range(900):
        poll.register(case.user(account, source=HOARDER, narrow=True).socket, select.POLLRDHUP)
    rig.wait_until(lambda: len(poll.poll(0)) >= 300)
    return account, texts


class Memory(rig.Case):
    def test_unfinished_requests(self):
        server = self.start()
        small, elsewhere = self.connect(source=HOARDER), self.connect()
        small.write(UNFINISHED.ljust(4094, "x"))
        elsewhere.write(UNFINISHED.ljust(510_000, "x"))
        before = server.memory()
        oldest = hoard_requests(self)[0]
        rig.wait_until(lambda: server.memory() - before < 2 * HELD_MAX)
        self.assertEqual([{"id": 1, "ok": False, "error": "try again: " + REASON},
                          {"event": "goodbye", "reason": REASON}], oldest.rest())
        for client in small, elsewhere:
            client.write('"}')
            self.assertEqual({"id": 1, "ok": True}, client.reply())
        self.user(source=HOARDER).ok("send", to=next(self.accounts).name, text="\x01" * 65536)

    def test_answered_requests_count_no_longer(self):
        self.start()
        clients = [self.connect() for _ in range(150)]
        for client in clients:
            client.write(UNFINISHED + "x" * 500_000 + '"}\n')
            self.assertEqual({"id": 1, "ok": True}, client.reply())
        for client in clients:
            client.ok("ping")

    def test_a_burst_to_stalled_readers(self):
        """Each would hold 120 KB, and all of them nearly twice the bound."""
        server = self.start()
        poster, account = self.user(), next(self.accounts)
        devices = [self.user(account, source=HOARDER, narrow=True) for _ in range(900)]
        devices[-1].ok("sync")
        before = server.forget_peak_memory()
        poster.send_all(account.name, ["x" * 60000] * 3)
        poll = select.poll()
        for device in devices:
            poll.register(device.socket, select.POLLRDHUP)
        rig.wait_until(lambda: len(poll.poll(0)) >= 300)
        self.assertLess(server.memory("VmHWM") - before, 1.5 * HELD_MAX)

    def test_a_large_post_to_a_large_room_is_not_held_for_all_at_once(self):
        server = self.start()
        members = [self.user() for _ in range(600)]
        self.database.sql("INSERT INTO chat_members VALUES " +
                          ",".join(f"('hall', '{member.name}', 0)" for member in members))
        before = server.forget_peak_memory()
        members[0].ok("post", room="hall", text="x" * 30000)
        for member in members:
            self.assertEqual(["x" * 30000], member.texts(1))
        self.assertLess(server.memory("VmHWM") - before, 600 * 30000 / 3)

    def test_stalled_readers(self):
        server = self.start()
        slow, idle = self.user(narrow=True), self.user(source=HOARDER)
        idle.send_all(slow.name, ["x" * 60000] * 10)
        before = server.memory()
        account, texts = hoard_output(self)
        rig.wait_until(lambda: server.memory() - before < 2 * HELD_MAX)
        idle.ok("ping")
        self.assertEqual([60000] * 10, [len(text) for text in slow.due()])
        self.assertTrue(texts == self.user(account).due())
