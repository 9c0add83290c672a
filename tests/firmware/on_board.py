"""The tests of `make test-firmware`, which has built $COAX_BUILD/firmware."""
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
EXAMPLE = ROOT / "examples/firmware"
BUILD = Path(os.environ["COAX_BUILD"]).resolve() / "firmware"
FIRMWARE = BUILD / "firmware.elf"
COMPILER = [BUILD / "coax/bin/coaxcc", "--launch", "arm-none-eabi-gcc", "-mcpu=cortex-m3", "-Os",
            "-Wall", "-Wextra", "-Werror", "-ffreestanding", f"-I{EXAMPLE}"]
QEMU = "qemu-system-arm -M mps2-an385 -nographic -semihosting".split()
# An instruction takes 64 ns and sleeps are skipped, however busy the host is.
EXACT_TIME = ["-icount", "shift=6,sleep=off"]
BOARD = ["startup.S", "board.c", "libc.c"]
OUTPUT = ["sensor: 16 samples, mean 200", "console: timed out", "firmware ok"]


def run(*command, status=0, timeout=40, **options):
    options = options or {"stdin": subprocess.DEVNULL}
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, f"{done.returncode}: {done.stdout[-2000:]}{done.stderr}"
    return done.stdout


def figure(name, text):
    return int(re.search(rf"^{name}: (\d+)", text, re.MULTILINE)[1])


def symbols(program):
    return {line.split()[-1] for line in run("arm-none-eabi-nm", program).splitlines()}


def flash_by_file(link_map):
    placed = link_map.read_text().split("Linker script and memory map")[1]
    sizes = {}
    section = r"^ \.(?:text|rodata|data|ARM\.ex)\S*\s+0x\w+\s+(0x\w+) (.+)"
    for size, path in re.findall(section, placed, re.MULTILINE):
        sizes[Path(path).name] = sizes.get(Path(path).name, 0) + int(size, 16)
    return sizes


class Example(unittest.TestCase):
    def assert_ran(self, output):
        self.assertCountEqual(OUTPUT, output.splitlines())
        self.assertTrue(output.endswith("firmware ok\n"))

    def test_runs_without_input_in_the_arena_that_the_report_gives(self):
        size = re.search(r"(\w+) B coax_arena\n", run("arm-none-eabi-nm", "-S", FIRMWARE))[1]
        self.assertEqual(figure("Arena", (BUILD / "firmware.frames").read_text()), int(size, 16))
        self.assert_ran(run(*QEMU, "-kernel", FIRMWARE))

    def test_runs_with_a_pipe_that_is_closed_or_silent(self):
        self.assert_ran(run(*QEMU, "-kernel", FIRMWARE, input=""))
        silent, writer = os.pipe()
        self.addCleanup(os.close, silent)
        self.addCleanup(os.close, writer)
        self.assert_ran(run(*QEMU, "-kernel", FIRMWARE, stdin=silent))

    def test_echoes_more_than_its_ring_holds(self):
        lines = [f"line {n} of what was typed" for n in range(20)]
        # From a file, and with time counted in instructions, so a busy host is not silence.
        with tempfile.TemporaryFile("w+") as typed:
            print(*lines, sep="\n", file=typed, flush=True)
            typed.seek(0)
            output = run(*QEMU, "-icount", "shift=0", "-kernel", FIRMWARE, stdin=typed)
        self.assertEqual(lines, [line for line in output.splitlines() if line not in OUTPUT])
        self.assertTrue(output.endswith("firmware ok\n"))

    def test_library_needs_no_heap_or_thread_local_storage(self):
        wanted = run("arm-none-eabi-nm", "-u", BUILD / "coax/lib/libcoax.a")
        self.assertIn("memcpy", wanted)
        self.assertNotRegex(wanted, r"alloc\b|memalign|\bfree\b|read_tp|emutls|__atomic|__sync")


