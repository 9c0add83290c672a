"""Sources as editors and other systems save them."""
from sandbox import PROGRAM, Sandbox

WHERE = """\
#include <coax.h>
#include <stdio.h>
#define TWICE(x) \\
    (2 * (x))
co_async int main(void) {
    int größe = TWICE(21);
    co_await coax_sleep(1);
    printf("%s:%d: %s é %d\\n", __FILE__, __LINE__, __func__, größe);
    return 0;
}
"""


class Sources(Sandbox):
    def assert_builds(self, name, text):
        self.write(name, text)
        self.coaxcc("-g", "-MD", name)
        self.assertEqual(f"{name}:8: main é 42\n", self.succeed("./a.out"))

    def test_line_ends_and_byte_order_mark(self):
        for text in WHERE, WHERE.replace("\n", "\r\n"), "\ufeff" + WHERE, WHERE.rstrip():
            with self.subTest(text[:24]):
                self.assert_builds("unit.c", text)

    def test_names(self):
        for name in "my folder/my file.c", "überall/日本.c", 'quote"back\\slash,$.c', "./-dash.c":
            with self.subTest(name):
                self.assert_builds(name, WHERE)

    def test_a_misuse_is_located_in_such_a_file(self):
        text = "\ufeff" + WHERE.replace("co_await ", "").replace("\n", "\r\n")
        self.write("my földer/a b.c", text)
        self.assertIn("my földer/a b.c:7:5: error", self.refused("my földer/a b.c"))

    def test_bytes_that_are_not_utf_8(self):
        self.write("unit.c", b"/* caf\xe9 */\n" + PROGRAM.encode())
        self.coaxcc("unit.c")
        self.assert_answers()

    def test_a_temporary_folder_that_is_odd_or_missing(self):
        self.write("unit.c", PROGRAM)
        (self.folder / "a b,c").mkdir()
        for folder in "a b,c", "absent":
            self.coaxcc("-c", "unit.c", TMPDIR=folder)
        self.assertEqual({"unit.c", "unit.o"}, self.files())


class ClangSources(Sources):
    compiler = "clang"
