"""Each NAME.c must draw exactly the messages in NAME.stderr, or none if there is no such file.

To rewrite those files after a change, run with UPDATE=1 and read the difference."""
import os
import shutil
from pathlib import Path

from sandbox import COAXCC, Sandbox

HERE = Path(__file__).resolve().parent


class UnderGcc(Sandbox):
    def test_every_file(self):
        shutil.copy(HERE / "prelude.h", self.folder)
        for source in sorted(HERE.glob("*.c")):
            with self.subTest(source.name):
                shutil.copy(source, self.folder)
                done = self.attempt(COAXCC, "-Wall", "-Wextra", "-c", source.name)
                pinned = source.with_suffix(".stderr")
                if os.environ.get("UPDATE") and pinned.exists():
                    pinned.write_text(done.stderr)
                expected = pinned.read_text() if pinned.exists() else ""
                self.assertEqual(expected, done.stderr.replace("./prelude.h", "prelude.h"))
                self.assertEqual(int(" error: " in expected), done.returncode)

    def test_the_warning_follows_the_flags(self):
        shutil.copy(HERE / "prelude.h", self.folder)
        shutil.copy(HERE / "endless-loop.c", self.folder)
        self.coaxcc("-w", "-c", "endless-loop.c")
        self.assertIn("error: this endless loop", self.refused("-Werror", "-c", "endless-loop.c"))

    def test_pointers_that_only_the_compiler_can_tell_apart(self):
        self.write("hidden.c", """#include <coax.h>
            co_async int get(int key);
            struct { struct { int id; int (*run)(int); } inner; } table = {1, get};""")
        messages = self.refused("-c", "hidden.c")
        self.assertIn("hidden.c:3:", messages)
        self.assertIn("stands for co_async", messages)

    def check_refused_body(self, body):
        """Leaves the function in a.c."""
        shutil.copy(HERE / "prelude.h", self.folder)
        self.write("a.c", f'#include "prelude.h"\nco_async int f(void) {{ {body} }}\n')
        messages = self.refused("-Wall", "-Werror", "-c", "a.c")
        self.assertRegex(messages, r"a\.c:2:\d+: (error|note)")
        self.assertNotIn("__declared", messages)

    def test_mistakes_that_lowering_would_hide(self):
        for body in ["int *pointer = co_await get(1); return !pointer;",
                     "return *&co_await get(1);",
                     "co_defer plain(1); return \"text\";",
                     "co_defer plain(1); return;",
                     "co_timeout (\"soon\") { co_await rest(); } return 0;",
                     "co_defer { int unused; } return 0;",
                     "size_t size = 1; return co_try (size - 1);",
                     "char unset[4]; co_await fill(unset); int unused; return 0;"]:
            with self.subTest(body):
                self.check_refused_body(body)

    def test_a_status_or_winner_must_point_to_an_int(self):
        for body in ["long status; co_for (int n, numbers(1), &status) plain(n); return 0;",
                     "size_t winner; co_race (&winner) { co_spawn rest(); } return 0;",
                     "int winner = 0; co_race (winner) { co_spawn rest(); } return 0;",
                     "co_race (1) { co_spawn rest(); } return 0;",
                     "int status = 0; co_for (int n, numbers(1), status) plain(n); return 0;"]:
            with self.subTest(body):
                self.check_refused_body(body)
                self.assertRegex(self.refused("-c", "a.c"),
                                 r"a\.c:2:\d+: error: .*takes_the_address_of_an_int")

    def test_zero_is_a_null_pointer(self):
        shutil.copy(HERE / "prelude.h", self.folder)
        self.write("a.c", """#include "prelude.h"
            co_async void f(void) {
                co_race (0) { co_spawn rest(); }
                co_for (int n, numbers(1), 0) plain(n);
            }\n""")
        self.coaxcc("-Wall", "-Wextra", "-Wpedantic", "-Werror", "-c", "a.c")

    def test_an_ordinary_pointer_warning_stays_a_warning(self):
        shutil.copy(HERE / "prelude.h", self.folder)
        self.write("a.c", '#include "prelude.h"\n'
                          'co_async int f(long n) { return co_await fill(&n); }')
        done = self.attempt(COAXCC, "-c", "a.c")
        self.assertEqual((0, 1), (done.returncode, done.stderr.count("warning:")), done.stderr)


class UnderClang(UnderGcc):
    compiler = "clang"
