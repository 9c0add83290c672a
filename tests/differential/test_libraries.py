"""Each library under one compiler and level. library.py tries all four."""
import re
from pathlib import Path

from compare import Tester
from library import DRIVERS, NAMES, flatten
from needs import require
from sandbox import COAXCC, Sandbox

# The large ones are not optimized, for time.
CHOSEN = {
    "jsmn": ("clang", "-O2"),
    "stb_c_lexer": ("gcc", "-O2"),
    "stb_ds": ("gcc", "-O2"),
    "stb_image": ("gcc", "-O0"),
    "stb_sprintf": ("clang", "-O2"),
    "stb_textures": ("gcc", "-O0"),
    "stb_truetype": ("clang", "-O0"),
    "stb_vorbis": ("clang", "-O0"),
    "uthash": ("clang", "-O2"),
    "xxhash": ("gcc", "-O0"),
}


def files_used_by(name):
    driver = (DRIVERS / f"{name}.c").read_text()
    return [*(Path("/usr/include", header) for header in re.findall(r"#include <(.*)>", driver)),
            *re.findall(r'"(/usr/.*?)"', driver)]


class Libraries(Sandbox):
    def test_each_agrees(self):
        require("gcc", "clang")
        tester = Tester(COAXCC, self.folder)
        for name in NAMES:
            with self.subTest(name):
                require(*files_used_by(name))
                verdict = tester.compare(flatten(name, self.folder), CHOSEN[name], seed=0)
                self.assertEqual("agreed", verdict.outcome, verdict.detail)
                self.assertGreater(verdict.suspensions, 1000)
