import numpy as np
import pandas as pd
import pytest

from curvefit.data.ingest.opening import open_data
from curvefit.errors import DataError
from curvefit.settings.schema import DataConfig

WEEKS = pd.date_range("2024-01-01", periods=30, freq="W-MON")


def panel(stores=("007", "North"), items=("a", "b", "c")):
    rows = pd.MultiIndex.from_product([stores, items, WEEKS], names=["Store", "Item No", "Week"])
    units = np.random.default_rng(0).poisson(3, len(rows))
    # The first item is new.
    return rows.to_frame(index=False).assign(Units=units)[20:]


@pytest.mark.parametrize(
    ("rows", "ids"),
    [
        (panel(), ("Store", "Item No")),
        (panel(stores=(1, 2), items=(10, 20, 30)), ("Store", "Item No")),
        (panel(stores=(1, 2, 3, 4), items=["a"]).drop(columns="Item No"), ("Store",)),
        (panel().assign(Remark="checked"), ("Store", "Item No")),
    ],
)
@pytest.mark.parametrize("x", [None, "Week"])
def test_a_long_table_needs_no_flag(rows, ids, x):
    dataset = open_data(rows, DataConfig(x=x))
    assert (dataset.id_columns, dataset.y_name) == (ids, "Units")
    assert [one.y.sum() for one in dataset.series] == rows.groupby([*ids]).Units.sum().tolist()


def test_the_message_for_repeated_dates_names_the_columns():
    with pytest.raises(DataError, match=r"Give --id Store --id 'Item No' .* --aggregate sum"):
        open_data(panel().assign(Price=2.5), DataConfig(y="Units"))


def test_the_customers_of_a_ledger_are_no_series():
    rng = np.random.default_rng(0)
    orders = {"Week": WEEKS.repeat(3), "Customer": rng.integers(500, size=90), "Units": 1.5}
    with pytest.raises(DataError, match="choose with --y"):
        open_data(pd.DataFrame(orders), DataConfig())
