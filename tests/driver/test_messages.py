"""The compiler's messages come once, at the user's line, and only for the user's mistakes."""
import os
import pty
import re
import subprocess

from sandbox import COAXCC, PROGRAM, ROOT, STRICT, Sandbox

FUNCTION = """\
#include <coax.h>
struct pair {{ int a, b; }};
__attribute__((warn_unused_result)) int important(void);
co_async int work(int n) {{
    co_defer co_await coax_sleep(1);
    n += co_await coax_sleep(n);
    {}
    return n;
}}
"""
LINE = 7


class Messages(Sandbox):
    def assert_one(self, kind, messages, line=LINE):
        found = re.findall(r"^(\S*?):(\d+):\d+: (?:fatal )?(warning|error)", messages, re.M)
        self.assertEqual([("unit.c", str(line), kind)], found, messages)
        self.assertNotRegex(messages, "coax__|coaxcc-")

    def warnings(self, text, *options):
        self.write("unit.c", text)
        done = self.attempt(COAXCC, "-O2", "-Wall", "-Wextra", *options, "-c", "unit.c")
        self.assertEqual(0, done.returncode, done.stderr)
        (self.folder / "unit.o").unlink()
        return done.stderr

    def test_errors(self):
        for statement in ["n = n +;", "n = undeclared;", "n = (struct pair){1, 2};", "n.a = 1;",
                          "co_await coax_sleep(1, 2);", "co_await coax_sleep((struct pair){0});",
                          "n = 1 2;", "break;", "goto nowhere;", "#error stop",
                          '#include "absent.h"']:
            with self.subTest(statement):
                self.write("unit.c", FUNCTION.format(statement))
                self.assert_one("error", self.refused("-c", "unit.c"))
                self.assertEqual({"unit.c"}, self.files())

    def test_warnings(self):
        for statement in ["int unused;", "important();", "n + 1;", "#warning look",
                          '__builtin_printf("%s", n);', "n = n < sizeof n + n;"]:
            with self.subTest(statement):
                self.assert_one("warning", self.warnings(FUNCTION.format(statement)))
                self.assert_one("error", self.refused("-Wall", "-Wextra", "-Werror", "unit.c"))
                self.assertEqual({"unit.c"}, self.files())
                self.coaxcc("-Wall", "-w", "-fsyntax-only", "unit.c")

    def test_the_column_is_that_of_the_source(self):
        messages = self.warnings(FUNCTION.format("/* comment */    int    unused;"))
        self.assertIn(f"unit.c:{LINE}:29:", messages)

    def test_a_plain_file_warns_once(self):
        self.assert_one("warning", self.warnings("#warning look\nint n;\n"), line=1)

    def test_a_missing_return_is_seen_beside_a_generator(self):
        text = ("#include <coax.h>\nco_generator int one(void) { co_yield 1; }\n"
                "int plain(int n) { if (n) return 1; }\n")
        self.assert_one("warning", self.warnings(text), line=3)

    def test_standard_input_is_named(self):
        messages = self.refused("-xc", "-c", "-", stdin=FUNCTION.format("n = undeclared;"))
        self.assertIn(f"<stdin>:{LINE}:", messages)

    def test_expanded_macros_and_lost_comments_raise_nothing(self):
        self.write("unit.c", PROGRAM + """
#define SAME(a, b) ((a) == (b))
int plain(int n) {
    if (SAME(n, 1)) n++;
    switch (n) {
    case 1: n++; /* fall through */
    default: return SAME(n, n);
    }
}
""")
        self.coaxcc(*STRICT, "unit.c")
        self.assert_answers()

    def test_the_editor_view_raises_nothing_in_correct_code(self):
        text = (ROOT / "tests/driver/every-keyword.c").read_text()
        self.assert_one("warning", self.warnings("#warning look\n" + text), line=1)

    def test_colours_on_a_terminal_only(self):
        self.assertNotIn("\x1b[", self.warnings(FUNCTION.format("int unused;")))
        reader, terminal = pty.openpty()
        self.addCleanup(os.close, reader)
        self.addCleanup(os.close, terminal)
        self.environment.pop("GCC_COLORS", None)
        subprocess.run([COAXCC, "-Wall", "-c", "unit.c"], cwd=self.folder, stderr=terminal,
                       env=self.environment | {"TERM": "xterm"}, check=True)
        self.assertIn(b"\x1b[", os.read(reader, 4096))


class ClangMessages(Messages):
    compiler = "clang"
