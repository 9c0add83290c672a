"""A test case that works in an empty folder outside the checkout, as a user of coaxcc would."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COAXCC = os.environ["COAXCC"]
BUILD = Path(os.environ["COAX_BUILD"])
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]

ANSWER = """\
#include <coax.h>

co_async int answer(int half) {
    co_try co_await coax_sleep(1);
    return half + half;
}
"""

MAIN = """\
#include <coax.h>
#include <stdio.h>

co_async int answer(int half);

co_async int main(void) {
    printf("%d\\n", co_await answer(21));
    return 0;
}
"""

PROGRAM = ANSWER + MAIN  # prints 42


class Sandbox(unittest.TestCase):
    compiler = "gcc"

    def setUp(self):
        top = tempfile.TemporaryDirectory()
        self.addCleanup(top.cleanup)
        self.folder = Path(top.name).resolve() / "work"
        self.temporary = self.folder.with_name("tmp")
        self.folder.mkdir()
        self.temporary.mkdir()
        inherited = {name: value for name, value in os.environ.items()
                     if name not in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "CC", "CFLAGS")}
        self.environment = inherited | {
            "COAX_CC": self.compiler, "TMPDIR": str(self.temporary), "LC_ALL": "C.UTF-8"}

    def tearDown(self):
        self.assertEqual([], list(self.temporary.glob("coaxcc*")), "temporary files were left")

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())

    def read(self, name):
        return (self.folder / name).read_text(errors="replace")

    def files(self):
        return {str(p.relative_to(self.folder)) for p in self.folder.rglob("*") if p.is_file()}

    def attempt(self, *command, stdin="", cwd=".", **environment):
        return subprocess.run(command, cwd=self.folder / cwd, input=stdin, capture_output=True,
                              text=True, errors="replace", env=self.environment | environment,
                              timeout=300)

    def succeed(self, *command, **options):
        """Returns the command's standard output."""
        done = self.attempt(*command, **options)
        self.assertEqual(0, done.returncode, f"{command}\n{done.stderr}{done.stdout}")
        return done.stdout

    def coaxcc(self, *arguments, **options):
        """Requires success without a message, and returns the standard output."""
        done = self.attempt(COAXCC, *arguments, **options)
        self.assertEqual((0, ""), (done.returncode, done.stderr), arguments)
        return done.stdout

    def refused(self, *arguments, **options):
        """Requires coaxcc to fail, and returns its messages."""
        done = self.attempt(COAXCC, *arguments, **options)
        self.assertEqual(1, done.returncode, done.stderr)
        return done.stderr

    def assert_answers(self, program="./a.out"):
        self.assertEqual("42\n", self.succeed(program))
