"""The problems of formulas.py: NIST's, read from their files, and seeded random ones."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from curvefit.formula.language.expression import evaluate
from curvefit.formula.language.parser import parse

PI = np.pi


@dataclass(frozen=True)
class Case:
    name: str
    formula: str
    columns: dict
    y: np.ndarray
    truth: dict
    rss: float
    """Certified, or else that of the true parameters."""
    stderr: dict = field(default_factory=dict)
    starts: tuple = ()

    @cached_property
    def parsed(self):
        return parse(self.formula)

    def curve(self, values):
        numbers = {name: np.float64(value) for name, value in values.items()}
        return evaluate(self.parsed.tree, self.columns | numbers)

    @property
    def target(self):
        return np.log(self.y) if self.parsed.transform else self.y


def nist_case(path: Path) -> Case:
    text = path.read_text()
    formula = re.search(r"^ +((?:y|log\[y\]) +=.*?)\+ +e\s", text, re.M | re.S)[1]
    rows = re.findall(r"^ +(b\d) = +(\S+) +(\S+) +(\S+) +(\S+)", text, re.M)
    first, second, truth, stderr = ({row[0]: float(row[n]) for row in rows} for n in (1, 2, 3, 4))
    y, *xs = np.loadtxt(path, skiprows=60).T
    columns = {"x": xs[0]} if len(xs) == 1 else {f"x{n}": x for n, x in enumerate(xs, 1)}
    rss = float(re.search(r"Residual Sum of Squares: +(\S+)", text)[1])
    return Case(path.stem, formula, columns, y, truth, rss, stderr, (first, second))


class Dice:
    """Random values in a problem's units: x spans `span` from `origin`, and y is near `size`."""

    def __init__(self, rng, origin, span, size, rows):
        self.rng, self.origin, self.span, self.size, self.rows = rng, origin, span, size, rows

    def log(self, low, high):
        return float(np.exp(self.rng.uniform(np.log(low), np.log(high))))

    def height(self):
        return self.size * self.log(0.4, 2.5)

    def signed(self):
        return self.height() * self.rng.choice([-1, 1])

    def place(self, low=0.15, high=0.85):
        return self.origin + self.span * self.rng.uniform(low, high)

    def width(self, low=0.03, high=0.3):
        return self.span * self.log(low, high)

    def narrow(self):
        return self.width(2 / self.rows, 8 / self.rows)

    def frequency(self):
        return self.log(2, self.rows / 4) / self.span

    def phase(self):
        return self.rng.uniform(-PI, PI)


