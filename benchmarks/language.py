"""How often families, peaks(...) and rate equations are found with no start values.

families   Seeded curves of each family, in any units, beside scipy and lmfit started at 1.
peaks      Seeded spectra in four shapes. Right means the true count, with each centre within half
           a width of its own.
equations  Seeded samples of eight systems, each parameter moved by up to a factor of 1.6.

Solved means a residual sum of squares no higher than that of the true parameters.
"""

import argparse
import time
import warnings

import numpy as np
from formulas import attempt, is_solved
from language_problems import FAMILIES, KINETICS, family_case, spectrum
from measure import print_table

import curvefit

SPECTRA = {
    "1 to 8 peaks": {},
    "The same, with counting noise": {"noise": "counts"},
    "The same, with noise smoothed over 5 rows": {"noise": "smoothed"},
    "The same, fitted with another shape": {"misnamed": True},
    "3 peaks on a broad one": {"count": 3, "hump": True},
    "2 peaks and a shoulder": {"count": 2, "shoulder": True},
    "Noise alone": {"count": 0},
    "Smoothed noise alone": {"count": 0, "noise": "smoothed"},
}


def family_row(name, seeds):
    cases = [family_case(name, seed) for seed in seeds]
    ours = [curvefit.fit(case.columns["x"], case.y, name) for case in cases]
    solved = [one.rss <= case.rss * (1 + 1e-6) for one, case in zip(ours, cases, strict=True)]
    peers = (
        sum(is_solved(case, attempt(tool, case)) for case in cases) for tool in ("scipy", "lmfit")
    )
    return f"`{name}`", sum(solved), silent(ours, solved), *peers


def silent(results, right):
    return sum(not good and not one.warnings for one, good in zip(results, right, strict=True))


def families(first, quick):
    seeds = range(first, first + (1 if quick else 10))
    header = (f"Solved, of {len(seeds)}", "curvefit", "Wrong in silence", "scipy", "lmfit")
    print_table(header, (family_row(name, seeds) for name in FAMILIES))


def peaks_row(label, seeds):
    right = fewer = more = 0
    for seed in seeds:
        true = spectrum(seed, **SPECTRA[label])
        found = curvefit.fit(true.x, true.y, true.formula).parameters
        centers = [one.value for name, one in found.items() if name.startswith("center")]
        extra = len(centers) - len(true.centers)
        right += not extra and all(abs(centers - true.centers) < true.widths / 2)
        fewer, more = fewer + (extra < 0), more + (extra > 0)
    return label, right, fewer, more


def peaks(first, quick):
    seeds = range(first, first + (1 if quick else 12))
    header = (f"Spectra, of {len(seeds)}", "Right", "Too few", "Too many")
    print_table(header, (peaks_row(label, seeds) for label in SPECTRA))


def equations_row(name, seeds):
    system, results, solved, seconds = KINETICS[name], [], [], []
    for seed in seeds:
        _, curve, y = system.sample(seed, spread=0.2)
        began = time.process_time()
        results.append(curvefit.fit(system.x, y, system.formula))
        seconds.append(time.process_time() - began)
        # Judged on a curve that scipy solves anew from the fitted values.
        fitted = system.curve([results[-1].parameters[one].value for one in system.truth])
        solved.append(np.sum((fitted - y) ** 2) <= np.sum((curve - y) ** 2))
    sizes = len(system.start(*system.truth.values())), len(system.truth)
    return name, *sizes, sum(solved), silent(results, solved), max(seconds)


def equations(first, quick):
    seeds = range(first, first + (1 if quick else 3))
    solved = f"Solved, of {len(seeds)}"
    header = ("System", "States", "Parameters", solved, "Wrong in silence", "Most CPU seconds")
    print_table(header, (equations_row(name, seeds) for name in KINETICS))


PARTS = {part.__name__: part for part in (families, peaks, equations)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", choices=PARTS, action="append", help="repeat it for several")
    parser.add_argument("--quick", action="store_true", help="one problem of each kind")
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for part in arguments.only or PARTS:
        PARTS[part](arguments.seed, arguments.quick)
