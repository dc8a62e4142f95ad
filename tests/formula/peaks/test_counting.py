import numpy as np
import pytest
from scipy import stats
from scipy.special import voigt_profile

from curvefit import fit
from curvefit.errors import DataError, FormulaError

X = np.linspace(0, 20, 300)
# Each has an area of 1, and is about 0.7 wide.
SHAPES = {
    "gaussian": lambda u: stats.norm.pdf(u, 0, 0.3),
    "lorentzian": lambda u: stats.cauchy.pdf(u, 0, 0.35),
    "voigt": lambda u: voigt_profile(u, 0.2, 0.2),
    "pseudo_voigt": lambda u: (stats.norm.pdf(u, 0, 0.2973) + stats.cauchy.pdf(u, 0, 0.35)) / 2,
    "tailing_peak": lambda u: stats.exponnorm.pdf(u, 2, 0, 0.2),
}


def spectrum(areas, shape="gaussian", seed=0):
    """`areas` by centre, on a line."""
    peaks = sum(area * SHAPES[shape](X - center) for center, area in areas.items())
    return peaks + np.random.default_rng(seed).normal(1 + 0.05 * X, 0.01)


def numbered(result, name):
    known = result.parameters | result.derived
    return [known[f"{name}{n}"].value for n in range(1, 60) if f"{name}{n}" in known]


@pytest.mark.parametrize("shape", SHAPES)
def test_peaks_are_counted_numbered_from_the_left_and_measured(shape):
    result = fit(X, spectrum({15: 4, 4: 1, 9: 2}, shape), f"peaks({shape}) + line")
    u = np.linspace(-2, 2, 4001)
    top = SHAPES[shape](u).max()
    fwhm = np.ptp(u[SHAPES[shape](u) > top / 2])
    assert numbered(result, "center") == pytest.approx([4, 9, 15], abs=0.02)
    assert numbered(result, "area") == pytest.approx([1, 2, 4], rel=0.03)
    assert numbered(result, "height") == pytest.approx([top, 2 * top, 4 * top], rel=0.02)
    assert numbered(result, "fwhm") == pytest.approx([fwhm] * 3, rel=0.02)


def test_a_shoulder_with_no_top_of_its_own_is_a_peak():
    result = fit(X, spectrum({9: 2, 9.6: 0.8}), "peaks(gaussian) + line")
    assert numbered(result, "center") == pytest.approx([9, 9.6], abs=0.03)


@pytest.mark.parametrize("seed", range(8))
def test_noise_has_no_peak(seed):
    y = spectrum({}, seed=seed)
    result = fit(X, y, f"peaks({list(SHAPES)[seed % 4]}) + line")
    assert [one.value for one in result.parameters.values()] == pytest.approx(np.polyfit(X, y, 1))
    assert any("No peak stands out" in text for text in result.warnings)


def test_dips_are_counted_too():
    result = fit(X, spectrum({6: -0.5, 12: -0.2}), "peaks(gaussian) + line")
    assert numbered(result, "area") == pytest.approx([-0.5, -0.2], rel=0.05)


def test_a_spike_of_one_row_is_no_peak():
    y = spectrum({6: 1}) + 0.5 * (np.arange(len(X)) == 200)
    assert numbered(fit(X, y, "peaks(gaussian) + line"), "center") == pytest.approx([6], abs=0.02)


def test_a_wrong_shape_is_not_mended_with_more_peaks():
    result = fit(X, spectrum({6: 3, 14: 2}, "voigt"), "peaks(gaussian) + line")
    assert numbered(result, "center") == pytest.approx([6, 14], abs=0.02)
    assert any("pattern" in text for text in result.warnings)


def test_a_towering_peak_of_counts_is_kept_though_its_shape_is_wrong():
    curve = 40 + 5e4 * SHAPES["gaussian"](2 * X - 12) + 4e3 * SHAPES["gaussian"](2 * X - 28)
    result = fit(X, np.random.default_rng(0).poisson(curve), "peaks(lorentzian) + line")
    assert numbered(result, "center") == pytest.approx([6, 14], abs=0.02)


def test_a_broad_peak_is_kept_under_a_sharp_one():
    y = spectrum({10: 1}) + stats.norm.pdf(X, 10.2, 2.5) * 5
    areas = numbered(fit(X, y, "peaks(gaussian) + line"), "area")
    assert sorted(areas) == pytest.approx([1, 5], rel=0.03)


