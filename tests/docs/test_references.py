"""What the manual names exists, and it names all that is public."""
import re
from fnmatch import fnmatch

from manual import PAGES, prose
from sandbox import ROOT, Sandbox

NAME = re.compile(r"\b(?:co|coax|COAX)_[A-Za-z]\w*(?:(?<=_)\*)?")
PATH = re.compile(r"`((?:src|tests|include|cmake|scripts)/[\w./*-]*)[` ]")
HEADERS = [path for path in sorted(ROOT.glob("include/**/*.h"))
           if not path.name.startswith("abi") and path.name != "editor.h"]


def names(text):
    return {name for name in NAME.findall(text) if "__" not in name}


def public_names(header):
    code = re.sub(r"/\*.*?\*/", "", header.read_text(), flags=re.S)
    return {name for name in names(code) if not name.endswith("_H")}


def build_and_environment_names():
    files = [*ROOT.glob("cmake/*"), ROOT / "CMakeLists.txt", ROOT / "tests/CMakeLists.txt"]
    found = names("".join(path.read_text() for path in files))
    return found | environment_names()


def environment_names():
    sources = "".join(path.read_text() for path in ROOT.glob("src/**/*.c"))
    return names(" ".join(re.findall(r'getenv\("(\w+)"\)', sources)))


def unmatched(wanted, patterns):
    return sorted(name for name in wanted if not any(fnmatch(name, p) for p in patterns))


def links(page):
    return [target for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
            if "://" not in target]


def anchors(page):
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"^#+ (.*)", prose(page), re.M)}


class References(Sandbox):
    def test_the_reference_has_every_public_name(self):
        listed = names((ROOT / "docs/library.md").read_text())
        listed |= set(re.findall(r"\bco_\w+", prose(ROOT / "docs/language.md")))
        public = environment_names().union(*map(public_names, HEADERS))
        self.assertIn("coax_read", public)
        self.assertEqual([], unmatched(public, listed), "add these to docs/library.md")

    def test_names_exist(self):
        known = build_and_environment_names().union(*map(public_names, HEADERS))
        for page in PAGES:
            missing = [name for name in sorted(names(prose(page)))
                       if not any(fnmatch(real, name) for real in known)]
            with self.subTest(page=page.name):
                self.assertEqual([], missing)

    def test_links_resolve(self):
        for page in PAGES:
            for link in links(page):
                path, _, anchor = link.partition("#")
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=link):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))

    def test_paths_exist(self):
        for page in PAGES:
            for path in PATH.findall(prose(page)):
                with self.subTest(page=page.name, path=path):
                    self.assertTrue(any(ROOT.glob(path.rstrip("/"))))

    def test_the_readme_leads_to_every_page(self):
        linked = {ROOT / link for link in links(ROOT / "README.md")}
        self.assertEqual(set(), set(PAGES) - linked - {ROOT / "README.md"})
