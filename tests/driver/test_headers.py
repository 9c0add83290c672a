"""The headers and the translated code are clean in every dialect, and useless without coaxcc."""
from sandbox import PROGRAM, ROOT, STRICT, Sandbox

EVERY_KEYWORD = ROOT / "tests/driver/every-keyword.c"
DIALECTS = [family + year for year in ("99", "11", "17", "2x") for family in ("c", "gnu")]
INCLUDE = ROOT / "include"


class Headers(Sandbox):
    def test_every_keyword_in_every_dialect(self):
        for dialect in DIALECTS:
            with self.subTest(dialect):
                self.coaxcc(f"-std={dialect}", *STRICT, "-O1", EVERY_KEYWORD)
                self.succeed("./a.out")

    def test_the_headers_themselves_draw_no_warning(self):
        """coaxcc makes them system headers, which would hide one."""
        headers = [path.relative_to(INCLUDE) for path in INCLUDE.rglob("*.h")
                   if not path.name.startswith(("abi", "editor"))]
        self.write("all.c", "".join(f"#include <{name}>\n" for name in sorted(headers)))
        for dialect in DIALECTS:
            self.succeed(self.compiler, f"-std={dialect}", *STRICT, "-Wshadow", "-I", INCLUDE,
                         "-fsyntax-only", "all.c")

    def test_only_freestanding_headers_are_needed(self):
        own_headers = self.succeed(self.compiler, "-print-file-name=include").strip()
        self.write("unit.c", "#include <coax.h>\n")
        self.coaxcc("-ffreestanding", "-nostdinc", "-isystem", own_headers, "-c", "unit.c")

    def test_plain_cc_says_what_to_do(self):
        self.write("unit.c", PROGRAM)
        done = self.attempt(self.compiler, "-I", INCLUDE, "-c", "unit.c")
        self.assertIn("compile this file with coaxcc", done.stderr)
        self.assertEqual({"unit.c"}, self.files())


class ClangHeaders(Headers):
    compiler = "clang"
