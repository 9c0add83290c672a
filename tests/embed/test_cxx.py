"""C++ includes the headers with its own compiler, and calls the plain functions."""
import re

from needs import require
from sandbox import ROOT, STRICT, Sandbox

HERE = ROOT / "tests/embed"
INCLUDES = ["-I", ROOT / "include", "-I", ROOT / "tests"]
PUBLIC = ["coax.h", *sorted(f"coax/{path.name}" for path in ROOT.glob("include/coax/*.h")
                            if not path.name.startswith(("abi", "editor")))]
ALL_HEADERS = "".join(f"#include <{name}>\n" for name in PUBLIC)


class Gxx(Sandbox):
    cxx, standard = "g++", "c++20"

    def setUp(self):
        super().setUp()
        require(self.cxx)

    def complaints(self, text):
        self.write("unit.cpp", text)
        done = self.attempt(self.cxx, "-w", *INCLUDES, "-fsyntax-only", "unit.cpp")
        self.assertNotEqual(0, done.returncode)
        return done.stderr

    def test_runs_a_task_wakes_it_and_feeds_it(self):
        self.succeed(self.cxx, f"-std={self.standard}", *STRICT, *INCLUDES, "-c",
                     HERE / "caller.cpp")
        self.coaxcc(*STRICT, HERE / "bridge.c", "caller.o", "-lstdc++")
        self.succeed("./a.out")

    def test_every_header_in_every_standard(self):
        self.write("all.cpp", ALL_HEADERS)
        for year in (11, 14, 17, 20):
            self.succeed(self.cxx, f"-std=c++{year}", *STRICT, *INCLUDES, "-fsyntax-only",
                         "all.cpp")

    def test_a_function_of_every_header_has_c_linkage(self):
        texts = [(ROOT / "include" / name).read_text() for name in PUBLIC]
        names = {name for text in texts
                 for name in re.findall(r"^(?:int|void) \*?(coax_[a-z]\w+)\(", text, re.M)}
        self.write("all.cpp", ALL_HEADERS + "".join(f"auto use_{n} = &{n};\n" for n in names))
        self.succeed(self.cxx, *INCLUDES, "-c", "all.cpp")
        self.assertIn("coax_run", names)
        self.assertEqual(set(), names - set(self.succeed("nm", "-u", "all.o").split()))

    def test_no_kind_of_async_call_compiles(self):
        shared = """#include <coax.h>
            extern "C" {
            co_async int function(void);
            co_generator int generator(void);
            struct table { co_async int (*member)(void); int plain; };
            int install(co_async int (*parameter)(void));
            }
            int f(table *t, coax_server_options *options) { *options = {}; return %s; }"""
        self.write("fine.cpp", shared % "t->plain")
        self.succeed(self.cxx, *STRICT, *INCLUDES, "-fsyntax-only", "fine.cpp")
        for call in ("function()", "generator()", "t->member()", "coax_reschedule()"):
            self.assertIn("C++ cannot call this", self.complaints(shared % call))

    def test_misuse_is_named(self):
        said = self.complaints("""#include <coax.h>
            struct owner { ~owner(); };
            void f(coax_channel(owner) owners) { coax_sleep(1); coax_channel_close(owners); }""")
        self.assertIn("C++ cannot call this", said)
        self.assertIn("copies items as bytes", said)
        self.assertIn("include <coax.h> before", self.complaints("#include <coax/task.h>\n"))


class Clangxx(Gxx):
    cxx, standard = "clang++", "c++11"
