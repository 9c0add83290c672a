"""The man page, the changelog and the sample translation agree with the coaxcc that was built."""
import re

from manual import PAGES, blocks
from needs import require
from sandbox import ROOT, Sandbox

MAN_PAGE = ROOT / "docs/coaxcc.1"


class Coaxcc(Sandbox):
    def render(self):
        require("groff")
        done = self.attempt("groff", "-man", "-ww", "-Tascii", "-P-cbou", MAN_PAGE)
        self.assertEqual((0, ""), (done.returncode, done.stderr))
        return done.stdout

    def test_the_man_page_has_an_entry_for_all_that_help_names(self):
        entries = set(re.findall(r"(?<=^  )-[\w-]+|\bCOAX_\w+", self.coaxcc("--help"), re.M))
        self.assertLessEqual({"--emit-c", "-Wasync-frame-larger-than", "COAX_CC"}, entries)
        page = self.render()
        for entry in entries:
            self.assertRegex(page, rf"(?m)^ {{7}}{entry}")

    def test_one_version_everywhere(self):
        version = self.coaxcc("--version").split()[-1]
        changelog = (ROOT / "CHANGELOG.md").read_text()
        self.assertEqual(version, re.search(r"^## (\S+)", changelog, re.M)[1])
        self.assertIn(f'"coax {version}"', MAN_PAGE.read_text())
        for page in PAGES:
            for named in re.findall(r"\bcoax[ _-](\d+\.\d+(?:\.\d+)?)", page.read_text()):
                self.assertTrue(f"{version}.".startswith(f"{named}."), f"{page.name} has {named}")

    def test_the_translation_is_as_shown(self):
        before, after = blocks(ROOT / "docs/internals.md")[:2]
        self.write("add.c", before.text)
        translation = self.coaxcc("--emit-c", "add.c")
        shown = re.sub(r" */\*.*?\*/", "", after.text)
        pattern = ".*?".join(re.escape(part.strip()) for part in re.split(r"\.\.\.", shown))
        self.assertRegex(translation, f"(?s){pattern}")
