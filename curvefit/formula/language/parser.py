"""Text to a tree. Nothing is executed: only numbers, names, operators and FUNCTIONS exist."""

import math
from collections.abc import Iterator

from curvefit.errors import FormulaError, suggestion
from curvefit.formula.language.equations import Statement, from_equations
from curvefit.formula.language.expression import Node, join, named, negated
from curvefit.formula.language.families import CALLABLE
from curvefit.formula.language.formula import TRANSFORMS, Formula, left_side_of
from curvefit.formula.language.functions import ALIASES, FUNCTIONS, PROFILES, RULES
from curvefit.formula.language.tokens import RATE, Token, tidy, tokens

MAX_DEPTH = 40
CLOSING = {"(": ")", "[": "]"}


def parse(text: str) -> Formula:
    """A bare name stays a name. Only `expand` decides which of them are families."""
    line = tidy(text)
    parser = _Parser(line)
    return (
        from_equations(line, list(parser.statements())) if RATE.search(line) else parser.formula()
    )


class _Parser:
    """Recursive descent. A power binds tighter than a sign, and groups from the right."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.ahead = list(tokens(text))[::-1]
        self.depth = 0
        self.spellings: dict[Node, str] = {}

    def formula(self) -> Formula:
        if semicolon := next((one for one in self.ahead[::-1] if one.kind == ";"), None):
            raise self.mistake(semicolon, "';' joins equations. Write a rate as dA/dx = -k*A.")
        first = self.ahead[-1]
        left, tree = None, self.sum()
        if self.take("="):
            left, tree = tree, self.sum()
        self.expect("end", "an operator")
        if (side := left_side_of(left) if left else (None, None)) is None:
            choices = ", ".join(f"{name}(y)" for name in TRANSFORMS)
            raise self.mistake(first, f"The left side must be one of y, {choices}.")
        return Formula(self.text, tree, side[0], side[1], self.spellings)

    def statements(self) -> Iterator[Statement]:
        while not self.take("end"):
            first, left = self.ahead[-1], self.equation_left()
            self.expect("=", "'='")
            yield Statement(left, self.sum(), self.since(first.start).strip())
            if self.ahead[-1].kind != "end" and not self.take(","):
                self.expect(";", "an operator or ';'")

    def equation_left(self) -> Node:
        """`S(0)` is held as the state S of that x."""
        name, following = self.ahead[-1], self.ahead[-2]
        if following.kind == "(" and ALIASES.get(name.text, name.text) not in TRANSFORMS:
            self.expect("name", "a state's name")
            return Node("state", tuple(self.arguments()), name.text)
        return self.sum()

    def sum(self) -> Node:
        terms: list[Node] = []
        sign: Token | None = None
        while sign or not terms:
            minus = sign if sign and sign.kind == "-" else None
            start = len(self.text[: minus.start].rstrip()) if minus else self.ahead[-1].start
            terms.append(negated(self.product()) if minus else self.product())
            if not self.depth:
                self.spellings[terms[-1]] = self.since(start).rstrip()
            sign = self.take("+", "-")
        return join("+", terms)

    def product(self) -> Node:
        factors = [self.factor()]
        while sign := self.take("*", "/"):
            factors.append(self.factor() if sign.kind == "*" else Node("1/", (self.factor(),)))
        return join("*", factors)

    def factor(self) -> Node:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise self.mistake(self.ahead[-1], f"Nest the formula at most {MAX_DEPTH} deep.")
        if sign := self.take("+", "-"):
            node = self.factor() if sign.kind == "+" else negated(self.factor())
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
            return named(token.text)
        if token := self.take(*CLOSING):
            node = self.sum()
            self.close(token)
            return node
        raise self.unexpected("a number, a name or '('")

    def call(self, name: Token) -> Node:
        op, family = ALIASES.get(name.text, name.text), name.text.lower()
        if op not in RULES and family not in CALLABLE:
            advice = suggestion(name.text, [*FUNCTIONS, *PROFILES, *ALIASES, "polynomial", "peaks"])
            raise self.mistake(
                name, f"'{name.text}' is not a function (to multiply, write *). {advice}"
            )
        args = tuple(self.arguments())
        if family in CALLABLE and not (op in RULES and args):
            return Node("family", args, family)
        if len(args) != (needed := RULES[op].arity):
            raise self.mistake(name, f"{name.text} takes {needed} argument(s), not {len(args)}.")
        return Node(op, args)

    def arguments(self) -> Iterator[Node]:
        opening = self.ahead.pop()
        if self.ahead[-1].kind != CLOSING[opening.kind]:
            yield self.sum()
            while self.take(","):
                yield self.sum()
        self.close(opening)

    def since(self, start: int) -> str:
        return self.text[start : self.ahead[-1].start]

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
