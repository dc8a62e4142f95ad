"""Named curves, which a formula may add and multiply: `gaussian + gaussian + line`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

SPLINE = "spline"
DEFAULT_DEGREE, MAX_DEGREE = 2, 20


@dataclass(frozen=True)
class Family:
    """`curve` and `derived` are formulas. In `curve`, `t` is x, counted from its first value
    where that is far from zero."""

    curve: str
    derived: Mapping[str, str] = field(default_factory=dict)
    scale: str | None = None
    """The parameter that multiplies the whole curve. A product needs only one of them."""
    offset: bool = True
    """Whether it is given a constant term when it stands with nothing but its like."""
    falling: "Family | None" = None
    """Its form for data that falls, in which the parameters keep their meanings and signs."""
    peak: bool = False
    word: Literal["reserved", "shared", "borrowed", "everyday"] = "borrowed"
    """How far its name may also be a parameter's, which `recognition.py` spells out."""
    rare: bool = False
    """A ranking tries it only where the other families leave a misfit."""


def polynomial(degree: int) -> Family:
    terms = ["c0", "c1*t", *(f"c{n}*t^{n}" for n in range(2, degree + 1))]
    return Family(" + ".join(terms), offset=False, word="reserved")


def _dose_response(ratio: str) -> str:
    return f"bottom + (top - bottom)/(1 + ({ratio})^slope)"


def _halving(tau: str, suffix: str = "") -> dict[str, str]:
    # The roots leave a half-life undefined for growth, and a doubling time for decay.
    return {
        f"half_life{suffix}": f"log(2)*sqrt({tau})^2",
        f"doubling_time{suffix}": f"log(2)*sqrt(-{tau})^2",
    }


FAMILIES = {
    "constant": Family("offset", offset=False, word="everyday"),
    "line": Family("slope*x + intercept", offset=False, word="everyday"),
    "polynomial": polynomial(DEFAULT_DEGREE),
    "broken_line": Family(
        "level + slope1*min(x - knee, 0) + slope2*max(x - knee, 0)",
        offset=False,
        word="shared",
        rare=True,
    ),
    "power": Family("amplitude*x^exponent", scale="amplitude", word="everyday"),
    "exponential": Family("amplitude*exp(-t/tau)", _halving("tau"), "amplitude", word="reserved"),
    "biexponential": Family(
        "amplitude1*exp(-t/tau1) + amplitude2*exp(-t/tau2)",
        _halving("tau1", "1") | _halving("tau2", "2"),
        offset=False,
        word="shared",
        rare=True,
    ),
    "stretched_exponential": Family(
        "amplitude*exp(-(t/tau)^beta)",
        {"half_life": "tau*log(2)^(1/beta)", "mean_lifetime": "tau*gamma(1 + 1/beta)"},
        "amplitude",
        word="shared",
        rare=True,
    ),
    "arrhenius": Family(
        "prefactor*exp(-energy/(8.314462618*x))", scale="prefactor", offset=False, rare=True
    ),
    "logistic": Family(
        "amplitude/(1 + exp(-(x - center)/width))", scale="amplitude", word="reserved"
    ),
    "gompertz": Family(
        "amplitude*exp(-exp(-rate*(x - center)))",
        {"max_slope": "amplitude*rate*exp(-1)", "lag": "center - 1/rate"},
        "amplitude",
        offset=False,
        rare=True,
    ),
    "weibull": Family(
        "amplitude*(1 - exp(-(x/scale)^shape))",
        {"median": "scale*log(2)^(1/shape)"},
        "amplitude",
        offset=False,
        rare=True,
    ),
    "michaelis_menten": Family("Vmax*x/(Km + x)", scale="Vmax", offset=False, word="shared"),
    "hill": Family(
        "amplitude/(1 + (half/x)^exponent)", {"ec50": "half"}, "amplitude", word="everyday"
    ),
    "dose_response": Family(
        _dose_response("ec50/x"),
        offset=False,
        falling=Family(_dose_response("x/ec50"), offset=False),
        word="shared",
        rare=True,
    ),
    "dose_response5": Family(
        f"{_dose_response('scale/x')}^asymmetry",
        {"ec50": "scale/(2^(1/asymmetry) - 1)^(1/slope)"},
        offset=False,
        falling=Family(
            f"{_dose_response('x/scale')}^asymmetry",
            {"ec50": "scale*(2^(1/asymmetry) - 1)^(1/slope)"},
            offset=False,
        ),
        word="shared",
        rare=True,
    ),
    "gaussian": Family(
        "amplitude*exp(-((x - center)/sigma)^2/2)",
        {
            "fwhm": "sqrt(8*log(2))*abs(sigma)",
            "area": "amplitude*abs(sigma)*sqrt(2*pi)",
            "height": "amplitude",
        },
        "amplitude",
        peak=True,
        word="reserved",
    ),
    "lorentzian": Family(
        "amplitude/(1 + ((x - center)/gamma)^2)",
        {"fwhm": "2*abs(gamma)", "area": "amplitude*abs(gamma)*pi", "height": "amplitude"},
        "amplitude",
        peak=True,
        word="reserved",
    ),
    "voigt": Family(
        "area*voigt(x - center, sigma, gamma)",
        {
            "fwhm": "voigt_fwhm(sigma, gamma)",
            "area": "area",
            "height": "area*voigt(0, sigma, gamma)",
        },
        "area",
        peak=True,
        word="reserved",
    ),
    "pseudo_voigt": Family(
        "area*pseudo_voigt(x - center, fwhm, fraction)",
        {"area": "area", "height": "area*pseudo_voigt(0, fwhm, fraction)"},
        "area",
        peak=True,
        word="shared",
        rare=True,
    ),
    "tailing_peak": Family(
        "area*exgauss(x - center, sigma, tau)",
        {
            "fwhm": "exgauss_fwhm(sigma, tau)",
            "area": "area",
            "height": "area*exgauss(exgauss_mode(sigma, tau), sigma, tau)",
            "apex": "center + exgauss_mode(sigma, tau)",
        },
        "area",
        peak=True,
        word="shared",
        rare=True,
    ),
    "sine": Family("amplitude*sin(2*pi*frequency*t + phase)", scale="amplitude", word="reserved"),
    "damped_sine": Family(
        "amplitude*exp(-t/tau)*sin(2*pi*frequency*t + phase)",
        _halving("tau"),
        "amplitude",
        word="reserved",
    ),
}
PEAK_SHAPES = tuple(name for name, family in FAMILIES.items() if family.peak)
CALLABLE = (*FAMILIES, "peaks")
