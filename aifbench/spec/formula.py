"""Parsing a formula against a whitelist, into a tree of tuples. No part of it is ever executed."""

import ast
import difflib
import math
import operator
import re
import warnings
from collections.abc import Collection
from typing import Any, NamedTuple

from aifbench.spec import catalogue
from aifbench.spec.errors import BadInput
from aifbench.spec.formula_text import FormulaText, read_text

# A number, the name of x or of a parameter, or (operation, *operands).
Tree = float | str | tuple[Any, ...]

MAX_DEPTH = 60
LARGEST = 3e38  # fp32's
CONSTANTS = {"pi": math.pi, "e": math.e}
ARITHMETIC = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Pow: "pow"}
COMPARISONS = {ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt", ast.GtE: "ge", ast.Eq: "eq", ast.NotEq: "ne"}
CONDITIONS = {*COMPARISONS.values(), "and_", "or_"}
OF_ONE_ARGUMENT = {
    *("abs", "sign", "floor", "ceil", "sqrt", "square", "exp", "expm1", "log", "log1p", "log2", "log10"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "asinh", "acosh", "atanh", "erf", "erfc"),
    *("softplus", "softsign", "logsigmoid", "hardsigmoid", "hardswish", "relu6"),
}
ARGUMENT_COUNTS = dict.fromkeys(OF_ONE_ARGUMENT, 1) | {"pow": 2, "where": 3, "clamp": 3, "max": 2, "min": 2}
SYNONYMS = {"ln": "log", "clip": "clamp", "maximum": "max", "minimum": "min", "sgn": "sign", "σ": "sigmoid"}
DECLARATION = re.compile(r"\s*([^\W\d]\w*)\s*=\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*")


class Formula(NamedTuple):
    canonical: str  # without the declarations; equal for spellings that differ only in layout
    parameters: dict[str, float]  # learnable, with their starts
    tree: Tree


class _Reader:
    """Turns the nodes of Python's parser into a `Tree`, and refuses any that it does not know."""

    def __init__(self, text: FormulaText, parameters: Collection[str]) -> None:
        self.text, self.variables, self.used = text, {"x", *parameters}, set[str]()

    def error(self, node: ast.expr | ast.keyword, cause: str) -> BadInput:
        return self.text.error(len(self.text.python.encode()[: node.col_offset].decode()), cause)

    def number(self, node: ast.expr, function: Any, *operands: Any) -> float:
        """Constants are worked out in floats, so that 9^9^9^9 overflows at once."""
        try:
            value = float(function(*operands))
        except (ArithmeticError, ValueError, TypeError):
            value = math.nan
        if not abs(value) <= LARGEST:
            raise self.error(node, "this constant is too large, or undefined; keep it finite in fp32")
        return value

    def apply(self, node: ast.expr, name: str, *operands: Tree) -> Tree:
        function = {"max": max, "min": min}.get(name) or getattr(operator, name, None) or getattr(math, name, None)
        if name not in CONDITIONS and function and all(isinstance(each, float) for each in operands):
            return self.number(node, function, *operands)
        return (name, *operands)

    def condition(self, node: ast.expr, depth: int) -> Tree:
        tree = self.read(node, depth)
        if not isinstance(tree, tuple) or tree[0] not in CONDITIONS:
            raise self.error(node, "a comparison, such as x > 0, belongs here")
        return tree

    def read(self, node: ast.expr, depth: int = 0) -> Tree:
        depth += 1
        if depth > MAX_DEPTH:
            raise self.error(node, f"it nests more than {MAX_DEPTH} deep; use file.py:Name")
        match node:
            case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
                node.value = self.number(node, float, value)  # so that 2 and 2.0 are one formula
                return node.value
            case ast.Name(id=name) if name in self.variables:
                self.used.add(name)
                return name
            case ast.Name(id=name) if name in CONSTANTS:
                return CONSTANTS[name]
            case ast.Name(id=name):
                raise self.error(node, f"unknown name '{name}'. The input is x; to learn it, append '; {name}=1'")
            case ast.UnaryOp(op=ast.UAdd()):
                return self.read(node.operand, depth)
            case ast.UnaryOp(op=ast.USub()):
                return self.apply(node, "neg", self.read(node.operand, depth))
            case ast.BinOp() if type(node.op) in ARITHMETIC:
                operands = self.read(node.left, depth), self.read(node.right, depth)
                return self.apply(node, ARITHMETIC[type(node.op)], *operands)
            case ast.Compare() if all(type(op) in COMPARISONS for op in node.ops):
                terms = [self.read(term, depth) for term in (node.left, *node.comparators)]
                links = [(COMPARISONS[type(op)], *terms[at : at + 2]) for at, op in enumerate(node.ops)]
                return links[0] if len(links) == 1 else ("and_", *links)
            case ast.BoolOp():
                joint = "and_" if isinstance(node.op, ast.And) else "or_"
                return (joint, *(self.condition(value, depth) for value in node.values))
            case ast.IfExp():
                branches = self.read(node.body, depth), self.read(node.orelse, depth)
                return ("where", self.condition(node.test, depth), *branches)
            case ast.Call(func=ast.Name(id=name)):
                return self.call(node, SYNONYMS.get(name, name.lower()), depth)
            case ast.Attribute() | ast.Call(func=ast.Attribute()):
                raise self.error(node, "a formula has no attributes; write tanh(x), not torch.tanh(x)")
        raise self.error(node, "only numbers, x, + - * / ^, comparisons, if-else and functions are allowed")

    def call(self, node: ast.Call, name: str, depth: int) -> Tree:
        if builtin := catalogue.find("act", name):
            return self.builtin(node, builtin, depth)
        name = name.replace("arc", "a")
        if name not in ARGUMENT_COUNTS:
            nearest = difflib.get_close_matches(name, [*ARGUMENT_COUNTS, *catalogue.entries("act")], 1)
            hint = f"Did you mean {nearest[0]}?" if nearest else "A product needs its *."
            raise self.error(node, f"unknown function '{name}'. {hint}")
        if node.keywords or len(node.args) != ARGUMENT_COUNTS[name]:
            raise self.error(node, f"{name} takes {ARGUMENT_COUNTS[name]} unnamed argument(s)")
        if name == "where":
            return (
                name,
                self.condition(node.args[0], depth),
                *(self.read(each, depth) for each in node.args[1:]),
            )
        operands = [self.read(argument, depth) for argument in node.args]
        if name == "clamp":
            return self.apply(node, "min", self.apply(node, "max", *operands[:2]), operands[2])
        return self.apply(node, name, *operands)

    def builtin(self, node: ast.Call, name: str, depth: int) -> Tree:
        if not catalogue.about("act", name)["elementwise"]:
            raise self.error(node, f"{name} works on channels, so a formula cannot call it")
        settings = catalogue.parameters(name)
        if not 1 <= len(node.args) <= 1 + len(settings):
            raise self.error(node, f"write {name}({', '.join(['x', *(f'{k}={v}' for k, v in settings.items())])})")
        given = [
            *zip(settings, node.args[1:], strict=False),
            *((each.arg, each.value) for each in node.keywords),
        ]
        for key, argument in given:
            value = self.read(argument, depth)
            if key not in settings or not isinstance(value, float):
                raise self.error(argument, f"{name} takes fixed numbers for: {', '.join(settings) or 'nothing'}")
            settings[key] = value
        return ("builtin", self.read(node.args[0], depth), name, tuple(settings.items()))


def _declarations(text: FormulaText) -> dict[str, float]:
    parameters: dict[str, float] = {}
    for piece in re.finditer(r"[^;,\s][^;,]*", text.python):
        declared = DECLARATION.fullmatch(piece[0])
        if not declared or not abs(float(declared[2])) <= LARGEST:
            raise text.error(piece.start(), "after ';' come learnable parameters and their starts, such as b=1")
        if declared[1] in {"x", *catalogue.NOT_PARAMETERS, *parameters}:
            raise text.error(piece.start(), f"the name '{declared[1]}' is taken; choose another")
        parameters[declared[1]] = float(declared[2])
    return parameters


def parse_formula(typed: str, declared: Collection[str] = ()) -> Formula:
    """`declared` names the parameters of a canonical formula, which has no declarations of its own."""
    text = read_text(typed)
    split = len(text.python.partition(";")[0])
    parameters, text = _declarations(text[split:]), text[:split]
    if stray := re.search(r"[#\\\0]", text.python):  # Python would drop a comment without a word
        raise text.error(stray.start(), "this character has no meaning in a formula")
    try:
        with warnings.catch_warnings(action="ignore"):
            expression = ast.parse(text.python, mode="eval").body
    except SyntaxError as error:
        hint = "; a product needs its *" if re.search("decimal|comma|invalid syntax", error.msg) else ""
        position = error.offset - 1 if error.offset else split
        raise text.error(position, error.msg.partition(". ")[0] + hint) from None
    except (RecursionError, MemoryError):
        raise text.error(0, f"it nests more than {MAX_DEPTH} deep; use file.py:Name") from None
    reader = _Reader(text, [*parameters, *declared])
    tree = reader.read(expression)
    for name in sorted(reader.variables - reader.used):
        raise text.error(0, f"it never uses {name}")
    return Formula(ast.unparse(expression), parameters, tree)
