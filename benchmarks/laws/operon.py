"""Operon's formula for a CSV file whose last column is y. Runs in the peers' environment.

It gets the same functions as `discover` where it has them, and is told the size of the noise.
"""

import sys

import pandas as pd
from pyoperon.sklearn import SymbolicRegressor

path, seconds, noise = sys.argv[1:]
rows = pd.read_csv(path)
x, y = rows.iloc[:, :-1], rows.iloc[:, -1]
search = SymbolicRegressor(
    allowed_symbols="add,sub,mul,div,constant,variable,exp,log,sqrt,square,pow,sin,cos,tanh",
    objectives=["r2", "length"],
    optimizer_iterations=10,
    max_length=25,
    generations=10**6,
    max_evaluations=10**12,
    max_time=round(float(seconds)),
    uncertainty=[max(float(noise), 1e-5 * y.std())],
    n_threads=2,
    random_state=0,
).fit(x.to_numpy(), y.to_numpy())
print(search.get_model_string(search.model_, 12, list(x.columns)))
