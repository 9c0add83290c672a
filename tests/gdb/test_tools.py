"""The frame report, gcov and ASan."""
import re

from marks import HERE, marked_lines
from sandbox import Sandbox

SOURCE = """\
#include <coax.h>
co_async int elsewhere(void *data);
static co_async long inner(long a, char b) {
    co_await coax_reschedule();
    return a + b;
}
co_async long outer(void) {
    char buffer[1000];
    buffer[0] = 1;
    return co_await inner(1, 2) + buffer[0];
}
co_async int open_ended(void) { return co_await elsewhere(0); }
co_async int again(int n) { return n ? co_await again(n - 1) : 0; }
"""


class Frames(Sandbox):
    def setUp(self):
        super().setUp()
        self.write("a.c", SOURCE)

    def test_the_report(self):
        for compiler in ("gcc", "clang"):
            report = self.coaxcc("--report-frames", "-O2", "-c", "a.c", COAX_CC=compiler)
            self.assertIn("a.c:3: inner: frame 24 bytes at line 4\n         8  a\n         1  b\n"
                          "        15  (header and padding)\n", report)
            self.assertIn("outer: frame 16 bytes at line 10, pooled 1000 bytes\n", report)
            self.assertIn("1000  buffer, pooled\n", report)
            self.assertIn("1040  outer\n", report)
            self.assertIn("open_ended, or more: 'elsewhere' is not in these files", report)
            self.assertIn("again, or more: 'again' is recursive", report)
            self.assertIn("a.o", self.files())

    def test_sizes_are_the_targets(self):
        report = self.coaxcc("--report-frames", "--target=thumbv7m-none-eabi", "-ffreestanding",
                             "-fsyntax-only", "-x", "c", "-", COAX_CC="clang",
                             stdin=SOURCE.replace("coax.h", "coax/task.h"))
        self.assertIn("inner: frame 16 bytes at line 4\n         4  a\n", report)

    def test_files_are_joined_by_name(self):
        self.write("b.c", "#include <coax.h>\nco_async int elsewhere(void *data) { return 0; }\n")
        self.assertIn("16  open_ended\n", self.coaxcc("--report-frames", "-c", "a.c", "b.c"))

    def test_every_kind_of_declaration_can_be_measured(self):
        tests = HERE.parent
        for name in ("addresses", "declarations"):
            self.assertIn("Worst case", self.coaxcc("--report-frames", "-fsyntax-only", "-w",
                                                    f"-I{tests}", f"{tests}/language/{name}.c"))

    def test_the_warning(self):
        self.coaxcc("-Wasync-frame-larger-than=1016", "-Werror", "-c", "a.c")
        messages = self.refused("-Wasync-frame-larger-than=1015", "-Werror", "-c", "a.c")
        self.assertRegex(messages, r"^a\.c:7: error: 'outer' holds 1016 bytes.*\n$")
        self.assertIn("needs a number", self.refused("-Wasync-frame-larger-than=1k", "-c", "a.c"))


class Tools(Sandbox):
    def test_gcov_shows_each_function_once(self):
        self.coaxcc("-O2", "--coverage", str(HERE / "orders.c"), "-o", "orders")
        self.succeed("./orders")
        output = self.succeed("gcov", "-t", "-b", "orders.gcda")
        output = next(part for part in output.split("0:Source:") if "@small_after" in part)
        functions = re.findall(r"^function (\S+)", output, re.M)
        self.assertEqual(["all_wait", "fill", "main__coax_body", "order", "small"],
                         sorted(functions))
        self.assertRegex(output, rf" 5: +{marked_lines('orders.c')['small_after']}:")

    def test_asan_names_the_users_lines_and_keeps_its_handler(self):
        self.write("a.c", """#include <coax.h>
            static int *kept;
            static co_async void lend(void) {
                int local = 1;
                kept = &local;
                co_await coax_reschedule();
            }
            co_async int main(int argc, char **argv) {
                if (argc == 1) co_await lend();
                return *kept;
            }""")
        self.coaxcc("-g", "-O1", "-fsanitize=address", "a.c")
        self.assertRegex(self.attempt("./a.out").stderr,
                         r"(?s)use-after-free.*in main \S*a\.c:10.*freed by.*in lend \S*a\.c:7")
        crash = self.attempt("./a.out", "null").stderr
        self.assertIn("AddressSanitizer: SEGV", crash)
        self.assertNotIn("coax: SIG", crash)
