"""The pipeline example runs, and the compiler checks what goes through a channel."""
from sandbox import COAXCC, ROOT, STRICT, Sandbox

USER = """\
#include <coax.h>

struct point {{
    long x, y;
}};

co_async int use(coax_channel(int) numbers, coax_channel(struct point) points, int number,
                 long wide, struct point point) {{
    (void)numbers, (void)points, (void)number, (void)wide, (void)point;
    {};
    return 0;
}}
"""

RIGHT = """\
const int fixed = 1;
co_await coax_channel_send(numbers, 1);
co_await coax_channel_send(points, (struct point){1, 2});
co_await coax_channel_receive(points, &point);
co_await coax_select(coax_on_send(numbers, &fixed), coax_on_send(points, &point),
                     coax_on_receive(numbers, &number), coax_on_close(points));
coax_channel_try_send(points, point);
coax_channel_try_receive(numbers, &number);
coax_channel_close(points);
coax_channel_free(coax_channel_new(char *, 1))"""

WRONG = [
    "co_await coax_channel_send(numbers, point)",
    "co_await coax_channel_send(points, number)",
    "co_await coax_channel_receive(numbers, &wide)",
    "co_await coax_channel_receive(numbers, (void *)&number)",
    "co_await coax_channel_receive(numbers, (const int *)&number)",
    "co_await coax_select(coax_on_receive(numbers, &wide))",
    "co_await coax_select(coax_on_send(numbers, &wide))",
    "co_await coax_select(coax_on_send(numbers, number))",
    "co_await coax_select(coax_on_send(numbers, 0))",
    "coax_channel_try_send(numbers, point)",
    "coax_channel_close(&numbers)",
]


class Programs(Sandbox):
    def test_pipeline(self):
        self.coaxcc(*STRICT, ROOT / "examples/pipeline.c")
        lines = self.succeed("./a.out").splitlines()
        self.assertEqual("160 words in 40 pages", lines[-1])
        self.assertRegex(lines[0], r"^\d+ of 40 pages$")

        done = self.attempt("./a.out", "13")
        self.assertEqual(1, done.returncode)
        self.assertRegex(done.stderr, r"\A.*: Input/output error\n\Z")
        self.assertNotIn("words", done.stdout)

    def test_right_types_draw_no_warning(self):
        self.write("unit.c", USER.format(RIGHT))
        for dialect in ("-std=c99", "-std=gnu2x"):
            self.coaxcc(dialect, *STRICT, "-Wshadow", "-O2", "-c", "unit.c")
            self.succeed(self.compiler, dialect, *STRICT, "-Wshadow", "-I", ROOT / "include",
                         "-fsyntax-only", "unit.c")

    def test_wrong_types_are_errors(self):
        for statement in WRONG:
            with self.subTest(statement):
                self.write("unit.c", USER.format(statement))
                done = self.attempt(COAXCC, "-c", "unit.c")
                self.assertEqual(1, done.returncode)
                self.assertIn("unit.c:10:", done.stderr)


class ClangPrograms(Programs):
    compiler = "clang"
