"""Formula fits beside scipy's curve_fit and lmfit, each with its default settings.

nist      NIST's 27 problems from both certified starts (correct digits in the worst parameter,
          capped at the 11 that NIST prints) and from none, when the peers start at 1.
random    256 seeded problems from 32 formulas, with no start values. Solved means a residual sum
          of squares no higher than that of the true parameters.
coverage  How often 95% intervals hold the truth, over 400 simulated data sets for each case.
growth    Wall time and peak memory of a whole process, up to a million points. The peers are
          given the true values to start from.
speed     Whole processes in turn, by their medians: six Voigts and a line on nacl01.dat against
          the imports that any such tool needs, and a million points with no start against
          scipy started at the truth.
command   Wall time of `curvefit fit` on NIST's files, with start-up, reading and the figure.

A wrong fit counts as silent if it came with no error, no warning and finite standard errors.
"""

import argparse
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from formula_problems import Case, nist_case, random_case
from measure import CURVEFIT, SHARED_DATA, print_table, run_measured

DECAY = "a*exp(-x/tau) + c", {"a": 5.0, "tau": 3.0, "c": 1.0}
PEAK = "a*exp(-((x - m)/s)^2) + c", {"a": 5.0, "m": 6.0, "s": 1.0, "c": 1.0}
WAVE = "a*sin(w*x + p) + c", {"a": 5.0, "w": 7.0, "p": 1.0, "c": 1.0}
MILLION = """
import numpy as np
def peak(x, a, m, s, c): return a * np.exp(-(((x - m) / s) ** 2)) + c
x = np.linspace(0, 10, 1_000_000)
y = np.random.default_rng(0).normal(peak(x, 5, 6, 1, 1), 0.2)
"""


@dataclass(frozen=True)
class Outcome:
    values: dict
    stderr: dict
    complained: bool


def with_curvefit(case, start):
    import curvefit

    result = curvefit.fit(case.columns, case.y, case.formula, start=start)
    found = result.parameters.items()
    values, stderr = {n: one.value for n, one in found}, {n: one.stderr for n, one in found}
    return Outcome(values, stderr, bool(result.warnings))


def with_scipy(case, start):
    from scipy.optimize import curve_fit

    def named(numbers):
        return dict(zip(case.truth, numbers, strict=True))

    first = [(start or {}).get(name, 1.0) for name in case.truth]
    found, covariance = curve_fit(lambda _, *v: case.curve(named(v)), [0], case.target, first)
    stderr = np.sqrt(np.diag(covariance))
    return Outcome(named(found), named(stderr), not np.isfinite(stderr).all())


def with_lmfit(case, start):
    import lmfit

    first = lmfit.create_params(**{name: (start or {}).get(name, 1.0) for name in case.truth})
    result = lmfit.minimize(lambda params: case.curve(params.valuesdict()) - case.target, first)
    stderr = {name: one.stderr for name, one in result.params.items()}
    return Outcome(result.params.valuesdict(), stderr, not (result.success and result.errorbars))


TOOLS = {"curvefit": with_curvefit, "scipy": with_scipy, "lmfit": with_lmfit}


def attempt(tool, case, start=None):
    try:
        return TOOLS[tool](case, start)
    except Exception:
        unknown = dict.fromkeys(case.truth, np.nan)
        return Outcome(unknown, unknown, True)


def digits(found, certified):
    errors = [abs((found[name] or 0) / value - 1) for name, value in certified.items()]
    return float(np.nan_to_num(-np.log10(np.clip(errors, 1e-11, 1))).min())


def from_starts(tool, cases):
    runs = [(case, attempt(tool, case, start)) for case in cases for start in case.starts]
    values = np.array([digits(outcome.values, case.truth) for case, outcome in runs])
    # With residuals that are rounding noise, the certified errors are rounding noise too.
    errors = [digits(one.stderr, case.stderr) for case, one in runs if case.rss > 1e-20]
    good = f"{np.sum(values >= 8)} of {len(values)}"
    return (
        tool,
        good,
        values.mean(),
        values.min(),
        f"{sum(e >= 6 for e in errors)} of {len(errors)}",
    )


def is_solved(case, outcome):
    rss = np.sum((case.curve(outcome.values) - case.target) ** 2)
    return rss <= case.rss * (1 + 1e-6) + 1e-24 * np.sum(case.target**2)


def from_nothing(tool, cases):
    attempt(tool, cases[0])  # Imports are not part of a fit's time.
    solved, silent, seconds = 0, 0, []
    for case in cases:
        began = time.perf_counter()
        outcome = attempt(tool, case)
        seconds.append(time.perf_counter() - began)
        good = is_solved(case, outcome)
        solved, silent = solved + good, silent + (not good and not outcome.complained)
    return tool, f"{solved} of {len(cases)}", silent, float(np.median(seconds))


NO_START = ("Solved", "Wrong in silence", "Median seconds")


def nist_files(quick):
    return sorted((SHARED_DATA / "nist").glob("*.dat"))[:: 9 if quick else 1]


def nist(quick):
    cases = [nist_case(path) for path in nist_files(quick)]
    header = ("NIST, from its starts", "8 digits", "Mean digits", "Fewest", "Errors to 6 digits")
    print_table(header, (from_starts(tool, cases) for tool in TOOLS))
    print_table(("NIST, no start", *NO_START), (from_nothing(tool, cases) for tool in TOOLS))


