"""Write the made-up shops of configs/shops.yaml into this folder.

Sales follow a fortnightly pay cycle, and each of a shop's tags adds a rush on two days of it. One
week of sales says nothing of the rushes in the next, but the tags do. The new shops have one week
of sales, and mixes of tags that no older shop has.
"""

from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

TAGS = ["market", "station", "campus", "offices", "stadium", "harbour", "cinema"]
OLD_SHOPS, NEW_SHOPS = 30, 5
DAYS, NEW_DAYS = 70, 7


def shops():
    """Every shop's tags, and its sales on all days."""
    rng = np.random.default_rng(0)
    mixes = rng.permutation(list(combinations(range(len(TAGS)), 3)))
    day = np.arange(DAYS)
    tags, tables = {}, []
    for number, mix in enumerate(mixes[: OLD_SHOPS + NEW_SHOPS], 1):
        shop = f"s{number:02}"
        shape = 1 + 0.4 * np.cos(2 * np.pi * day / 14) + 0.5 * np.isin(day % 14 // 2, mix)
        sales = rng.uniform(100, 500) * (shape + 0.01 * rng.standard_normal(DAYS))
        tags[shop] = [TAGS[tag] for tag in mix]
        tables.append(pd.DataFrame({"shop": shop, "day": day + 1, "sales": sales.astype(int)}))
    return tags, pd.concat(tables)


def write(folder):
    tags, sales = shops()
    new = sales.shop.isin(list(tags)[OLD_SHOPS:])
    sales[~new].to_csv(folder / "shops.csv", index=False)
    sales[new & (sales.day <= NEW_DAYS)].to_csv(folder / "new-shops.csv", index=False)
    vectors = np.random.default_rng(1).standard_normal((len(TAGS), 12)).round(2)
    for name, rows in (
        ("tags.tsv", zip(TAGS, vectors, strict=True)),
        ("shop-tags.tsv", tags.items()),
    ):
        lines = (f"{key}\t{','.join(map(str, values))}\n" for key, values in rows)
        (folder / name).write_text("".join(lines))


if __name__ == "__main__":
    write(Path(__file__).parent)
