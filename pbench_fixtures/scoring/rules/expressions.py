"""Parses a formula into a tree, and compares two trees. No text is ever run as code.

SymPy's own parsers call `eval` or know no √, and a thread cannot interrupt SymPy. So floating-point
values tell most trees apart, and SymPy is asked only to prove that two small trees are equal.
"""

from __future__ import annotations

import cmath
import math
import operator
import re
import threading
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache
from typing import Any, TypeAlias

Tree: TypeAlias = Fraction | str | tuple[Any, ...]
"""A number, a letter, or the name of an operation followed by its operands."""

FUNCTIONS = ("sin", "cos", "tan", "exp", "ln", "log")
_TOKEN = re.compile(rf" ?(?:\d*\.?\d+|{'|'.join(FUNCTIONS)}|\S)")
_NUMBER = re.compile(r"\d{0,15}\.?\d{1,15}")
_MIXED_NUMBER = re.compile(r"(?<![\d.^/√])(\d+) (\d+/\d+)")
_BRACKETS = {"(": ")", "{": "}", "[": "]"}
_OPERATIONS = {"+": operator.add, "×": operator.mul, "/": operator.truediv, "^": operator.pow}
_MINUS_ONE = Fraction(-1)
_MOST_TOKENS = 80
_LARGEST_EXPONENT = 200
_MOST_TERMS = 200
# SymPy changes the global precision of mpmath while it works.
_SYMPY = threading.Lock()


@lru_cache(maxsize=512)
def parse(text: str) -> Tree | None:
    """None if it is no formula, is too long, or can be read in two ways, as 1/2x can."""
    text = re.sub(r"\\?sqrt", "√", re.sub(r"\\?pi", "π", " ".join(text.split())))
    text = re.sub(rf"\\(?={'|'.join(FUNCTIONS)})", "", text).replace("∛", "√[3]")
    tokens = _TOKEN.findall(_MIXED_NUMBER.sub(r"(\1+\2)", text))
    if len(tokens) > _MOST_TOKENS:
        return None
    try:
        return _Parser(tokens).enclosed("")
    except ValueError:
        return None


class _Parser:
    """Recursive descent. A token keeps the space before it. Raises ValueError."""

    def __init__(self, tokens: list[str]) -> None:
        self._left = ["", *reversed(tokens)]

    def enclosed(self, closing: str) -> Tree:
        tree = self._product()
        while self._next() in ("+", "-"):
            tree = ("+", tree, self._product())
        if self._next() != closing:
            raise ValueError
        self._left.pop()
        return tree

    def _next(self) -> str:
        return self._left[-1].strip()

    def _takes(self, *tokens: str) -> bool:
        return self._next() in tokens and bool(self._left.pop())

    def _at_factor(self) -> bool:
        return self._next().isalpha() or self._next() in ("√", *_BRACKETS)

    def _refuse_attached_factor(self) -> None:
        if self._at_factor() and not self._left[-1].startswith(" "):
            raise ValueError

    def _product(self) -> Tree:
        if self._takes("-"):
            return ("×", _MINUS_ONE, self._product())
        self._takes("+")
        tree = self._power()
        while True:
            if self._takes("/", "÷"):
                tree = ("/", tree, self._signed())
                self._refuse_attached_factor()
            elif self._takes("×", "·") or self._at_factor():
                tree = ("×", tree, self._signed())
            else:
                return tree

    def _signed(self) -> Tree:
        return ("×", _MINUS_ONE, self._power()) if self._takes("-") else self._power()

    def _power(self) -> Tree:
        base = self._atom()
        return ("^", base, self._signed()) if self._takes("^") else base

    def _atom(self) -> Tree:
        if not (token := self._next()):
            raise ValueError
        self._left.pop()
        if token in _BRACKETS:
            return self.enclosed(_BRACKETS[token])
        if token == "√":
            index = self.enclosed("]") if self._takes("[") else Fraction(2)
            return ("^", self._argument(), ("/", Fraction(1), index))
        if token in FUNCTIONS:
            return (token, self._argument())
        if _NUMBER.fullmatch(token):
            return Fraction(token)
        if not token.isalpha():
            raise ValueError
        return token

    def _argument(self) -> Tree:
        """Without brackets, nothing says where the argument of √2x or sin 2x ends."""
        is_enclosed = self._next() in _BRACKETS
        tree = self._atom()
        if not is_enclosed:
            self._refuse_attached_factor()
        return tree


