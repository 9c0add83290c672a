"""The tester must notice a wrong translation. Here coaxcc's compiler is a script that damages the
translated text before it hands it to gcc."""
from compare import Program, Tester
from needs import require
from sandbox import COAXCC, Sandbox

PROGRAM = """\
int printf(const char *, ...);
static int zero;
static int idle(void) { return 1; }
static int total(int step) {
    int table[64] = {[40] = 7}, *entry = &table[40], kept = step;
    for (int i = 0; i < 20; i++) kept += zero && idle() ? 0 : *entry;
    return kept;
}
int main(void) { printf("%d\\n", total(3)); }
"""

SABOTEUR = """\
#!/bin/sh
for argument; do
    case $argument in */async.i) sed -E -i -f "$0.sed" "$argument" ;; esac
done
exec gcc "$@"
"""

TAKEN = r"= coax__take\w*\(coax__cx, sizeof ?\((table__\w+)\), [^;]*;"
NEVER_GIVEN = r"s/coax__give\w*\(coax__cx, [^;]*\btable[^;]*;//g"


class Sabotage(Sandbox):
    def verdict_after(self, *edits):
        require("gcc", "clang")
        self.write("original.c", PROGRAM)
        self.write("saboteur", SABOTEUR)
        self.write("saboteur.sed", "\n".join(edits))
        (self.folder / "saboteur").chmod(0o755)
        program = Program(self.folder / "original.c", [], [], density=0.5)
        tester = Tester(COAXCC, self.folder)
        return tester.compare(program, (self.folder / "saboteur", "-O0"), seed=0)

    def assert_noticed(self, *edits):
        verdict = self.verdict_after(*edits)
        self.assertEqual("disagreed", verdict.outcome, "do the edits still match --emit-c?")
        self.assertRegex(verdict.detail, "^expected ", "it must be the run that fails")

    def test_unharmed_translation_agrees(self):
        self.assertEqual("agreed", self.verdict_after().outcome)

    def test_variable_that_is_not_restored(self):
        self.assert_noticed(r"s/\bkept = coax__frame->kept;//g")

    def test_object_that_stays_on_the_stack(self):
        self.assert_noticed(rf"s/{TAKEN}/= \&\1;/", NEVER_GIVEN)

    def test_object_that_is_freed_early(self):
        self.assert_noticed(
            NEVER_GIVEN, rf"s/{TAKEN}/& coax__give(coax__cx, table, sizeof \1, __alignof__(\1));/")

    def test_await_in_an_operand_that_must_not_run(self):
        self.assert_noticed(r"s/if \(!coax__truth\w*\) goto coax__decided\w*;//g")
