"""Builds sqlite.c with each sanitizer, and runs it."""
from needs import report_missing
from sandbox import BUILD, ROOT, Sandbox


class Sqlite(Sandbox):
    def check(self, variant):
        if not (BUILD / "lib/libcoax-sqlite.a").exists():
            report_missing("libsqlite3-dev")
        self.coaxcc("-g", "-Wall", "-Wextra", "-Werror", "-D_GNU_SOURCE", f"-I{ROOT}/tests",
                    ROOT / "tests/sqlite/sqlite.c", f"@{BUILD}/tests/{variant}.rsp",
                    "-O0", "-lcoax-sqlite")
        self.succeed("./a.out")

    def test_sanitized(self):
        self.check("sanitized")

    def test_threads(self):
        self.check("tsan")
