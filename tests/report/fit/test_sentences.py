from types import SimpleNamespace

import numpy as np

import curvefit
from curvefit.report.fit.sentences import about_rivals


def ranked(**bics):
    ranking = [SimpleNamespace(name=name, bic=bic) for name, bic in bics.items()]
    return SimpleNamespace(ranking=ranking, bic=ranking[0].bic)


def test_only_families_within_six_of_the_best_bic_are_rivals():
    assert "over 'hill'." in about_rivals(ranked(logistic=-10, hill=-4.1, line=-3.9))
    assert about_rivals(ranked(logistic=-10, line=-3.9)) == ""


def test_a_short_gentle_arc_is_said_to_fit_several_families():
    x = np.linspace(1, 2, 15)
    y = np.exp(x / 3) + np.random.default_rng(0).normal(0, 0.03, len(x))
    assert "No clear win over '" in str(curvefit.fit(x, y))
