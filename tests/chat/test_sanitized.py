"""The protocol suite and the C tests, under ASan and UBSan. A leak makes an exit fail."""
import os
import subprocess
import tempfile
from pathlib import Path

import rig
import suite
import test_memory

CHAT = rig.ROOT / "examples/chat"


class Sanitized(suite.Suite, rig.Case):
    options = ["--threads", "2"]

    @classmethod
    def compile(cls, *arguments):
        subprocess.run([os.environ["COAXCC"], f"-I{CHAT}", f"-I{rig.ROOT}/tests", "-Wall",
                        "-Wextra", "-Werror", *arguments, "-O0", "-g"], cwd=cls.folder, check=True)

    @classmethod
    def link(cls, main):
        cls.compile(main, *cls.objects, f"@{rig.BUILD}/tests/sanitized.rsp", "-lcoax-sqlite",
                    "-lcoax-redis", "-lcoax-tls", "-lsodium", "-ljansson", "-o", main.stem)
        return cls.folder / main.stem

    @classmethod
    def setUpClass(cls):
        rig.require_plain_build()
        rig.program("chat-server")
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        sources = [*CHAT.glob("common/*.c"), *CHAT.glob("store/*.c"), *CHAT.glob("server/*.c")]
        sources.remove(CHAT / "server/main.c")
        cls.compile("-c", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *sources)
        cls.objects = list(cls.folder.glob("*.o"))
        cls.executable = cls.link(CHAT / "server/main.c")
        super().setUpClass()

    def run_program(self, source):
        subprocess.run([self.link(rig.ROOT / "tests/chat" / source)], check=True,
                       env={"COAX_SEED": "1"} | dict(os.environ))

    def test_evicting_requests(self):
        self.start(executable=self.executable)
        test_memory.hoard_requests(self)

    def test_evicting_readers(self):
        self.start(executable=self.executable)
        test_memory.hoard_output(self)

    def test_a_connection_under_any_schedule(self):
        self.run_program("connection.c")

    def test_delivery_when_cancelled_or_reset(self):
        self.run_program("delivery.c")
