"""Rules about the source tree that the compiler cannot check."""
import re
import unittest

from sandbox import ROOT

SRC = ROOT / "src"
# Each may include only those before it.
LAYERS = """common platform runtime sync thread backend io dns debug windows
    clients/common clients/libuv clients/tls clients/redis clients/sql clients/postgres
    clients/mysql clients/sqlite""".split()


def layer_of(path):
    return next((n for n, name in enumerate(LAYERS) if str(path).startswith(name + "/")), None)


class Sources(unittest.TestCase):
    def test_dependencies_point_one_way(self):
        for file in SRC.glob("**/*.[ch]"):
            own = layer_of(file.relative_to(SRC))
            for header in re.findall(r'#include "(.*)"', file.read_text()):
                with self.subTest(file=file, header=header):
                    if file.is_relative_to(SRC / "translator"):
                        self.assertIsNone(layer_of(header))
                    else:
                        self.assertLessEqual(layer_of(header) or 0, own)

    def test_task_trees_know_waits_by_names_that_exist(self):
        table = (SRC / "debug/waits.c").read_text()
        sources = "".join(path.read_text() for path in SRC.glob("**/*.[ch]"))
        functions = re.findall(r'{"(\w+)", NULL,', table)
        files = re.findall(r'{NULL, "(.*?)",', table)
        self.assertTrue(functions and files)
        for name in functions:
            self.assertTrue(re.search(rf"co_async [\w *]*\b{name}\(", sources), name)
        for name in files:
            self.assertTrue((SRC / name).exists(), name)
