"""Builds a program three ways and compares the runs: the original gives the output and exit status
to expect, its plain twin (see probes.h) the trace, and coaxcc's build must give all three."""
import os
import re
import resource
import shutil
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

from rewrite import make_async

HERE = Path(__file__).resolve().parent
CONFIGURATIONS = [("gcc", "-O0"), ("clang", "-O2"), ("clang", "-O0"), ("gcc", "-O2")]
REFERENCE = ("gcc", "-O0")
# Linking is a large part of the time that a small program takes.
FLAGS = ["-w", "-pipe", f"-I{HERE}"] + (["-fuse-ld=gold"] if shutil.which("ld.gold") else [])
CPU_SECONDS_MAX = 20
VISITS_MIN = 10


@dataclass
class Program:
    path: Path
    flags: list
    objects: list
    density: float
    seconds_max: float = CPU_SECONDS_MAX  # for the original; one that needs more is left out


@dataclass
class Behaviour:
    status: int
    output: bytes
    trace: bytes


@dataclass
class Verdict:
    """`outcome` is one of
    agreed
    disagreed   the build through coaxcc failed or behaved differently
    too slow    the original did not end in time
    idle        the program passes fewer than VISITS_MIN probes, and would prove little
    ambiguous   the program crashes, or differs between compilers or levels, without coax"""
    outcome: str
    detail: str = ""
    async_functions: int = 0
    awaited_calls: int = 0
    probes: int = 0
    suspensions: int = 0


def limit_cpu(process):
    """CPU time, so that a busy machine is not taken for an endless loop."""
    try:
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (CPU_SECONDS_MAX, CPU_SECONDS_MAX))
    except ProcessLookupError:
        pass


def run(executable, seconds_max=None):
    """Returns the behaviour and the number of suspensions."""
    with subprocess.Popen([executable], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                          cwd=executable.parent) as process:
        limit_cpu(process)
        try:
            output, messages = process.communicate(timeout=seconds_max)
        finally:
            process.kill()
    suspensions = re.search(rb"^suspensions (\d+)\n", messages, re.MULTILINE)
    if not suspensions:
        return Behaviour(process.returncode, output, messages), 0
    return (Behaviour(process.returncode, output, messages.replace(suspensions[0], b"")),
            int(suspensions[1]))


class Tester:
    """Leaves the last program's files in `folder`."""

    def __init__(self, coaxcc, folder):
        self.coaxcc, self.folder = coaxcc, folder
        self.async_source = folder / "async.c"
        self.twin_probes = [self.compile("gcc", "trace.c", "twin.o", "-DPLAIN_TWIN")]
        self.async_probes = [self.compile(coaxcc, "trace.c", "trace.o"),
                             self.compile(coaxcc, "suspend.c", "suspend.o")]

    def compile(self, compiler, source, name, *flags):
        subprocess.run([compiler, "-O2", "-Wall", "-Wextra", "-Werror", *flags, "-c", HERE / source,
                        "-o", self.folder / name], check=True)
        return self.folder / name

    def build(self, name, program, command, **environment):
        subprocess.run([*command, *FLAGS, *program.flags, *program.objects, "-lm", "-o",
                        self.folder / name], env=os.environ | environment, check=True,
                       stderr=subprocess.PIPE, text=True, errors="replace")
        return self.folder / name

    def run_original(self, program):
        executable = self.build("original", program, [*REFERENCE, program.path])
        return run(executable, program.seconds_max)[0]

    def run_twin(self, program, configuration):
        command = [*configuration, "-DPLAIN_TWIN", self.async_source, *self.twin_probes]
        return run(self.build("twin", program, command))[0]

    def run_async(self, program, configuration):
        compiler, level = configuration
        command = [self.coaxcc, level, self.async_source, *self.async_probes]
        return run(self.build("async", program, command, COAX_CC=str(compiler)))

    def judge(self, program, configuration, original):
        expected = self.run_twin(program, REFERENCE)
        if replace(expected, trace=b"") != original:
            return Verdict("ambiguous", f"original {original}\ntwin {expected}")
        if int(expected.trace.split()[1]) < VISITS_MIN:
            return Verdict("idle")
        try:
            actual, suspensions = self.run_async(program, configuration)
        except subprocess.CalledProcessError as failure:
            return Verdict("disagreed", failure.stderr)
        if actual == expected:
            return Verdict("agreed", suspensions=suspensions)
        is_ambiguous = any(self.run_twin(program, other) != expected for other in CONFIGURATIONS)
        return Verdict("ambiguous" if is_ambiguous else "disagreed",
                       f"expected {expected}\nactual {actual}")

    def compare(self, program, configuration, seed):
        try:
            original = self.run_original(program)
        except subprocess.TimeoutExpired:
            return Verdict("too slow")
        if original.status < 0:
            return Verdict("ambiguous", f"original {original}")
        rewritten = make_async(program.path, program.flags, seed, program.density)
        self.async_source.write_text(rewritten.text, "latin-1")
        return replace(self.judge(program, configuration, original), probes=rewritten.probes,
                       async_functions=rewritten.async_functions,
                       awaited_calls=rewritten.awaited_calls)
