"""Text to a tree. Nothing is executed: only numbers, names, operators and FUNCTIONS exist."""

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from curvefit.errors import FormulaError, suggestion
from curvefit.formula.language.expression import Node, join
from curvefit.formula.language.functions import ALIASES, FUNCTIONS, RULES

MAX_LENGTH = 2000
MAX_DEPTH = 40
# What may stand around y on the left: each is increasing, so bands keep their order when undone.
TRANSFORMS = ("log", "log10", "log2", "sqrt")
TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    r"|(?:np\.|numpy\.|math\.)?(?P<name>[^\W\d]\w*)|`(?P<quoted>[^`]+)`"
    r"|(?P<sign>\*\*|[-+*/^()\[\],=])|(?P<other>\S)"
)
# A left side with its arguments, as in `v(t) =`.
CALLED = re.compile(r"(\w+) ?\([\w, ]+\) ?=")
TYPESET = str.maketrans("−×·÷⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "-**/0123456789-")
CLOSING = {"(": ")", "[": "]"}
MINUS_ONE = Node("number", number=-1.0)


@dataclass(frozen=True)
class Formula:
    """`transform(response) = tree`. The left side is optional."""

    text: str
    tree: Node
    response: str | None = None
    transform: str | None = None


@dataclass(frozen=True)
class Token:
    kind: str
    """"number", "name", "quoted", "other", "end", or the sign itself."""
    text: str
    start: int


def parse(text: str) -> Formula:
    return _Parser(tidy(text)).formula()


def tidy(text: str) -> str:
    """One printable line in plain signs, of a size that is quick to handle."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(
            f"The formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Fit a shorter one."
        )
    line = " ".join(text.split())
    if (left := CALLED.match(line)) and ALIASES.get(left[1], left[1]) not in FUNCTIONS:
        line = f"{'y' if left[1] == 'f' else left[1]} ={line[left.end() :]}"
    # Every other piece lies between backticks, where it is a column's name and must stay as it is.
    pieces = line.split("`")
    pieces[::2] = (re.sub("[⁰¹²³⁴-⁹⁻]+", r"^\g<0>", one).translate(TYPESET) for one in pieces[::2])
    line = "`".join(pieces)
    return "".join(letter if letter.isprintable() else "?" for letter in line)


def tokens(text: str) -> Iterator[Token]:
    for match in TOKEN.finditer(text):
        kind = str(match.lastgroup)
        yield Token(match[kind] if kind == "sign" else kind, match[kind], match.start())
    yield Token("end", "", len(text))


class _Parser:
    """Recursive descent. A power binds tighter than a sign, and groups from the right."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.ahead = list(tokens(text))[::-1]
        self.depth = 0

    def formula(self) -> Formula:
        first = self.ahead[-1]
        left, tree = None, self.sum()
        if self.take("="):
            left, tree = tree, self.sum()
        self.expect("end", "an operator")
        if left is None:
            return Formula(self.text, tree)
        if left.op == "name":
            return Formula(self.text, tree, left.name)
        if left.op in TRANSFORMS and left.args[0].op == "name":
            return Formula(self.text, tree, left.args[0].name, left.op)
        choices = ", ".join(f"{name}(y)" for name in TRANSFORMS)
        raise self.mistake(first, f"The left side must be one of y, {choices}.")

    def sum(self) -> Node:
        return self.run_of("+", "-", self.product, lambda term: join("*", [MINUS_ONE, term]))

    def product(self) -> Node:
        return self.run_of("*", "/", self.factor, lambda factor: Node("1/", (factor,)))

    def run_of(
        self, op: str, opposite: str, part: Callable[[], Node], invert: Callable[[Node], Node]
    ) -> Node:
        parts = [part()]
        while sign := self.take(op, opposite):
            parts.append(part() if sign.kind == op else invert(part()))
        return join(op, parts)

    def factor(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.mistake(self.ahead[-1], f"Nest the formula at most {MAX_DEPTH} deep.")
        if sign := self.take("+", "-"):
            node = self.factor() if sign.kind == "+" else join("*", [MINUS_ONE, self.factor()])
        else:
            node = self.atom()
            if self.take("^", "**"):
                node = Node("^", (node, self.factor()))
        self.depth -= 1
        return node

    def atom(self) -> Node:
        if token := self.take("number"):
            if math.isinf(float(token.text)):
                raise self.mistake(token, "This number is too large: the limit is about 1e308.")
            return Node("number", number=float(token.text))
        if token := self.take("name", "quoted"):
            if token.kind == "name" and self.ahead[-1].kind in CLOSING:
                return self.call(token)
            if token.kind == "name" and token.text in ("pi", "π"):
                return Node("number", number=math.pi)
            return Node("name", name=token.text)
        if token := self.take(*CLOSING):
            node = self.sum()
            self.close(token)
            return node
        raise self.unexpected("a number, a name or '('")

    def call(self, name: Token) -> Node:
        op = ALIASES.get(name.text, name.text)
        if op not in RULES:
            advice = suggestion(name.text, [*FUNCTIONS, *ALIASES])
            raise self.mistake(
                name, f"'{name.text}' is not a function (to multiply, write *). {advice}"
            )
        opening = self.ahead.pop()
        args = [self.sum()]
        while self.take(","):
            args.append(self.sum())
        self.close(opening)
        if len(args) != (needed := len(RULES[op].slopes)):
            raise self.mistake(name, f"{name.text} takes {needed} argument(s), not {len(args)}.")
        return Node(op, tuple(args))

    def close(self, opening: Token) -> None:
        closing = CLOSING[opening.kind]
        if self.ahead[-1].kind == "end":
            raise self.mistake(opening, f"This '{opening.text}' is never closed. Add '{closing}'.")
        self.expect(closing, f"an operator or '{closing}'")

    def take(self, *kinds: str) -> Token | None:
        return self.ahead.pop() if self.ahead[-1].kind in kinds else None

    def expect(self, kind: str, description: str) -> None:
        if not self.take(kind):
            raise self.unexpected(description)

    def unexpected(self, expected: str) -> FormulaError:
        token = self.ahead[-1]
        found = "the formula ends" if token.kind == "end" else f"found '{token.text}'"
        operand = token.kind in ("number", "name", "quoted", *CLOSING)
        advice = " To multiply, write *." if operand else ""
        return self.mistake(token, f"Expected {expected}, but {found}.{advice}")

    def mistake(self, token: Token, message: str) -> FormulaError:
        first = max(0, token.start - 60)
        shown = self.text[first : token.start + 30]
        return FormulaError(f"{message}\n  {shown}\n  {' ' * (token.start - first)}^")
