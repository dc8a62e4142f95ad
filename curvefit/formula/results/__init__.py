"""A formula's fit as a run holds it: the figures, the curves and the points."""

from curvefit.formula.results.curve import Bands, Curve, StoredFit
from curvefit.formula.results.points import Clock, Labels, Noise, Points, stacked
from curvefit.formula.results.record import (
    Discovery,
    Fit,
    FitRecord,
    Found,
    FTest,
    Parameter,
    RankedFamily,
    Rival,
    Sharing,
)

__all__ = [
    "Bands",
    "Clock",
    "Curve",
    "Discovery",
    "FTest",
    "Fit",
    "FitRecord",
    "Found",
    "Labels",
    "Noise",
    "Parameter",
    "Points",
    "RankedFamily",
    "Rival",
    "Sharing",
    "StoredFit",
    "stacked",
]
