"""A short, seeded run of the fuzzer, and its build on inputs that it is unlikely to find."""
import re
import subprocess
import tempfile
from pathlib import Path

import fuzz
from needs import require
from sandbox import Sandbox
from test_nesting import LIMIT

RUNS = 20_000


def buried(seed, depth):
    """With the body of each function of several lines inside that many blocks."""
    return re.sub(r"^(\w[^\n]*\{)$(.*?)^\}$", rf"\1{'{' * depth}\2{'}' * depth}}}", seed,
                  flags=re.MULTILINE | re.DOTALL)


class Fuzz(Sandbox):
    @classmethod
    def setUpClass(cls):
        require("clang")
        top = tempfile.TemporaryDirectory()
        cls.addClassCleanup(top.cleanup)
        cls.build = Path(top.name)
        fuzz.build(cls.build)

    def assert_survives(self, *arguments):
        done = fuzz.run(self.build, arguments, stderr=subprocess.PIPE, text=True, errors="replace")
        self.assertEqual(0, done.returncode, done.stderr[-6000:])
        return done.stderr

    def test_seeds_translate(self):
        for name, seed in fuzz.seeds().items():
            with self.subTest(name):
                self.write("seed.i", "enum { coax__translate_this_file };\n" + seed)
                self.assertIn("__coax_resume", self.coaxcc("--emit-c", "seed.i"))

    def test_mutated_seeds(self):
        messages = self.assert_survives("-seed=1", f"-runs={RUNS}", "corpus")
        self.assertIn(f"Done {RUNS} runs", messages)

    def test_nesting_limit_reached_inside_each_construct(self):
        for name, seed in fuzz.seeds().items():
            for room in range(16):
                self.write(f"{name}-{room}", buried(seed, LIMIT - room))
        self.assert_survives(*self.folder.iterdir())
