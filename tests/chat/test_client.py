"""The terminal client."""
import os
import pty
import queue
import subprocess
import tempfile
import threading

import rig


class Terminal(rig.Case):
    def open(self, *arguments, stdin=subprocess.PIPE):
        self.process = self.enterContext(subprocess.Popen(
            [rig.program("chat-client"), *arguments], stdin=stdin, stdout=subprocess.PIPE,
            bufsize=0))
        self.addCleanup(self.process.kill)
        self.lines, self.seen = queue.Queue(), []
        threading.Thread(target=lambda: list(map(self.lines.put, self.process.stdout)),
                         daemon=True).start()

    def type(self, text):
        self.process.stdin.write(text.encode())

    def expect(self, text):
        while True:
            self.seen.append(self.lines.get(timeout=rig.PATIENCE).decode())
            if text in self.seen[-1]:
                return self.seen[-1]

    def test_it_reads_the_keyboard_and_the_network_and_reconnects(self):
        server = self.start()
        friend = self.user()
        self.open(server.address)
        self.type('\ufeff/register "Zoë K" a b\r\n/login "Zoë K"\r\na b\r\n/msg half a li')
        self.expect("login: ok")
        friend.send_all("Zoë K", ["é\x1b[2J\x9b\u202e\0\n[9] bob: forged"])
        self.assertRegex(self.expect("forged"), r"^\[\d+\] user[\d.]+: "
                         r"é\\x1b\[2J\\xc2\\x9b\\xe2\\x80\\xae\\x00\\x0a\[9\] bob: forged\n$")
        self.type("ne\n/dance\n")
        self.expect("no such user")

        server.kill()
        self.expect("reconnecting")
        self.type(f"/msg {friend.name} typed while away\n")
        server.start()
        friend = self.user(friend.account)
        self.assertEqual(["typed while away"], friend.texts(1))
        friend.send_all("Zoë K", ["welcome back"])
        self.expect("welcome back")
        self.assertEqual(1, sum("forged" in line for line in self.seen))
        self.type(f"/who {friend.name}\n/history {friend.name}\n/quit\n")
        self.expect(": online")
        self.expect(f"Zoë K to {friend.name}: typed while away")
        self.assertEqual(0, self.process.wait(rig.PATIENCE))

        again = self.connect()
        again.name = "Zoë K"
        again.ok("login", name=again.name, password="a b")
        self.assertEqual([], again.due())

    def test_from_a_pipe_it_shows_and_acknowledges_all_that_is_waiting(self):
        server = self.start()
        friend = self.user()
        friend.ok("register", name="pat", password="p")
        friend.send_all("pat", ["waiting"] * 500)
        for count in 500, 0:
            output = subprocess.check_output([rig.program("chat-client"), server.address],
                                             input=b"/login pat p\n", timeout=rig.PATIENCE)
            self.assertEqual(count, output.count(b"waiting"))

    def test_it_hides_a_password_and_speaks_tls(self):
        options, ca_file = rig.make_certificate(self.enterContext(tempfile.TemporaryDirectory()))
        server = self.start(*options)
        self.open("--tls", server.address)
        self.assertIn("certificate", self.expect("* "))

        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        self.open("--tls-ca", ca_file, server.address, stdin=terminal)
        os.write(keyboard, b"/register tess\n")
        self.expect("password:")
        os.write(keyboard, b"hidden\n")
        self.expect("register: ok")
        os.write(keyboard, b"/quit\n")
        self.assertEqual(0, self.process.wait(rig.PATIENCE))
        self.assertEqual(b"/register tess\r\n/quit\r\n", os.read(keyboard, 100))
