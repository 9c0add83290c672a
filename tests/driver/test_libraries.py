"""Async calls cross objects and libraries, and all of them share one runtime."""
from sandbox import ANSWER, MAIN, Sandbox

# With a second runtime, the timer would go to a loop that never runs, and coax_cancelled would not
# know the task.
LIBRARY = """\
#include <coax.h>
#include <errno.h>
co_async int NAME(int n) {
    co_try co_await coax_sleep(COAX_MILLISECOND);
    int status = 0;
    co_timeout (COAX_MILLISECOND) {
        co_await coax_sleep(10 * COAX_SECOND);
        status = coax_cancelled();
    }
    return status == -ETIMEDOUT ? n + 1 : -1;
}
"""

LINKED = """\
#include <coax.h>
co_async int one(int), two(int);
co_async int answer(int n) { return co_await one(n) + co_await two(n - 2); }
"""

LOADED = """\
#include <coax.h>
#include <dlfcn.h>
typedef co_async int function(int);
static function *load(const char *library, const char *name) {
    return (function *)dlsym(dlopen(library, RTLD_NOW | RTLD_LOCAL), name);
}
co_async int answer(int n) {
    function *one = load("./libone.so", "one"), *two = load("./libtwo.so", "two");
    return co_await one(n) + co_await two(n - 2);
}
"""

PLAIN_DOOR = """\
int door(void) {
    int result = 0;
    coax_run(co_task(result = answer(21)));
    return result;
}
"""

PLAIN_HOST = """\
#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    int (*door)(void) = (int (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "door");
    printf("%d\\n", door());
}
"""

HERE = ["-L.", "-Wl,-rpath,$ORIGIN"]


class Libraries(Sandbox):
    other_compiler = "clang"

    def setUp(self):
        super().setUp()
        self.write("library.c", LIBRARY)
        self.write("linked.c", LINKED + MAIN)

    def build_shared(self, *options):
        for name, compiler in ("one", self.compiler), ("two", self.other_compiler):
            self.coaxcc("-O2", "-shared", "-fPIC", "-Wl,--no-undefined", f"-DNAME={name}",
                        "library.c", *options, "-o", f"lib{name}.so", COAX_CC=compiler)

    def test_a_static_library_from_both_compilers(self):
        self.coaxcc("-c", "-DNAME=one", "library.c", "-o", "one.o")
        self.coaxcc("-c", "-O2", "-DNAME=two", "library.c", "-o", "two.o",
                    COAX_CC=self.other_compiler)
        self.succeed("ar", "rcs", "libboth.a", "one.o", "two.o")
        for options in [], ["-static"]:
            self.coaxcc(*options, "linked.c", "-L.", "-lboth")
            self.assert_answers()

    def test_two_shared_libraries(self):
        self.write("exports", "{ global: one; two; coax_*; local: *; };\n")
        for options in [], ["-Wl,-Bsymbolic"], ["-Wl,--version-script=exports"]:
            with self.subTest(options):
                self.build_shared(*options)
                self.coaxcc("linked.c", *HERE, "-lone", "-ltwo")
                self.assert_answers()

    def test_dlopen(self):
        self.build_shared()
        self.write("loaded.c", LOADED + MAIN)
        self.coaxcc("loaded.c", "-ldl")
        self.assert_answers()

    def test_a_plugin_in_a_program_that_knows_nothing_of_coax(self):
        self.write("plugin.c", ANSWER + PLAIN_DOOR)
        self.write("host.c", PLAIN_HOST)
        self.coaxcc("-shared", "-fPIC", "plugin.c", "-o", "plugin.so")
        self.succeed(self.compiler, "host.c", "-ldl")
        self.assert_answers()

    def test_a_partial_link_takes_no_runtime(self):
        self.write("answer.c", ANSWER)
        self.coaxcc("-r", "answer.c", "-o", "part.o")
        self.assertRegex(self.succeed("nm", "part.o"), r" U coax_sleep")


class ClangLibraries(Libraries):
    compiler, other_compiler = "clang", "gcc"
