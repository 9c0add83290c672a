#!/usr/bin/env python3
"""Checks that each header that a compiler accepts on its own is also accepted through coaxcc,
between coax.h and an async function. Without names, it tries all in the compiler's search path."""
import argparse
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

OPTIONS = ["-D_GNU_SOURCE", "-O2", "-w", "-fsyntax-only", "-xc", "-"]
ASYNC_FUNCTION = """
co_async int coax_test_twice(int coax_test_value) {
    co_try co_await coax_sleep(1);
    return 2 * coax_test_value;
}
"""


def search_path(compiler):
    messages = subprocess.run([compiler, "-E", "-v", "-xc", os.devnull], capture_output=True,
                              text=True, check=True, env=os.environ | {"LC_ALL": "C"}).stderr
    listing = messages.partition("<...> search starts here:")[2].partition("End of search")[0]
    return [Path(folder) for folder in listing.split()]


def installed_headers(compiler):
    return sorted({path.resolve() for folder in search_path(compiler)
                   for path in folder.rglob("*.h")})


def check(coaxcc, compiler, headers):
    """Returns "accepted", "not C on its own" or "refused", and the messages."""
    includes = "".join(f"#include <{header}>\n" for header in headers)
    for command, text, failure in [
            (compiler, includes, "not C on its own"),
            (coaxcc, "#include <coax.h>\n" + includes + ASYNC_FUNCTION, "refused")]:
        done = subprocess.run([command, *OPTIONS], input=text, capture_output=True, text=True,
                              errors="replace", env=os.environ | {"COAX_CC": compiler})
        if done.returncode:
            return failure, done.stderr
    return "accepted", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coaxcc")
    parser.add_argument("compiler")
    parser.add_argument("headers", nargs="*")
    args = parser.parse_args()
    outcomes = Counter()
    for header in args.headers or installed_headers(args.compiler):
        outcome, messages = check(args.coaxcc, args.compiler, [header])
        outcomes[outcome] += 1
        if outcome == "refused":
            print(f"{header}:\n{messages}", flush=True)
    print(dict(outcomes))
    return 1 if outcomes["refused"] else 0


if __name__ == "__main__":
    sys.exit(main())
