"""In the manual, a C block that starts with #include is a whole file, and compiles cleanly."""
import re

from needs import require
from sandbox import BUILD, ROOT, Sandbox


def examples():
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]:
        text = page.read_text()
        for block in re.finditer(r"^```c\n(#include.*?)^```", text, re.M | re.S):
            yield page, text.count("\n", 0, block.start(1)) + 1, block[1]


def client_flags(code):
    clients = [name for name in re.findall(r"#include <coax/(\w+)\.h>", code)
               if (ROOT / "src/clients" / name).is_dir()]
    require(*(BUILD / f"lib/libcoax-{name}.a" for name in clients))
    return [f"-lcoax-{name}" for name in clients]


class Examples(Sandbox):
    def test_examples_compile(self):
        found = list(examples())
        self.assertTrue(found)
        for page, line, code in found:
            with self.subTest(page=page.name, line=line):
                self.write("example.c", f'#line {line} "{page}"\n{code}')
                goal = client_flags(code) if re.search(r"\bmain\(", code) else ["-c"]
                self.coaxcc("-O2", "-Wall", "-Wextra", "-Werror", f"@{BUILD}/includes.rsp",
                            "example.c", *goal)
