"""The targets of the micro and net rows, and their tables as docs/performance.md has them.

A gain or a cost is that of the slowest build of coax, against the best of the others."""
import statistics
from typing import Iterable, NamedTuple

import harness

Figures = dict[str, float]  # by program; lower is better
Table = dict[str, Figures]  # by row

MICRO_LIBRARIES = {"asio": "Asio", "tokio": "Tokio", "go": "Go", "fiber": "fibers",
                   "rayon": "Rayon", "tbb": "TBB", "omp": "OpenMP"}
TUTORIAL_STYLE = {"asio-plain": "Asio", "tokio-plain": "Tokio", "go-plain": "Go"}
NET_LIBRARIES = {"libuv": "libuv", "asio": "Asio", "tokio": "Tokio", "go": "Go", **TUTORIAL_STYLE}
CPP20 = ["cpp-gcc", "cpp-clang"]
BY_HAND = ["uring", "epoll"]

# The most that these may cost over plain C.
CALL_TARGETS = {"await_ready": 1.3, "fib": 1.3, "generator": 1.5}
# The least that these must gain on the best library.
TASK_TARGETS = {"chain": 2, "deep_resume": 5, "switch": 5, "switch_many": 5, "spawn_join": 5,
                "timeout": 5, "timers": 5, "cancel": 5, "channel": 5, "channel_stream": 3,
                "park": 5}
THREAD_TARGETS = {"fork_join/1": 2, "fork_join/2": 2, "skynet/1": 2, "skynet/2": 2, "offload/1": 2,
                  "offload/4": 2, "shared_channel/2": 1, "shared_stream/2": 1}
PARKED_BYTES_MAX = 96
MEAN_TARGET = 1
NET_COST_MAX = 1.05  # over the best server of any kind
TUTORIAL_ROW, TUTORIAL_TARGET = "framed-d16", 20
NOISE = 1.03  # a gain up to this is not counted as a lead

TASK_ROWS = [*TASK_TARGETS, "park bytes"]
ONE_THREAD_ROWS = [*CALL_TARGETS, *TASK_ROWS]
MICRO_ROWS = [*ONE_THREAD_ROWS, *THREAD_TARGETS]
NET_ROWS = ["raw-1", "raw-100", "raw-1k", "raw-10k", "stream", "framed-d1", "framed-d16", "paced",
            "churn", "idle"]
TITLES = {"park bytes": "`park`, bytes per task", "idle": "`idle`, bytes per connection"}


class Gain(NamedTuple):
    row: str
    library: str
    gain: float
    target: float | None


def slowest(figures: Figures, prefix: str = "coax-") -> float | None:
    return max((x for name, x in figures.items() if name.startswith(prefix)), default=None)


def best(figures: Figures, names: Iterable[str]) -> float | None:
    return min((figures[name] for name in names if name in figures), default=None)


def best_name(figures: Figures, libraries: dict[str, str]) -> str:
    return libraries[min(libraries.keys() & figures.keys(), key=figures.__getitem__)]


def cell(figure: float | None) -> str:
    return "" if figure is None else harness.number(figure)


def first_cells(row: str, figures: Figures, compilers: list[str]) -> list[str]:
    return [TITLES.get(row, f"`{row}`"), *(cell(figures.get(f"coax-{c}")) for c in compilers)]


def gain_cells(figures: Figures, libraries: dict[str, str], target: float = 1) -> list[str]:
    """The best library, and the gain on it."""
    ours, theirs = slowest(figures), best(figures, libraries)
    if not ours or not theirs:
        return ["", ""]
    return [f"{cell(theirs)}, {best_name(figures, libraries)}", harness.gain(theirs / ours, target)]


def cost_cell(figures: Figures, floors: Iterable[str], target: float) -> str:
    ours, floor = slowest(figures), best(figures, floors)
    return harness.cost(ours / floor, target) if ours and floor else ""


def call_cells(row: str, figures: Figures) -> list[str]:
    return [cell(figures.get("c")), cost_cell(figures, ["c"], CALL_TARGETS[row]),
            f"{CALL_TARGETS[row]}x", *gain_cells(figures, MICRO_LIBRARIES),
            cell(best(figures, CPP20))]


def task_cells(row: str, figures: Figures) -> list[str]:
    if row == "park bytes":
        is_miss = (slowest(figures) or 0) > PARKED_BYTES_MAX
        judged = [*gain_cells(figures, MICRO_LIBRARIES),
                  harness.marked(f"{PARKED_BYTES_MAX} bytes", is_miss)]
    else:
        target = (TASK_TARGETS | THREAD_TARGETS)[row]
        judged = [*gain_cells(figures, MICRO_LIBRARIES, target), f"{target}x"]
    return [*judged, cell(best(figures, CPP20))]


