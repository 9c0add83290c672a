"""Task trees, deadlocks, the watchdog and timelines, as plain programs show them."""
import json
import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from needs import require_plain_build
from sandbox import COAXCC

SOURCE = Path(__file__).with_name("programs") / "stuck.c"


def line_of(text):
    lines = SOURCE.read_text().splitlines()
    return next(f"stuck.c:{n})" for n, line in enumerate(lines, 1) if text in line)


class Inspection(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        top = tempfile.TemporaryDirectory()
        cls.addClassCleanup(top.cleanup)
        cls.folder = Path(top.name)
        cls.program = cls.folder / "stuck"
        for source in SOURCE, SOURCE.with_name("plain.c"):
            subprocess.run([COAXCC, "-O2", source, "-o", cls.folder / source.stem], check=True)

    def finish(self, mode, program="stuck", **environment):
        return subprocess.run([self.folder / program, mode], capture_output=True, text=True,
                              timeout=60, env=os.environ | environment)

    def look_into(self, mode, awaited, number=signal.SIGQUIT):
        """Returns what the program has said by then, and requires it to go on to a good end."""
        log = self.folder / f"{mode}.log"
        with log.open("w") as errors, subprocess.Popen(
                [self.program, mode], stdout=subprocess.PIPE, stderr=errors) as process:
            try:
                process.stdout.readline()
                if number:
                    process.send_signal(number)
                end = time.monotonic() + 30
                while not all(text in log.read_text() for text in awaited):
                    self.assertLess(time.monotonic(), end, log.read_text())
                    time.sleep(0.02)
                process.send_signal(signal.SIGWINCH)
                self.assertEqual(0, process.wait(30))
            finally:
                process.kill()
        return log.read_text()

    def test_a_crowd_fits_a_screen(self):
        tree = self.look_into("crowd", ["task posted", "task main"])
        self.assertLess(tree.count("\n"), 60, tree)
        for pattern in [r'\n {6}100000 tasks connection "client 0" .*: waiting for a timer',
                        r"\n {10}100000 tasks helper: waiting for the event at 0x",
                        r"task acceptor: waiting for a connection on descriptor \d+\n",
                        r"task receiver: waiting for an item from the channel at 0x",
                        r"task offloader: waiting for its co_offload block",
                        r"task stepped:", r"task detached:", r"due never",
                        r"and 9999 more frames"]:
            self.assertRegex(tree, pattern)
        for text in ["co_offload {", "co_spawn helper();", "co_spawn connection(i);"]:
            self.assertIn(line_of(text), tree)

    def test_a_stuck_thread_is_named_with_its_tasks(self):
        require_plain_build()
        tree = self.look_into("spin", ["task helper"])
        self.assertIn("stuck in a computation", tree)
        self.assertIn("in spinner (", tree)

    def test_the_watchdog_reports_the_hog_and_not_the_sleep(self):
        require_plain_build()
        report = self.look_into("watchdog", ["in spinner (", "since it was resumed"], None)
        self.assertIn('of task main "hog"', report)

    def test_the_watchdog_goes_on_in_a_forked_child(self):
        require_plain_build()
        self.look_into("fork", ["watchdog: the loop of", "in spinner ("], None)

    def test_tsans_thread_is_told_from_the_programs(self):
        subprocess.run([COAXCC, "-fsanitize=thread", SOURCE, "-o", self.folder / "tsan"],
                       check=True)
        self.assertIn("coax: deadlock", self.finish("leaver", "tsan").stderr)
        for mode in "napper", "idle":  # in the second, TSan holds up the exit
            done = self.finish(mode, "tsan")
            self.assertEqual((0, ""), (done.returncode, done.stderr), mode)

    def test_deadlock_beside_an_open_socket_and_an_idle_pool(self):
        done = self.finish("locks")
        self.assertEqual(1, done.returncode)
        self.assertRegex(done.stderr, r"(?s)deadlock.*(task lock_both: waiting for a lock.*){2}")
        self.assertIn(line_of("coax_mutex_lock(second)"), done.stderr)

    def test_deadlock_across_loops_and_workers(self):
        done = self.finish("threads")
        self.assertEqual(1, done.returncode)
        self.assertRegex(done.stderr, r"task receiver: waiting for a shared channel")
        counts = [line.split()[0] for line in done.stderr.splitlines() if " stolen:" in line]
        self.assertEqual(8, sum(1 if c == "task" else int(c) for c in counts), done.stderr)
        trees = done.stderr.split("coax: tasks of thread ")
        home = next(tree for tree in trees if "task main" in tree).split()[0]
        for tree in trees:
            if " stolen:" in tree and "task main" not in tree:
                self.assertIn(f"{line_of('co_spawn stolen')}\n    on thread {home}\n", tree)

    def test_channels_are_told_from_wait_lists(self):
        done = self.finish("channels")
        waits = "an item from the channel", "room in the channel", "the wait list"
        for wait, address in zip(waits, done.stdout.split(), strict=True):
            self.assertIn(f"waiting for {wait} at {address}\n", done.stderr)

    def test_deadlock_of_a_thread_that_main_joins(self):
        done = self.finish("joined", "plain")
        self.assertEqual(1, done.returncode)
        self.assertRegex(done.stderr, r"(?s)deadlock.*task waiter: waiting for the event")

    def test_no_alarm_when_stepped_by_hand_or_by_another_loop(self):
        for mode in "stepped", "hosted":
            path = self.folder / f"{mode}.json"
            done = self.finish(mode, "plain", COAX_TRACE=str(path))
            self.assertEqual((0, ""), (done.returncode, done.stderr), mode)
            events = json.loads(path.read_bytes())["traceEvents"]
            self.assertEqual("waiter", events[-1]["name"], mode)

    def test_deadlock_once_the_last_plain_thread_has_left(self):
        self.assertIn("deadlock", self.finish("leaver").stderr)

    def test_no_alarm_while_a_thread_or_a_signal_may_wake(self):
        for mode in "sender", "canceller", "alarm":
            done = self.finish(mode)
            self.assertEqual((0, ""), (done.returncode, done.stderr), mode)

    def test_timeline_and_histogram(self):
        path = self.folder / "a trace.json"
        path.write_text("x" * 100000)
        done = self.finish("names", COAX_TRACE=str(path), COAX_FRAMES="1")
        slices = [e for e in json.loads(path.read_bytes())["traceEvents"] if e["ph"] == "X"]
        self.assertEqual({"main", 'a "b"\\\n\xe9' + "\ufffd" * 4}, {e["name"] for e in slices})
        self.assertRegex(done.stderr, r"\n {6}task oddly_named .*: running")
        self.assertRegex(done.stderr, r"pool hits +misses\n +\d+ +\d+ +\d+\n")
