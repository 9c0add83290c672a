"""The commands of a `console` block are run, and print exactly what it shows.

The C block before it is saved under the first .c name in its commands.
The blocks of one page share a shell.
"""
import os
import re
import signal
import socket
import subprocess
import threading

from manual import PAGES, blocks
from sandbox import COAXCC, Sandbox

DONE = "-- the command has returned --\n"
SECONDS_MAX = 240

# Programs without sockets get the virtual clock, so that a stall cannot reorder their timers.
VIRTUAL_CLOCK = """\
#include <coax/testing.h>
__attribute__((constructor)) static void start(void) { coax_use_virtual_clock(1); }
"""
PRELUDE = """\
coaxcc() { "$COAXCC" -Wall -Wextra -Werror "$@" $clock; }
restore_status() { return "$status"; }
"""


class Shell:
    def __init__(self, folder, environment):
        self.process = subprocess.Popen(
            ["bash"], cwd=folder, env=environment | {"COAXCC": COAXCC}, text=True, bufsize=1,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            start_new_session=True)
        self.watchdog = threading.Timer(SECONDS_MAX, self.kill)
        self.watchdog.start()
        self.type(PRELUDE)

    def kill(self):
        os.killpg(self.process.pid, signal.SIGKILL)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.watchdog.cancel()
        self.kill()
        self.process.communicate()

    def type(self, text):
        self.process.stdin.write(text + "\n")

    def run(self, command, background_lines):
        """Returns the output. If the command ends in &, that is its first `background_lines`."""
        self.type(f"{command}\nstatus=$?; echo '{DONE.strip()}'; restore_status")
        awaited = background_lines if command.endswith("&") else 0
        lines = []
        for line in self.process.stdout:
            lines.append(line)
            if DONE in lines and len(lines) > awaited:
                break
        return "".join(line for line in lines if line != DONE)


class Transcripts(Sandbox):
    def reserve_port(self):
        """A socket that is bound and not listening keeps the port from all but coax_listen."""
        holder = socket.socket()
        self.addCleanup(holder.close)
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("127.0.0.1", 0))
        return holder.getsockname()[1]

    def replay(self, shell, program, transcript):
        code = program.text.replace(":7000", f":{self.reserved}")
        self.write(re.search(r"[\w-]+\.c\b", transcript.text)[0], code)
        shell.type("clock=" + ("" if "coax_stream" in code else "virtual-clock.o"))
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript.text, re.M):
            self.assertEqual(shown, shell.run(command, shown.count("\n")), command)

    def test_output_is_as_shown(self):
        self.reserved = self.reserve_port()
        self.write("virtual-clock.c", VIRTUAL_CLOCK)
        self.coaxcc("-c", "virtual-clock.c")
        replayed = set()
        for page in PAGES:
            found = blocks(page)
            with Shell(self.folder, self.environment) as shell:
                for program, transcript in zip(found, found[1:]):
                    if transcript.language == "console":
                        with self.subTest(page=page.name, line=transcript.line):
                            self.assertTrue(program.is_c_file())
                            self.replay(shell, program, transcript)
                        replayed.add(page.name)
        self.assertIn("tutorial.md", replayed)
