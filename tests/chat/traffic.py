"""Clients that carry on through failures as the protocol asks, in threads of their own."""
import contextlib
import itertools
import threading
import time

from rig import Client, wait_until

WINDOW = 8


class Persistent(threading.Thread):
    """Talks to the servers in turn, moving on at each failure."""

    def __init__(self, account, servers):
        super().__init__(daemon=True)
        self.account, self.servers = account, servers
        self.is_stopping = False
        self.start()

    def run(self):
        for server in itertools.cycle(self.servers):
            with contextlib.suppress(OSError), contextlib.closing(Client(server)) as client:
                if client.call("resume", token=self.account.token)["ok"] and self.talk(client):
                    return
            time.sleep(0.02)


class Sender(Persistent):
    """Sends "NAME 0", "NAME 1"... and repeats, with its key, only what was not answered ok."""

    def __init__(self, account, to, servers):
        self.to, self.confirmed = to, 0
        super().__init__(account, servers)

    def talk(self, client):
        while True:
            for i in range(self.confirmed, self.confirmed + WINDOW):
                client.write('{"op":"send","to":"%s","key":"%d","text":"%s %d"}'
                             % (self.to, i, self.account.name, i))
            for _ in range(WINDOW):
                if not client.reply()["ok"]:
                    return False
                self.confirmed += 1
            if self.is_stopping:
                return True
            time.sleep(0.005)

    @staticmethod
    def wait_for_progress(senders):
        goals = [sender.confirmed + 5 * WINDOW for sender in senders]
        wait_until(lambda: all(s.confirmed >= goal for s, goal in zip(senders, goals)))

    @staticmethod
    def check(test, senders, get_texts):
        """Stops the senders. Each of their messages must have come once, and in order."""
        Sender.wait_for_progress(senders)
        for sender in senders:
            sender.is_stopping = True
        wait_until(lambda: not any(sender.is_alive() for sender in senders))
        texts = [text.split() for text in get_texts()]
        for sender in senders:
            numbers = [int(number) for name, number in texts if name == sender.account.name]
            test.assertTrue(list(range(sender.confirmed)) == numbers, numbers)


class Receiver(Persistent):
    """Acknowledges as it goes, so a message that a server skipped would never come."""

    def __init__(self, account, servers):
        self.texts = {}
        super().__init__(account, servers)

    def talk(self, client):
        while (event := client.event()).get("text") != "the end":
            if "text" in event:
                self.texts[event["text"]] = None
                client.write('{"op":"ack","seq":%d}' % event["seq"])
        return True

    def finish(self, client):
        client.ok("send", to=self.account.name, text="the end")
        wait_until(lambda: not self.is_alive())
        return list(self.texts)
