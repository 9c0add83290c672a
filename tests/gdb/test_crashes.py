"""A crash prints the logical chain, without -g, and then kills as it would have."""
import json
import re
import signal

from marks import HERE, marked_lines
from sandbox import Sandbox

LINES = marked_lines("crashes.c")
FUNCTIONS = {"offload": "offloading", "recursion": "unwinding", "spawn": "parent"}
CHAINS = {
    "fresh": "leaf middle child:fresh",
    "resumed": "leaf middle child:resumed",
    "recursive": "unwinding recursion child:recursive",
    "offloaded": "offload child:offloaded",
    "worker": "leaf middle stolen parallel child:worker",
    "evicted": "leaf middle stolen parallel child:evicted",
    "unjoined": "leaf middle late unjoined child:beside",
    "popped": "leaf middle late popped child:after",
    "generator": "numbers child:generator",
}
WAYS = {"null": signal.SIGSEGV, "assert": signal.SIGABRT, "overflow": signal.SIGSEGV,
        "call": signal.SIGSEGV}


def place(word):
    function, _, mark = word.rpartition(":")
    return function or FUNCTIONS.get(mark, mark), str(LINES[mark])


class Crashes(Sandbox):
    def crash(self, *arguments, **environment):
        return self.attempt("sh", "-c", 'ulimit -c 0; ulimit -s 1024; exec ./a.out "$@"', "sh",
                            *arguments, **environment)

    def check_chains(self, compiler, *options):
        self.coaxcc(*options, str(HERE / "crashes.c"), COAX_CC=compiler)
        cases = [("null", where) for where in CHAINS]
        cases += [("assert", "resumed"), ("call", "fresh")]
        cases += [("overflow", where) for where in ("fresh", "offloaded", "worker")]
        for how, where in cases:
            with self.subTest(how=how, where=where):
                done = self.crash(how, where)
                self.assertEqual(-WAYS[how], done.returncode, done.stderr)
                shown = re.findall(r"(\w+) \([^()]*crashes\.c:(\d+)\)", done.stderr)
                shown = [each for each in shown if each[0] not in ("fail", "overflow")]
                wanted = [place(word) for word in f"{CHAINS[where]} spawn main".split()]
                self.assertEqual(wanted, shown, done.stderr)
                self.assertIn(f"crashes.c:{LINES[how]})", done.stderr)
                if where == "recursive":
                    self.assertIn("... 1 more of the same", done.stderr)

    def test_gcc_unoptimized(self):
        self.check_chains("gcc", "-O0")

    def test_gcc_optimized(self):
        self.check_chains("gcc", "-O2")

    def test_clang_unoptimized(self):
        self.check_chains("clang", "-O0")

    def test_clang_optimized(self):
        self.check_chains("clang", "-O2")

    def test_clang_with_full_debug_information(self):
        self.check_chains("clang", "-O2", "-g")

    def test_a_stripped_program_shows_saved_frames_and_an_own_handler_wins(self):
        self.coaxcc("-O2", "-s", str(HERE / "crashes.c"))
        trace = self.crash("null", "resumed").stderr
        self.assertRegex(trace, rf"(?s)a\.out\+0x.*last resumed.*in main .*:{LINES['main']}\)")
        done = self.crash("null", "resumed", OWN_HANDLER="1")
        self.assertEqual((signal.SIGSEGV, ""), (done.returncode, done.stderr))

    def test_a_fault_in_a_return_statement_keeps_its_line(self):
        self.write("a.c", """#include <coax.h>
            static co_async int load(int *from) {
                co_await coax_reschedule();
                return *from;
            }
            co_async int main(int argc, char **argv) { return co_await load((int *)argv[1]); }""")
        self.coaxcc("-O2", "a.c")
        self.assertEqual("coax: SIGSEGV at address 0x0\n  in load (a.c:4)\n  in main (a.c:6)\n",
                         self.crash().stderr.replace(f"{self.folder}/", ""))

    def test_a_posted_task_ends_with_its_co_task(self):
        self.write("a.c", """#include <coax.h>
            #include <stdlib.h>
            static co_async void doomed(void) { co_await coax_reschedule(); abort(); }
            co_async int main(void) {
                coax_loops *loops;
                co_try coax_loops_start(&loops, 1);
                co_await coax_run_on(loops, 0, co_task(doomed()));
            }""")
        self.coaxcc("a.c")
        self.assertRegex(self.crash().stderr,
                         r"in doomed \(.*a\.c:3\)\n  started by main \(a\.c:7\)\n$")

    def test_deep_spawns_reach_main_and_the_timeline_has_the_last_turns(self):
        self.write("a.c", """#include <coax.h>
            #include <stdlib.h>
            static co_async void nest(int depth) {
                co_await coax_reschedule();
                if (!depth) abort();
                co_scope { co_spawn nest(depth - 1); }
            }
            co_async int main(void) { co_await nest(20000); }""")
        self.coaxcc("a.c")
        self.assertRegex(self.crash(COAX_TRACE="turns.json").stderr,
                         r"19999 more of the same\n  in main \(a\.c:8\)\n$")
        events = json.loads((self.folder / "turns.json").read_text())["traceEvents"]
        self.assertGreater(sum(event["ph"] == "X" for event in events), 20000)

    def test_the_tree_outlives_a_child_that_took_its_parents_strand(self):
        self.write("a.c", """#include <coax.h>
            co_async int main(void) {
                co_timeout (COAX_NEVER) {
                    for (int i = 0; i < 3; i++) co_parallel { co_try co_spawn coax_sleep(1); }
                    coax_print_tasks();
                }
            }""")
        self.coaxcc("-O2", "a.c")
        done = self.crash(COAX_WORKERS="1")
        self.assertEqual((0, ["main"]), (done.returncode, re.findall(r"task (.*?):", done.stderr)))

    def test_a_plain_main_opts_in(self):
        self.write("a.c", """#include <coax.h>
            #include <stdlib.h>
            static co_async void doomed(void) { co_await coax_reschedule(); abort(); }
            int main(int argc, char **argv) {
                if (argc > 1) coax_trace_crashes();
                return coax_run(co_task(doomed()));
            }""")
        self.coaxcc("a.c")
        self.assertEqual("", self.crash().stderr)
        self.assertRegex(self.crash("on").stderr,
                         r"in doomed \(.*a\.c:3\)\n  started by main \(a\.c:6\)\n$")
