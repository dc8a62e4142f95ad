"""A tree to text that parses back to the same curve."""

import math
import re
from collections.abc import Mapping

from curvefit.formula.language.expression import MINUS_ONE, Node, constant, substitute
from curvefit.formula.language.tokens import NAME, SUPERSCRIPTS

# How tightly each binds. A part that binds less tightly than its place needs brackets.
SUM, PRODUCT, POWER, ATOM = range(4)
BINDING = {"+": SUM, "*": PRODUCT, "1/": PRODUCT, "^": POWER}
ALL_DIGITS = 17


def written(node: Node, values: Mapping[str, float] | None = None, digits: int = ALL_DIGITS) -> str:
    """With `values`, rounded to `digits` significant digits, in place of their names."""
    numbers = {name: constant(float(f"{v:.{digits}g}")) for name, v in (values or {}).items()}
    return _text(substitute(node, numbers))


def written_as_typed(node: Node, spellings: Mapping[Node, str]) -> str:
    """Each term that has a spelling keeps it."""
    first, *others = (spellings.get(term) or _text(term) for term in node.parts("+"))
    pairs = zip(node.parts("+")[1:], others, strict=True)
    typed_minus = re.compile(" ?-")
    return first.lstrip() + "".join(
        text if term in spellings and typed_minus.match(text) else _added(text)
        for term, text in pairs
    )


def _text(node: Node, place: int = SUM) -> str:
    text = _bare(node)
    binding = PRODUCT if node.number < 0 else BINDING.get(node.op, ATOM)
    return f"({text})" if binding < place else text


def _bare(node: Node) -> str:
    if node.op == "number":
        return "pi" if node.number == math.pi else repr(node.number).removesuffix(".0")
    if node.op in ("name", "state"):
        plain = re.fullmatch(NAME, node.name) and not SUPERSCRIPTS.search(node.name)
        return node.name if plain and node.name not in ("pi", "π") else f"`{node.name}`"
    if node.op == "+":
        first, *others = map(_text, node.args)
        return first + "".join(map(_added, others))
    if node.op in ("*", "1/"):
        return _product(node.parts("*"))
    if node.op == "^":
        return f"{_text(node.args[0], ATOM)}^{_text(node.args[1], POWER)}"
    return f"{node.name or node.op}({', '.join(map(_text, node.args))})"


def _added(term: str) -> str:
    return f" - {term[1:]}" if term.startswith("-") else f" + {term}"


def _product(factors: tuple[Node, ...]) -> str:
    """The signs of all factors gather in front."""
    text = "".join(
        f"/{_text(one.args[0], POWER)}" if one.op == "1/" else f"*{_text(one, POWER)}"
        for one in factors
        if one != MINUS_ONE
    )
    sign = "-" * (factors.count(MINUS_ONE) % 2)
    return sign + (text[1:] if text.startswith("*") else f"1{text}")
