"""Parses the C++ expression of a value."""

import functools
import re
from dataclasses import dataclass

_TOKEN = re.compile(r"\{\d+\}|0x[\da-f.]+p-?\d+f?|\d+\.?\d*(?:e-?\d+)?[fu]?|\w+|[<>=!]=|&&|\|\||<<|>>|\S")
_TEMPLATE_ARGUMENTS = re.compile(r"(?<=\w)<[\w, ]+>(?=\()")
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}


@dataclass(frozen=True)
class Call:
    """An operator, a function, a named constant, or with a leading dot a member, and its operands."""

    name: str
    operands: tuple["Syntax", ...] = ()


Syntax = Call | int | float  # an int is the number of one of the value's arguments


@functools.cache
def parse(code: str) -> Syntax:
    """What is not a plain expression becomes a call of a function with no name."""
    parser = _Parser(_TOKEN.findall(_TEMPLATE_ARGUMENTS.sub("", code)))
    try:
        tree = parser.conditional()
        parser.expect("")
    except SyntaxError:
        return Call("")
    return tree


class _Parser:
    """A parser by precedence climbing."""

    def __init__(self, tokens: list[str]) -> None:
        self._left = ["", *reversed(tokens)]

    def expect(self, token: str) -> None:
        if not self._takes(token):
            raise SyntaxError(token)

    def conditional(self) -> Syntax:
        condition = self._binary(0)
        if not self._takes("?"):
            return condition
        chosen = self.conditional()
        self.expect(":")
        return Call("?", (condition, chosen, self.conditional()))

    def _takes(self, token: str) -> bool:
        found = self._left[-1] == token
        if found:
            self._left.pop()
        return found

    def _next(self) -> str:
        if not self._left[-1]:
            raise SyntaxError("the end")
        return self._left.pop()

    def _binary(self, level: int) -> Syntax:
        tree = self._unary()
        while _PRECEDENCE.get(self._left[-1], -1) >= level:
            operator = self._next()
            tree = Call(operator, (tree, self._binary(_PRECEDENCE[operator] + 1)))
        return tree

    def _unary(self) -> Syntax:
        if self._takes("-"):
            return Call("-", (0.0, self._unary()))
        if self._takes("!"):
            return Call("==", (0.0, self._unary()))
        tree = self._primary()
        while self._takes("."):
            tree = Call(f".{self._next()}", (tree, *self._operands()))
        return tree

    def _primary(self) -> Syntax:
        token = self._next()
        if token == "(":
            tree = self.conditional()
            self.expect(")")
            return tree
        if token[0] == "{" and len(token) > 1:
            return int(token[1:-1])
        if token[0].isdigit():
            return float.fromhex(token.rstrip("f")) if token.startswith("0x") else float(token.rstrip("fu"))
        if not token.isidentifier():
            raise SyntaxError(token)
        return Call(token, self._operands())

    def _operands(self) -> tuple[Syntax, ...]:
        if not self._takes("(") or self._takes(")"):
            return ()
        operands = [self.conditional()]
        while self._takes(","):
            operands.append(self.conditional())
        self.expect(")")
        return tuple(operands)