def print_means(micro: Table, compilers: list[str]) -> None:
    """Each build of coax against the faster build of the C++20 runtime, row by row."""
    lines = [["Geometric mean of the gain on C++20", *(f"coax, {c}" for c in compilers), "Target"]]
    builds = [f"coax-{compiler}" for compiler in compilers]
    ratios = {row: [theirs / figures[build] for build in builds] for row, figures in micro.items()
              if (theirs := best(figures, CPP20)) and figures.keys() >= set(builds)}
    alone = [ratios[row] for row in ONE_THREAD_ROWS if row in ratios]
    if ratios:
        means = map(statistics.geometric_mean, zip(*ratios.values()))
        lines.append([f"All {len(ratios)} rows that it has",
                      *(harness.gain(mean, MEAN_TARGET) for mean in means), f"{MEAN_TARGET}x"])
        if alone:
            means = map(statistics.geometric_mean, zip(*alone))
            lines.append([f"The {len(alone)} single-threaded rows", *map(harness.ratio, means), ""])
        harness.print_table(lines)


def print_micro(micro: Table, compilers: list[str]) -> None:
    if not micro:
        return
    print("## micro\n")
    print_means(micro, compilers)
    builds = [f"coax, {compiler}" for compiler in compilers]
    calls = ["Plain C", "Cost", "Target", "Best library", "Gain", "C++20"]
    tasks = ["Best library", "Gain", "Target", "C++20"]
    for rows, heading, cells in [(list(CALL_TARGETS), calls, call_cells),
                                 (TASK_ROWS, tasks, task_cells),
                                 (list(THREAD_TARGETS), tasks, task_cells)]:
        lines = [[*first_cells(row, micro[row], compilers), *cells(row, micro[row])]
                 for row in rows if row in micro]
        if lines:
            harness.print_table([["Row", *builds, *heading], *lines])


def print_net(net: Table, compilers: list[str]) -> None:
    if not net:
        return
    print("## net\n")
    lines = [["Workload", *(f"coax, {compiler}" for compiler in compilers), "coax on epoll",
              "io_uring by hand", "epoll by hand", "Cost", "Best library", "Gain"]]
    for row, figures in net.items():
        cost = "" if row == "idle" else cost_cell(figures, [*BY_HAND, *NET_LIBRARIES], NET_COST_MAX)
        lines.append([*first_cells(row, figures, compilers), cell(slowest(figures, "on-epoll-")),
                      *(cell(figures.get(name)) for name in BY_HAND), cost,
                      *gain_cells(figures, NET_LIBRARIES)])
    harness.print_table(lines)
    figures = net.get(TUTORIAL_ROW, {})
    if (theirs := best(figures, TUTORIAL_STYLE)) and (floor := best(figures, BY_HAND)):
        harness.print_table([
            ["Workload", "Best in tutorial style", "Gain", "Target", "Gain by hand"],
            [f"`{TUTORIAL_ROW}`", *gain_cells(figures, TUTORIAL_STYLE, TUTORIAL_TARGET),
             f"{TUTORIAL_TARGET}x", harness.ratio(theirs / floor)]])


def gains(micro: Table, net: Table) -> list[Gain]:
    targets = TASK_TARGETS | THREAD_TARGETS
    found = []
    for table, rows, libraries in [(micro, MICRO_ROWS, MICRO_LIBRARIES),
                                   (net, NET_ROWS, NET_LIBRARIES)]:
        for row in rows:
            figures = table.get(row, {})
            if (ours := slowest(figures)) and (theirs := best(figures, libraries)):
                found.append(Gain(row, best_name(figures, libraries), theirs / ours,
                                  targets.get(row)))
    return found


def print_not_ahead(micro: Table, net: Table) -> None:
    against_cpp20 = {row: theirs / ours for row, figures in micro.items()
                     if (ours := slowest(figures)) and (theirs := best(figures, CPP20))}
    against_libraries = {found.row: found.gain for found in gains(micro, net)}
    print("## Not ahead\n")
    for peer, ratios in ("the best library", against_libraries), ("C++20", against_cpp20):
        rows = ", ".join(f"`{row}`" for row, ratio in ratios.items() if ratio <= NOISE)
        print(f"- Of {peer}: {rows or 'none'}.")
    print()


def is_complete(micro: Table, net: Table, compilers: list[str]) -> bool:
    """Whether every row has every build of coax, and every peer took part."""
    builds = {f"coax-{compiler}" for compiler in compilers}
    return all(all(builds <= table.get(row, {}).keys() for row in rows)
               and all(any(name in figures for figures in table.values()) for name in libraries)
               for table, rows, libraries in [(micro, MICRO_ROWS, MICRO_LIBRARIES),
                                              (net, NET_ROWS, NET_LIBRARIES)])
