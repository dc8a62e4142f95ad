"""The intervals of parameters and derived values, and the warnings about them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from curvefit.formula.derived.definitions import quantity
from curvefit.formula.fitting.single import FittedCurve
from curvefit.formula.language.expression import Node, named
from curvefit.formula.options import Options
from curvefit.formula.results import Parameter
from curvefit.formula.solve.intervals import Estimate, Quantity
from curvefit.progress import Monitor
from curvefit.text import listed

# With a smaller relative error than this, a symmetric interval is not worth checking.
WELL_KNOWN = 0.05
# Each check is a new fit, so the values checked times the parameters may be no more than this.
CHECKING_WORK = 200


@dataclass
class Intervals:
    """Those that `options` ask for. What curves share is worked out once."""

    estimate: Estimate
    options: Options
    converged: bool
    monitor: Monitor = field(default_factory=Monitor)
    _known: dict[object, Parameter] = field(default_factory=dict)

    @np.errstate(all="ignore")
    def of(self, one: Quantity) -> Parameter:
        key = (one.tree, *one.places.items(), *one.constants.items())
        if key not in self._known:
            profile = self.options.profile and self.converged
            method = self.estimate.profiled if profile else self.estimate.symmetric
            self._known[key] = method(one, self.options.level)
        return self._known[key]

    def warnings(self, quantities: Mapping[str, Quantity], check: bool = True) -> Iterator[str]:
        """With `check`, symmetric intervals are held against the profile."""
        found = {name: self.of(one) for name, one in quantities.items()}
        if undefined := [name for name, one in found.items() if not np.isfinite(one.value)]:
            yield f"{listed(undefined)} cannot be computed from these values, and is left out."
        if self.options.profile and not self.converged:
            yield "--profile needs a fit that converged, so these intervals are symmetric."
        elif self.options.profile:
            yield from _about_open_ends(found)
        elif check and self.converged:
            loose = [name for name, one in quantities.items() if self._may_be_lopsided(one)]
            most = max(1, CHECKING_WORK // max(len(self.estimate.joint.parts[0].free), 1))
            loosest = sorted(loose, key=lambda n: abs(found[n].value) / (found[n].stderr or 1))[
                :most
            ]
            lopsided = partial(self.estimate.is_lopsided, level=self.options.level)
            if doubtful := [n for n in loose if n in loosest and lopsided(quantities[n])]:
                yield (
                    f"The symmetric interval of {listed(doubtful)} cannot be trusted: the "
                    "likelihood is lopsided. Add --profile."
                )

    def _may_be_lopsided(self, one: Quantity) -> bool:
        found, problem = self.of(one), self.estimate.joint.parts[0]
        straight = problem.linear.all() and problem is problem.plain and one.tree.op == "name"
        return not straight and (found.stderr or 0) > WELL_KNOWN * abs(found.value)


def _about_open_ends(found: Mapping[str, Parameter]) -> Iterator[str]:
    for end, way in (("lower", "below"), ("upper", "above")):
        if names := [n for n, one in found.items() if one.stderr and getattr(one, end) is None]:
            yield (
                f"The interval of {listed(names)} has no {end} end: the data sets no limit from "
                f"{way}. Measure over a wider range of x, or --fix a parameter."
            )


def completed(
    fitted: FittedCurve,
    trees: Mapping[str, Node],
    intervals: Intervals,
    part: int = 0,
    check: bool = True,
) -> FittedCurve:
    """With the derived values in `trees`, and the intervals asked for, of one joint part."""
    joint, asked = intervals.estimate.joint, intervals.options.derive
    wanted = {name: named(name) for name in joint.parts[part].free} | dict(trees)
    quantities = {name: quantity(name, tree, joint, (), part) for name, tree in wanted.items()}
    found = {}
    for done, (name, one) in enumerate(quantities.items()):
        if intervals.options.profile and done:
            intervals.monitor.advance("profiling", done, len(quantities))
        found[name] = intervals.of(one)
    derived = {name: found.pop(name) for name in trees}
    fit = replace(
        fitted.fit,
        parameters=fitted.fit.parameters | found,
        derived={name: one for name, one in derived.items() if np.isfinite(one.value)},
    )
    # What a family publishes unasked follows its parameters, whose warnings speak for it.
    told = {n: one for n, one in quantities.items() if n in found or n in asked}
    if intervals.options.profile:
        told |= {name: quantities[name] for name in fit.derived}
    return replace(fitted, fit=fit).warned(intervals.warnings(told, check))
