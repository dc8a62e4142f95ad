"""How many laws `curvefit discover` finds, with Operon beside it for the same seconds.

Each law gives 200 rows, with normal noise that is a share of y's standard deviation. A formula
holds where its RMS error on points up to half a range past the data is under 1% of the law's
standard deviation there. It is judged with its constants as fitted, and again with its constants
fitted to the same rows without noise, which tells a wrong formula from uncertain constants.
No search can be expected to beat the law's own formula, fitted to the same rows.
"""

import argparse
import json
import re
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from formula_problems import nist_case
from laws.table import NAMES, SETS, Law
from measure import CURVEFIT, PEER_PYTHON, ROOT, SHARED_DATA, print_table, run_measured
from scipy.optimize import least_squares

PAST, TOLERANCE = 0.5, 0.01
# A constant that was fitted, as against an exponent such as 2 or 1.5.
FITTED = re.compile(r"(?<![\w.])\d\.\d{6,}e[-+]\d+|(?<![\w.])\d+\.\d{6,}")
# A number in a law's text, with the sign of a power if it is an exponent.
NUMBER = re.compile(r"(\*\*-?)?(?<![\w.])(\d[\d.]*(?:e-?\d+)?)")


def with_numbers(found: dict) -> str:
    values = {name: f"({one['value']:.15e})" for name, one in found["parameters"].items()}
    text = found["formula"].rpartition("=")[2]
    return re.sub(r"[A-Za-z_]\w*", lambda name: values.get(name[0], name[0]), text)


@np.errstate(all="ignore")
def holds(text: str, law: Law, seen: dict) -> tuple[bool, bool]:
    """As fitted, and with the constants that the rows give without their noise."""
    start = np.array(FITTED.findall(text), float)
    places = iter(range(len(start)))
    code = FITTED.sub(lambda _: f"_[{next(places)}]", text.strip()).replace("^", "**")
    code = compile(code, law.name, "eval")

    def errors(constants: np.ndarray, columns: dict) -> np.ndarray:
        found = eval(code, NAMES | columns | {"_": constants}) - law(columns)
        return np.nan_to_num(found, nan=1e50, posinf=1e50, neginf=1e50)

    past = law.draw(1000, np.random.default_rng(1), PAST)
    past = {name: x[np.isfinite(law(past))] for name, x in past.items()}
    exact = least_squares(lambda scale: errors(start * scale, seen), np.ones(len(start))).x * start
    allowed = TOLERANCE * law(past).std()
    return tuple(bool(np.sqrt(np.mean(errors(c, past) ** 2)) < allowed) for c in (start, exact))


@np.errstate(all="ignore")
def law_fitted(law: Law, rows: pd.DataFrame, sigma: np.ndarray) -> str:
    """Its numbers are fitted, but for 1, 2 and round exponents. One used twice is one constant."""
    numbers: dict[float, int] = {}

    def parameter(found: re.Match) -> str:
        power, value = found[1] or "", float(found[2])
        if value % 0.25 == 0 if power else value in (1, 2):
            return found[0]
        return f"{power}({{{numbers.setdefault(value, len(numbers))}:.15e}})"

    text, columns = NUMBER.sub(parameter, law.formula), dict(rows.items())
    start = np.array(list(numbers))

    def errors(scale: np.ndarray) -> np.ndarray:
        return (eval(text.format(*start * scale), NAMES | columns) - rows.y) / sigma

    return text.format(*start * least_squares(errors, np.ones(len(start))).x) if numbers else text


def discovered(rows: pd.DataFrame, folder: Path, flags: list[str]):
    rows.to_csv(folder / "rows.csv", index=False)
    run = run_measured([*CURVEFIT, "discover", "rows.csv", "--json", *flags], folder)
    return json.loads(run.stdout), run


def law_rows(
    laws: list[Law], count: int, noise: float, operon: bool, flags: list[str]
) -> Iterator[list]:
    for law in laws:
        rng = np.random.default_rng(zlib.crc32(law.name.encode()))
        columns = law.draw(count, rng)
        exact = law(columns)
        size = np.abs(exact) if law.relative_noise else exact.std()
        rows = pd.DataFrame(columns | {"y": exact + rng.normal(0, noise / 100 * size, count)})
        with tempfile.TemporaryDirectory() as folder:
            found, run = discovered(rows, Path(folder), flags)
            row = [law.name, found["formula"], run.seconds, run.peak_mb]
            row += holds(with_numbers(found), law, columns)
            row += holds(law_fitted(law, rows, size), law, columns)[:1]
            if operon:
                sigma = noise / 100 * np.mean(size)
                script = ROOT / "benchmarks" / "laws" / "operon.py"
                peer = run_measured([PEER_PYTHON, script, "rows.csv", run.seconds, sigma], folder)
                row += holds(peer.stdout, law, columns)
        yield row


def nist_rows(flags: list[str]) -> Iterator[list]:
    for path in sorted((SHARED_DATA / "nist").glob("*.dat")):
        if "Observed Data" in path.read_text():
            case = nist_case(path)
            with tempfile.TemporaryDirectory() as folder:
                rows = pd.DataFrame(case.columns | {"y": case.target})
                found, _ = discovered(rows, Path(folder), flags)
            errors = eval(with_numbers(found).strip().replace("^", "**"), NAMES | case.columns)
            ratio = np.sqrt(np.sum((errors - case.target) ** 2) / case.rss)
            counts = f"{len(found['parameters'])} against {len(case.truth)}"
            warning = "".join(found["warnings"][:1])
            yield [case.name, f"`{found['formula']}`", counts, float(ratio), warning]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=[*SETS, "nist"])
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 1, 10], help="in percent")
    parser.add_argument("--rows", type=int, default=200)
    parser.add_argument("--only", nargs="+", default=[""], help="the laws whose names begin so")
    parser.add_argument("--operon", action="store_true")
    parser.add_argument("--jobs")
    given = parser.parse_args()
    flags = ["--jobs", given.jobs] if given.jobs else []
    if given.set == "nist":
        header = ["Set", "Found", "Constants", "RMS error over the certified model's", "Warning"]
        print_table(header, nist_rows(flags))
        return
    laws = [law for law in SETS[given.set] if law.name.startswith(tuple(given.only))]
    judged = ["Holds as fitted", "Holds without noise"]
    judged += ["The law, fitted", *(f"Operon: {one.lower()}" for one in judged if given.operon)]
    for noise in given.noise:
        rows: list[list] = []
        measured = law_rows(laws, given.rows, noise, given.operon, flags)
        measured = (rows.append(row) or row for row in measured)
        print_table([f"Law, at {noise:g}% noise", "Found", "Seconds", "MB", *judged], measured)
        _, _, seconds, memory, *verdicts = zip(*rows, strict=True)
        totals = [np.median(seconds), max(memory), *(f"{sum(v)} of {len(v)}" for v in verdicts)]
        print_table(["Median seconds", "Largest process, MB", *judged], [totals])


if __name__ == "__main__":
    main()
