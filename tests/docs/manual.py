"""The pages of the manual, and their fenced blocks."""
import re
from typing import NamedTuple

from sandbox import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.M | re.S)


class Block(NamedTuple):
    language: str
    line: int
    text: str

    def is_c_file(self):
        return self.language == "c" and self.text.startswith("#include")


def blocks(page):
    text = page.read_text()
    return [Block(found[1], text.count("\n", 0, found.start(2)) + 1, found[2])
            for found in FENCE.finditer(text)]


def prose(page):
    return FENCE.sub("", page.read_text())