def random(quick):
    cases = [random_case(seed) for seed in range(1000, 1008 if quick else 1256)]
    print_table(("Random, no start", *NO_START), (from_nothing(tool, cases) for tool in TOOLS))


def covered(label, model, rows, trials, uneven=False, outliers=0.0):
    import curvefit

    (formula, truth), rng = model, np.random.default_rng(0)
    x = np.linspace(0, 10, rows)
    curve = Case("", formula, {"x": x}, x, truth, 0).curve(truth)
    sigma = 0.2 * np.sqrt(abs(curve) if uneven else np.ones(rows))
    hits = []
    for _ in range(trials):
        y = rng.normal(curve, sigma) + (rng.random(rows) < outliers) * rng.normal(0, 10, rows)
        result = curvefit.fit(x, y, formula, sigma=sigma if uneven else None, robust=bool(outliers))
        limits = {name: (one.lower, one.upper) for name, one in result.parameters.items()}
        hits.append(
            [
                np.mean(
                    [
                        low is not None and low <= truth[n] <= high
                        for n, (low, high) in limits.items()
                    ]
                ),
                share_within(curve, *result.interval(x, of="curve")),
                share_within(rng.normal(curve, sigma), *result.interval(x)),
            ]
        )
    return label, *(f"{share:.1%}" for share in np.mean(hits, axis=0))


def share_within(values, lower, upper):
    return np.mean((lower <= values) & (values <= upper))


def coverage(quick):
    trials = 3 if quick else 400
    cases = (
        ("decay, 10 points", DECAY, 10, trials),
        ("peak, 100 points", PEAK, 100, trials),
        ("sine, 100 points", WAVE, 100, trials),
        ("decay, uneven noise, --sigma", DECAY, 50, trials, True),
        ("decay, 10% outliers, --robust", DECAY, 100, trials, False, 0.1),
    )
    header = ("95% intervals", "Parameters", "Confidence band", "Prediction band")
    print_table(header, (covered(*case) for case in cases))


def fit_once(tool, rows):
    (formula, truth), x = PEAK, np.linspace(0, 10, rows)
    curve = Case("", formula, {"x": x}, x, truth, 0).curve(truth)
    case = Case("", formula, {"x": x}, np.random.default_rng(0).normal(curve, 0.2), truth, 0)
    outcome = TOOLS[tool](case, None if tool == "curvefit" else truth)
    if digits(outcome.values, truth) < 1:
        sys.exit(f"{tool} missed the peak: {outcome.values}")


def growth(quick):
    def measured(rows):
        runs = [run_measured([sys.executable, __file__, "--once", tool, rows]) for tool in TOOLS]
        return f"{rows:,}", *(f"{run.seconds:.2f} s, {run.peak_mb:.0f} MB" for run in runs)

    sizes = [1000] if quick else [1000, 10_000, 100_000, 1_000_000]
    print_table(("Points", *TOOLS), map(measured, sizes))


def side_by_side(label, ours, theirs, repeats):
    with tempfile.TemporaryDirectory() as folder:
        pairs = [
            [run_measured(argv, cwd=Path(folder)).seconds for argv in (ours, theirs)]
            for _ in range(repeats)
        ]
    seconds, reference = map(float, np.median(pairs, axis=0))
    return label, seconds, reference, seconds / reference


def speed(quick):
    python = (sys.executable, "-c")
    ours = f"import curvefit; assert curvefit.fit(x, y, {PEAK[0]!r}).converged"
    theirs = "from scipy.optimize import curve_fit; curve_fit(peak, x, y, [5, 6, 1, 1])"
    rows = [("a million points", (*python, MILLION + ours), (*python, MILLION + theirs))]
    if (salt := SHARED_DATA / "instruments" / "nacl01.dat").exists():
        imports = (*python, "import pandas, scipy.optimize, matplotlib.figure")
        rows.append(("six Voigts", (*CURVEFIT, "fit", salt, "voigt + " * 6 + "line"), imports))
    header = ("Whole process", "Seconds", "The reference's", "Ratio")
    print_table(header, (side_by_side(*row, 1 if quick else 5) for row in rows))


def command(quick):
    with tempfile.TemporaryDirectory() as folder:
        runs = [
            run_measured([*CURVEFIT, "fit", path, nist_case(path).formula], cwd=Path(folder))
            for path in nist_files(quick)
        ]
    seconds = [run.seconds for run in runs]
    row = ("curvefit fit", float(np.median(seconds)), max(seconds), max(r.peak_mb for r in runs))
    print_table(("NIST, whole command", "Median seconds", "Slowest", "Peak MB"), [row])


PARTS = {part.__name__: part for part in (nist, random, coverage, growth, speed, command)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", choices=PARTS, action="append", help="repeat it for several")
    parser.add_argument("--quick", action="store_true", help="a few problems of each kind")
    parser.add_argument("--alone", action="store_true", help="without scipy and lmfit")
    parser.add_argument("--once", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    if arguments.once:
        fit_once(arguments.once[0], int(arguments.once[1]))
        sys.exit()
    if arguments.alone:
        TOOLS = {"curvefit": with_curvefit}
    for name in arguments.only or PARTS:
        if name in ("nist", "command") and not nist_files(arguments.quick):
            print(f"Skipped {name}: {SHARED_DATA / 'nist'} is absent.\n")
        else:
            PARTS[name](arguments.quick)
