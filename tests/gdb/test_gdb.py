"""Real gdb, with and without the script."""
import re

from marks import HERE, marked_lines
from sandbox import ROOT, Sandbox

LINES = marked_lines("orders.c")
SCRIPT = f"source {ROOT}/share/coax-gdb.py"


class Gcc(Sandbox):
    def build(self, level):
        self.coaxcc("-g", level, str(HERE / "orders.c"))

    def gdb(self, *commands, core=()):
        words = [word for command in commands for word in ("-ex", command)]
        done = self.attempt("gdb", "-nx", "-batch", "-q", "-iex",
                            "set debug-file-directory", *words, "a.out", *core, DEBUGINFOD_URLS="")
        self.assertNotIn("Python Exception", done.stderr)
        return done.stdout + done.stderr

    def check_suspended_task(self, **saved):
        live = self.gdb(SCRIPT, "break all_wait", "run", "coax tasks", "coax bt", "gcore core")
        self.assertRegex(live, rf"waiting +small \([^()]*orders\.c:{LINES['small_await']}\)")
        chain = (rf"Task (\d+):\n#0 +small .*\n#1 +fill .*:{LINES['fill']}\)\n"
                 rf"#2 +order .*:{LINES['await']}\)\nstarted by main .*:{LINES['spawn']}\)")
        self.assertRegex(live, chain)
        task = re.search(chain, live)[1]
        dead = self.gdb(SCRIPT, f"coax bt {task}", f"coax locals {task} 2", core=["core"])
        self.assertRegex(dead, chain)
        for name, value in saved.items():
            self.assertIn(f"\n{name} = {value}", dead)

    def check_next(self):
        output = self.gdb(SCRIPT, f"tbreak orders.c:{LINES['small_await']}", "run", "coax next",
                          "print n")
        self.assertRegex(output, rf"(?s)tea 8 1\n.*\n{LINES['small_after']}\t.*\$1 = 300")

    def test_unoptimized(self):
        self.build("-O0")
        shown = {"id": "2", "delay": "1", "doomed": "102", "where": "{x = 2, y = 7}", "level": "2",
                 "total": "1", "total + 1": "2", "label[1]": "101 'e'", "skipped": "102"}
        output = self.gdb(f"break orders.c:{LINES['after']}", "run",
                          *(f"print {name}" for name in shown))
        values = re.findall(r"^\$\d+ = (?:\(.*&\) @\w+: )?(.*)", output, re.M)
        self.assertEqual(list(shown.values()), values, output)
        self.check_suspended_task(id="1", where="{x = 1, y = 7}", label='"tea', total="0",
                                  level="1")
        self.check_next()
        output = self.gdb(SCRIPT, f"tbreak orders.c:{LINES['await']}", "run", "coax next",
                          "print total")
        self.assertRegex(output, rf"(?s)\n{LINES['after']}\t.*\$1 = .*: 300")

    def test_next_returns_to_the_awaiting_callers(self):
        self.build("-O0")
        output = self.gdb(SCRIPT, f"tbreak orders.c:{LINES['small_after']} if n == 1", "run",
                          *["coax next"] * 16)
        functions = re.findall(r"^#0 +(\w+) ", output.partition("The task has ended")[0], re.M)
        self.assertEqual(["small", "fill", "order"], list(dict.fromkeys(functions)), output)
        self.assertIn("The task has ended", output)

    def test_optimized(self):
        self.build("-O2")
        output = self.gdb(f"break orders.c:{LINES['small_after']}", "run", "bt 1")
        self.assertRegex(output, rf"#0 .*\bsmall \(.*orders\.c:{LINES['small_after']}")
        output = self.gdb("break small", "run", "continue", "continue", "continue", "bt 2")
        self.assertRegex(output, r"(?s)small \(n=.*300.*small__coax_resume")
        self.check_suspended_task(label='"tea', total="0")
        self.check_next()

    def test_an_optimized_copy_has_its_lines_and_variables(self):
        self.coaxcc("-g", "-O2", str(HERE / "small.c"))
        lines = marked_lines("small.c")
        output = self.gdb(SCRIPT, f"tbreak small.c:{lines['first']}", "run", "coax next",
                          f"tbreak small.c:{lines['print']}", "continue", "print sum",
                          "print greeting")
        self.assertRegex(output, r'(?s)#0 [^\n]*\bwork \(.*\$1 = 3\n\$2 = [^\n]*"hi"')

    def test_a_task_in_an_offload_shows_its_frame(self):
        lines = marked_lines("threads.c")
        chain = (rf"Task 1:\n#0 +offloader .*:{lines['held']}\)\n#1 +outer .*\n"
                 r"started by main .*\n(.*\n)*?mine = 5\n")
        for level in "-O0", "-O2":
            self.coaxcc("-g", level, str(HERE / "threads.c"))
            look = "coax bt 1", "coax locals 1"
            self.assertRegex(self.gdb(SCRIPT, "break all_wait", "run", *look), chain)

    def test_next_follows_its_task_among_threads(self):
        self.coaxcc("-g", "-O0", str(HERE / "threads.c"))
        lines = marked_lines("threads.c")
        # At its end the block goes back to the spawn, to call a child that nobody stole.
        path = [*range(lines["first"] + 1, lines["join"] + 1), lines["spawn"],
                *range(lines["join"], lines["last"] + 1)]
        output = self.gdb(SCRIPT, f"tbreak threads.c:{lines['first']}", "run",
                          *["coax next"] * len(path), "print sum")
        stops = re.findall(r"^#0 .*\btravel \(.*threads\.c:(\d+)$", output, re.M)
        self.assertEqual(path, [int(line) for line in stops], output)
        self.assertRegex(output, r"\$1 = (.*: )?3\n")


class Clang(Gcc):
    compiler = "clang"
