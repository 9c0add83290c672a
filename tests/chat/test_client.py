"""The terminal client."""
import os
import pty
import queue
import signal
import subprocess
import tempfile
import termios
import threading

import rig

ENDING_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


def stop_ignoring_signals():
    """A background job and nohup pass on signals as ignored."""
    for number in *ENDING_SIGNALS, signal.SIGTSTP:
        signal.signal(number, signal.SIG_DFL)


def has_echo(terminal):
    return bool(termios.tcgetattr(terminal)[3] & termios.ECHO)


class Terminal(rig.Case):
    def open(self, *arguments, stdin=subprocess.PIPE):
        self.process = self.enterContext(subprocess.Popen(
            [rig.program("chat-client"), *arguments], stdin=stdin, stdout=subprocess.PIPE,
            bufsize=0, process_group=0, preexec_fn=stop_ignoring_signals))
        self.addCleanup(self.process.kill)
        self.lines, self.seen = queue.Queue(), []
        lines = map(self.lines.put, self.process.stdout)
        threading.Thread(target=list, args=[lines], daemon=True).start()

    def make_terminal(self):
        ends = pty.openpty()
        for end in ends:
            self.addCleanup(os.close, end)
        return ends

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

    def test_it_shows_a_new_message_that_has_an_old_number(self):
        server = self.start()
        friend = self.user()
        friend.ok("register", name="rita", password="p")
        self.open(server.address)
        self.type("/login rita p\n")
        friend.send_all("rita", ["the same words"])
        first = self.expect("the same words")
        server.kill()
        self.database.sql("DELETE FROM chat_log WHERE target = 'rita';"
                          "DELETE FROM chat_acks WHERE name = 'rita'")
        server.start()
        self.user(friend.account).send_all("rita", ["the same words", "the end"])
        self.expect("the end")
        self.assertEqual(2, self.seen.count(first))

    def test_a_line_that_is_too_long_is_skipped_alone(self):
        server = self.start()
        friend = self.user()
        friend.ok("register", name="lou", password="p")
        send = f"/msg {friend.name} "
        for size in 70_000, 600_000, 2**20 - len(send), 2**20 - len(send) + 1, 2_000_000:
            with self.subTest(size):
                long = "x" * size
                lines = ["/login lou p", send + "before", send + long, "/who " + long,
                         "/login lou", long, send + "after", send + long]
                output = subprocess.check_output([rig.program("chat-client"), server.address],
                                                 input="\n".join(lines), text=True,
                                                 timeout=rig.PATIENCE)
                self.assertEqual(["* login: ok"] + ["* not sent: that is too long"] * 4 +
                                 ["* send: ok"] * 2, sorted(output.splitlines())[1:])
                self.assertEqual(["before", "after"], friend.due())

    def test_a_signal_at_the_password_prompt_gives_the_echo_back(self):
        server = self.start()
        keyboard, terminal = self.make_terminal()
        for number in ENDING_SIGNALS:
            self.open(server.address, stdin=terminal)
            os.write(keyboard, b"/login sam\n")
            self.expect("password:")
            self.assertFalse(has_echo(terminal))
            self.process.send_signal(number)
            self.assertEqual(-number, self.process.wait(rig.PATIENCE))
            self.assertTrue(has_echo(terminal))

    def test_the_password_prompt_can_be_suspended(self):
        keyboard, terminal = self.make_terminal()
        self.open(self.start().address, stdin=terminal)
        os.write(keyboard, b"/register sue\n")
        self.expect("password:")
        self.process.send_signal(signal.SIGTSTP)
        rig.wait_until(lambda: os.waitid(os.P_PID, self.process.pid, os.WSTOPPED | os.WNOHANG))
        self.assertTrue(has_echo(terminal))
        self.process.send_signal(signal.SIGCONT)
        self.expect("password:")
        self.assertFalse(has_echo(terminal))
        os.write(keyboard, b"hidden\n")
        self.expect("register: ok")

    def test_it_names_a_missing_file(self):
        done = subprocess.run([rig.program("chat-client"), "--tls-ca", "gone.pem",
                               self.start().address], stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=rig.PATIENCE)
        self.assertEqual(1, done.returncode)
        self.assertIn("gone.pem: No such file", done.stderr)

    def test_it_names_a_bad_address(self):
        done = subprocess.run([rig.program("chat-client"), "no-port"], stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, timeout=rig.PATIENCE)
        self.assertEqual(1, done.returncode)
        self.assertIn("cannot connect to no-port", done.stderr)

    def test_it_hides_a_password_and_speaks_tls(self):
        options, ca_file = rig.make_certificate(self.enterContext(tempfile.TemporaryDirectory()))
        server = self.start(*options)
        self.open("--tls", server.address)
        self.assertIn("certificate", self.expect("* "))

        keyboard, terminal = self.make_terminal()
        self.open("--tls-ca", ca_file, server.address, stdin=terminal)
        os.write(keyboard, b"/register tess\n")
        self.expect("password:")
        os.write(keyboard, b"hidden\n")
        self.expect("register: ok")
        os.write(keyboard, b"/quit\n")
        self.assertEqual(0, self.process.wait(rig.PATIENCE))
        self.assertEqual(b"/register tess\r\n/quit\r\n", os.read(keyboard, 100))