def test_a_voigt_that_is_all_lorentzian_still_has_errors_for_its_width_and_height():
    y = spectrum({10: 2}, "lorentzian") + 0.1 * stats.cauchy.pdf(X, 10, 0.1)
    voigt, lorentzian = (
        fit(X, y, "voigt + line", bounds={"sigma": (0, None)}),
        fit(X, y, "lorentzian + line"),
    )
    for name in ("fwhm", "height"):
        assert voigt.derived[name].stderr == pytest.approx(lorentzian.derived[name].stderr, 0.01)
    assert any("pure Gaussian or Lorentzian" in text for text in voigt.warnings)


def test_a_comb_of_equal_peaks_is_not_taken_for_noise():
    centers = np.linspace(1.5, 18.5, 10)
    result = fit(X, spectrum(dict.fromkeys(centers, 0.3)), "peaks(gaussian) + line")
    assert numbered(result, "center") == pytest.approx(centers, abs=0.03)


def test_the_bumps_of_smoothed_noise_are_no_peaks():
    noise = np.convolve(np.random.default_rng(0).normal(0, 0.02, 304), np.ones(5) / 5, "valid")
    result = fit(X, SHAPES["gaussian"](X - 8) + noise, "peaks(gaussian) + line")
    assert numbered(result, "center") == pytest.approx([8], abs=0.02)


def test_half_a_peak_at_the_edge_is_named_as_perhaps_background():
    result = fit(X, spectrum({0.1: 1, 9: 2}), "peaks(gaussian) + line")
    assert any("cut off by the edge: peak 1." in text for text in result.warnings)


def test_the_count_does_not_depend_on_units_or_the_order_of_rows():
    y = spectrum({4: 1, 9: 2})
    result = fit(1e-6 * (X[::-1] + 500), 1e9 * y[::-1], "peaks(gaussian) + line")
    assert numbered(result, "center") == pytest.approx([504e-6, 509e-6], abs=2e-8)


def test_counting_needs_rows_and_its_own_names():
    with pytest.raises(DataError, match="needs 7 values of x"):
        fit(X[:5], X[:5] ** 2, "peaks(gaussian)")
    with pytest.raises(FormulaError, match="needs the name sigma1"):
        fit(X, spectrum({4: 1}), "peaks(gaussian) + sigma1*x")


def test_rock_salt_has_its_known_reflections(shared_data):
    x, y = np.loadtxt(shared_data / "instruments" / "nacl01.dat").T
    sizes = fit(x, y, "gaussian", range=(23, 26)).derived
    assert (sizes["fwhm"].value, sizes["fwhm"].stderr) == pytest.approx((0.27411, 39e-5), abs=5e-6)
    assert (sizes["area"].value, sizes["area"].stderr) == pytest.approx((19349, 26), abs=0.5)
    # Bragg's law for a face-centred cube, from the place of its (200) reflection.
    orders = np.sqrt(np.array([3, 4, 8, 11, 12, 16]) / 4)
    angles = 2 * np.degrees(np.arcsin(orders * np.sin(np.radians(24.72 / 2))))
    found = numbered(fit(x, y, "peaks(voigt) + line"), "center")
    assert found == pytest.approx(angles, rel=0.03)


@pytest.mark.parametrize("noise", ["normal", "poisson"])
def test_the_noise_of_tall_counts_in_a_short_spectrum_is_no_further_peak(noise):
    x = np.linspace(0, 10, 80)
    rate = 5 + 200 * np.exp(-((x - 3) ** 2) / 0.3) + 90 * np.exp(-((x - 7) ** 2) / 0.5)
    y = np.random.default_rng(1).poisson(rate)
    found = fit(x, y, "peaks(gaussian) + line", noise=noise).parameters
    centres = [one.value for name, one in found.items() if name.startswith("center")]
    assert centres == pytest.approx([3, 7], abs=0.1)


def test_a_peak_that_tails_to_the_left_is_one_peak():
    y = spectrum({13: 1}, "tailing_peak") + stats.exponnorm.pdf(6 - X, 3, 0, 0.2)
    result = fit(X, y, "peaks(tailing_peak) + line")
    assert numbered(result, "tau") == pytest.approx([-0.6, 0.4], rel=0.05)


def test_peaks_that_mend_a_bent_baseline_stay_in_sight_and_are_named():
    result = fit(X, spectrum({6: 1}) + 0.002 * (X - 10) ** 2, "peaks(gaussian) + line")
    assert result.converged and all(-1 <= x <= 21 for x in numbered(result, "center"))
    assert any(area == pytest.approx(1, rel=0.02) for area in numbered(result, "area"))
    assert any("Perhaps background" in text for text in result.warnings)
