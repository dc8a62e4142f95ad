import numpy as np
import pytest
from numpy.testing import assert_array_equal

from curvefit.layers import Cycles, Pooling, nested, to_lists
from curvefit.layers.last_elements import LastElements


def plain_cycles(y, period):
    reach, count = max(1, period // 2), -(-len(y) // period) + 1
    cycles = [[]]
    for i, value in enumerate(y):
        cycles[-1].append([value])
        before, after = y[max(0, i - reach) : i], y[i + 1 : i + 1 + reach]
        if after and all(value < one for one in before) and value <= min(after):
            cycles.append([])
    return [cycle[-2 * period :] for cycle in ([[]] * count + cycles)[-count:]]


@pytest.mark.parametrize(("length", "period"), [(1, 1), (5, 9), (20, 2), (30, 7), (64, 22)])
def test_cycles_equal_plain_python_ties_included(length, period):
    windows = np.random.default_rng(0).integers(-4, 4, (20, length)).astype(np.float32)
    found = to_lists(Cycles(period)(windows[:, :, None]))
    assert found == [plain_cycles(y, period) for y in windows.tolist()]


def test_each_cycle_of_a_drifting_curve_holds_one_peak():
    lengths, peaks = [16, 20, 28, 24, 16], [3, 1, 5, 2, 4]
    arches = [
        h * np.sin(np.pi * np.arange(1, n + 1) / n) for n, h in zip(lengths, peaks, strict=True)
    ]
    cycles = Cycles(20)(np.concatenate([[0], *arches])[None, :, None])
    assert [len(cycle) for cycle in to_lists(cycles)[0] if cycle] == [1, *lengths]
    assert to_lists(Pooling("max", "to_sequence")(cycles))[0][-5:] == [[peak] for peak in peaks]


def test_last_elements_pass_over_padding_and_empty_subsequences():
    batch = nested([[[[1], [2], [3]], [], [[4]], [[5], [6]]], [[], [[7]]]], level=2)
    assert_array_equal(LastElements(4)(batch)[:, :, 0], [[3, 4, 5, 6], [0, 0, 0, 7]])
