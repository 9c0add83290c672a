"""In the manual, a C block that starts with #include is a whole file, and compiles cleanly."""
import re

from manual import PAGES, blocks
from needs import require
from sandbox import BUILD, ROOT, Sandbox


def examples():
    """Leaves out those that test_transcripts builds."""
    for page in PAGES:
        found = blocks(page)
        for block, following in zip(found, [*found[1:], None]):
            if block.is_c_file() and not (following and following.language == "console"):
                yield page, block.line, block.text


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