# Each formula with a function of the dice that gives its parameters, in order of first use.
# These depend on where x starts, so it starts near zero.
FROM_ZERO = {
    "a*exp(-x/tau) + c": lambda d: (d.signed(), d.width(), d.signed()),
    "a*exp(-k*x) + b*exp(-m*x)": lambda d: (
        d.height(), 1 / d.width(0.02, 0.06), d.height(), 1 / d.width(0.2, 0.8)),
    "a*exp(-(x/tau)^beta)": lambda d: (d.height(), d.width(), d.log(0.4, 3)),
    "a*x^b + c": lambda d: (d.height() / d.span ** (b := d.log(0.3, 3)), b, d.signed()),
    "v*x/(K + x)": lambda d: (d.height(), d.width()),
    "v*x/(K + x + x^2/J)": lambda d: (d.height(), d.width(0.03, 0.1), d.width(0.2, 1)),
    "low + (high - low)/(1 + (half/x)^n)": lambda d: (
        d.height() / 10, d.height(), d.width(0.1, 0.5), d.log(0.8, 6)),
    "a*exp(-b*exp(-k*x))": lambda d: (d.height(), d.log(2, 30), 1 / d.width(0.08, 0.25)),
    "D*ka/(ka - ke)*(exp(-ke*x) - exp(-ka*x))": lambda d: (
        d.height(), 1 / d.width(0.02, 0.08), 1 / d.width(0.2, 0.6)),
    "a/x*exp(-(log(x) - mu)^2/(2*s^2))": lambda d: (
        d.height() * d.span, np.log(d.width(0.1, 0.5)), d.log(0.15, 0.8)),
    "A*exp(-E/(8.314*x))": lambda d: (d.height(), 8.314 * d.width(0.5, 5)),
    "a/(x^5*(exp(b/x) - 1))": lambda d: (d.height() * d.span**5, d.width(0.5, 2)),
    "a*exp(-x/tau)*cos(w*x + phi) + c": lambda d: (
        d.height(), d.width(0.15, 1), 2 * PI * d.frequency(), d.phase(), d.signed()),
    "a*sin(2*pi*(f*x + k*x^2) + phi)": lambda d: (
        d.height(), d.log(2, 8) / d.span, d.log(1, 6) / d.span**2, d.phase()),
    "F/sqrt((w^2 - x^2)^2 + (g*x)^2)": lambda d: (
        d.height() * d.span**2, d.width(0.2, 0.8), d.width(0.02, 0.2)),
    "(a + b*x)/(1 + c*x + d*x^2)": lambda d: (
        d.height(), d.signed() / d.width(), 1 / d.width(0.2, 1), 1 / d.width() ** 2),
    "a*exp(-x/tau) + b*exp(-((x - m)/s)^2) + c": lambda d: (
        d.height(), d.width(), d.height(), d.place(), d.width(0.02, 0.08), d.signed()),
}  # fmt: skip
# These work anywhere, so x may be epoch timestamps or a narrow range far from zero.
ANYWHERE = {
    "a*exp(-(x - mu)^2/(2*s^2)) + c": lambda d: (d.signed(), d.place(), d.narrow(), d.signed()),
    "a*g^2/((x - m)^2 + g^2) + b*x + c": lambda d: (
        d.height(), d.narrow(), d.place(), d.signed() / d.span, d.signed()),
    "a*exp(-((x - m)/s)^2) + b*exp(-((x - n)/t)^2) + c*exp(-((x - p)/u)^2)": lambda d: tuple(
        value
        for at in (0.1, 0.4, 0.65)
        for value in (d.height(), d.place(at, at + 0.2), d.width(0.02, 0.1))),
    "a*voigt(x - m, s, g) + c": lambda d: (
        d.height() * d.span, d.place(), d.width(0.02, 0.06), d.width(0.02, 0.06), d.signed()),
    "L/(1 + exp(-k*(x - x0))) + c": lambda d: (
        d.signed(), 1 / d.width(0.01, 0.1), d.place(), d.signed()),
    "a*erf((x - m)/s) + b*tanh((x - n)/t)": lambda d: (
        d.signed(), d.place(0.1, 0.4), d.width(0.02, 0.1),
        d.signed(), d.place(0.6, 0.9), d.width(0.02, 0.1)),
    "a*sin(2*pi*f*x + phi) + c": lambda d: (d.height(), d.frequency(), d.phase(), d.signed()),
    "a*sin(w*x + p) + b*sin(v*x + q)": lambda d: (
        d.height(), 2 * PI * d.frequency(), d.phase(),
        d.height(), 2 * PI * d.frequency(), d.phase()),
    "a*cos(pi*(x - x0)/T)^2": lambda d: (d.height(), d.place(), 1 / d.frequency()),
    "a*exp(-((x - m)/s)^2)*cos(w*(x - m))": lambda d: (
        d.height(), d.place(), d.width(0.08, 0.25), 2 * PI * d.log(5, 12) / d.span),
    "a*log(x - x0) + c": lambda d: (d.signed(), d.origin - d.width(0.01, 0.5), d.signed()),
    "a*sqrt(end - x)": lambda d: (d.height() / d.span**0.5, d.place(1.01, 1.5)),
    "a*(x - x0)^p": lambda d: (
        d.height() / d.span ** (p := d.log(0.3, 2.5)), d.origin - d.width(0.02, 0.3), p),
    "c + k*max(x - knee, 0)": lambda d: (d.signed(), d.signed() / d.span, d.place()),
    "a*exp(-abs(x - m)/w)": lambda d: (d.height(), d.place(), d.width(0.02, 0.2)),
}  # fmt: skip
FORMULAS = FROM_ZERO | ANYWHERE


def random_case(seed: int) -> Case:
    """The formulas take turns. x spans 1e-9 to 1e6, evenly or not; noise is 0.1% to 10%."""
    rng = np.random.default_rng(seed)
    formula = list(FORMULAS)[seed % len(FORMULAS)]
    span, rows = 10 ** rng.uniform(-9, 6), int(10 ** rng.uniform(1.7, 3.3))
    origin = span / rows
    if formula in ANYWHERE:
        epoch = (1.7e9, 10 ** rng.uniform(3, 7))
        origin, span = [(0.0, span), (span * 10 ** rng.uniform(0, 3), span), epoch][rng.integers(3)]
    steps = np.linspace(0, 1, rows) if rng.random() < 0.6 else np.sort(rng.random(rows))
    x = origin + span * steps
    dice = Dice(rng, origin, span, 10 ** rng.uniform(-9, 9), rows)
    names = [name for name in parse(formula).tree.names if name != "x"]
    truth = dict(zip(names, map(float, FORMULAS[formula](dice)), strict=True))
    curve = Case("", formula, {"x": x}, x, truth, 0).curve(truth)
    noise = rng.normal(0, np.ptp(curve) * 10 ** rng.uniform(-3, -1), rows)
    return Case(f"seed {seed}", formula, {"x": x}, curve + noise, truth, float(noise @ noise))
