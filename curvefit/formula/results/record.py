"""The figures of a fit, as `run.json` holds them."""

from dataclasses import dataclass, field

from curvefit.formula.results.points import Labels, Noise


@dataclass(frozen=True)
class Parameter:
    """`lower` to `upper` is the confidence interval. None means fixed, or not determined.

    A profile's interval is also None at an end that the data does not give it.
    """

    value: float
    stderr: float | None = None
    lower: float | None = None
    upper: float | None = None
    fixed: bool = False


@dataclass(frozen=True)
class RankedFamily:
    """A line of the ranking. A spline's `parameters` are its effective number."""

    name: str
    formula: str
    parameters: float
    rss: float
    aic: float
    bic: float


@dataclass(frozen=True)
class FTest:
    """A simpler model against a fuller one. Without `df2` the noise is known: f·df1 is a χ²."""

    f: float
    p: float
    df1: int
    df2: int | None


@dataclass(frozen=True, kw_only=True)
class Fit:
    """`rss` is weighted by sigma, where there is one, and is of the left side, such as log(y).

    Under a likelihood it is the deviance. `dispersion` is Pearson's χ² over `dof`: 1 for counts
    that scatter as they should, and for relative noise the square of the relative error.
    """

    formula: str
    converged: bool
    parameters: dict[str, Parameter]
    rss: float
    dof: int
    points: int
    r2: float | None
    reduced_chi2: float | None
    aic: float
    bic: float
    correlations: dict[str, dict[str, float]] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    ranking: tuple[RankedFamily, ...] = ()
    derived: dict[str, Parameter] = field(default_factory=dict)
    dispersion: float | None = None
    lack_of_fit: FTest | None = None
    extra_digits: int = 0
    """Beyond those that their errors call for, which the values need to reproduce the curve."""


@dataclass(frozen=True)
class Sharing:
    """The parameters that all curves share. `test` is against separate fits, if those exist."""

    parameters: dict[str, Parameter]
    dof: int
    aic: float
    bic: float
    test: FTest | None
    dispersion: float | None = None


@dataclass(frozen=True)
class Found:
    """A line of a discovery's short list. `fitted` is `formula` with its constants' values.

    `error` is the root mean square on held-out rows.
    """

    formula: str
    complexity: int
    error: float
    fitted: str
    recommended: bool


@dataclass(frozen=True)
class Rival:
    formula: str
    value: float


@dataclass(frozen=True)
class Discovery:
    """`rivals` fit equally well, and give their values at `measure_next`."""

    candidates: tuple[Found, ...]
    left_out: tuple[str, ...]
    searched_rows: int
    held_out_rows: int
    ended: str
    seed: int
    measure_next: dict[str, float]
    rivals: tuple[Rival, ...]
    verdict: str = ""
    """Where the search has no formula to stand behind, a heading that says so."""


@dataclass(frozen=True)
class FitRecord:
    """`fits` and `failures` are by id. A lone curve's id is its y column's name."""

    labels: Labels
    level: float
    fits: dict[str, Fit]
    failures: dict[str, str] = field(default_factory=dict)
    sharing: Sharing | None = None
    derived: dict[str, Parameter] = field(default_factory=dict)
    """The values that belong to no one curve."""
    warnings: tuple[str, ...] = ()
    """Likewise."""
    notes: tuple[str, ...] = ()
    noise: Noise = "normal"
    robust: bool = False
    profile: bool = False
    discovery: Discovery | None = None

    @property
    def formula(self) -> str | None:
        """None where each curve chose its own."""
        formulas = {None if fit.ranking else fit.formula for fit in self.fits.values()}
        return formulas.pop() if len(formulas) == 1 else None

    @property
    def converged(self) -> bool:
        return not self.failures and all(fit.converged for fit in self.fits.values())
