"""Named curves, which a formula may use as terms: `gaussian + gaussian + line`."""

import re
from collections import Counter
from difflib import get_close_matches
from itertools import pairwise

from curvefit.data.arrays import Floats
from curvefit.errors import FormulaError
from curvefit.formula.language.parser import tidy, tokens

# `{t}` is x, counted from its first value where that is far from zero.
FAMILIES = {
    "constant": "offset",
    "line": "slope*x + intercept",
    "exponential": "amplitude*exp(-{t}/tau)",
    "power": "amplitude*x^exponent",
    "logistic": "amplitude/(1 + exp(-(x - center)/width))",
    "hill": "amplitude/(1 + (half/x)^exponent)",
    "gaussian": "amplitude*exp(-((x - center)/sigma)^2/2)",
    "lorentzian": "amplitude/(1 + ((x - center)/gamma)^2)",
    "voigt": "area*voigt(x - center, sigma, gamma)",
    "sine": "amplitude*sin(2*pi*frequency*{t} + phase)",
    "damped_sine": "amplitude*exp(-{t}/tau)*sin(2*pi*frequency*{t} + phase)",
}
SPLINE = "spline"
# These supply the constant term, which any other sum of families is given.
BASELINES = ("constant", "line", "polynomial")
POLYNOMIAL = re.compile(r"polynomial ?\(? ?([0-9]{1,9})? ?\)?")
DEFAULT_DEGREE, MAX_DEGREE = 2, 20
PARAMETER = re.compile(r"(?<![{\w])(?!x\b|pi\b)[a-z]\w*\b(?!\()")
# This many spans of x from zero, exp(-x/tau) may overflow and powers of x are nearly alike.
FAR = 3


def written_names(text: str) -> list[str]:
    """The names on the right side, outside families: the parameters and columns that were typed."""
    found = []
    for term in _split(text)[1]:
        parts = [] if _family(term) else list(tokens(term))
        found += [
            token.text
            for token, following in pairwise(parts)
            if token.kind in ("name", "quoted") and following.kind not in ("(", "[")
        ]
    return list(dict.fromkeys(found))


def response_name(text: str) -> str | None:
    """The name on the left side, if there is one."""
    names = [token.text for token in tokens(_split(text)[0]) if token.kind in ("name", "quoted")]
    return names[-1] if names else None


def uses_x(text: str) -> bool:
    return "x" in written_names(text) or any(map(_family, _split(text)[1]))


def expand(text: str, x: Floats, offset: bool = True) -> str:
    """`text` with each family written out. Families that share a name are numbered from 1."""
    left, terms = _split(text)
    families = [_family(term) for term in terms]
    if not any(families):
        return text
    if offset and all(family and family not in BASELINES for family in families):
        terms, families = [*terms, "constant"], [*families, "constant"]
    templates = {at: _template(terms[at]) for at, family in enumerate(families) if family}
    names = {at: set(PARAMETER.findall(template)) for at, template in templates.items()}
    uses = Counter(written_names(text)) + Counter(name for own in names.values() for name in own)
    clashing = [at for at, own in names.items() if any(uses[name] > 1 for name in own)]
    for number, at in enumerate(clashing, 1):
        templates[at] = PARAMETER.sub(rf"\g<0>{number}", templates[at])
    t = _from_origin(x)
    written = (
        templates[at].format(t=t) if at in templates else one for at, one in enumerate(terms)
    )
    return left + " + ".join(written)


def _split(text: str) -> tuple[str, list[str]]:
    """The left side with its sign, and the right side cut at each + outside brackets."""
    line = tidy(text)
    left = depth = 0
    cuts: list[int] = []
    for token in tokens(line):
        depth += (token.kind in ("(", "[")) - (token.kind in (")", "]"))
        if token.kind == "=":
            left, cuts = token.start + 1, []
        elif token.kind == "+" and depth == 0:
            cuts.append(token.start)
    spans = zip([left, *(cut + 1 for cut in cuts)], [*cuts, len(line)], strict=True)
    return line[:left] + " " * bool(left), [line[first:end].strip() for first, end in spans]


def _family(term: str) -> str | None:
    if POLYNOMIAL.fullmatch(term.lower()):
        return "polynomial"
    name = re.sub("[ -]", "_", term.lower())
    if name in FAMILIES:
        return name
    near = get_close_matches(name, [*FAMILIES, "polynomial"], n=1, cutoff=0.85)
    if near and term.isalpha():
        raise FormulaError(f"'{term}' is not a family of curves. Did you mean '{near[0]}'?")
    return None


def _template(term: str) -> str:
    if not (polynomial := POLYNOMIAL.fullmatch(term.lower())):
        return FAMILIES[str(_family(term))]
    degree = int(polynomial[1] or DEFAULT_DEGREE)
    if not 1 <= degree <= MAX_DEGREE:
        raise FormulaError(f"A polynomial's degree goes from 1 to {MAX_DEGREE}, not {degree}.")
    return " + ".join(["c0", "c1*{t}", *(f"c{n}*{{t}}^{n}" for n in range(2, degree + 1))])


def is_far_from_zero(x: Floats) -> bool:
    return bool(abs(x).min() > FAR * (x.max() - x.min()) > 0)


def shifted(x: Floats) -> str:
    """x counted from its first value, as formula text."""
    return f"(x {'-' if x.min() > 0 else '+'} {abs(x.min()):.15g})"


def _from_origin(x: Floats) -> str:
    return shifted(x) if is_far_from_zero(x) else "x"
