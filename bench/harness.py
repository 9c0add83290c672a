"""What the benchmark scripts share: where things are built, the timing lock and Markdown tables."""
import contextlib
import fcntl
import os
import time
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parent.parent


def peers_build(suite: str) -> Path:
    return Path(os.environ.get("PEERS_BUILD", ROOT / "build" / "peers" / suite))


@contextlib.contextmanager
def locked(path: str | None) -> Iterator[None]:
    """Holds flock(2) on a file, as flock(1) would."""
    if not path:
        yield
        return
    with open(path, "a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield
    time.sleep(0.05)  # lets a waiter have its turn


def number(x: float) -> str:
    return f"{x:,.0f}" if x >= 100 else f"{x:.1f}" if x >= 10 else f"{x:.2f}"


def print_table(lines: list[list[str]]) -> None:
    """The first line is the heading. Columns after the first are aligned right."""
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    for line in [lines[0], rule, *lines[1:]]:
        padded = [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]
        print("| " + " | ".join(padded) + " |")
    print(flush=True)
