"""CC=coaxcc builds a project that knows nothing of coax, in parallel, and rebuilds it."""
import os
import shutil
import time

from sandbox import COAXCC, ROOT, Sandbox


class BuildSystems(Sandbox):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "tests/driver/project", self.folder, dirs_exist_ok=True)
        # By name, because make and configure would split a path that has spaces.
        self.environment["CC"] = "coaxcc"
        self.environment["PATH"] = os.pathsep.join([os.path.dirname(COAXCC), *os.get_exec_path()])

    def assert_builds_and_follows_headers(self, program, *build):
        self.succeed(*build)
        self.assert_answers(program)
        self.write("answer.h", self.read("answer.h").replace("21", "22"))
        header, built = self.folder / "answer.h", (self.folder / program).stat().st_mtime_ns
        while header.stat().st_mtime_ns <= built:  # File times are coarse.
            time.sleep(0.01)
            header.touch()
        self.succeed(*build)
        self.assertEqual("44\n", self.succeed(program))

    def test_make(self):
        self.assert_builds_and_follows_headers("./program", "make", "-j4", "-f", "plain.mk")

    def test_cmake(self):
        self.succeed("cmake", "-S", ".", "-B", "out")
        self.assert_builds_and_follows_headers("out/program", "cmake", "--build", "out", "-j4")

    def test_meson(self):
        self.succeed("meson", "setup", "out")
        self.assert_builds_and_follows_headers("out/program", "ninja", "-C", "out", "-j4")

    def test_autoconf(self):
        self.succeed("autoreconf", "--install")
        self.succeed("./configure")
        self.assert_builds_and_follows_headers("./program", "make", "-j4")


class ClangBuildSystems(BuildSystems):
    compiler = "clang"
