"""Random programs from csmith. A seed fixes the options, the program and the probes."""
import random
import re
import subprocess
from pathlib import Path

from compare import Program

CSMITH_HEADER = Path("/usr/include/csmith/csmith.h")
# How often each is on.
FEATURES = {"arrays": 0.8, "bitfields": 0.7, "comma-operators": 0.8, "compound-assignment": 0.9,
            "consts": 0.7, "embedded-assigns": 0.8, "inline-function": 0.3, "jumps": 0.9,
            "packed-struct": 0.5, "pointers": 0.85, "structs": 0.8, "unions": 0.5,
            "volatiles": 0.5, "volatile-pointers": 0.5, "const-pointers": 0.7}
# The bounds of each --max- option, and of the program's bytes.
SIZES = {
    "small": ({"funcs": (2, 5), "block-depth": (2, 3), "block-size": (2, 3),
               "expr-complexity": (2, 6), "array-dim": (1, 2), "array-len-per-dim": (2, 4),
               "pointer-depth": (1, 3), "struct-fields": (2, 6), "union-fields": (2, 4)},
              range(4_000, 16_000)),
    "large": ({"funcs": (4, 10), "block-depth": (3, 5), "block-size": (3, 4),
               "expr-complexity": (4, 10), "array-dim": (1, 3), "array-len-per-dim": (2, 6),
               "pointer-depth": (1, 4), "struct-fields": (2, 10), "union-fields": (2, 5)},
              range(16_000, 80_000)),
}
DENSITIES = [0.06, 0.12, 0.25]
SECONDS_MAX = 0.1


def options_for(chance, limits):
    options = [f"--{'' if chance.random() < share else 'no-'}{name}"
               for name, share in FEATURES.items()]
    for name, bounds in limits.items():
        options += [f"--max-{name}", str(chance.randint(*bounds))]
    return options


class Generator:
    def __init__(self, folder, size):
        self.folder = folder
        self.limits, self.bytes_allowed = SIZES[size]
        self.runtime = folder / "csmith.o"
        self.compile_runtime()

    def compile_runtime(self):
        """csmith's header takes longer to compile than a small program, so it is compiled once, and
        programs see only its prototypes."""
        listing = self.folder / "prototypes.txt"
        subprocess.run(["gcc", "-w", "-O1", "-Dstatic=", "-Dinline=", "-aux-info", listing, "-c",
                        "-xc", CSMITH_HEADER, "-o", self.runtime], check=True)
        prototypes = re.findall(rf"^/\* {CSMITH_HEADER.parent}/.*?\*/ (.*?;)", listing.read_text(),
                                re.MULTILINE)
        self.prototypes = {re.search(r"(\w+) \(", line)[1]: line for line in prototypes}

    def prelude_for(self, text):
        integers = [f"typedef __{name.upper()}_TYPE__ {name}_t;"
                    for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")]
        used = sorted(set(re.findall(r"\w+", text)) & self.prototypes.keys())
        return "\n".join([*integers, "int printf(const char *, ...);",
                          "extern uint32_t crc32_context;", *map(self.prototypes.get, used)])

    def draw(self, chance):
        text = subprocess.check_output(
            ["csmith", "--seed", str(chance.getrandbits(31)), "--concise", "--no-argc",
             *options_for(chance, self.limits)], cwd=self.folder, text=True)
        return re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)

    def generate(self, seed):
        """Returns the program, and its size in bytes and lines."""
        chance = random.Random(seed)
        while len(text := self.draw(chance)) not in self.bytes_allowed:
            pass
        path = self.folder / "original.c"
        path.write_text(text.replace('#include "csmith.h"', self.prelude_for(text)))
        program = Program(path, [], [self.runtime], chance.choice(DENSITIES), SECONDS_MAX)
        return program, len(text), sum(1 for line in text.splitlines() if line.strip())
