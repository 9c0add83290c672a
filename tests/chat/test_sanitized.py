"""The protocol suite under ASan and UBSan. A leak makes the server's exit fail."""
import os
import subprocess
import tempfile
from pathlib import Path

import rig
import suite


class Sanitized(suite.Suite, rig.Case):
    options = ["--threads", "2"]

    @classmethod
    def setUpClass(cls):
        rig.program("chat-server")
        chat = rig.ROOT / "examples/chat"
        sources = [*chat.glob("common/*.c"), *chat.glob("store/*.c"), *chat.glob("server/*.c")]
        cls.executable = Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "chat-server"
        subprocess.run([os.environ["COAXCC"], f"-I{chat}", *sources,
                        f"@{rig.BUILD}/tests/sanitized.rsp", "-O0", "-g", "-lcoax-sqlite",
                        "-lcoax-redis", "-lcoax-tls", "-lsodium", "-ljansson", "-o",
                        cls.executable], check=True)
        super().setUpClass()
