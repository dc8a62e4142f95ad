import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvefit import CurvefitError, fit

X = np.arange(1.0, 9)
YS = np.random.default_rng(0).normal(np.repeat([2 * X + 1, 3 * X], 3, axis=0), 0.3)


def plate(tmp_path, header):
    path, count = tmp_path / "plate.csv", header.count(",")
    np.savetxt(path, np.c_[X, YS[:count].T], delimiter=",", header=header, comments="")
    return path


def assert_pooled(result, rows):
    found = [one.value for one in result.parameters.values()]
    assert_allclose(found, np.polyfit(np.tile(X, len(rows)), rows.ravel(), 1))
    assert result.points == rows.size and result.lack_of_fit is not None


@pytest.mark.parametrize(
    "header",
    [
        "dose,OD,OD,OD",
        "dose,Rep 1 (%),Rep 2 (%),Rep 3 (%)",
        "dose,od_rep1,od_rep2,od_rep3,Mean,SD",
    ],
)
def test_replicates_side_by_side_are_one_curve(tmp_path, header):
    result = fit(plate(tmp_path, header), "line", out=tmp_path / "run")
    assert_pooled(result, YS[:3])
    assert_pooled(fit(config=result.run / "config.yaml"), YS[:3])


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        ("dose,WT,WT,WT,KO,KO,KO", {}),
        ("dose,WT,,,KO,,", {}),
        ("dose,WT,WT,WT,KO,KO,KO", {"y": ["WT", "KO"]}),
        ("dose,WT_1,WT_2,WT_3,KO_1,KO_2,KO_3", {"replicates": 3}),
    ],
)
def test_each_group_of_replicates_is_a_curve(tmp_path, header, settings):
    result = fit(plate(tmp_path, header), "line", out=tmp_path / "run", **settings)
    for one in (result, fit(config=result.run / "config.yaml")):
        assert list(one.fits) == ["WT", "KO"]
        assert_pooled(one.fits["WT"], YS[:3])
        assert_pooled(one.fits["KO"], YS[3:])


@pytest.mark.parametrize(
    "header", ["dose,Sample 1,Sample 2", "dose,OD,", "dose,OD,,", "t,OD,t,OD", "t,A,B,SD,SD"]
)
def test_columns_that_may_be_anything_else_are_not_pooled(tmp_path, header):
    with pytest.raises(CurvefitError, match="choose"):
        fit(plate(tmp_path, header), "line")


def test_marks_that_start_again_begin_another_curve(tmp_path):
    result = fit(plate(tmp_path, "dose" + ",Rep 1,Rep 2,Rep 3" * 2), "line")
    assert_pooled(result.fits["group1"], YS[:3])
    assert_pooled(result.fits["group2"], YS[3:])


def test_columns_that_are_chosen_one_by_one_stay_curves_of_their_own(tmp_path):
    result = fit(plate(tmp_path, "dose,Rep 1,Rep 2"), "line", y=[2, 3])
    assert list(result.fits) == ["Rep 1", "Rep 2"]


@pytest.mark.parametrize(("size", "message"), [(2, "does not divide the 3"), (0, "not 0")])
def test_a_wrong_number_of_replicates_is_refused(tmp_path, size, message):
    with pytest.raises(CurvefitError, match=message):
        fit(plate(tmp_path, "dose,a,b,c"), "line", replicates=size)
