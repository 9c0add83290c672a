"""clangd and clang-format understand the keywords."""
from sandbox import ROOT, STRICT, Sandbox

LAID_OUT = """\
static co_async int serve(int *winner) {
  co_defer co_await coax_sleep(1);
  co_defer (void)release(winner);
  co_timeout (COAX_SECOND) {
    co_try co_await coax_sleep(2);
  } else {
    co_return -1;
  }
  co_race (winner) {
    co_spawn coax_sleep(1);
  }
  co_scope {
    co_shield {
      co_try co_spawn coax_sleep(1);
    }
  }
  co_try co_for (int n, numbers()) {
    use(n);
    use(n + 1);
  }
}
"""


class Editors(Sandbox):
    def clangd(self, text):
        self.write("compile_flags.txt", "\n".join([*STRICT, f"-I{ROOT / 'include'}"]))
        self.write("unit.c", text)
        # Without --check-lines it also tries every refactoring at every token.
        return self.attempt("clangd", "--check=unit.c", "--check-lines=1", "--enable-config=0")

    def test_clangd_finds_nothing_in_correct_code(self):
        for path in [ROOT / "tests/driver/every-keyword.c", *ROOT.glob("examples/*.c")]:
            with self.subTest(path.name):
                done = self.clangd(path.read_text())
                self.assertEqual(0, done.returncode, done.stderr)

    def test_clangd_checks_types(self):
        done = self.clangd("#include <coax.h>\nco_async void f(void) { co_await coax_sleep(); }\n")
        self.assertIn("too few arguments", done.stderr)

    def test_the_clang_format_fragment(self):
        fragment = (ROOT / "share/clang-format.yaml").read_text()
        self.write(".clang-format", "BasedOnStyle: LLVM\n" + fragment)
        self.write("unit.c", " ".join(LAID_OUT.split()) + "\n")
        self.assertEqual(LAID_OUT, self.succeed("clang-format", "unit.c"))
