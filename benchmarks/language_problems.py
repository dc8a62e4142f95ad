"""The problems of language.py: seeded families and spectra, and rate equations solved by scipy."""

from dataclasses import dataclass

import numpy as np
from formula_problems import Case, Dice
from scipy import integrate, special, stats

from curvefit.formula.language.expansion import expand
from curvefit.formula.language.parser import parse

# Each with a function of the dice that gives its parameters, in order of first use.
FAMILIES = {
    "dose_response": lambda d: (d.height() / 10, d.height(), d.width(0.003, 0.1), d.log(0.6, 4)),
    "dose_response5": lambda d: (
        d.height() / 10, d.height(), d.width(0.003, 0.05), d.log(0.8, 3), d.log(0.4, 2.5)),
    "michaelis_menten": lambda d: (d.height(), d.width(0.01, 1)),
    "biexponential": lambda d: (d.height(), d.width(0.02, 0.06), d.height(), d.width(0.2, 0.8)),
    "stretched_exponential": lambda d: (d.signed(), d.width(), d.log(0.4, 2), d.signed()),
    "gompertz": lambda d: (d.height(), 1 / d.width(0.03, 0.2), d.place(0.2, 0.6)),
    "weibull": lambda d: (d.height(), d.width(0.1, 0.6), d.log(0.6, 6)),
    "arrhenius": lambda d: (d.height(), 8.314 * 300 * d.log(5, 60)),
    "pseudo_voigt": lambda d: (
        d.signed() * d.span, d.place(), d.width(0.04, 0.2), d.rng.random(), d.signed()),
    "tailing_peak": lambda d: (
        d.height() * d.span, d.place(0.2, 0.6), d.width(0.02, 0.05), d.width(0.02, 0.15),
        d.signed()),
    "broken_line": lambda d: (
        d.signed(), (s := d.signed() / d.span), d.place(), s * d.rng.uniform(-2, 0.3)),
    "exponential*sine": lambda d: (
        d.height(), d.width(0.15, 1), d.frequency(), d.phase(), d.signed()),
    "gaussian*sine": lambda d: (
        d.height(), d.place(0.3, 0.7), d.width(0.08, 0.2), d.log(5, 10) / d.span, d.phase(),
        d.signed()),
    "logistic*line": lambda d: (
        d.place(0.3, 0.7), d.width(0.01, 0.06), d.signed() / d.span / 3, d.height(), d.signed()),
}  # fmt: skip


def family_case(name: str, seed: int) -> Case:
    """x spans 1e-9 to 1e6, and y 1e-9 to 1e9. Noise is 0.1% to 5% of the curve's range."""
    rng = np.random.default_rng([seed, *name.encode()])
    span, rows = 10 ** rng.uniform(-9, 6), int(10 ** rng.uniform(1.7, 2.5))
    x = span * (np.linspace(0, 1, rows) if rng.random() < 0.6 else np.sort(rng.random(rows)))
    if name.startswith("dose"):  # A control and nine dilutions, in triplicate.
        x = np.repeat(np.append(0, span * np.geomspace(1e-4, 1, 9)), 3)
    elif name == "arrhenius":
        x = np.linspace(280, 340, 13)
    formula = expand(parse(name), {"x": x})
    names = [one for one in formula.tree.names if one != "x"]
    dice = Dice(rng, 0.0, span, 10 ** rng.uniform(-9, 9), rows)
    truth = dict(zip(names, map(float, FAMILIES[name](dice)), strict=True))
    curve = Case(name, formula.text, {"x": x}, x, truth, 0).curve(truth)
    noise = rng.normal(0, np.ptp(curve) * 10 ** rng.uniform(-3, -1.3), len(x))
    return Case(name, formula.text, {"x": x}, curve + noise, truth, float(noise @ noise))


SHAPES = {
    "gaussian": lambda u: np.exp(-4 * np.log(2) * u**2),
    "lorentzian": lambda u: 1 / (1 + 4 * u**2),
    "voigt": lambda u: special.voigt_profile(u, 0.3, 0.24) / special.voigt_profile(0, 0.3, 0.24),
    "pseudo_voigt": lambda u: (
        0.5 * stats.cauchy.pdf(u, 0, 0.5) + 0.5 * stats.norm.pdf(u, 0, 0.4247)
    ),
}


