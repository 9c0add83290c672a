#!/usr/bin/env python3
"""Fuzzes translate() under ASan and UBSan. FOLDER keeps the build, the corpus and any input that
fails, and a later run in the same folder goes on from there."""
import argparse
import re
import resource
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCES = HERE.parent.parent / "src"
TRANSLATOR = sorted((SOURCES / "translator").glob("*.c"))
COMPILE = ["clang", "-g", "-O1", f"-I{SOURCES}", "-fno-sanitize-recover=all"]
STACK_SIZE = 64 << 20  # what coaxcc gives the translator
PRELUDE = """\
typedef struct coax_scope coax_scope; typedef struct coax_task coax_task;
co_async int f(int); co_generator int g(int);
"""
PUNCTUATORS = "( ) [ ] { } [[ ]] ({ }) ... -> ++ && || ? : ; , = += * & . # /* */ // <: %>".split()


def seeds():
    """By name, as the preprocessor would leave them."""
    return {path.stem: re.sub(r"\bco_", "coax__kw_", PRELUDE + path.read_text())
            for path in sorted((HERE / "seeds").glob("*.in"))}


def dictionary():
    """Every keyword, builtin and attribute that the translator knows is in one of its strings."""
    lines = [line for path in TRANSLATOR for line in path.read_text().splitlines()]
    lists = re.findall(r'"([\w ]+)"', "\n".join(lines))
    words = {word for text in lists for word in text.split()}
    return "".join(f'" {word} "\n' for word in sorted(words) + PUNCTUATORS)


def build(folder):
    objects = folder / "objects"
    objects.mkdir(parents=True, exist_ok=True)
    subprocess.run([*COMPILE, "-fsanitize=fuzzer-no-link,address,undefined", "-include",
                    HERE / "hooks.h", "-c", *TRANSLATOR], cwd=objects, check=True)
    subprocess.run([*COMPILE, "-Wall", "-Wextra", "-Werror", "-fsanitize=address", "-c",
                    *HERE.glob("*.c")], cwd=objects, check=True)
    subprocess.run(["clang", "-fsanitize=fuzzer,address,undefined", "-o", folder / "fuzzer",
                    *(objects / f"{path.stem}.o" for path in [*TRANSLATOR, *HERE.glob("*.c")])],
                   check=True)
    (folder / "dictionary").write_text(dictionary())
    (folder / "corpus").mkdir(exist_ok=True)
    for name, text in seeds().items():
        (folder / "corpus" / name).write_text(text)


def enlarge_stack():
    resource.setrlimit(resource.RLIMIT_STACK,
                       (STACK_SIZE, resource.getrlimit(resource.RLIMIT_STACK)[1]))


def run(folder, arguments, **redirections):
    return subprocess.run([folder / "fuzzer", "-dict=dictionary", "-max_len=2048", "-timeout=20",
                           "-print_final_stats=1", *arguments], cwd=folder,
                          preexec_fn=enlarge_stack, **redirections)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("options", nargs=argparse.REMAINDER,
                        help="for libFuzzer, such as -max_total_time=600")
    args = parser.parse_args()
    build(args.folder.resolve())
    return run(args.folder.resolve(), [*args.options, "corpus"]).returncode


if __name__ == "__main__":
    sys.exit(main())
