"""Questions about a C file, answered from clang's syntax tree and so independently of coax."""
import json
import re
import subprocess

ASSIGNMENTS = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>=", "++", "--"}
REFUSED_CALLS = re.compile(r"alloca|setjmp")
VARIABLE_LENGTH = re.compile(r"\[[^]\d]")


def parse(path, flags):
    """Returns the declarations of the file itself, which must use no function-like macro."""
    dump = subprocess.run(["clang", "-w", "-fsyntax-only", "-Xclang", "-ast-dump=json", *flags,
                           path], stdout=subprocess.PIPE, check=True).stdout
    return [node for node in json.loads(dump)["inner"]
            if not node.get("isImplicit") and "includedFrom" not in place(node["loc"])]


def place(location):
    return location.get("expansionLoc", location)


def start(node):
    return place(node["range"]["begin"])["offset"]


def end(node):
    last = place(node["range"]["end"])
    return last["offset"] + last["tokLen"]


def children(node):
    """clang files the elements of a partly initialized array under their filler."""
    return [child for child in node.get("inner") or node.get("array_filler", ()) if "kind" in child]


def descendants(node):
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += children(node)


def type_of(node):
    return node["type"].get("desugaredQualType", node["type"]["qualType"])


def body_of(declaration):
    if declaration["kind"] != "FunctionDecl":
        return None
    return next((part for part in children(declaration) if part["kind"] == "CompoundStmt"), None)


def function_named_by(node):
    declaration = node.get("referencedDecl", {})
    return declaration["name"] if declaration.get("kind") == "FunctionDecl" else None


def bare(node):
    """Without parentheses and implicit conversions."""
    while node["kind"] in ("ImplicitCastExpr", "ParenExpr"):
        node = node["inner"][0]
    return node


def callee_of(call):
    return bare(call["inner"][0])


def is_refused_in_async(node):
    if node["kind"] == "VarDecl":
        return VARIABLE_LENGTH.search(type_of(node))
    return node["kind"] == "IndirectGotoStmt" or REFUSED_CALLS.search(function_named_by(node) or "")


class Survey:
    """Which functions can become async, and which members are bit-fields."""

    def __init__(self, declarations):
        self.bit_fields = set()
        defined, plain, callees = set(), {"main"}, set()
        for declaration in declarations:
            name = declaration.get("name")
            if body_of(declaration) and not declaration.get("variadic"):
                defined.add(name)
            for node in descendants(declaration):
                if node["kind"] == "CallExpr":
                    callees.add(callee_of(node)["id"])
                elif node.get("isBitfield"):
                    self.bit_fields.add(node["id"])
                elif is_refused_in_async(node):
                    plain.add(name)
                elif function_named_by(node) and node["id"] not in callees:
                    plain.add(function_named_by(node))
        self.async_functions = defined - plain

    def has_bit_field_type(self, node):
        """Such a value is promoted by its width, which a copy of it would lose."""
        if node.get("opcode") == ",":
            return self.has_bit_field_type(node["inner"][1])
        if (node["kind"] == "ParenExpr" or node.get("castKind") == "LValueToRValue"
                or node.get("opcode") in ASSIGNMENTS):
            return self.has_bit_field_type(node["inner"][0])
        return node.get("referencedMemberDecl") in self.bit_fields