def are_close(one: Tree, other: Tree, tolerance: float) -> bool | None:
    """Whether they agree for a few values of their letters. None if one cannot be computed."""
    try:
        values = [(_value(one, trial), _value(other, trial)) for trial in (1, 2, 3)]
    except (ArithmeticError, ValueError):
        return None
    return all(cmath.isclose(*pair, rel_tol=tolerance) for pair in values)


@lru_cache(maxsize=512)
def are_equal(one: Tree, other: Tree) -> bool | None:
    """None if that can be neither proved nor refuted quickly."""
    if one == other:
        return True
    if not (close := are_close(one, other, 1e-6)):
        return close
    if isinstance(one, Fraction) and isinstance(other, Fraction):
        return False
    try:
        if max(_size(one)[0], _size(other)[0]) > _MOST_TERMS:
            return None
    except OverflowError:
        return None
    import sympy

    with _SYMPY:
        numerator, _ = (_exact(one) - _exact(other)).as_numer_denom()
        return sympy.expand(numerator) == 0 or None


def _fold(tree: Tree, leaf: Callable[[Fraction | str], Any], apply: Callable[..., Any]) -> Any:
    if not isinstance(tree, tuple):
        return leaf(tree)
    return apply(tree[0], *(_fold(operand, leaf, apply) for operand in tree[1:]))


def _value(tree: Tree, trial: int) -> complex:
    def leaf(each: Fraction | str) -> complex:
        if isinstance(each, Fraction):
            return complex(each)
        arbitrary = 1.5 + math.sin(trial * ord(each) ** 2)
        return complex({"π": math.pi, "e": math.e}.get(each, arbitrary))

    def apply(name: str, *operands: complex) -> complex:
        function = _OPERATIONS.get(name) or getattr(
            cmath, {"ln": "log", "log": "log10"}.get(name, name)
        )
        result = complex(function(*operands))
        # A sum that cancels has lost its digits, and SymPy can take very long to find its sign.
        cancels = name == "+" and abs(result) < 1e-7 * abs(operands[0])
        if cancels or not abs(result) < 1e100:
            raise ArithmeticError
        # The sign of a zero would choose the branch of a root.
        return complex(result.real, result.imag or 0.0)

    return complex(_fold(tree, leaf, apply))


def _size(tree: Tree) -> tuple[float, float]:
    """Bounds on its terms when it is multiplied out, and on the integers in it."""

    def leaf(each: Fraction | str) -> tuple[float, float]:
        return 1.0, float(
            max(map(abs, each.as_integer_ratio())) if isinstance(each, Fraction) else 1
        )

    def apply(name: str, *operands: tuple[float, float]) -> tuple[float, float]:
        (terms, height), (other_terms, other_height) = operands[0], operands[-1]
        if name == "+":
            return terms + other_terms, 2 * height * other_height
        if name in ("×", "/"):
            return terms * other_terms, height * other_height
        if name in ("^", "exp") and other_height > _LARGEST_EXPONENT:
            raise OverflowError
        if name == "^":
            return terms**other_height, height**other_height
        # exp(9 ln 9) is 9^9.
        return (terms, max(height, 3) ** height) if name == "exp" else (terms, height)

    terms, height = _fold(tree, leaf, apply)
    return terms, height


def _exact(tree: Tree) -> Any:
    import sympy

    def leaf(each: Fraction | str) -> Any:
        if isinstance(each, Fraction):
            return sympy.Rational(each.numerator, each.denominator)
        return {"π": sympy.pi, "e": sympy.E}.get(each) or sympy.Symbol(each)

    def apply(name: str, *operands: Any) -> Any:
        if name == "log":
            return sympy.log(*operands, 10)
        return (_OPERATIONS.get(name) or getattr(sympy, name))(*operands)

    return _fold(tree, leaf, apply)
