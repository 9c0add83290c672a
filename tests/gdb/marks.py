"""The programs here mark lines with a comment such as /* @await */."""
import re
from pathlib import Path

HERE = Path(__file__).resolve().parent


def marked_lines(name):
    lines = enumerate((HERE / name).read_text().splitlines(), 1)
    return {mark: number for number, line in lines for mark in re.findall(r"/\* @(\w+)", line)}
