import numpy as np


def test_it_learns_a_map_that_no_line_can(series, split, fit, mae):
    y = np.full(1500, 0.3)
    for row in range(1, len(y)):
        y[row] = 3.9 * y[row - 1] * (1 - y[row - 1])
    task, test = split([series(y)], window=3, horizon=1)
    assert mae(fit(task, "kernel").model, test) < 0.005 < 0.1 < mae(fit(task, "linear").model, test)


def test_it_does_not_chase_noise(series, split, fit, mae):
    y = np.random.default_rng(0).standard_normal(2000)
    task, test = split([series(y)])
    assert mae(fit(task, "kernel").model, test) < 1.03 * np.abs(test.targets(4)).mean()
