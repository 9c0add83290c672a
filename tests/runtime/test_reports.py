"""What a program prints, and how it exits, when things go wrong."""
import signal

from needs import require_plain_build
from sandbox import BUILD, Sandbox

PRELUDE = "#include <coax.h>\n#include <errno.h>\n#include <stdio.h>\n#include <stdlib.h>\n"


class Reports(Sandbox):
    def run_program(self, text, *flags, wrapper=()):
        """The text starts at line 5."""
        self.write("app.c", PRELUDE + text)
        self.coaxcc("-O2", "-g", *flags, "app.c", "-o", "app")
        return self.attempt(*wrapper, "./app", "argument")

    def test_main_gets_its_arguments_and_gives_its_status(self):
        done = self.run_program("""co_async int main(int argc, char *argv[], char **envp) {
            co_await coax_reschedule();
            printf("%s %d\\n", argv[1], envp[0] != NULL);
            return argc + 1;
        }""")
        self.assertEqual((3, "argument 1\n", ""), (done.returncode, done.stdout, done.stderr))

    def test_a_negative_result_of_main_is_explained(self):
        done = self.run_program("co_async int main(void) { return -ENOENT; }")
        self.assertEqual((1, "./app: No such file or directory\n"), (done.returncode, done.stderr))

    def test_unhandled_errors_are_logged_at_a_limited_rate(self):
        done = self.run_program("""static co_async int fail(void) { return -EIO; }
            co_async int main(void) { coax_use_virtual_clock(1);
                co_scope { for (int i = 0; i < 1000; i++) co_spawn fail(); }
                co_await coax_sleep(COAX_SECOND);
                co_scope { co_spawn fail(); }
            }""", "-include", "coax/testing.h")
        self.assertEqual(0, done.returncode)
        self.assertEqual(
            ["coax: app.c:7: task failed: Input/output error"] * 10
            + ["coax: app.c:9: task failed: Input/output error (and 990 failures were not logged)"],
            done.stderr.splitlines())

    def test_a_task_that_ignores_cancellation_is_named_and_starves_nobody(self):
        done = self.run_program("""static int stop;
            static co_async void stubborn(void) {
                while (!stop) co_timeout (COAX_SECOND) { co_await coax_sleep(COAX_SECOND); }
            }
            co_async int main(void) {
                co_scope {
                    co_spawn stubborn();
                    coax_cancel(co_this_scope);
                    co_shield { for (int i = 0; i < 5000; i++) co_await coax_reschedule(); }
                    stop = 1;
                }
            }""")
        self.assertEqual(
            (0, "coax: app.c:7: 'stubborn' keeps running although it was cancelled; "
                "check the result of its awaits\n"), (done.returncode, done.stderr))

    def test_running_out_of_memory_prints_the_trace(self):
        done = self.run_program("""static int broke;
            static void *allocate(void *state, size_t size, size_t alignment) {
                return broke ? state : aligned_alloc(alignment, size + -size % alignment);
            }
            static co_async void inner(void) {
                co_await coax_reschedule();
                broke = 1;
                co_shield { co_await coax_reschedule(); }
            }
            static co_async void outer(void) { co_await inner(); }
            static void release(void *state, void *block, size_t size) { free(block); }
            int main(void) {
                coax_set_allocator((coax_allocator){allocate, release, NULL});
                coax_run(co_task(outer()));
            }""")
        self.assertEqual(-signal.SIGABRT, done.returncode)
        self.assertRegex(done.stderr, r"^coax: out of memory: cannot allocate \d+ bytes\n")
        self.assertEqual(["the task was last resumed", "  in inner (app.c:10)",
                          "  in outer (app.c:14)", "  started by main (app.c:18)"],
                         done.stderr.splitlines()[1:])

    def test_an_allocator_set_too_late_is_refused(self):
        done = self.run_program("""static char arena[1 << 16];
            co_async int main(void) { coax_use_arena(arena, sizeof arena); }""")
        self.assertEqual(-signal.SIGABRT, done.returncode)
        self.assertIn("the allocator is set too late", done.stderr)

    DANGLING = """static int *volatile kept;
        static co_async void keep(void) { int n = 1; kept = &n; co_await coax_reschedule(); }
        co_async int main(void) { co_await keep(); return *kept; }"""

    def test_asan_sees_a_dead_local(self):
        require_plain_build()
        done = self.run_program(self.DANGLING, "-fsanitize=address")
        self.assertRegex(done.stderr, r"(?s)heap-use-after-free.*#0 .*app\.c:7")

    def test_valgrind_sees_a_dead_local(self):
        require_plain_build()
        done = self.run_program(self.DANGLING, wrapper=["valgrind", "--quiet"])
        self.assertRegex(done.stderr, r"(?s)Invalid read of size 4\n.*app\.c:7.*free'd")

    def test_an_object_for_another_abi_does_not_link(self):
        self.write("app.c", PRELUDE + "co_async int main(void) { return 0; }")
        self.coaxcc("-c", "app.c")
        self.succeed("objcopy", "--redefine-sym", "coax__abi_1=coax__abi_0", "app.o")
        self.assertIn("coax__abi_0", self.refused("app.o"))

    def test_defers_and_generators_link_no_scheduler(self):
        done = self.run_program("""static co_generator int one(void) { co_yield 1; }
            int main(void) { co_defer puts("end"); co_for (int n, one()) printf("%d\\n", n); }""")
        self.assertEqual("1\nend\n", done.stdout)
        self.assertNotIn("coax__run_scope", self.succeed("nm", "app"))

    def test_the_example_scheduler(self):
        self.assertEqual(
            ["ping at tick 0", "pong at tick 1", "ping at tick 2", "pong at tick 3", "ping is done",
             "left runs leg 1", "right runs leg 2", "left runs leg 3", "right runs leg 4",
             "pong is done"], self.succeed(BUILD / "examples/scheduler").splitlines())
