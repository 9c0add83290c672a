"""Checks each model with spin, and that the check fails once its key step is removed."""
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from needs import require

HERE = Path(__file__).parent


def verify(model, *defines):
    with tempfile.TemporaryDirectory() as folder:
        for command in (["spin", *defines, "-a", HERE / model],
                        ["cc", "-w", "-O0", "-DSAFETY", "-DNOFAIR", "-o", "pan", "pan.c"]):
            subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return subprocess.run(["./pan", "-m200000", "-w22"], cwd=folder, capture_output=True,
                              text=True).stdout


class Models(unittest.TestCase):
    def check(self, model):
        require("spin")
        report = verify(model)
        self.assertIn("errors: 0", report)
        self.assertNotRegex(report, "too small|not completed|out of memory")
        print(model, re.search(r"\d+ states, stored", report)[0])
        self.assertRegex(verify(model, "-DSABOTAGE"), "assertion violated|invalid end state \\(")

    def test_deque(self):
        self.check("deque.pml")

    def test_workers(self):
        self.check("workers.pml")

    def test_inbox(self):
        self.check("inbox.pml")

    def test_blocking_pool(self):
        self.check("blocking.pml")

    def test_rendezvous(self):
        self.check("rendezvous.pml")
