"""In the manual, a C block that starts with #include is a whole file, and compiles cleanly."""
import re

from sandbox import ROOT, Sandbox


def examples():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^```c\n(#include.*?)^```", text, re.M | re.S):
            yield page, text.count("\n", 0, block.start(1)) + 1, block[1]


class Examples(Sandbox):
    def test_examples_compile(self):
        found = list(examples())
        self.assertTrue(found)
        for page, line, code in found:
            with self.subTest(page=page.name, line=line):
                self.write("example.c", f'#line {line} "{page}"\n{code}')
                goal = [] if re.search(r"\bmain\(", code) else ["-c"]
                self.coaxcc("-O2", "-Wall", "-Wextra", "-Werror", *goal, "example.c")