@dataclass(frozen=True)
class Spectrum:
    formula: str
    x: np.ndarray
    y: np.ndarray
    centers: np.ndarray
    widths: np.ndarray


def spectrum(seed, count=None, shoulder=False, noise="even", hump=False, misnamed=False):
    """Up to 8 peaks on a line, with the weakest 8 to 200 times the noise, in any units.

    A `shoulder` is 0.7 to 0.9 widths from its neighbour, and 30% to 60% as high. A `hump` is a
    broad peak under the others. A `misnamed` spectrum is fitted with another shape.
    """
    rng = np.random.default_rng(seed)
    name, rows = list(SHAPES)[seed % len(SHAPES)], int(rng.integers(300, 900))
    count = int(rng.integers(1, 9)) if count is None else count
    u = np.linspace(0, 1, rows)
    centers = 0.05 + 0.9 * (np.arange(count) + rng.uniform(0.25, 0.75, count)) / max(count, 1)
    widths = rng.uniform(0.015, 0.04, count)
    heights = 10 ** rng.uniform(0, 1, count)
    if shoulder:
        centers = np.append(centers, centers[0] + widths[0] * rng.uniform(0.7, 0.9))
        widths, heights = (
            np.append(widths, widths[0]),
            np.append(heights, heights[0] * rng.uniform(0.3, 0.6)),
        )
    if hump:
        centers, widths = np.append(centers, rng.uniform(0.4, 0.6)), np.append(widths, 0.3)
        heights = np.append(heights, heights.max() * rng.uniform(0.3, 1))
    peaks = zip(centers, widths, heights, strict=True)
    curve = 1 + rng.uniform(-0.5, 1) * u + sum(h * SHAPES[name]((u - c) / w) for c, w, h in peaks)
    sigma = heights.min(initial=1) / 10 ** rng.uniform(1.7 if shoulder else 0.9, 2.3)
    errors = rng.normal(size=rows + 4)
    errors = (
        np.convolve(errors, np.ones(5) / 5**0.5, "valid") if noise == "smoothed" else errors[4:]
    )
    y = rng.poisson(curve / sigma**2) if noise == "counts" else curve + sigma * errors
    origin, span, size = (
        10 ** rng.uniform(-1, 1),
        10 ** rng.uniform(-6, 4),
        10 ** rng.uniform(-6, 6),
    )
    order = np.argsort(centers)
    x, centers = (span * (origin + one) for one in (u, centers[order]))
    asked = list(SHAPES)[(seed + misnamed) % len(SHAPES)]
    return Spectrum(f"peaks({asked}) + line", x, size * y, centers, span * widths[order])


@dataclass(frozen=True)
class Kinetics:
    """`rates(states, *parameters)` and `start(*parameters)` say in Python what `formula` says."""

    formula: str
    truth: dict
    rates: object
    start: object
    x: np.ndarray
    observed: int
    noise: float = 0.02

    def curve(self, values):
        solved = integrate.solve_ivp(
            lambda _, states: self.rates(states, *values),
            (0, self.x[-1]),
            self.start(*values),
            "LSODA",
            self.x,
            rtol=1e-10,
            atol=1e-13,
        )
        return solved.y[self.observed]

    def sample(self, seed, spread=0.0):
        """The parameters, each moved by up to `spread` decades, their curve, and noisy points."""
        rng = np.random.default_rng(seed)
        truth = {name: v * 10 ** rng.uniform(-spread, spread) for name, v in self.truth.items()}
        curve = self.curve(truth.values())
        return truth, curve, rng.normal(curve, self.noise * np.ptp(curve))


