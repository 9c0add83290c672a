"""gdb commands for coax's tasks. Load with `source coax-gdb.py`, then see `help coax`.

Only `coax next` runs the program, so the others work on a core file too.
"""
import importlib
import itertools
from dataclasses import dataclass
from typing import Any, Callable, Iterator, Optional

gdb: Any = importlib.import_module("gdb")  # its published type stubs are incomplete
Value = Any  # gdb.Value
MAIN_ENDING = 1  # COAX__MAIN_ENDING
STEPS_MAX = 200  # within one line


def pointer(address: Any, type_name: str) -> Value:
    return gdb.Value(int(address)).cast(gdb.lookup_type(type_name).pointer())


def members(head: Value, type_name: str, field: str) -> Iterator[Value]:
    """The entries of a circular list."""
    offset = gdb.lookup_type(type_name).strip_typedefs()[field].bitpos // 8
    link = head["next"]
    while link and link != head.address:
        yield pointer(int(link) - offset, type_name)
        link = link["next"]


def blocks_between(first: int, last: int) -> Iterator[Any]:
    """gdb gives no list of the blocks inside a block, so each address is tried."""
    seen = set()
    for address in range(first, last + 1):
        block = gdb.block_for_pc(address)
        if block and (block.start, block.end) not in seen:
            seen.add((block.start, block.end))
            while block and not block.is_static:
                yield block
                block = block.superblock


