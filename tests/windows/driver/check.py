"""check.py BUILD/windows: coaxcc.exe drives a stand-in compiler. tests/cross/run.py starts Wine."""
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "cross"))
from wine import WINE  # noqa: E402

BUILD = Path(sys.argv[1]).resolve()
WORK = BUILD / "tests" / "driver, with spaces"
PROGRAM = r"""#include <coax.h>
#include <stdio.h>
static co_async int twice(int n) {
    co_await coax_sleep(1);
    return 2 * n;
}
co_async int main(void) { printf("%d", co_await twice(21)); }
"""
AWKWARD = ['-DA="a b"', "-DB=back\\slash", "-DC=ends\\", '-DD=\\"', '-DE=\\\\" "', "-DF=*",
           "-DG=a\tb", "-DH=%PATH%^&", "-DI=caf\u00e9"]


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def on_host(*arguments) -> bytes:
    return subprocess.check_output([BUILD / "coaxcc", *arguments], cwd=WORK)


class Driver(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        shutil.rmtree(WORK, ignore_errors=True)
        WORK.mkdir(parents=True)
        (WORK / "a.c").write_text(PROGRAM)
        on_host(HERE / "stand-in.c", "-o", "cc.exe")
        (WORK / "preprocessed.txt").write_bytes(on_host("-E", "a.c"))

    def coaxcc(self, *arguments, status=0, compiler=on_windows(WORK / "cc"), **options):
        """Returns the result, and sets self.runs to the arguments of each run of the compiler."""
        settings = {"COAX_CC": compiler, "LC_ALL": "C.UTF-8"}
        done = subprocess.run([WINE, BUILD / "bin/coaxcc.exe", *arguments], cwd=WORK,
                              env=os.environ | settings, capture_output=True, **options)
        logs = list(WORK.glob("run*.tmp"))
        self.runs = [log.read_bytes().decode("cp1252").split("\0")[:-1] for log in logs]
        for log in logs:
            log.unlink()
        self.assertEqual(status, done.returncode, done.stderr)
        self.assertEqual([], list(BUILD.glob("wine/drive_c/users/*/Temp/coaxcc-*")))
        return done

    def test_what_it_translates_runs(self):
        self.coaxcc(*AWKWARD, "-c", on_windows(WORK / "a.c"))
        self.assertEqual(2, sum(all(word in run for word in AWKWARD) for run in self.runs))
        on_host("-x", "cpp-output", "a.o", "-o", "a.exe")
        self.assertEqual(b"42", subprocess.check_output([WINE, WORK / "a.exe"]))

    def test_translates_as_the_host_does(self):
        text = (WORK / "preprocessed.txt").read_bytes()
        (WORK / "b.i").write_bytes(text)
        expected = on_host("--emit-c", "b.i")
        self.assertEqual(expected, self.coaxcc("--emit-c", "b.i").stdout)
        self.assertEqual(expected, self.coaxcc("--emit-c", "-xcpp-output", "-", input=text).stdout)

    def test_links_the_runtime(self):
        self.coaxcc("a.c", "-o", "a b.exe")
        link, = (run for run in self.runs if "a b.exe" in run)
        self.assertIn(f"Z:{BUILD}/lib/libcoax.a", link)
        self.assertIn("-lws2_32", link)
        self.assertRegex(link[0], r"^C:.users.*Temp.coaxcc-.*/a-0.o$")

    def test_long_command(self):
        objects = [f"folder\\object {i}.o" for i in range(3000)]
        quoted = ['"' + name.replace("\\", "\\\\") + '"' for name in objects]
        (WORK / "objects").write_text("\n".join(quoted))
        self.coaxcc("@objects")
        self.assertEqual(quoted, self.runs[0][0].splitlines()[:len(objects)])

    def test_failures(self):
        self.assertIn(b"own message", self.coaxcc("-fail", "x.o", status=3).stderr)
        self.assertIn(b"own message", self.coaxcc("-fail", "-c", "a.c", status=3).stderr)
        self.assertIn(b"cannot run 'absent': No such file",
                      self.coaxcc("x.o", status=1, compiler="absent").stderr)
        self.assertIn(b"same as the output", self.coaxcc("a.c", "-o", ".\\A.C", status=1).stderr)

    def test_named_as_its_own_compiler(self):
        self.coaxcc("x.o", compiler=on_windows(BUILD / "bin/coaxcc.exe"))
        self.assertEqual(1, self.runs[0].count("-lws2_32"))


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
