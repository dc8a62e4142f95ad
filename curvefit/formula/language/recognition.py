"""Which names in a formula are families, and which are parameters or columns.

`power()` is always the family. A bare name depends on its family's `word`:

| Place                                        | reserved | shared | everyday | borrowed |
|----------------------------------------------|----------|--------|----------|----------|
| a factor beside a column: `x*gaussian`       | yes      |        |          |          |
| in a term with no column: `a*gaussian + b*x` | yes      | yes    |          |          |
| times numbers alone: `2*power + b*x`         | yes      | yes    | yes      |          |
| times a family, or in a formula with no x    | yes      | yes    | yes      | yes      |

So a formula that worked with such a word as a parameter, as `a*x^power` did, keeps its meaning.
"""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from curvefit.errors import FormulaError
from curvefit.formula.language.expression import ONE, Node, join, with_args
from curvefit.formula.language.families import FAMILIES, SPLINE
from curvefit.formula.language.formula import Formula


def is_spline(formula: Formula) -> bool:
    return formula.text.lower() == SPLINE


def written_names(formula: Formula) -> list[str]:
    """The names that were typed as parameters or columns, or may have been."""
    terms = [term for term in formula.tree.parts("+") if not _stands_alone(term)]
    names = [name for term in terms for name in _plain_names(term)]
    if system := formula.tree.solved:  # In dS/dt, t names the x column if there is such a one.
        names = [system.variable, *(name for name in names if name != "x")]
    return list(dict.fromkeys(names))


def uses_x(formula: Formula, columns: Collection[str]) -> bool:
    """Whether it needs an x besides those of `columns` that it names."""
    if system := formula.tree.solved:
        return system.variable == "x" or system.variable not in columns
    tree = with_families(formula.tree, ["x", *columns])
    return "x" in tree.names or any(node.op == "family" for node in tree.walk())


def with_families(tree: Node, columns: Collection[str]) -> Node:
    """`tree` with a family node for each name that means one."""
    terms = tree.parts("+")
    typed_x = any(term.uses(columns) and not _stands_alone(term) for term in terms)
    return join("+", [_term(term, columns, typed_x) for term in terms])


def without_families(tree: Node) -> Node:
    """`tree` with a factor of 1 on each column that would be read as a family: `1*power`."""
    return join("+", [join("*", [ONE, t]) if _stands_alone(t) else t for t in tree.parts("+")])


def notes_on_words(tree: Node, columns: Collection[str]) -> Iterator[str]:
    """Where a family's name was left a parameter, and might have been meant as the family."""
    for term in tree.parts("+"):
        for name in (one.name for one in _factors(term) if one.op == "name"):
            family = None if name in columns else FAMILIES.get(name.lower())
            if family and name != "constant" and not term.uses(columns):
                yield f"{name} is fitted as a parameter here. For the family, write {name}()."


def _term(term: Node, columns: Collection[str], typed_x: bool) -> Node:
    if _stands_alone(term):
        return Node("family", name=term.name.lower())
    _refuse_slips(term, columns)
    has_column = term.uses(columns)

    def word(node: Node) -> str | None:
        family = FAMILIES.get(node.name.lower())
        return family.word if family and node.op == "name" and node.name not in columns else None

    def is_family(node: Node, is_factor: bool) -> bool:
        if word(node) == "reserved":
            return is_factor or not has_column
        if word(node) == "shared" and not has_column:
            return True
        if word(node) is None or not is_factor or node.name.lower() == "constant":
            return False
        scaled = word(node) == "everyday" and len(term.names) == 1
        others = (one for one in _factors(term) if one is not node)
        beside = any(one.op == "family" or word(one) == "reserved" for one in others)
        return scaled or not typed_x or (beside and not has_column)

    def marked(node: Node, is_factor: bool) -> Node:
        if is_family(node, is_factor):
            return Node("family", name=node.name.lower())
        if node.op == "family":
            return node
        inner = is_factor and node.op in ("+", "*")
        return with_args(node, [marked(arg, inner) for arg in node.args])

    return marked(term, True)


def _stands_alone(term: Node) -> bool:
    """As a whole term, these are families even where a column has the name."""
    family = FAMILIES.get(term.name.lower()) if term.op == "name" else None
    return family is not None and family.word in ("reserved", "everyday")


def _refuse_slips(term: Node, columns: Collection[str]) -> None:
    if term.uses(columns):
        return
    if any(name.lower() == SPLINE for name in term.names):
        raise FormulaError(
            "A spline cannot be part of a formula, since it can take any shape by itself. Fit "
            "'spline' alone, or use polynomial(3) for a smooth background."
        )
    for name in (one.name for one in _factors(term) if one.op == "name" and one.name.isalpha()):
        words = ("reserved", "everyday") if term.op == "name" else ("reserved",)
        known = [key for key, family in FAMILIES.items() if family.word in words]
        near = get_close_matches(name.lower(), known, n=1, cutoff=0.85)
        if near and name.lower() not in FAMILIES:
            raise FormulaError(f"'{name}' is not a family of curves. Did you mean '{near[0]}'?")


def _factors(node: Node) -> Iterator[Node]:
    """What is reached through sums and products alone."""
    if node.op in ("+", "*"):
        yield from (one for arg in node.args for one in _factors(arg))
    else:
        yield node


def _plain_names(node: Node) -> Iterator[str]:
    if node.op == "name":
        yield node.name
    elif node.op != "family":
        yield from (name for arg in node.args for name in _plain_names(arg))
