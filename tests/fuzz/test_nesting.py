"""Depth is refused past a stated limit, quickly and with a location; length is not limited."""
import re
import resource

from sandbox import ROOT, Sandbox

LIMIT = int(re.search(r"NESTING_MAX = (\d+)", (ROOT / "src/translator/parser.h").read_text())[1])
AWAIT = "co_await f(1)"
CPU_SECONDS_MAX = 5  # linear work takes a fraction of this, and quadratic work minutes

# name: (levels that one repeat costs, before, opening, middle, closing, after)
NESTED = {
    "parentheses": (1, "return ", "(", AWAIT, ")", ";"),
    "blocks": (1, "", "{", f"{AWAIT};", "}", ""),
    "blocks with defers": (1, "", "{ co_defer n++;", f"{AWAIT};", "}", ""),
    "scopes": (2, "", "co_scope {", f"{AWAIT};", "}", ""),
    "loops": (2, "", "while (n) ", f"n = {AWAIT};", "", ""),
    "else-if": (2, "", "if (n) n++; else ", f"{AWAIT};", "", ""),
    "statement expressions": (3, "", "({", f"{AWAIT};", "});", ""),
    "pointer declarator": (1, "int ", "*", "p = 0", "", f"; {AWAIT}; return !p;"),
    "array declarator": (1, "int a", "", "", "[1]", f"; {AWAIT};"),
    "parenthesized declarator": (1, "int ", "(", "a", ")", f" = n; {AWAIT}; return a;"),
    "parameters": (1, "void h", "(void ", "", ")", f"; {AWAIT};"),
    "initializers": (1, "int a[1] = ", "{", AWAIT, "}", ";"),
    "structs": (1, "", "struct { ", "int a;", "} s;", f"{AWAIT};"),
    "typeof": (2, "", "__typeof__(", "int", ")", f" a = {AWAIT};"),
    "unary": (1, "return ", "!", AWAIT, "", ";"),
    "casts": (1, "return ", "(int)", AWAIT, "", ";"),
    "awaits": (2, "return ", "co_await f(", "1", ")", ";"),
    "subscripts": (2, "return ", "", "list", "[0].next", f"->value + {AWAIT};"),
    "members": (1, "return ", "", "list", "->next", f"->value + {AWAIT};"),
    "assignments": (1, "", "n = ", AWAIT, "", ";"),
    "conditionals": (1, "return ", "n ? 1 : ", AWAIT, "", ";"),
}

FLAT = {
    "sum": "return " + "n + " * 100_000 + f"{AWAIT};",
    "sum after an await": f"return {AWAIT}" + " + n" * 100_000 + ";",
    "conjunction": "return " + "n && " * 100_000 + f"{AWAIT};",
    "commas": "return " + "n++, " * 100_000 + f"{AWAIT};",
    "elements": "int a[] = {" + "n, " * 100_000 + f"{AWAIT}}}; return a[n];",
    "statements": "n++;" * 100_000 + f"{AWAIT};",
    "awaits": f"n += {AWAIT};" * 10_000,
    "awaits in one sum": "return " + f"{AWAIT} + " * 500 + "n;",
    "variables": "".join(f"int v{i} = n;" for i in range(10_000)) + f"{AWAIT}; return v0;",
    "cases": "switch (n) {" + "".join(f"case {i}: {AWAIT}; break;" for i in range(10_000)) + "}",
    "cases in a row": "switch (n) {" + "".join(f"case {i}:" for i in range(10_000)) + f"{AWAIT};}}",
    "labels": "".join(f"l{i}: if ({AWAIT}) goto l{i // 2};" for i in range(10_000)),
}


def nest(shape, repeats):
    _, before, opening, middle, closing, after = shape
    return before + opening * repeats + middle + closing * repeats + after


def cpu_seconds_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Nesting(Sandbox):
    def translate(self, body, expectation):
        self.write("a.c", "#include <coax.h>\n"
                          "extern struct list { struct list *next; int value; } *list;\n"
                          "co_async int f(int);\n"
                          f"co_async int g(int n) {{ {body} return n; }}\n")
        before = cpu_seconds_of_children()
        result = expectation("--emit-c", "a.c")
        self.assertLess(cpu_seconds_of_children() - before, CPU_SECONDS_MAX)
        return result

    def assert_translates(self, body):
        output = self.translate(body, self.coaxcc)
        self.assertTrue("g__coax_resume" in output)
        self.assertFalse("coax__kw_" in output)

    def test_past_the_limit_is_refused(self):
        for name, shape in NESTED.items():
            for repeats in (LIMIT + 1, 100 * LIMIT):
                with self.subTest(name, repeats=repeats):
                    message = self.translate(nest(shape, repeats), self.refused)[:200]
                    self.assertRegex(message, rf"^a\.c:4:\d+: error: .* more than {LIMIT} levels")

    def test_just_under_the_limit_translates(self):
        for name, shape in NESTED.items():
            with self.subTest(name):
                self.assert_translates(nest(shape, (LIMIT - 20) // shape[0]))

    def test_long_flat_code_translates(self):
        for name, body in FLAT.items():
            with self.subTest(name):
                self.assert_translates(body)
