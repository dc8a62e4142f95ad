import numpy as np
import pytest

from curvefit import fit, plot

DOSES = np.geomspace(1e-9, 1e-4, 11)


@pytest.mark.parametrize(
    ("x", "scale"),
    [(DOSES, "log"), (np.append(0, DOSES), "symlog"), (np.arange(500.0), "linear")],
)
def test_x_that_is_spaced_by_ratios_is_drawn_so(tmp_path, x, scale):
    run = fit(x, 2 * x, "a*x", out=tmp_path / "run").run
    assert {ax.get_xscale() for ax in plot(run).axes} == {scale}
