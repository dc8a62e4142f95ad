"""The count of `peaks(...)`."""

from curvefit.formula.peaks.counting import fit_peaks

__all__ = ["fit_peaks"]
