"""Columns that repeat one measurement side by side, as plate readers and Prism lay them out."""

import re
from collections.abc import Collection, Sequence

from curvefit.data.notes import abridged, quoted
from curvefit.data.tables import Table
from curvefit.data.tables.names import folded, name_and_unit
from curvefit.errors import ConfigError
from curvefit.settings.schema import Column
from curvefit.text import counted

# What a table adds to a name that repeats, and what people add. A bare number may be a sample's.
REPEATED = re.compile(r" \(column [0-9]+\)$")
MARK = re.compile(r"(?i)[\W_]*(?<![^\W_])(?:rep|replicate|repeat)[\W_]*[0-9]+[)\]]?")
COUNTER = re.compile(r"[ _.:#-]*[0-9]+$|[ _.:#-]+[A-Za-z][0-9]*$")
Groups = dict[str, tuple[str, ...]]
"""Each curve's columns, by its name."""


def replicate_groups(
    table: Table, y: Sequence[Column], size: int | None, taken: Collection[str]
) -> Groups:
    """Every `size` columns, or else those that their headings show to belong together.

    Empty where there are none. `taken` are the columns that have another use, x among them.
    """
    spare = [name for name in table.names if name not in taken and table.kind(name) == "number"]
    if size is not None:
        groups = _every(size, [table.column(one, "--y") for one in y] or spare)
    else:
        groups = _by_heading(table, spare)
        if y:
            by_name = {folded(name): name for name in groups if name not in table.names}
            wanted = [by_name.get(folded(str(one))) for one in y]
            groups = {name: groups[name] for name in wanted if name} if all(wanted) else {}
        elif groups and (first := next(iter(groups.values()))[0]) != spare[0]:
            # After other numbers, a heading that merely repeats may be theirs, as `SD` is.
            groups = groups if MARK.search(first) else {}
    for name, columns in list(groups.items())[:3]:
        of = f"of {quoted(name)}" if len(groups) > 1 else "of one curve"
        table.add_note(f"Took {abridged([*map(quoted, columns)])} for replicates {of}.")
    used = {column for columns in groups.values() for column in columns}
    if groups and not y and (unused := [name for name in spare if name not in used]):
        table.add_note(f"Not used: {abridged([*map(quoted, unused)])}. --y chooses columns.")
    return groups


def _every(size: int, columns: Sequence[str]) -> Groups:
    if not columns or len(columns) % size:
        raise ConfigError(
            f"--replicates {size} does not divide the {counted(len(columns), 'column')} of y: "
            f"{abridged([*map(quoted, columns)])}. Choose them with --y, once for each."
        )
    return _named([tuple(columns[first : first + size]) for first in range(0, len(columns), size)])


def _named(groups: Sequence[tuple[str, ...]]) -> Groups:
    names = [_common_name(group) for group in groups]
    if len(set(names)) < len(names):
        names = [f"group{number}" for number in range(1, len(groups) + 1)]
    return dict(zip(names, groups, strict=True))


def _common_name(columns: Sequence[str]) -> str:
    """`WT` for `WT_1` and `WT_2`, or else the first one's."""
    names = [name_and_unit(_unmarked(column))[0] for column in columns]
    stems = {COUNTER.sub("", name) for name in names}
    return stems.pop() if len(stems) == 1 < len(set(names)) and all(stems) else names[0]


def _by_heading(table: Table, spare: Sequence[str]) -> Groups:
    """Neighbours with one heading but for a mark such as `Rep 2`, or under one merged cell."""
    runs: list[list[str]] = [[]]
    for name in table.names:
        if name not in spare:
            runs.append([])
        elif runs[-1] and _continues(table, runs[-1], name):
            runs[-1].append(name)
        else:
            runs.append([] if name in table.unnamed else [name])
    # One unnamed column beside y is as likely to hold its errors.
    groups = [tuple(run) for run in runs if len(run) > 1 + bool(table.unnamed & set(run))]
    return _named(groups)


def _continues(table: Table, run: Sequence[str], name: str) -> bool:
    if name in table.unnamed:
        return 2 * table.empty_cells(name) < len(table)
    # A second `Rep 1` begins another group, whose name may stand in a row above the header.
    again = MARK.search(name) and REPEATED.sub("", name) in (REPEATED.sub("", one) for one in run)
    return _unmarked(name) == _unmarked(run[0]) and not again


def _unmarked(column: str) -> str:
    heading = MARK.sub("", REPEATED.sub("", column)).strip(" _-:")
    return f"y {heading}".strip() if re.fullmatch(r"(\(.*\))?", heading) else heading


def common_unit(columns: Sequence[str]) -> str | None:
    """The unit that ends every one of these headings that has any."""
    units = {name_and_unit(REPEATED.sub("", column))[1] for column in columns} - {""}
    return units.pop() if len(units) == 1 else None
