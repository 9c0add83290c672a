"""What the benchmark scripts share: options, where things are built, taking turns, and tables."""
import argparse
import contextlib
import fcntl
import os
import resource
import statistics
import subprocess
import time
from pathlib import Path
from typing import Callable, Iterable, Iterator, Sequence, TypeVar

ROOT = Path(__file__).resolve().parent.parent
SKIPPED = 77

Key = TypeVar("Key")
Sample = TypeVar("Sample")


def suite_parser(description: str | None, rounds: int = 5) -> argparse.ArgumentParser:
    """With the options that every suite has: --build, made absolute, and --rounds."""
    parser = argparse.ArgumentParser(description=description,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), default=ROOT / "build",
                        help="a finished build of coax (build)")
    parser.add_argument("--rounds", type=int, default=rounds,
                        help=f"samples of each figure ({rounds})")
    return parser


def compiler(build: Path) -> str:
    """The one that built this coax, for coaxcc --launch."""
    setting = (build / "CMakeCache.txt").read_text().split("\nCMAKE_C_COMPILER:")[1]
    return setting.splitlines()[0].partition("=")[2]


def peers_env() -> Path:
    """The conda prefix that has Boost, Go and liburing."""
    return Path(os.environ.get("PEERS_ENV", ROOT / "build" / "peers" / "env")).resolve()


def peers_build(suite: str) -> Path:
    """Where a suite keeps its peers, which serve every build of coax."""
    return Path(os.environ.get("PEERS_BUILD", ROOT / "build" / "peers" / suite))


def is_stale(program: Path, *sources: Path) -> bool:
    return not program.exists() or any(s.stat().st_mtime > program.stat().st_mtime for s in sources)


def _compile_peer(language: str, sources: Path, program: Path, folder: Path) -> Path | None:
    done = subprocess.run([ROOT / "bench" / "peers" / "compile.sh", language, sources, folder])
    if done.returncode == SKIPPED:
        return None
    done.check_returncode()
    return program


def build_go(sources: Path, folder: Path) -> Path | None:
    """Builds the Go files of one folder into another. None, after a message, without Go."""
    return _compile_peer("go", sources, folder / "go", folder)


def build_rust(crate: Path, name: str, folder: Path) -> Path | None:
    """The same for the named program of a crate."""
    return _compile_peer("rust", crate, folder / "rust" / "target" / "release" / name, folder)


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


def output(*command: object) -> str:
    return subprocess.check_output([str(word) for word in command], text=True)


def numbers(*command: object) -> list[float]:
    """Runs a program that prints only numbers."""
    return [float(word) for word in output(*command).split()]


def rotated(keys: Iterable[Key], round_: int) -> list[Key]:
    """A different one goes first in each round."""
    order = list(keys)
    shift = round_ % max(len(order), 1)
    return order[shift:] + order[:shift]


def take_turns(keys: Iterable[Key], rounds: int,
               measure: Callable[[Key], Sample]) -> dict[Key, list[Sample]]:
    samples: dict[Key, list[Sample]] = {key: [] for key in keys}
    for round_ in range(rounds):
        for key in rotated(samples, round_):
            samples[key].append(measure(key))
    return samples


def medians(keys: Iterable[Key], rounds: int,
            measure: Callable[[Key], Sequence[float]]) -> dict[Key, list[float]]:
    """Takes turns, and gives each key the median of each of the figures that `measure` returns."""
    return {key: [statistics.median(figure) for figure in zip(*samples)]
            for key, samples in take_turns(keys, rounds, measure).items()}


def raise_descriptor_limit() -> None:
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def proc_bytes(file: str, field: str) -> int:
    """A size from a file such as /proc/PID/status or /proc/meminfo."""
    return int(Path(file).read_text().split(f"\n{field}:")[1].split()[0]) * 1024


def cpu_seconds(pid: int) -> float:
    """User and system time of the threads that the process has now."""
    threads = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


def number(x: float) -> str:
    """To three digits or more."""
    decimals = 0 if x >= 100 or x == 0 else 1 if x >= 10 else 2 if x >= 1 else 3
    return f"{x:,.{decimals}f}"


def marked(text: str, is_miss: bool) -> str:
    return f"**{text}**" if is_miss else text


def ratio(x: float) -> str:
    return f"{number(x)}x" if x >= 1 else f"{x:.2f}x"


def gain(x: float, target: float = 1) -> str:
    """The peer's cost over coax's, in bold if it is below the target."""
    return marked(ratio(x), round(x, 2) < target)


def cost(x: float, target: float) -> str:
    """coax's cost over a floor's, in bold if it is above the target."""
    return marked(ratio(x), round(x, 2) > target)


def print_table(lines: list[list[str]]) -> None:
    """As Markdown. The first line is the heading. Columns after the first are aligned right."""
    widths = [max(3, *map(len, column)) for column in zip(*lines)]
    rule = ["-" * widths[0]] + ["-" * (width - 1) + ":" for width in widths[1:]]
    for line in [lines[0], rule, *lines[1:]]:
        padded = [line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]
        print("| " + " | ".join(padded) + " |")
    print(flush=True)
