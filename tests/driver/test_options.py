"""cc's options mean to coaxcc what they mean to cc."""
from sandbox import ANSWER, COAXCC, MAIN, PROGRAM, Sandbox

PLAIN = '#include <stdio.h>\nint main(void) { return puts("42") < 0; }\n'


class Options(Sandbox):
    def setUp(self):
        super().setUp()
        self.write("program.c", PROGRAM)

    def test_goals_and_default_names(self):
        self.coaxcc("-fsyntax-only", "program.c")
        self.assertEqual({"program.c"}, self.files())
        for option, product in ("-c", "program.o"), ("-S", "program.s"):
            self.coaxcc(option, "program.c")
            self.coaxcc(product)
            self.assert_answers()
        self.assertEqual({"program.c", "program.o", "program.s", "a.out"}, self.files())

    def test_output_names(self):
        self.coaxcc("-c", "program.c", "-ojoined.o")
        self.coaxcc("joined.o", "--output=linked")
        self.assert_answers("./linked")
        self.assertIn("answer:", self.coaxcc("-S", "program.c", "-o", "-"))
        self.coaxcc("-c", "program.c", "-o", "/dev/null")
        self.assertEqual({"program.c", "joined.o", "linked"}, self.files())

    def test_never_overwrites_the_source(self):
        self.assertIn("same as the output", self.refused("-c", "program.c", "-o", "./program.c"))
        self.assertEqual(PROGRAM, self.read("program.c"))

    def test_preprocessed_text_is_translated_later(self):
        self.coaxcc("-E", "program.c", "-o", "program.i")
        self.assertIn("half + half", self.read("program.i"))
        self.coaxcc("program.i")
        self.assert_answers()

    def test_options_for_the_listing_do_not_reach_the_translator(self):
        self.coaxcc("-P", "-C", "-g3", "program.c")
        self.assert_answers()

    def test_emit_c_is_plain_c(self):
        text = self.coaxcc("--emit-c", "program.c")
        self.assertNotIn("coax__kw_", text)
        self.coaxcc("--emit-c", "program.c", "-o", "plain.c")
        self.assertEqual(text, self.read("plain.c"))
        self.succeed(self.compiler, "-w", "-c", "plain.c")
        self.coaxcc("plain.o")
        self.assert_answers()

    def test_language_applies_until_none(self):
        self.write("answer.txt", ANSWER)
        self.write("main.c", MAIN)
        self.write("plain.txt", "int plain;\n")
        self.coaxcc("-c", "main.c")
        self.coaxcc("-x", "c", "answer.txt", "plain.txt", "-x", "none", "main.o")
        self.assert_answers()

    def test_forced_include_and_macros_are_applied_once(self):
        self.write("once.h", "#include <coax.h>\nint defined_once = HALF;\n")
        self.write("forced.c", MAIN + "co_async int answer(int n) { return n + defined_once; }\n")
        self.coaxcc("-include", "once.h", "-D", "HALF=21", "forced.c")
        self.assert_answers()

    def test_a_predefined_macro_can_be_undefined(self):
        self.write("linux.c", "#undef linux\nint linux;\n" + PROGRAM)
        self.coaxcc("linux.c")
        self.assert_answers()

    def test_several_inputs(self):
        self.write("a/unit.c", ANSWER)
        self.write("b/unit.c", MAIN)
        self.write("plain.c", "int plain;\n")
        self.write("data.S", '#define N 1\n.data\n.long N\n.section .note.GNU-stack,""\n')
        self.coaxcc("a/unit.c", "plain.c", "data.S", "b/unit.c", "-lm")
        self.assert_answers()
        self.coaxcc("-c", "program.c", "plain.c", "data.S")
        self.assertLessEqual({"program.o", "plain.o", "data.o"}, self.files())
        self.refused("-c", "program.c", "plain.c", "-o", "both.o")

    def test_one_bad_input_does_not_stop_the_others(self):
        self.write("bad.c", "#include <coax.h>\nint x = ;\n")
        self.refused("-c", "bad.c", "program.c")
        self.assertEqual({"bad.c", "program.c", "program.o"}, self.files())

    def test_pipes(self):
        for text in PROGRAM, PLAIN:
            for name in "-", "/dev/stdin":
                self.coaxcc("-x", "c", name, stdin=text)
                self.assert_answers()
                (self.folder / "a.out").unlink()

    def test_response_files(self):
        self.write("with space.c", PROGRAM.replace("21", "HALF"))
        self.write("inner", "'-DHALF=(20 + 1)'\r\n")
        self.write("outer", '@inner "with space.c"\n-o out\\ put\n')
        self.coaxcc("@outer")
        self.assert_answers("./out put")

    def test_a_response_file_longer_than_a_command_line(self):
        self.coaxcc("-c", "program.c")
        self.succeed("ar", "rc", "empty.a")
        self.write("long", ("./" * 1000 + "empty.a\n") * 100 + "program.o\n")
        self.coaxcc("@long")
        self.assert_answers()

    def test_link_time_optimisation(self):
        self.write("answer.c", ANSWER)
        self.write("main.c", MAIN)
        self.coaxcc("-O2", "-flto", "-c", "answer.c")
        self.coaxcc("-O2", "-flto", "main.c", "answer.o")
        self.assert_answers()

    def test_sanitizers_name_the_users_line(self):
        self.write("overflow.c", PROGRAM.replace("21", "2000000000"))
        self.coaxcc("-g", "-fsanitize=address,undefined", "overflow.c")
        self.assertRegex(self.attempt("./a.out").stderr, r"overflow\.c:5:\d+: runtime error")

    def test_a_plain_program_is_what_cc_makes(self):
        self.write("plain.c", PLAIN)
        self.coaxcc("-O2", "plain.c", "-o", "ours")
        self.succeed(self.compiler, "-O2", "plain.c", "-o", "theirs")
        self.succeed("cmp", "ours", "theirs")

    def test_a_file_without_keywords_finds_the_headers(self):
        self.write("plain.c", "#if !__has_include(<coax.h>)\n#error\n#endif\n" + PLAIN)
        self.coaxcc("plain.c")
        self.assert_answers()

    def test_questions(self):
        self.assertIn("--emit-c", self.coaxcc("--help"))
        version = self.coaxcc("--version")
        self.assertTrue(version.startswith(self.succeed(self.compiler, "--version")))
        self.assertRegex(version, r"\ncoaxcc \d+\.\d+\.\d+\n$")
        for question in "-dumpversion", "-dumpmachine", "-print-search-dirs":
            self.assertEqual(self.succeed(self.compiler, question), self.coaxcc(question))
        self.succeed(COAXCC, "-v")

    def test_mistakes_on_the_command_line(self):
        self.assertIn("no input files", self.refused())
        self.assertIn("missing argument to '-o'", self.refused("program.c", "-o"))
        self.assertIn("absent.c", self.refused("absent.c"))
        self.assertEqual(1, self.refused("-fno-such-thing", "program.c").count("no-such-thing"))
        self.assertIn("cannot run 'absent-cc'", self.refused("program.c", COAX_CC="absent-cc"))

    def test_choosing_the_compiler(self):
        self.write("half.c", PROGRAM.replace("21", "HALF"))
        self.coaxcc("half.c", COAX_CC=f"{self.compiler} -DHALF=21")
        self.assert_answers()
        self.coaxcc("--launch", self.compiler, "program.c", COAX_CC="absent-cc")
        self.coaxcc("--launch", COAXCC, "program.c")
        self.coaxcc("program.c", COAX_CC=COAXCC)
        self.assert_answers()

    def test_coaxcc_installed_as_cc_does_not_call_itself_for_ever(self):
        (self.folder / "cc").symlink_to(COAXCC)
        path = f"{self.folder}:{self.environment['PATH']}"
        self.assertIn("is coaxcc itself", self.refused("program.c", PATH=path, COAX_CC=""))

    def test_the_fast_path_runs_the_compiler_three_times(self):
        self.write("counting-cc", f'#!/bin/sh\necho >> runs\nexec {self.compiler} "$@"\n')
        (self.folder / "counting-cc").chmod(0o755)
        self.coaxcc("-O2", "-Wall", "-Wextra", "-pedantic", "-c", "program.c",
                    COAX_CC="./counting-cc")
        self.assertEqual("\n\n\n", self.read("runs"))
        self.write("warned.c", "#include <coax.h>\nco_async int f(int idle) { return 0; }\n")
        done = self.attempt(COAXCC, "-Wall", "-Wextra", "-c", "warned.c", COAX_CC="./counting-cc")
        self.assertEqual((0, 1), (done.returncode, done.stderr.count("unused parameter")))
        self.assertEqual("\n" * 6, self.read("runs"))

    def test_ccache(self):
        self.environment["CCACHE_DIR"] = str(self.folder / "cache")
        for _ in range(2):
            self.succeed("ccache", COAXCC, "-MD", "-c", "program.c")
            self.coaxcc("program.o")
            self.assert_answers()
            (self.folder / "program.o").unlink()
        self.assertRegex(self.succeed("ccache", "--print-stats"), r"direct_cache_hit\s1\n")


class ClangOptions(Options):
    compiler = "clang"
