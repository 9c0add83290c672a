"""Whatever is written beside the object has the name and the contents that cc would give it."""
import shutil

from sandbox import COAXCC, PROGRAM, Sandbox

PLAIN = '#include "own.h"\nint main(void) { return 0; }\n'
ASYNC = '#include "own.h"\n' + PROGRAM


class Outputs(Sandbox):
    def build(self, compiler, text, options):
        """Returns the files that appear, with the targets and phony rules of dependency files."""
        shutil.rmtree(self.folder)
        self.write("src/unit.c", text)
        self.write("src/own.h", "")
        (self.folder / "out").mkdir()
        self.succeed(compiler, "src/unit.c", *options.split())
        for program in self.files() & {"a.out", "out/program", "out/unit"}:
            self.succeed("./" + program)
        rules = {name: self.read(name) for name in self.files() if name.endswith(".d")}
        return self.files(), {name: (text.split(":")[0], "src/own.h" in text, "own.h:" in text)
                              for name, text in rules.items()}

    def assert_like_cc(self, *option_lines):
        for options in option_lines:
            with self.subTest(options):
                self.assertEqual(self.build(self.compiler, PLAIN, options),
                                 self.build(COAXCC, ASYNC, options))

    def test_dependencies(self):
        self.assert_like_cc(
            "-c -MD", "-c -MMD -MP -o out/x$y.o", "-c -MD -MF rules.d -MT target -o out/x.o",
            "-S -MMD -MQ a$b", "-MMD -o out/program", "-c -Wp,-MD,rules.d -o out/x.o",
            "-MM -MF rules.d")

    def test_coverage(self):
        self.assert_like_cc("-c --coverage -o out/x.o", "--coverage", "--coverage -o out/program",
                            "--coverage -o out/unit")

    def test_other_side_files(self):
        self.assert_like_cc("-c -g -gsplit-dwarf -o out/x.o", "-g -gsplit-dwarf -o out/program",
                            "-c -fstack-usage -o out/x.o")

    def test_save_temps(self):
        self.write("unit.c", PROGRAM)
        self.coaxcc("-c", "-save-temps", "unit.c")
        self.assertLessEqual({"unit.s", "unit.i", "unit.o"}, self.files())

    def test_a_warning_leaves_no_extra_file(self):
        self.write("unit.c", PROGRAM + "static int unused;\n")
        self.succeed(COAXCC, "-Wall", "-c", "-MD", "--coverage", "-fstack-usage", "unit.c")
        self.assertEqual({"unit." + end for end in "c o d gcno su".split()}, self.files())

    def test_objects_name_the_source_and_are_reproducible(self):
        self.write("src/unit.c", PROGRAM)
        for goal in ["-c"], []:
            for name in "first", "second":
                self.coaxcc("-g", "-O2", *goal, "src/unit.c", "-o", name)
            self.succeed("cmp", "first", "second")
            self.assertNotIn("coaxcc-", self.read("first"))
            self.assertRegex(self.succeed("readelf", "--debug-dump=info", "first"),
                             r"DW_AT_name .*src/unit\.c\n")

    def test_lines_are_the_users(self):
        self.write("unit.c", PROGRAM)
        self.coaxcc("-g", "-c", "unit.c")
        lines = self.succeed("readelf", "--debug-dump=decodedline", "unit.o")
        self.assertRegex(lines, r"unit\.c +5 ")


class ClangOutputs(Outputs):
    compiler = "clang"