KINETICS = {
    "epidemic": Kinetics(
        "dS/dx = -b*S*I/1000; dI/dx = b*S*I/1000 - g*I; S(0) = 997; I(0) = 3; y = I",
        {"b": 0.5, "g": 0.12},
        lambda s, b, g: [-b * s[0] * s[1] / 1000, b * s[0] * s[1] / 1000 - g * s[1]],
        lambda *_: [997, 3],
        np.arange(60.0),
        1,
    ),
    "epidemic with incubation": Kinetics(
        "dS/dt = -b*S*I; dE/dt = b*S*I - a*E; dI/dt = a*E - g*I; "
        "S(0) = 1e6; E(0) = 0; I(0) = I0; y = I",
        {"b": 8e-7, "a": 0.3, "g": 0.1, "I0": 200.0},
        lambda s, b, a, g, _: [-b * s[0] * s[2], b * s[0] * s[2] - a * s[1], a * s[1] - g * s[2]],
        lambda *p: [1e6, 0, p[3]],
        np.arange(100.0),
        2,
        0.005,
    ),
    "enzyme": Kinetics(
        "dS/dx = -Vm*S/(K + S); S(0) = S0; y = S",
        {"Vm": 2e-8, "K": 3e-6, "S0": 1e-5},
        lambda s, vm, k, _: [-vm * s[0] / (k + s[0])],
        lambda *p: [p[2]],
        np.linspace(0, 1200, 40),
        0,
        0.01,
    ),
    "logistic growth": Kinetics(
        "dN/dx = r*N*(1 - N/K); N(0) = N0",
        {"r": 0.6, "K": 2e9, "N0": 2e7},
        lambda s, r, k, _: [r * s[0] * (1 - s[0] / k)],
        lambda *p: [p[2]],
        np.linspace(0, 20, 30),
        0,
    ),
    "absorption and two compartments": Kinetics(
        "dG/dx = -ka*G; dC/dx = ka*G - (ke + k12)*C + k21*P; dP/dx = k12*C - k21*P; "
        "G(0) = D; C(0) = 0; P(0) = 0; y = C",
        {"ka": 3.0, "ke": 0.3, "k12": 0.5, "k21": 0.2, "D": 50.0},
        lambda s, ka, ke, k12, k21, _: [
            -ka * s[0],
            ka * s[0] - (ke + k12) * s[1] + k21 * s[2],
            k12 * s[1] - k21 * s[2],
        ],
        lambda *p: [p[4], 0, 0],
        np.geomspace(0.05, 36, 30),
        1,
        0.01,
    ),
    "predator and prey": Kinetics(
        "dH/dx = a*H - b*H*L; dL/dx = d*H*L - c*L; H(0) = H0; L(0) = 4; y = H",
        {"a": 0.55, "b": 0.028, "d": 0.026, "c": 0.84, "H0": 30.0},
        lambda s, a, b, d, c, _: [a * s[0] - b * s[0] * s[1], d * s[0] * s[1] - c * s[1]],
        lambda *p: [p[4], 4],
        np.linspace(0, 30, 61),
        0,
    ),
    "damped oscillator": Kinetics(
        "dq/dx = v; dv/dx = -k*q - c*v; q(0) = q0; v(0) = v0; y = q",
        {"k": 40.0, "c": 0.5, "q0": 1.0, "v0": -3.0},
        lambda s, k, c, *_: [s[1], -k * s[0] - c * s[1]],
        lambda *p: p[2:],
        np.linspace(0, 6, 120),
        0,
    ),
    "Robertson, stiff": Kinetics(
        "dA/dx = -k1*A + k3*B*C; dB/dx = k1*A - k2*B^2 - k3*B*C; dC/dx = k2*B^2; "
        "A(0) = 1; B(0) = 0; C(0) = 0; y = B",
        {"k1": 0.04, "k3": 1e4, "k2": 3e7},
        lambda s, k1, k3, k2: [
            -k1 * s[0] + k3 * s[1] * s[2],
            k1 * s[0] - k2 * s[1] ** 2 - k3 * s[1] * s[2],
            k2 * s[1] ** 2,
        ],
        lambda *_: [1, 0, 0],
        np.geomspace(1e-4, 1e4, 40),
        1,
    ),
}
