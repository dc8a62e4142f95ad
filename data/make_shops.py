"""Write the made-up shops of configs/shops.yaml into this folder.

Sales follow a fortnightly pay cycle, and each of a shop's tags adds a rush in one quarter of it.
One week of sales says little of the rushes in the next, but the tags do. The new shops have one
week of sales, and no part in training.
"""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

TAGS = ["market", "station", "campus", "offices"]
OLD_SHOPS = 28
DAYS, NEW_DAYS = 70, 7


def shops():
    """Every shop's tags, and its sales on all days."""
    rng = np.random.default_rng(0)
    mixes = [mix for size in (1, 2, 3) for mix in combinations(range(len(TAGS)), size)]
    day = np.arange(DAYS)
    tags, tables = {}, []
    for number, mix in enumerate(2 * mixes + mixes[::3], 1):
        shop = f"s{number:02}"
        shape = 1 + 0.5 * np.cos(2 * np.pi * day / 14) + 0.4 * np.isin(day % 14 // 3.5, mix)
        sales = rng.uniform(100, 500) * (shape + 0.005 * rng.standard_normal(DAYS))
        tags[shop] = [TAGS[tag] for tag in mix]
        tables.append(pd.DataFrame({"shop": shop, "day": day + 1, "sales": sales.astype(int)}))
    return tags, pd.concat(tables)


def write(folder):
    tags, sales = shops()
    new = sales.shop.isin(list(tags)[OLD_SHOPS:])
    sales[~new].to_csv(folder / "shops.csv", index=False)
    sales[new & (sales.day <= NEW_DAYS)].to_csv(folder / "new-shops.csv", index=False)
    vectors = np.random.default_rng(1).standard_normal((len(TAGS), 6)).round(2)
    for name, rows in (
        ("tags.tsv", zip(TAGS, vectors, strict=True)),
        ("shop-tags.tsv", tags.items()),
    ):
        lines = (f"{key}\t{','.join(map(str, values))}\n" for key, values in rows)
        (folder / name).write_text("".join(lines))


if __name__ == "__main__":
    write(Path(__file__).parent)
