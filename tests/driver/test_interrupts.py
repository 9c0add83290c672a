"""A run that is interrupted or fails leaves no output, temporary file or process."""
import os
import signal
import subprocess

from sandbox import COAXCC, PROGRAM, Sandbox

# Once it has done its work in the chosen stage, it says so and hangs.
SLOW_COMPILER = """\
#!/bin/sh
gcc "$@"
case " $* " in *"$STAGE"*) echo $$ > stalled; exec sleep 60 ;; esac
"""


class Interrupts(Sandbox):
    def setUp(self):
        super().setUp()
        self.write("unit.c", "#warning for the editor view\n" + PROGRAM)
        self.write("slow-cc", SLOW_COMPILER)
        (self.folder / "slow-cc").chmod(0o755)
        os.mkfifo(self.folder / "stalled")

    def interrupt(self, stage, number, *options):
        environment = self.environment | {"COAX_CC": "./slow-cc", "STAGE": stage}
        # A shell starts background jobs with SIGINT ignored, which coaxcc would respect.
        with subprocess.Popen([COAXCC, *options, "unit.c"], cwd=self.folder, env=environment,
                              preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as run:
            compiler = int(self.read("stalled"))
            run.send_signal(number)
            self.assertEqual(-number, run.wait(timeout=30))
        self.assertFalse(os.path.exists(f"/proc/{compiler}"))
        self.assertEqual({"unit.c", "slow-cc"}, self.files())
        self.assertEqual([], list(self.temporary.iterdir()))

    def test_every_stage_and_signal(self):
        for stage in " -E ", "unit.i ", "COAX__DIAGNOSE":
            for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
                with self.subTest(stage=stage, signal=number):
                    self.interrupt(stage, number, "-c")

    def test_while_building_a_program(self):
        self.interrupt("unit.i ", signal.SIGTERM)

    def test_a_compiler_that_crashes(self):
        self.write("slow-cc", SLOW_COMPILER.replace("echo $$ > stalled", "kill -KILL $$"))
        messages = self.refused("-c", "unit.c", COAX_CC="./slow-cc", STAGE="unit.i ")
        self.assertIn("stopped by a signal", messages)
        self.assertEqual({"unit.c", "slow-cc"}, self.files())

    def test_a_failed_link(self):
        self.write("unit.c", PROGRAM + "int absent(void), (*use)(void) = absent;\n")
        self.assertIn("absent", self.refused("unit.c"))
        self.assertEqual({"unit.c", "slow-cc"}, self.files())

    def test_a_full_disk(self):
        self.assertIn("No space left", self.refused("--emit-c", "unit.c", "-o", "/dev/full"))
