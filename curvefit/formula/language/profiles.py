"""Peak shapes of unit area, as functions of the distance `u` from the centre, and their sizes.

A gradient is the value, and its derivatives by each argument. A width's sign is ignored.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermeval
from scipy import special

Gradient = tuple[Any, tuple[Any, Any, Any]]
ROOT_2, ROOT_PI, LOG_16 = np.sqrt(2), np.sqrt(np.pi), np.log(16)
# Past this size of z, the derivatives of Faddeeva's w(z) lose more digits than its series leaves.
FAR_TAIL = 100
# Below this τ/σ, three divisions by τ lose more digits than a series of so many terms leaves.
SLIGHT_TAIL, SLIGHT_TERMS = 0.005, 6
# exp(-this) is near the smallest number that float64 holds.
VANISHING = 700


def voigt(u: Any, sigma: Any, gamma: Any) -> Any:
    return special.voigt_profile(u, abs(sigma), abs(gamma))


def voigt_gradient(u: Any, sigma: Any, gamma: Any) -> Gradient:
    """The profile is the real part of w(z)/(σ√2π), where z = (u + iγ)/σ√2 and w' = 2i/√π - 2zw."""
    place = u + 1j * abs(gamma)
    z = place / (abs(sigma) * ROOT_2)
    w = special.wofz(z)
    value = w.real / (abs(sigma) * ROOT_2 * ROOT_PI)
    slope = (1j / ROOT_PI - z * w) / (sigma**2 * ROOT_PI)
    by_sigma = -(value + (place * slope).real) / sigma
    if (far := ~(abs(z) < FAR_TAIL)).any():
        inverse = 1 / place
        ratio, first = (sigma * inverse) ** 2, 1j / np.pi * inverse
        value = np.where(sigma == 0, first.real, value)
        slope = np.where(far, -first * inverse * (1 + ratio * (3 + 15 * ratio)), slope)
        by_sigma = np.where(far, (first * inverse**2 * (2 + 12 * ratio)).real * sigma, by_sigma)
    return value, (slope.real, by_sigma, slope.imag * np.where(gamma < 0, 1, -1))


def pseudo_voigt(u: Any, fwhm: Any, fraction: Any) -> Any:
    """A Lorentzian with this `fraction` of the area, and a Gaussian of the same width."""
    lorentzian, gaussian = _equally_wide(u, fwhm)
    return gaussian + fraction * (lorentzian - gaussian)


def pseudo_voigt_gradient(u: Any, fwhm: Any, fraction: Any) -> Gradient:
    lorentzian, gaussian = _equally_wide(u, fwhm)
    value = gaussian + fraction * (lorentzian - gaussian)
    falls = fraction * lorentzian * 8 / (fwhm**2 + 4 * u**2)
    by_u = -u * (falls + (1 - fraction) * gaussian * 2 * LOG_16 / fwhm**2)
    return value, (by_u, -(value + u * by_u) / fwhm, lorentzian - gaussian)


def _equally_wide(u: Any, fwhm: Any) -> tuple[Any, Any]:
    square = (u / fwhm) ** 2
    gaussian = np.sqrt(LOG_16 / np.pi) / abs(fwhm) * _falling(LOG_16 * square)
    return 2 / (np.pi * abs(fwhm)) / (1 + 4 * square), gaussian


def exgauss(u: Any, sigma: Any, tau: Any) -> Any:
    """A Gaussian convolved with a decay. It tails to the right, or with tau below 0 to the left."""
    along, ratio = u * np.sign(tau) / abs(sigma), abs(sigma / tau)
    z, bell = np.asarray((ratio - along) / ROOT_2), _falling(along**2 / 2)
    # Past the top, erfcx(z) = 2 exp(z²) - erfcx(-z) keeps it from overflowing.
    near, front = np.broadcast_to(bell != 0, z.shape), np.zeros(z.shape)
    front[near] = special.erfcx(abs(z[near]))
    tail = 2 * _falling(np.where(z < 0, ratio * (along - ratio / 2), np.inf))
    return (tail + np.copysign(bell * front, z)) / (2 * abs(tau))


def _falling(power: Any) -> Any:
    """exp(-power). Most rows of a spectrum lie where it underflows, which is slow."""
    return np.exp(-power, out=np.zeros(np.shape(power)), where=~np.greater(power, VANISHING))


def exgauss_gradient(u: Any, sigma: Any, tau: Any) -> Gradient:
    """It obeys τf' + f = the Gaussian, and the heat equation in σ, and scales as 1/length."""
    value = exgauss(u, sigma, tau)
    gaussian = _falling((u / sigma) ** 2 / 2) / (abs(sigma) * ROOT_2 * ROOT_PI)
    by_u = (gaussian - value) / tau
    by_sigma = -(u * gaussian / sigma + sigma * by_u) / tau
    slopes = (by_u, by_sigma, -(value + u * by_u + sigma * by_sigma) / tau)
    if np.any(slight := abs(tau) < SLIGHT_TAIL * abs(sigma)):
        # The Gaussian times Σ (τ/σ)ⁿ Heₙ(u/σ), whose derivatives only shift the coefficients.
        powers = [(tau / sigma) ** n for n in range(SLIGHT_TERMS)]
        rows = (
            [0, *(-one for one in powers)],
            [0, 0, *powers],
            [0, *(n * one for n, one in enumerate(powers, 1))],
        )
        series = (hermeval(u / sigma, np.broadcast_arrays(*row), tensor=False) for row in rows)
        by_u, by_sigma, by_tau = (
            np.where(slight, gaussian / sigma * new, old)
            for new, old in zip(series, slopes, strict=True)
        )
        return value, (by_u, by_sigma, by_tau)
    return value, slopes


@np.vectorize
def voigt_fwhm(sigma: float, gamma: float) -> float:
    return _fwhm(lambda u: voigt(u, sigma, gamma), 0.0, abs(sigma) + abs(gamma))


@np.vectorize
def exgauss_mode(sigma: float, tau: float) -> float:
    """Where the top lies: there the profile crosses its Gaussian."""
    ratio = abs(sigma / tau)
    along = _root(lambda v: special.erfcx((ratio - v) / ROOT_2) * ratio * ROOT_PI - ROOT_2, 0, 30)
    return float(along * abs(sigma) * np.sign(tau))


@np.vectorize
def exgauss_fwhm(sigma: float, tau: float) -> float:
    return _fwhm(lambda u: exgauss(u, sigma, tau), exgauss_mode(sigma, tau), abs(sigma) + abs(tau))


def _fwhm(profile: Callable[[Any], Any], mode: float, reach: float) -> float:
    top = profile(mode)
    left, right = (
        _root(lambda v: profile(mode + v * reach) / top - 0.5, 0, end) for end in (-3, 3)
    )
    return (right - left) * reach


def _root(function: Callable[[float], Any], low: float, high: float) -> float:
    # Few fits get here, and scipy.optimize takes longer to import than most take.
    from scipy.optimize import brentq

    try:
        return float(brentq(function, low, high, xtol=1e-15))
    except ValueError:  # A width of zero, or none.
        return np.nan
