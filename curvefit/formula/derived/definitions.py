"""What `--derive` and the families define, as trees in the parameters."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from curvefit.errors import ConfigError, FormulaError, suggestion
from curvefit.formula.language.expression import Node, named, substitute
from curvefit.formula.language.formula import Formula
from curvefit.formula.language.functions import ALIASES, FUNCTIONS
from curvefit.formula.language.parser import parse
from curvefit.formula.options import Options
from curvefit.formula.solve.intervals import Quantity
from curvefit.formula.solve.joint import Joint
from curvefit.formula.solve.problem import Problem

# One curve's value, as in ec50[control].
OF_CURVE = re.compile(r"""([^\W\d]\w*) ?\[ *['"`]?([^\]`]*?)['"`]? *\]""")
QUOTED_OR_OF_CURVE = re.compile(f"`[^`]*`|{OF_CURVE.pattern}")
# In a tree its brackets are full-width, since plain ones are common in names such as `S [mM]`.
OPEN, CLOSE = "\uff3b", "\uff3d"


@dataclass(frozen=True)
class Derivations:
    """Trees in the parameters: for `each` curve, and `between` them, as of `K[a]/K[b]`.

    One between curves that also has a plain name, as `K/K[a]` does, has a value for each curve.
    """

    each: dict[str, Node]
    between: dict[str, Node]


def derivations(
    formula: Formula, derive: Mapping[str, str], columns: Collection[str], ids: Collection[str]
) -> Derivations:
    """What the families publish and the user asks for. Each may use those before it."""
    each, between = dict(formula.derived), dict[str, Node]()
    own = [name for name in formula.tree.names if name not in columns]
    for name, text in derive.items():
        if name in own:
            raise ConfigError(f"--derive {name}: that is a parameter's name. Choose another.")
        tree = substitute(_parsed(name, text), each | between)
        known = [*own, *each]
        for part in tree.names:
            value, key = _split(part)
            if value not in known and (value not in formula.tree.names or value == "x"):
                raise ConfigError(
                    f"--derive {name} uses '{value}', which is not a parameter. "
                    f"{suggestion(value, known)}"
                )
            if key is not None and key not in ids:
                raise ConfigError(
                    f"--derive {name} names the curve '{key}', but there is none. "
                    f"{suggestion(key, list(ids)[:20]) if ids else 'Name the curves with --id.'}"
                )
        if keyed := {part: _split(part) for part in tree.names if _split(part)[1] is not None}:
            tree = substitute(tree, {p: _of(each, *one) for p, one in keyed.items()})
        if not curves_named(tree):
            each[name] = tree
        elif name in each:
            raise ConfigError(
                f"--derive {name}: each curve has its own {name}. Choose another name."
            )
        else:
            between[name] = tree
    return Derivations(each, between)


def _marked(text: str) -> str:
    def quoted(found: re.Match[str]) -> str:
        is_call = ALIASES.get(found[1], found[1]) in FUNCTIONS and found[1] != "gamma"
        return found[0] if is_call or not found[1] else f"`{found[1]}{OPEN}{found[2]}{CLOSE}`"

    return QUOTED_OR_OF_CURVE.sub(quoted, text)


def _parsed(name: str, text: str) -> Node:
    try:
        parsed = parse(_marked(text))
    except FormulaError as error:
        raise FormulaError(f"--derive {name}: {error}") from None
    if parsed.response or any(node.op in ("family", "state") for node in parsed.tree.walk()):
        raise FormulaError(f"--derive {name} must be one expression in the parameters.")
    return parsed.tree


def _split(name: str) -> tuple[str, str | None]:
    value, bracket, key = name.partition(OPEN)
    return value, key.removesuffix(CLOSE) if bracket else None


def _of(each: Mapping[str, Node], value: str, key: str | None) -> Node:
    tree = each.get(value, named(value))
    return substitute(tree, {name: named(f"{name}{OPEN}{key}{CLOSE}") for name in tree.names})


def names_a_curve(text: str) -> bool:
    return OPEN in _marked(text)


def curves_named(tree: Node) -> list[str]:
    return list(dict.fromkeys(key for _, key in map(_split, tree.names) if key is not None))


def is_relative(tree: Node, options: Options) -> bool:
    """Whether a value between curves has a plain name that may differ from curve to curve."""
    return any(
        OPEN not in name and name not in (*options.share, *options.fix) for name in tree.names
    )


def for_curve(tree: Node, key: str) -> Node:
    """With each plain name taken for that of the curve `key`."""
    return substitute(tree, {name: _of({}, name, key) for name in tree.names if OPEN not in name})


def quantity(label: str, tree: Node, joint: Joint, ids: Sequence[str], own: int = 0) -> Quantity:
    """A plain name is of the part `own`."""
    places, constants = {}, {}
    for name in tree.names:
        value, key = _split(name)
        at = own if key is None else ids.index(key)
        part = joint.parts[at]
        if value in part.free:
            places[name] = int(joint.places[at, part.free.index(value)])
        else:
            constants[name] = _constant(label, value, part)
    return Quantity(tree, places, constants)


def _constant(label: str, name: str, problem: Problem) -> float:
    if name in problem.fixed:
        return problem.fixed[name]
    if np.ptp(problem.columns[name]):
        raise ConfigError(f"--derive {label} uses {name}, which changes from row to row.")
    return float(problem.columns[name][0])
