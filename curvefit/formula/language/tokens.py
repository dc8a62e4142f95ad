"""Typed text to one plain line, and that line to tokens."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from curvefit.errors import FormulaError
from curvefit.formula.language.functions import ALIASES, RULES

MAX_LENGTH = 5000
NAME = r"[^\W\d]\w*"
TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?:np\.|numpy\.|math\.)?(?P<name>{NAME})|`(?P<quoted>[^`]+)`"
    r"|(?P<sign>\*\*|[-+*/^()\[\],=;])|(?P<other>\S)"
)
# The left side of a rate equation, as in `dS/dt =`.
RATE = re.compile(rf"\bd({NAME}) ?/ ?d({NAME}) ?=")
# A left side with its arguments, as in `v(t) =`.
CALLED = re.compile(r"(\w+) ?\([\w, ]+\) ?=(?!.*;)")
SUPERSCRIPTS = re.compile("[⁰¹²³⁴-⁹⁻]+")
TYPESET = str.maketrans("−×·÷⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "-**/0123456789-")
# Families that people write as two words.
TWO_WORDS = re.compile(
    r"\b(damped[ -]sine|dose[ -]response5?|michaelis[ -]menten|stretched[ -]exponential"
    r"|pseudo[ -]voigt|tailing[ -]peak|broken[ -]line)\b(?= ?(?:$|[+)]))",
    re.IGNORECASE,
)
LOOSE_DEGREE = re.compile(r"(^|[+=]) ?polynomial ?([0-9]+)(?= ?(?:$|\+))", re.IGNORECASE)


@dataclass(frozen=True)
class Token:
    kind: str
    """"number", "name", "quoted", "other", "end", or the sign itself."""
    text: str
    start: int


def tidy(text: str) -> str:
    """One printable line in plain signs, of a size that is quick to handle."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(
            f"The formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}. "
            "Fit a shorter one."
        )
    if RATE.search(text):  # A line that has a left side starts a new equation.
        text = re.sub(r"(?<=[^;\s])\s*\n(?=[^\n]*=)", "; ", text)
    line = " ".join(text.split())
    if (left := CALLED.match(line)) and ALIASES.get(left[1], left[1]) not in RULES:
        line = f"{'y' if left[1] == 'f' else left[1]} ={line[left.end() :]}"
    # Every other piece lies between backticks, where it is a column's name and must stay as it is.
    pieces = line.split("`")
    pieces[::2] = map(_plain, pieces[::2])
    return "".join(letter if letter.isprintable() else "?" for letter in "`".join(pieces))


def _plain(text: str) -> str:
    text = SUPERSCRIPTS.sub(r"^\g<0>", text).translate(TYPESET)
    text = TWO_WORDS.sub(lambda words: re.sub("[ -]", "_", words[0]), text)
    return LOOSE_DEGREE.sub(r"\1polynomial(\2)", text)


def tokens(text: str) -> Iterator[Token]:
    for match in TOKEN.finditer(text):
        kind = str(match.lastgroup)
        yield Token(match[kind] if kind == "sign" else kind, match[kind], match.start())
    yield Token("end", "", len(text))
