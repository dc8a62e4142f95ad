"""A formula's `S` for the column `[S] (µM)`: a name without its unit."""

import re
from collections import Counter
from collections.abc import Collection

from curvefit.data.tables import Table
from curvefit.data.tables.names import name_and_unit
from curvefit.formula.language.expression import named
from curvefit.formula.language.formula import Formula
from curvefit.formula.language.parser import parse
from curvefit.formula.language.printer import written
from curvefit.formula.language.recognition import uses_x, written_names
from curvefit.formula.language.tokens import tokens


def with_full_names(
    formula: Formula, table: Table, ys: Collection[str], ids: Collection[str]
) -> Formula:
    """`formula` with each such name written in full. `ys` and `ids` are the columns so chosen."""
    columns = _by_bare_name(table, ids)
    outputs = {name: column for name, column in columns.items() if column in ys or not ys}
    formula = _observing_states(formula, table, outputs)
    system, names = formula.tree.solved, written_names(formula)
    lefts = [name for name in (*formula.observed, formula.response) if name]
    ys = [*ys, *(outputs.get(name, name) for name in lefts if name in (*outputs, *table.names))]
    others = (*names, *(system.states if system else ()))
    renamed = {name: outputs[name] for name in lefts if name in outputs and name not in others}
    inputs = {n: columns[n] for n in names if n in columns and columns[n] not in ys and n != "x"}
    unused = [name for name in table.names if name not in (*inputs.values(), *names, *ids)]
    if not ys and len(unused) <= uses_x(formula, [*table.names, *inputs]):
        # In U*exp(-t/tau), U is a parameter, since its column is needed for y.
        inputs = {name: column for name, column in inputs.items() if column != table.names[-1]}
    has_x = uses_x(formula, table.names) or any(n in table.names and n not in ys for n in names)
    if system:
        inputs.pop(system.variable, None)
    elif has_x:
        # It is whole as it stands, so that exp(-x/T) beside a column T (K) has a parameter T.
        for name, column in inputs.items() if len(table.names) > 2 else ():
            table.add_note(f"{name} is fitted as a parameter. For the column, write `{column}`.")
        inputs = {}
    return _renamed(formula, renamed | inputs)


def _observing_states(formula: Formula, table: Table, columns: dict[str, str]) -> Formula:
    """Equations that do not say what is observed, with `A (mM)` observing the state A."""
    system = formula.tree.solved
    if not system or formula.text != system.text or not columns.keys() & set(system.states):
        return formula
    seen = {state: columns.get(state, state) for state in system.states}
    lines = [
        f"{written(named(one))} = {state}" for state, one in seen.items() if one in table.names
    ]
    return parse("; ".join([formula.text, *lines]))


def _by_bare_name(table: Table, without: Collection[str]) -> dict[str, str]:
    bare = {column: name_and_unit(column)[0] for column in table.names}
    counts = Counter(bare.values())
    return {
        name: column
        for column, name in bare.items()
        if counts[name] == 1 and name != column and "`" not in column and column not in without
    }


def _renamed(formula: Formula, columns: dict[str, str]) -> Formula:
    text, found = formula.text, list(tokens(formula.text))
    for token in reversed(found):
        start, end = token.start, token.start + len(token.text)
        is_call = re.match(r" ?[(\[]", formula.text[end:])
        if token.kind == "name" and token.text in columns and not is_call:
            text = f"{text[:start]}`{columns[token.text]}`{text[end:]}"
    return parse(text) if columns else formula