class Frame:
    """A saved frame. A task's last one has no size, and names its spawn."""

    def __init__(self, address: int) -> None:
        self.address = address
        self.site = gdb.Value(address).cast(
            gdb.lookup_type("coax__site").pointer().pointer()).dereference()
        self.size, self.line = int(self.site["frame_size"]), int(self.site["line"])
        self.function: str = self.site["function"]["name"].string()
        self.file: str = self.site["function"]["file"].string()

    def __str__(self) -> str:
        return f"{self.function} ({self.file}:{self.line})"

    def contents(self) -> bytes:
        return bytes(gdb.selected_inferior().read_memory(self.address, self.size))

    def blocks(self) -> Iterator[Any]:
        try:
            places = gdb.decode_line(f"'{self.file}':{self.line}")[1] or ()
        except gdb.error:
            return
        for table in {place.symtab.fullname(): place.symtab for place in places}.values():
            for entry in table.linetable().line(self.line) or ():
                yield from blocks_between(entry.pc, gdb.find_pc_line(entry.pc).last or entry.pc)

    def variables(self) -> Iterator[tuple[str, Value]]:
        """The frame's type is declared at its site, in a block that is on the site's line."""
        tag = f"coax__frame_{int(self.site['state'])}_{self.function}"
        for block in self.blocks():
            for symbol in block:
                if symbol.name == tag:
                    return self.fields(symbol.type)
                if symbol.name == "coax__frame" and str(symbol.type).endswith(f" {tag} *"):
                    return self.fields(symbol.type.target())
        raise gdb.GdbError(f"No debug information describes the frame of {self}.")

    def fields(self, layout: Any) -> Iterator[tuple[str, Value]]:
        """By offset, since an inner variable may have an outer one's name."""
        for field in layout.fields():
            if field.name.startswith("coax__"):
                continue
            address = gdb.Value(self.address + field.bitpos // 8)
            if field.type.code == gdb.TYPE_CODE_REF:
                pooled = address.cast(field.type.target().pointer().pointer())
                yield field.name, pooled.dereference().dereference()
            else:
                yield field.name, address.cast(field.type.pointer()).dereference()


def frames_from(address: int, end: int = 0) -> Iterator[Frame]:
    while address != end:
        frame = Frame(address)
        yield frame
        if not frame.size:
            return
        address += frame.size


@dataclass
class Task:
    strand: Value
    thread: int
    state: str
    scope: Value

    def offloaded_frames(self) -> list[Frame]:
        """A function that is in co_offload has its frame in the job: see src/thread/offload.c."""
        node = self.strand["node"]
        if self.state != "waiting" or node["link"]["prev"] or not node["link"]["next"]:
            return []
        # The program may have a `struct job` of its own.
        source = gdb.lookup_global_symbol("coax__offload").symtab.static_block()
        layout = gdb.lookup_type("struct job", source)
        job = int(node["u"]["data"]) - layout["wait"].bitpos // 8
        return [Frame(job + layout["room"].bitpos // 8)]

    def frames(self) -> list[Frame]:
        """Without the inside of coax. The last is the spawn."""
        frames = [*self.offloaded_frames(), *frames_from(int(self.strand["frame"]))]
        return [each for each in frames if not each.size or not each.function.startswith("coax__")]

    def place(self) -> int:
        """The number of the innermost frame that is the program's own."""
        frames = enumerate(self.frames()[:-1])
        return next((i for i, each in frames if not each.function.startswith("coax_")), 0)

    def parent(self) -> Optional[Value]:
        scope = self.scope
        while scope:
            owner = scope["joiner"] or scope["owner"]
            if owner and owner != self.strand:
                return owner
            scope = scope["parent"]
        return None


def this_loop() -> Value:
    try:
        return gdb.parse_and_eval("(struct coax__loop *)coax__thread_loop")
    except gdb.error as error:
        raise gdb.GdbError(f"This needs a running coax, built with -g: {error}") from None


def strands_in(scope: Value) -> Iterator[tuple[Value, str]]:
    link = None if scope["parent"] else scope["queue"]["head"]
    while link:
        yield pointer(link, "coax__strand"), "ready"
        link = link["next"]
    scopes = [scope]
    for scope in scopes:
        for strand in members(scope["waits"], "coax__strand", "in_scope"):
            yield strand, "waiting"
        if scope["joiner"]:
            yield scope["joiner"], "joining"
        scopes += members(scope["inner_scopes"], "coax_scope", "in_parent")


def tasks_of(loop: Value, thread: int) -> Iterator[Task]:
    found: dict[int, Task] = {}
    for root in members(loop["roots"], "coax_scope", "in_parent"):
        for strand, state in strands_in(root):
            found.setdefault(int(strand), Task(strand, thread, state, strand["scope"]))
    for strand in members(loop["unheeding"], "coax__strand", "in_scope"):
        found[int(strand)] = Task(strand, thread, "waiting", strand["scope"])
    return (task for task in found.values() if task.strand["frame"])


def all_tasks() -> list[Task]:
    if not gdb.selected_thread():
        raise gdb.GdbError("The program is not running.")
    thread, frame = gdb.selected_thread(), gdb.selected_frame()
    tasks: list[Task] = []
    try:
        for each in sorted(gdb.selected_inferior().threads(), key=lambda each: int(each.num)):
            each.switch()
            if this_loop():
                tasks += tasks_of(this_loop(), each.num)
    finally:
        thread.switch()
        frame.select()
    return tasks


def number(word: str, count: int, first: int, what: str) -> int:
    if not word.isdigit() or not first <= int(word) < first + count:
        raise gdb.GdbError(f"There is no {what} '{word}'.")
    return int(word) - first


def chosen(tasks: list[Task], word: str) -> Task:
    return tasks[number(word, len(tasks), 1, "task")]


def command(name: str) -> Callable[[Callable[[list[str]], None]], None]:
    def register(function: Callable[[list[str]], None]) -> None:
        def invoke(_: Any, text: str, from_tty: bool) -> None:
            function(text.split())
        methods = {"__doc__": function.__doc__, "invoke": invoke}
        type(name, (gdb.Command,), methods)(f"coax {name}", gdb.COMMAND_STACK)
    return register


class Coax(gdb.Command):  # type: ignore[misc]
    """Look at coax's suspended tasks, and step over awaits."""


Coax("coax", gdb.COMMAND_STACK, prefix=True)


@command("tasks")
def list_tasks(words: list[str]) -> None:
    """List the suspended tasks of all threads. Their numbers hold until the program goes on."""
    print("Task  Thread  State    Place")
    for index, task in enumerate(all_tasks(), 1):
        print(f"{index:<5} {task.thread:<7} {task.state:<8} {task.frames()[task.place()]}")


@command("bt")
def back_trace(words: list[str]) -> None:
    """coax bt [TASK]: print the awaits and the spawn of a suspended task, or of all."""
    tasks = all_tasks()
    numbers = {int(task.strand): index for index, task in enumerate(tasks, 1)}
    for task in [chosen(tasks, words[0])] if words else tasks:
        *frames, spawn = task.frames()
        print(f"Task {numbers[int(task.strand)]}:")
        for index, frame in enumerate(frames):
            print(f"#{index:<2} {frame}")
        parent = numbers.get(int(task.parent() or 0))
        if spawn.site["state"] != MAIN_ENDING:
            print(f"started by {spawn}" + (f", in task {parent}" if parent else ""))


@command("locals")
def saved_locals(words: list[str]) -> None:
    """coax locals TASK [FRAME]: print a frame's saved variables; by default, the innermost."""
    task = chosen(all_tasks(), words[0] if words else "")
    frames = task.frames()[:-1]
    frame = frames[number(words[1] if len(words) > 1 else str(task.place()), len(frames), 0,
                          "frame")]
    for name, value in frame.variables():
        print(f"{name} = {value}")


class Interrupted(Exception):
    """The program has ended, or stopped for a reason of the user's."""


def run(action: str, *own: Any) -> None:
    stops: list[Any] = []
    note = stops.append
    gdb.events.stop.connect(note)
    try:
        gdb.execute(f"with suppress-cli-notifications on -- {action}", to_string=True)
    finally:
        gdb.events.stop.disconnect(note)
    hits = [each for stop in stops for each in getattr(stop, "breakpoints", ()) if each not in own]
    if not stops or hits or isinstance(stops[-1], gdb.SignalEvent):
        raise Interrupted


def running_strand() -> int:
    loop = this_loop()
    return int(loop["offloaded_task"] or loop["cx"]["strand"])


class Resumption(gdb.Breakpoint):  # type: ignore[misc]
    """Stops where a suspended call of this task goes on. A frame does not change while it waits,
    so its bytes tell it from other calls of the function in the same task."""

    def __init__(self, function: str, saved: Optional[Frame]) -> None:
        self.contents = saved.contents() if saved else None
        self.strand = running_strand()
        super().__init__(f"{function}__coax_resume", internal=True)

    def stop(self) -> bool:
        if running_strand() != self.strand:
            return False
        frame = gdb.newest_frame()
        while not frame.name().endswith("__coax_resume"):
            frame = frame.older()
        address = frame.read_var("coax__frame")
        return (not self.contents or address.is_optimized_out
                or Frame(int(address)).contents() == self.contents)


def function_name() -> str:
    return str(gdb.newest_frame().name() or "").split("__coax_body")[0]


def is_between_calls() -> bool:
    return "__coax_" in function_name() or function_name().startswith("coax__")


def current_line() -> int:
    return int(gdb.newest_frame().find_sal().line)


def spilled_frame(function: str) -> Optional[Frame]:
    context = this_loop()["cx"]
    spilled = frames_from(int(context["scratch"]), int(context["cursor"]))
    return next(reversed([each for each in spilled if each.function == function]), None)


def saved_caller(function: str) -> Optional[Frame]:
    """What the running call returns to if it was resumed: a frame, or else its task's spawn."""
    frame = gdb.newest_frame().older()
    if not frame or frame.name() != f"{function}__coax_resume":
        return None
    address = frame.read_var("coax__frame")
    if address.is_optimized_out or not this_loop()["cx"]["scope"]:
        return None
    try:
        return next(each for each in itertools.islice(frames_from(int(address)), 1, None)
                    if not each.size or not each.function.startswith("coax_"))
    except gdb.MemoryError:  # the frame of a stolen child, or one back from co_offload, is alone
        return None


def wait_for_resumption(function: str, saved: Optional[Frame]) -> None:
    breakpoint = Resumption(function, saved)
    try:
        # A callee that returns may have jumped there already.
        has_arrived = not is_suspending() and function_name() == f"{function}__coax_resume"
        if not (has_arrived and breakpoint.stop()):
            run("continue", breakpoint)
    finally:
        breakpoint.delete()


def pass_restoring(function: str, line: int) -> None:
    """The variables are restored on the line of the function's name."""
    is_restoring = False
    for _ in range(STEPS_MAX):
        if function_name() != function:
            run("step")
            continue
        is_at_name = current_line() == gdb.newest_frame().function().line
        if current_line() >= line or (is_restoring and not is_at_name):
            return
        is_restoring = is_at_name
        # In an inlined copy, `next` may run past every line.
        run("step" if gdb.newest_frame().type() == gdb.INLINE_FRAME else "next")


def outside_inlining(frame: Any) -> Any:
    while frame.type() == gdb.INLINE_FRAME:
        frame = frame.older()
    return frame


class Departure(gdb.Breakpoint):  # type: ignore[misc]
    """Stops where the call returns with a suspension under way. A spawn would soon end that."""

    def __init__(self, frame: Any) -> None:
        self.frame = outside_inlining(frame)
        super().__init__(f"*{self.frame.older().pc()}", internal=True)
        # A thief enters the function too, for the call in a spawn, and leaves by the same way.
        self.home = gdb.selected_thread()

    def stop(self) -> bool:
        return gdb.selected_thread() == self.home and not self.frame.is_valid() and is_suspending()


class HandOver(gdb.Breakpoint):  # type: ignore[misc]
    """Stops where the call gives its co_offload block to the pool, which may have run all of it by
    the time of the departure."""

    def __init__(self, frame: Any) -> None:
        self.frame = outside_inlining(frame)
        self.is_reached = False
        super().__init__("coax__run_blocking", internal=True)

    def stop(self) -> bool:
        caller = gdb.newest_frame()
        while caller and str(caller.name()).startswith("coax__"):
            caller = caller.older()
        is_own = bool(caller) and outside_inlining(caller) == self.frame
        self.is_reached |= is_own
        return is_own


def is_suspending() -> bool:
    return bool(this_loop()["cx"]["cursor"])


def next_or_suspend() -> None:
    frame = gdb.newest_frame()
    hand_over = HandOver(frame) if gdb.lookup_global_symbol("coax__run_blocking") else None
    exits: list[Any] = [Departure(frame), *([hand_over] if hand_over else [])]
    try:
        run("next", *exits)
        while is_suspending() and frame.is_valid() and not (hand_over and hand_over.is_reached):
            run("next", *exits)
    finally:
        for each in exits:
            each.delete()


def step_over() -> None:
    function, line = function_name(), current_line()
    if is_between_calls():
        raise gdb.GdbError("This is the inside of coax: set a breakpoint, and continue.")
    for _ in range(STEPS_MAX):
        caller = saved_caller(function)
        next_or_suspend()
        if is_suspending():
            wait_for_resumption(function, spilled_frame(function))
            pass_restoring(function, line)
        elif caller and is_between_calls():
            if not caller.size:
                print("The task has ended.")
                return
            wait_for_resumption(caller.function, caller)
            pass_restoring(caller.function, caller.line)
        if (function_name(), current_line()) != (function, line):
            return


@command("next")
def next_line(words: list[str]) -> None:
    """Go to this task's next line. If it suspends on the way, other tasks run meanwhile."""
    try:
        step_over()
    except Interrupted:
        pass
    if gdb.selected_thread():
        gdb.execute("frame")
    else:
        print("The program has ended.")
