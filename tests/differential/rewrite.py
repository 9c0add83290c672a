"""Makes ordinary C async: co_async on its functions, co_await on their calls, and the probes of
probes.h at seeded places. It only inserts text, and a probe has no effect that the program sees."""
import random
import re
from dataclasses import dataclass

import syntax
from syntax import bare, children, descendants, end, start, type_of

INTEGER = re.compile(r"((un)?signed )?(char|short|int|long|long long)|_Bool")
# Nothing inside these may become a probe: it is constant, or is not evaluated as it stands.
WITHOUT_PROBES = {"ConstantExpr", "UnaryExprOrTypeTraitExpr", "OffsetOfExpr", "VAArgExpr",
                  "GCCAsmStmt", "GenericSelectionExpr", "AttributedStmt", "EnumDecl", "RecordDecl",
                  "StaticAssertDecl", "TypedefDecl"}
NOT_WRAPPED = {"InitListExpr", "ImplicitValueInitExpr", "OpaqueValueExpr"}
LITERALS = {"IntegerLiteral", "CharacterLiteral", "FloatingLiteral"}
# Constants and the elements of tables are many, and would crowd out the more telling places.
RARELY = 0.1


@dataclass
class Rewritten:
    text: str
    async_functions: int
    awaited_calls: int
    probes: int


def forbids_probes(node):
    if node["kind"] == "CallExpr":
        name = syntax.function_named_by(syntax.callee_of(node)) or ""
        return name.startswith("__builtin_") and name != "__builtin_expect"
    return (node["kind"] in WITHOUT_PROBES or node.get("storageClass") == "static"
            or node.get("castKind") in ("NullToPointer", "FunctionToPointerDecay",
                                        "BuiltinFnToFnPtr"))


def is_value(node):
    return (node.get("valueCategory") == "prvalue" and node["kind"] not in NOT_WRAPPED
            and not type_of(node).endswith("]"))


class Rewriter:
    def __init__(self, declarations, seed, density):
        self.survey = syntax.Survey(declarations)
        self.random = random.Random(seed)
        self.density = density
        self.insertions = []  # (offset, text); those at one offset stay in this order
        self.visited = set()
        self.in_async_function = False
        self.probes = self.awaited_calls = 0

    def rewrite_declaration(self, declaration):
        self.in_async_function = (declaration["kind"] == "FunctionDecl"
                                  and declaration["name"] in self.survey.async_functions)
        if self.in_async_function:
            self.insertions.append((start(declaration), "co_async "))
        if body := syntax.body_of(declaration):
            self.visit(body, self.density if self.in_async_function else 0, declaration)

    def visit(self, node, density, parent):
        if node["id"] in self.visited:  # the tree repeats the `a` of `a ?: b`
            return
        self.visited.add(node["id"])
        if forbids_probes(node):
            density = 0
        # An implicit conversion has no text of its own, so its probe is its operand's too.
        may_wrap = parent["kind"] != "ImplicitCastExpr"
        wrappers = [may_wrap and self.probe_for(node, density), self.await_for(node, parent)]
        wrappers = [wrapper for wrapper in wrappers if wrapper]
        self.insertions += [(start(node), " " + wrapper) for wrapper in wrappers]
        self.visit_children(node, density)
        self.insertions += [(end(node), ")") for _ in wrappers]

    def visit_children(self, node, density):
        parts = children(node)
        if node["kind"] == "InitListExpr":
            density /= max(1, len(parts) / 2)
        for part in parts:
            if node["kind"] == "CompoundStmt":
                self.pause_before(part, density)
            is_case_label = node["kind"] == "CaseStmt" and part is not parts[-1]
            self.visit(part, 0 if is_case_label else density, node)

    def pause_before(self, statement, density):
        if statement["kind"] in ("CaseStmt", "DefaultStmt"):
            return  # it would come between a fallthrough attribute and its label
        if self.random.random() < (density / 2 if statement["kind"] == "DeclStmt" else density * 2):
            self.insertions.append((start(statement), f"PAUSE({self.new_site()}); "))

    def new_site(self):
        self.probes += 1
        return self.probes

    def await_for(self, node, parent):
        if node["kind"] != "CallExpr":
            return None
        if syntax.function_named_by(syntax.callee_of(node)) not in self.survey.async_functions:
            return None
        if self.in_async_function:
            self.awaited_calls += 1
            return "(co_await "
        # A struct may not be assignable, but a task would log a negative int that nobody takes.
        is_dropped = parent["kind"] == "CompoundStmt" and node is not parent["inner"][-1]
        if type_of(node) == "void" or (is_dropped and not INTEGER.fullmatch(type_of(node))):
            return "CALL_VOID_FROM_PLAIN("
        return f"CALL_FROM_PLAIN({node['type']['qualType']}, "

    def probe_for(self, node, density):
        if self.random.random() >= density or not is_value(node):
            return None
        if bare(node)["kind"] in LITERALS and self.random.random() >= RARELY:
            return None
        if self.survey.has_bit_field_type(node):
            return None
        return self.random.choice(self.forms_for(node)).format(site=self.new_site())

    def forms_for(self, node):
        forms = ["PAUSE_BEFORE({site}, "]
        inside = list(descendants(node))
        # A statement expression would end the life of a compound literal.
        if (type_of(node) != "void" and not self.survey.has_bit_field_type(bare(node))
                and all(part["kind"] != "CompoundLiteralExpr" for part in inside)):
            forms.append("PAUSE_AFTER({site}, ")
        # Addresses differ from run to run, and must stay out of the trace.
        if INTEGER.fullmatch(type_of(node)) and all(
                part.get("castKind") != "PointerToIntegral" for part in inside):
            forms += ["PASS_THROUGH({site}, " + type_of(node) + ", "] * 3
        return forms


def make_async(path, flags, seed, density):
    """`density` is the share of expressions that get a probe."""
    declarations = syntax.parse(path, flags)
    rewriter = Rewriter(declarations, seed, density)
    for declaration in declarations:
        rewriter.rewrite_declaration(declaration)
    original = path.read_text("latin-1")  # clang's offsets count bytes
    pieces, copied = ['#include "probes.h"\n'], 0
    for offset, text in sorted(rewriter.insertions, key=lambda insertion: insertion[0]):
        pieces += [original[copied:offset], text]
        copied = offset
    return Rewritten("".join(pieces) + original[copied:], len(rewriter.survey.async_functions),
                     rewriter.awaited_calls, rewriter.probes)
