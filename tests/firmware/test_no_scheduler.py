"""A program on the host that uses only generators or co_defer links no scheduler."""
import re

from sandbox import PROGRAM, ROOT, Sandbox

SCHEDULER = {"coax__run_scope", "coax__fire_timers", "coax__enter_scope", "coax__child_ended"}


class Linking(Sandbox):
    def symbols(self, source):
        self.coaxcc("-O2", source)
        self.succeed("./a.out")
        return set(re.findall(r" [TDBR] (coax_\w+)", self.succeed("nm", "a.out")))

    def test_tasks_link_it(self):
        self.write("tasks.c", PROGRAM)
        self.assertLessEqual(SCHEDULER, self.symbols("tasks.c"))

    def test_generators_link_none(self):
        symbols = self.symbols(ROOT / "tests/firmware/no-scheduler.c")
        self.assertIn("coax__new_generator", symbols)
        self.assertEqual(set(), SCHEDULER & symbols)

    def test_defer_links_nothing_of_coax(self):
        self.write("defer.c", "#include <coax.h>\n"
                              "int main(void) { int n = 1; { co_defer n--; } return n; }\n")
        self.assertEqual(set(), self.symbols("defer.c"))
