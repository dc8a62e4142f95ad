"""Prophet's forecasts, for series.py. Runs in the peers' environment.

It reads a JSON list of tasks and writes one of forecasts. Prophet is given what its manual asks
for: the future dates, a ledger already summed, the holidays, the drivers and the limits.
"""

import json
import logging
import sys
from pathlib import Path

import pandas as pd
from prophet import Prophet

logging.getLogger("cmdstanpy").disabled = True


def forecast(task: dict) -> dict[str, list[float]]:
    table, drivers = pd.DataFrame(task["table"]), task["drivers"]
    model = Prophet(interval_width=0.9, growth="logistic" if task["cap"] else "linear")
    if task["cap"]:
        table["cap"] = task["cap"]
    if task["country"]:
        model.add_country_holidays(task["country"])
    for name in drivers:
        model.add_regressor(name)
    rows = model.fit(table[: -task["horizon"]]).predict(table[-task["horizon"] :])
    names = {"prediction": "yhat", "lower": "yhat_lower", "upper": "yhat_upper"}
    return {name: rows[own].tolist() for name, own in names.items()}


if __name__ == "__main__":
    tasks = json.loads(Path(sys.argv[1]).read_text())
    Path(sys.argv[2]).write_text(json.dumps([forecast(task) for task in tasks]))
