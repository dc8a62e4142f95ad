"""From each series' likelihood to its coefficients: which terms are real, and what is borrowed."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from curvefit.data.arrays import Bools, Floats, Ints

# A column's whole range is expected to move log y, or y over its level, by less than this. The
# prior decides only for a column that the trend, the season or another column already explains.
VAGUE = 30.0
# However alike the measured effects are, they differ by at least this share of their mean.
LEAST_SPREAD = 0.1


@dataclass(frozen=True)
class Evidence:
    """A normal likelihood for each series: `precision` `(series, k, k)` and `score` `(series, k)`.

    `ranges` `(series, k)` are those of the columns, and 1 for a column that never changes.
    """

    precision: Floats
    score: Floats
    ranges: Floats

    def of(self, terms: Ints) -> "Evidence":
        precision = self.precision[:, terms[:, None], terms]
        return Evidence(precision, self.score[:, terms], self.ranges[:, terms])

    def posterior(
        self, mean: Floats | float = 0, variance: Floats | float = np.inf
    ) -> tuple[Floats, Floats]:
        """The coefficients and their covariance under independent normal priors."""
        weights = np.maximum(1 / variance, (self.ranges / VAGUE) ** 2)
        covariance = np.linalg.inv(self.precision + _diagonal(weights))
        return np.einsum("sij,sj->si", covariance, self.score + weights * mean), covariance

    def alone(self) -> tuple[Floats, Floats]:
        """Each series' own estimates and their variances, infinite where its rows say nothing."""
        mean, covariance = self.posterior()
        variances = np.einsum("sii->si", covariance)
        return mean, np.where(variances * (self.ranges / VAGUE) ** 2 < 0.1, variances, np.inf)


def select(evidence: Evidence, significance: Floats) -> Ints:
    """Forward selection. Terms of `significance` 1 come first, whatever they show."""
    precision = evidence.precision + _diagonal((evidence.ranges / VAGUE) ** 2)
    score, chosen = evidence.score.copy(), np.zeros(len(significance), dtype=bool)
    while not chosen.all():
        if (required := (significance == 1) & ~chosen).any():
            term = int(np.argmax(required))
        else:
            own = np.einsum("sii->si", precision)
            informative = (own > 10 * (evidence.ranges / VAGUE) ** 2) & ~chosen
            variances = np.divide(1, own, out=np.full_like(own, np.inf), where=informative)
            estimates = np.where(informative, score, 0) / np.where(informative, own, 1)
            passing = p_values(estimates, variances) < significance
            if not passing.any():
                break
            term = int(np.argmax(passing * (estimates**2 / variances).sum(axis=0)))
        # Sweep the term out, which leaves the likelihood of the others given that it is fitted.
        shares = precision[:, :, term] / precision[:, term, term, None]
        score -= shares * score[:, term, None]
        precision = precision - shares[:, :, None] * precision[:, None, term]
        chosen[term] = True
    return np.flatnonzero(chosen)


def p_values(estimates: Floats, variances: Floats) -> Floats:
    """By term, against no effect in any series: whether they share one, or each has its own."""
    counts, weights = np.isfinite(variances).sum(axis=0), 1 / variances
    separate = chdtrc(np.maximum(counts, 1), (weights * estimates**2).sum(axis=0))
    shared = chdtrc(
        1, (weights * estimates).sum(axis=0) ** 2 / np.maximum(weights.sum(axis=0), 1e-300)
    )
    # Heavy tails inflate a sum of many squares, so that test has the smaller share of the risk.
    return np.where(counts > 1, np.minimum(1.1 * shared, 10 * separate), shared)


def group_p_value(evidence: Evidence, terms: Bools) -> float:
    """Against no effect of any of `terms`: whether one has much, or Wald's test of them all."""
    mean, covariance = evidence.posterior()
    estimates, variances = evidence.alone()
    each = p_values(estimates[:, terms], variances[:, terms])
    if len(each) == 1:
        return float(each[0])
    weighed = np.linalg.solve(covariance[:, terms][:, :, terms], mean[:, terms, None])[..., 0]
    freedom = max(np.isfinite(variances[:, terms]).sum(), 1)
    return float(min(each.min() * len(each), chdtrc(freedom, (mean[:, terms] * weighed).sum())))


def pooled(evidence: Evidence, alike: Bools) -> tuple[Floats, Floats]:
    """The posterior where each term's effect varies among the series around a common one.

    A lone series has none to borrow from. There the terms that are `alike` lend to each other.
    """
    estimates, variances = evidence.alone()
    if len(estimates) > 1:
        mean, variance = random_effects(estimates, variances)
        known = np.isfinite(variance) & alike
        unseen = alike & ~known
        if unseen.any() and known.sum() > 1:
            mean[unseen], variance[unseen] = random_effects(
                mean[known, None], variance[known, None]
            )
        # One series' estimate must not serve as its own prior.
        only = np.isfinite(variances) & (np.isfinite(variances).sum(axis=0) == 1)
        return evidence.posterior(np.where(only, 0, mean), np.where(only, np.inf, variance))
    mean, variance = random_effects(estimates.T[alike], variances.T[alike])
    lends = alike & (np.isfinite(variances[0, alike]).sum() > 2)
    return evidence.posterior(np.where(lends, mean, 0), np.where(lends, variance, np.inf))


def random_effects(estimates: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """The mean and variance of one more member's effect, from `(members, terms)`.

    The spread among members is DerSimonian and Laird's estimate.
    """
    weights, counts = 1 / variances, np.isfinite(variances).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        total = weights.sum(axis=0)
        common = (weights * estimates).sum(axis=0) / total
        excess = (weights * (estimates - common) ** 2).sum(axis=0) - (counts - 1)
        spread = np.where(counts > 1, excess / (total - (weights**2).sum(axis=0) / total), 0)
        spread = np.fmax(spread, (LEAST_SPREAD * common) ** 2)
        weights = 1 / (variances + spread)
        mean = (weights * estimates).sum(axis=0) / weights.sum(axis=0)
        variance = spread + 1 / weights.sum(axis=0)
    return np.where(counts > 0, mean, 0), np.where(counts > 0, variance, np.inf)


def _diagonal(values: Floats) -> Floats:
    return values[:, :, None] * np.eye(values.shape[1])
