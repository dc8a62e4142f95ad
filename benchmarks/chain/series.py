"""`forecast` beside its peers, on the 15 kinds of series and on the practice sets."""

import json
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from forecast_tasks import HALVES
from measure import PEER_PYTHON, SHARED_DATA, print_table

import curvefit
from chain.kinds import KINDS, Case
from curvefit.text import number

# What ../shared/cases/README.md calls right, and the flags that it gives.
FILES = {
    "intermittent": ({"total share": 0.35, "minus lower": 0}, {}),
    "spike": ({"mae": 8, "width": 60}, {}),
    "level-shift": ({"mae": 15, "width": 120}, {}),
    "late-launch": ({"mae": 4, "width": 40, "minus width": -8}, {}),
    "month-end": ({"worst": 50}, {}),
    "opening-hours": ({"mae": 2}, {}),
    "six-day-week": ({"mae": 3}, {}),
    "clock-change": ({"worst": 25}, {}),
    "ledger": ({"total share": 0.15}, {"resample": "D", "aggregate": "sum"}),
    "below-zero": ({"mae": 1, "width": 5}, {}),
    "moving-holiday": ({"worst": 100}, {"holidays": "US"}),
    "ceiling": ({"mae": 3, "upper": 100}, {"limits": "0:100"}),
    "one-dip": ({"worst share": 0.25}, {}),
    "promotion": ({"worst share": 0.17}, {"y": "y", "known": "promo"}),
    "price": ({"mae": 380}, {"y": "y", "known": "price"}),
}
PRACTICE = ("Insurance quotes", "Gas use", "Avocados", "Page views", "Pizzas by type")


def from_file(name: str) -> Case:
    tables = [
        pd.read_csv(SHARED_DATA.parent / "cases" / f"{name}{end}.csv") for end in ("", ".truth")
    ]
    for table in tables:
        zoned = name == "clock-change"
        table["date"] = pd.to_datetime(table["date"], utc=zoned)
        if zoned:
            table["date"] = table["date"].dt.tz_convert("Europe/Berlin")
    return Case(tables[0], tables[1].set_index("date").iloc[:, -1], *FILES[name])


def files(only: Sequence[str] | None) -> dict[str, list[Case]]:
    return {name: [from_file(name)] for name in only or FILES}


def generated(only: Sequence[str] | None, seeds: range) -> dict[str, list[Case]]:
    return {
        name: [KINDS[name](np.random.default_rng(seed)) for seed in seeds] for name in only or KINDS
    }


def held_out(name: str) -> Iterator[Case]:
    """Each series of a task of the forecasting benchmark, at each of its cutoffs."""
    task = next(one for half in HALVES.values() for one in half if one.name == name)
    for past, future in task.cases():
        for id_, plan in future.groupby("id"):
            known = list(plan.columns[3:])
            rows = [past[past["id"] == id_], *[plan.assign(y=np.nan)] * len(known)]
            history = pd.concat(rows, ignore_index=True).rename(columns={"x": "date"})
            flags = {"y": "y", "known": known[0]} if known else {}
            yield Case(history.drop(columns="id"), plan.set_index("x")["y"], {}, flags)


def ours(cases: Sequence[Case], pretrained: bool) -> list[pd.DataFrame]:
    return [
        curvefit.forecast(
            case.history, horizon=len(case.truth), pretrained=pretrained, **case.flags
        ).forecast
        for case in cases
    ]


def regressions(cases: Sequence[Case]) -> list[pd.DataFrame]:
    """On the driver, with the ARIMA errors of least AICc: the textbook's answer."""
    from statsmodels.tsa.arima.model import ARIMA

    forecasts = []
    for case in cases:
        rows = -len(case.truth)
        y, x = (case.history[name].to_numpy() for name in ("y", case.flags["known"]))
        scale, orders = np.nanstd(y), [(0, 0, 0), (1, 0, 0), (2, 0, 0), (1, 0, 1), (1, 0, 2)]
        with warnings.catch_warnings(action="ignore"):
            fits = [ARIMA(y[:rows] / scale, x[:rows], order=order).fit() for order in orders]
        made = min(fits, key=lambda fit: fit.aicc).get_forecast(-rows, exog=x[rows:])
        lower, upper = scale * made.conf_int(alpha=0.1).T
        columns = {"prediction": scale * made.predicted_mean, "lower": lower, "upper": upper}
        forecasts.append(pd.DataFrame({"date": case.truth.index, **columns}))
    return forecasts


def prophets(cases: Sequence[Case]) -> list[pd.DataFrame]:
    tasks = []
    for case in cases:
        table = case.history
        if "resample" in case.flags:
            table = table.set_index("date").resample("D").sum().reset_index()
        if "known" not in case.flags:
            table = pd.concat([table, pd.DataFrame({"date": case.truth.index})])
        table = table.assign(date=table["date"].dt.tz_localize(None).astype(str))
        tasks.append(
            {
                "table": table.rename(columns={"date": "ds"}).to_dict("list"),
                "horizon": len(case.truth),
                "drivers": [case.flags["known"]] if "known" in case.flags else [],
                "country": str(case.flags.get("holidays", ""))[:2],
                "cap": float(str(case.flags.get("limits", ":0")).partition(":")[2]),
            }
        )
    with tempfile.TemporaryDirectory() as folder:
        asked, answered = Path(folder, "tasks.json"), Path(folder, "forecasts.json")
        asked.write_text(json.dumps(tasks))
        script = Path(__file__).with_name("peer.py")
        subprocess.run([PEER_PYTHON, script, asked, answered], check=True, capture_output=True)
        answers = zip(cases, json.loads(answered.read_text()), strict=True)
        return [pd.DataFrame({"date": case.truth.index, **answer}) for case, answer in answers]


FORECASTERS = {
    "default": partial(ours, pretrained=True),
    "no-pretrained": partial(ours, pretrained=False),
    "prophet": prophets,
    "regression": regressions,
}


def judge(groups: dict[str, list[Case]], by: Sequence[str]) -> None:
    """How many of each kind are right, and then every bar that was missed."""
    missed = []

    def right(name: str, who: str) -> str:
        cases = groups[name]
        failures = list(map(Case.failures, cases, FORECASTERS[who](cases)))
        missed.extend(f"{who}, {name} {n}: {one}" for n, one in enumerate(failures) if one)
        return f"{failures.count([])} of {len(cases)}"

    print_table(["Kind", *by], ([name, *(right(name, who) for who in by)] for name in groups))
    print(*missed, sep="\n")


def practice(only: Sequence[str] | None, by: Sequence[str]) -> None:
    """The MAE, and the share of the values inside the 90% interval."""

    def score(cases: list[Case], who: str) -> str:
        if who == "regression" and "known" not in cases[0].flags:
            return "-"
        made = pd.concat(FORECASTERS[who](cases))
        actual = np.concatenate([case.truth for case in cases])
        held = ((made["lower"] <= actual) & (actual <= made["upper"]))[~np.isnan(actual)]
        return f"{number((made['prediction'] - actual).abs().mean(), 3)} ({held.mean():.0%})"

    sets = ((name, list(held_out(name))) for name in only or PRACTICE)
    print_table(["Set", *by], ([name, *(score(own, who) for who in by)] for name, own in sets))