class Programs(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.program = Path(folder.name) / "test.elf"
        self.map = self.program.with_suffix(".map")

    def link(self, name, *flags, parts=("clock.c",)):
        objects = [BUILD / f"CMakeFiles/firmware.dir/{part}.obj" for part in [*BOARD, *parts]]
        run(*COMPILER, HERE / name, *objects, *flags, "-nostdlib", "-T", EXAMPLE / "mps2.ld",
            f"-Wl,--gc-sections,-Map={self.map}", "-lcoax", "-lgcc", f"-L{BUILD}/coax/lib",
            "-o", self.program)

    def emulate(self, status=0):
        return run(*QEMU, *EXACT_TIME, "-kernel", self.program, status=status)

    def report(self):
        return run(COMPILER[0], "--report-frames", self.program)

    def test_scheduler_scopes_and_timers_work_and_fit_4_kib(self):
        self.link("core.c")
        self.assertRegex(self.emulate(), r"^coax: .*core\.c:\d+: task failed: error 5\n$")
        sizes = {name: size for name, size in flash_by_file(self.map).items()
                 if name.startswith(("libcoax.a", "libgcc.a"))}
        listing = run("arm-none-eabi-nm", "-S", self.program)
        sizes |= {name: int(size, 16) for size, name in re.findall(r"(\w+) T (mem\w+)", listing)}
        print(f"flash: {sum(sizes.values())} bytes", sizes)
        self.assertGreater(sizes["libcoax.a(core.c.obj)"], 2048, "the map was misread")
        self.assertLessEqual(sum(sizes.values()), 4096)

    def test_200_sleeping_tasks_fit_16_kib(self):
        self.link("sleepers.c")
        output = self.emulate()
        print(f"each task: {figure('each', output)} bytes; arena: {figure('all', output)}")
        self.assertIn(figure("each", output), range(1, 65))

    def test_time_is_kept_over_many_wraps(self):
        self.link("slow-clock.c", parts=())
        self.emulate()

    def test_no_wake_is_lost_before_wfi(self):
        self.link("wakes.c", "-Wl,--wrap=coax_board_idle")
        self.emulate()

    def test_a_wake_is_lost_if_interrupts_are_not_masked(self):
        self.link("wakes.c", "-Wl,--wrap=coax_board_idle,--wrap=coax__mask_interrupts",
                  "-Wl,--wrap=coax__restore_interrupts",
                  "-Wl,--defsym=__wrap_coax__mask_interrupts=do_nothing",
                  "-Wl,--defsym=__wrap_coax__restore_interrupts=do_nothing")
        self.assertIn("not true: woke_at_once", self.emulate(status=1))

    def test_every_arena_that_is_too_small_reaches_the_handler_unharmed(self):
        self.link("exhaustion.c", parts=("clock.c", "uart.c", "application.c"))
        output = self.emulate()
        enough = figure("enough", output)
        reported = figure("Arena", (BUILD / "firmware.frames").read_text())
        print(f"arena: {enough} bytes used, {reported} reported")
        self.assertLessEqual(enough, reported)
        for line in OUTPUT:
            self.assertGreaterEqual(output.count(line + "\n"), enough // 8 + 1)

    def test_default_handler_logs_and_halts(self):
        self.link("no-arena.c")
        self.assertRegex(self.emulate(status=1), r"^coax: out of memory: cannot allocate \d+ bytes")

    def test_report_covers_every_kind_of_block(self):
        self.link("every-block.c")
        report = self.report()
        self.assertNotIn("bytes, or more", report)
        self.assertLessEqual(figure("all", self.emulate()), figure("Arena", report))

    def test_report_says_what_it_cannot_count(self):
        self.link("sleepers.c")
        report = self.report()
        self.assertRegex(report, r"bytes, or more: .*sleepers.c:\d+ starts tasks in a loop")
        each = re.search(r"(\d+)  for each further task sleeper", report)[1]
        self.assertGreaterEqual(int(each), 64)

    def test_report_refuses_a_program_without_its_records(self):
        self.link("core.c")
        run("arm-none-eabi-objcopy", "--remove-section=.coax_frames", self.program)
        self.assertEqual("", run(COMPILER[0], "--report-frames", self.program, status=1))

    def test_a_capacity_need_not_be_a_constant(self):
        source = self.program.with_suffix(".c")
        source.write_text("""#include <coax.h>
            co_async int size(void);
            co_async void make(void *out[], int variable) {
                const int folded = 4;
                out[0] = coax_channel_new(int, folded);
                out[1] = coax_channel_new(int, variable);
                out[2] = coax_channel_new(int, co_await size());
            }""")
        run(*COMPILER, "-pedantic", "-Wvla", "-c", source, "-o", self.program)

    def test_generators_link_no_scheduler(self):
        self.link("no-scheduler.c")
        self.emulate()
        linked = symbols(self.program)
        self.assertIn("coax__new_generator", linked)
        self.assertNotRegex("\n".join(linked), "coax_.*(scope|timer|child|now)")


class Arenas(unittest.TestCase):
    folder = BUILD / "arena tests"

    @classmethod
    def setUpClass(cls):
        run("cmake", "-S", HERE / "arena", "-B", cls.folder, "--toolchain",
            ROOT / "cmake/cortex-m3.cmake", f"-DCOAX_HOST_COAXCC={COMPILER[0]}")
        run("cmake", "--build", cls.folder, "--parallel", "2", timeout=300)

    def test_a_definite_size_is_enough(self):
        for name in "one-task growing-scratch kept-generators selects libraries options".split():
            with self.subTest(name):
                run(*QEMU, *EXACT_TIME, "-kernel", self.folder / name)

    def test_a_doubt_names_the_line_in_the_program(self):
        doubts = {
            "goto-loop": r"8 starts tasks in a loop\n +\d+  for each further task coax_sleep",
            "recursion": "8 may recur with a generator",
            "recursion-by-pointer": "10 may recur with a generator",
            "jobs": "10 calls coax_run_jobs, which starts tasks in a loop",
            "tick-array": r"7 may make many tick cases\n +\d+  for each further tick case",
            "optimised-asm": "1 does not compile at -O0",
        }
        for name, doubt in doubts.items():
            with self.subTest(name):
                self.assertRegex((self.folder / f"{name}.frames").read_text(),
                                 rf"\nArena: \d+ bytes, or more: {name}\.c:{doubt}")

    def test_a_doubt_stops_the_build(self):
        done = subprocess.run(["cmake", "--build", self.folder, "--target", "refused"],
                              capture_output=True, text=True, timeout=300)
        self.assertIn("The arena needs", done.stdout + done.stderr)
        self.assertNotEqual(0, done.returncode)
        self.assertFalse((self.folder / "refused").exists())
