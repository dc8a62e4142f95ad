"""Write out a formula's families, and gather what they publish."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from curvefit.data.arrays import Floats
from curvefit.errors import FormulaError
from curvefit.formula.language.equations import checked_against
from curvefit.formula.language.expression import (
    ONE,
    Node,
    constant,
    join,
    named,
    substitute,
    with_args,
)
from curvefit.formula.language.families import (
    FAMILIES,
    MAX_DEGREE,
    PEAK_SHAPES,
    Family,
    polynomial,
)
from curvefit.formula.language.formula import Formula
from curvefit.formula.language.parser import parse
from curvefit.formula.language.printer import written, written_as_typed
from curvefit.formula.language.recognition import notes_on_words, with_families
from curvefit.formula.language.tokens import tokens
from curvefit.text import listed

# This many spans of x from zero, exp(-x/tau) may overflow and powers of x are nearly alike.
FAR = 3
X, OFFSET = named("x"), Node("family", name="constant")


def expand(
    formula: Formula, columns: Mapping[str, Floats], y: Floats | None = None, offset: bool = True
) -> Formula:
    """`formula` with each family written out. Families that share a name are numbered from 1.

    `y` tells whether the data falls. A `peaks(...)` is left for `with_peaks` to write out.
    """
    if formula.tree.solved:
        return checked_against(formula, columns)
    tree = with_families(formula.tree, columns)
    formula = replace(formula, notes=tuple(dict.fromkeys(notes_on_words(tree, columns))))
    families = [_family(node) for node in tree.walk() if node.op == "family"]
    if not families:
        return formula
    only_families = not tree.uses(columns) and all(map(_has_family, tree.parts("+")))
    if offset and only_families and all(map(_takes_offset, tree.parts("+"))):
        tree = join("+", [tree, OFFSET])
    formula = replace(formula, tree=tree)
    return _Expander(formula, columns, y).formula()


def peak_shape(formula: Formula) -> str:
    """The family that its `peaks(...)` names."""
    calls = [node for node in formula.tree.walk() if node.op == "family" and node.name == "peaks"]
    if len(calls) > 1 or calls[0] not in formula.tree.parts("+"):
        raise FormulaError("peaks(...) can be added once, as in peaks(gaussian) + line.")
    return _shape(calls[0])


def with_peaks(formula: Formula, count: int, shape: str | None = None) -> Formula:
    """An expanded formula, with this many peaks of its own or this shape for its `peaks(...)`."""
    family, x = FAMILIES[shape or peak_shape(formula)], {"x": X}
    peaks = [_Use(family, str(number)).written_out(x) for number in range(1, count + 1)]
    rest = [term for term in formula.tree.parts("+") if term.op != "family"]
    if taken := [n for curve, _ in peaks for n in curve.names if n != "x" and _uses(rest, n)]:
        raise FormulaError(f"peaks(...) needs the name {taken[0]}. Write the rest with others.")
    terms = [*(curve for curve, _ in peaks), *rest]
    derived = {name: tree for _, own in peaks for name, tree in own.items()} | dict(formula.derived)
    return _finished(formula, join("+", terms), derived, terms[:count])


def is_far_from_zero(x: Floats) -> bool:
    return bool(abs(x).min() > FAR * (x.max() - x.min()) > 0)


def shifted(x: Floats) -> Node:
    """x counted from its first value."""
    return join("+", [X, constant(-float(f"{x.min():.15g}"))])


@dataclass
class _Use:
    """One place where a family stands. `factor` is what multiplies it, if that is constant."""

    family: Family
    suffix: str = ""
    scaled: bool = True
    factor: Node | None = ONE

    @property
    def parameters(self) -> list[str]:
        unused = ("x", "t", None if self.scaled else self.family.scale)
        return [name for name in _tree(self.family.curve).names if name not in unused]

    def written_out(self, x: Mapping[str, Node]) -> tuple[Node, dict[str, Node]]:
        """Its curve, and the values that it publishes."""
        scale = self.family.scale or ""
        names = {scale: ONE, **x} | {name: named(name + self.suffix) for name in self.parameters}
        curve = substitute(_tree(self.family.curve), names)
        if not self.scaled:
            curve = join("*", curve.args[1:])
        if self.factor is None:
            return curve, {}
        if self.factor != ONE:
            names[scale] = join("*", [self.factor, names[scale]])
        derived = self.family.derived.items()
        return curve, {name + self.suffix: substitute(_tree(text), names) for name, text in derived}


class _Expander:
    def __init__(self, formula: Formula, columns: Mapping[str, Floats], y: Floats | None) -> None:
        self.source, self.columns, x = formula, columns, columns["x"]
        self.x = {"t": shifted(x) if is_far_from_zero(x) else X}
        self.falls = y is not None and _falls(x, y)
        self.typed = Counter(node.name for node in formula.tree.walk() if node.op == "name")
        self.derived: dict[str, Node] = {}

    def formula(self) -> Formula:
        terms = self.source.tree.parts("+")
        uses = [list(self.uses(term, ONE)) for term in terms]
        every = [use for own in uses for use in own]
        counts = Counter(set(self.typed)) + Counter(n for use in every for n in use.parameters)
        clashing = [use for use in every if any(counts[name] > 1 for name in use.parameters)]
        # The numbers belong to peaks(...), where there is one.
        for at, use in enumerate(clashing):
            use.suffix = f"_{at + 1}" if self.source.has_peaks else str(at + 1)
        curves = [self.written_out(term, iter(own)) for term, own in zip(terms, uses, strict=True)]
        peaks = [c for c, own in zip(curves, uses, strict=True) if any(u.family.peak for u in own)]
        return _finished(self.source, join("+", curves), self.derived, peaks)

    def uses(self, node: Node, factor: Node | None, scaled: bool = True) -> Iterator[_Use]:
        """In the order of the tree. Without `scaled`, another factor already sets the size."""
        if node.op == "family":
            if node.name != "peaks":
                family = _family(node)
                family = family.falling if self.falls and family.falling else family
                yield _Use(family, scaled=scaled or not family.scale, factor=factor)
        elif node.op == "*":
            fixed_size = [one for one in node.args if self.sets_size(one)]
            for at, arg in enumerate(node.args):
                others = [*node.args[:at], *node.args[at + 1 :]]
                varies = any(_has_family(one) or one.uses(self.columns) for one in others)
                first = not any(one.op == "family" for one in node.args[:at])
                outer = None if varies or factor is None else join("*", [factor, *others])
                yield from self.uses(arg, outer, first and not fixed_size)
        else:
            for arg in node.args:
                yield from self.uses(arg, factor if node.op == "+" else None)

    def sets_size(self, factor: Node) -> bool:
        """Whether this factor can give its product any size, and has no amplitude to give up."""
        if factor.op == "family":
            return not _family(factor).scale
        if factor.op == "name":
            return factor.name not in self.columns and self.typed[factor.name] == 1
        return factor.op == "+" and all(
            term.op == "family" or any(map(self.sets_size, term.parts("*"))) for term in factor.args
        )

    def written_out(self, node: Node, uses: Iterator[_Use]) -> Node:
        if node.op != "family":
            return with_args(node, [self.written_out(arg, uses) for arg in node.args])
        if node.name == "peaks":
            return Node("family", (Node("family", name=peak_shape(self.source)),), "peaks")
        curve, derived = next(uses).written_out(self.x)
        self.derived |= derived
        return curve


def _finished(source: Formula, tree: Node, derived: dict[str, Node], peaks: list[Node]) -> Formula:
    equals = [token.start + 1 for token in tokens(source.text) if token.kind == "="]
    left = f"{source.text[: equals[0]]} " if equals else ""
    components = {f"peak {number}": peak for number, peak in enumerate(peaks, 1)}
    if peaks and (rest := [term for term in tree.parts("+") if term not in peaks]):
        components["baseline"] = join("+", rest)
    return replace(
        source,
        text=left + written_as_typed(tree, source.spellings),
        tree=tree,
        derived={name: value for name, value in derived.items() if name not in tree.names},
        components=components if len(components) > 1 else {},
    )


def _family(node: Node) -> Family:
    if node.name == "peaks":
        return FAMILIES[_shape(node)]
    if not node.args:
        return FAMILIES[node.name]
    given = ", ".join(map(written, node.args))
    if node.name != "polynomial":
        raise FormulaError(f"{node.name} is a family, and takes no ({given}). Write it alone.")
    if given not in map(str, range(1, MAX_DEGREE + 1)):
        raise FormulaError(
            f"A polynomial's degree is a whole number from 1 to {MAX_DEGREE}, not {given}."
        )
    return polynomial(int(given))


def _shape(peaks: Node) -> str:
    shape = ", ".join(arg.name.lower() or written(arg) for arg in peaks.args)
    if shape not in PEAK_SHAPES:
        raise FormulaError(f"peaks({shape}) needs one of the shapes {listed(PEAK_SHAPES)}.")
    return shape


def _has_family(node: Node) -> bool:
    return any(one.op == "family" for one in node.walk())


def _takes_offset(term: Node) -> bool:
    """A product does if any of its families does, as `gaussian*line` ends at zero on both sides."""
    return any(_family(one).offset for one in term.parts("*") if one.op == "family")


def _uses(terms: list[Node], name: str) -> bool:
    return any(name in term.names for term in terms)


def _falls(x: Floats, y: Floats) -> bool:
    middle = np.median(np.unique(x))
    return bool(np.ptp(x) and np.median(y[x > middle]) < np.median(y[x < middle]))


@cache
def _tree(text: str) -> Node:
    return parse(text).tree
