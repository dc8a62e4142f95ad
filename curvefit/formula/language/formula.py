"""A parsed formula: its tree, and what stands around it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from curvefit.formula.language.expression import Node

# With several observed columns the rows are stacked, and this column holds the index of each's own.
OBSERVED = "observed column"
# What may stand around y on the left: each is increasing, so bands keep their order when undone.
TRANSFORMS = ("log", "log10", "log2", "sqrt")


@dataclass(frozen=True)
class Formula:
    """`transform(response) = tree`, where the left side is optional. `text` parses back to it."""

    text: str
    tree: Node
    response: str | None = None
    transform: str | None = None
    spellings: Mapping[Node, str] = field(default_factory=dict)
    """The terms as they were typed."""
    observed: Mapping[str, Node] = field(default_factory=dict)
    """What each column measures, where equations have several. `tree` picks one by OBSERVED."""
    derived: Mapping[str, Node] = field(default_factory=dict)
    """What its families publish. One that does not apply, as a half-life to growth, is NaN."""
    components: Mapping[str, Node] = field(default_factory=dict)
    """Curves that add up to `tree`: each peak, and the "baseline" under them."""
    notes: tuple[str, ...] = ()

    @property
    def has_peaks(self) -> bool:
        """Whether it has a `peaks(...)`, whose number is still to be found."""
        return any(node.op == "family" and node.name == "peaks" for node in self.tree.walk())


def left_side_of(left: Node) -> tuple[str, str | None] | None:
    """The response and the transform that `left` names, or None if it is no left side."""
    if left.op in TRANSFORMS and left.args[0].op == "name":
        return left.args[0].name, left.op
    return (left.name, None) if left.op == "name" else None
