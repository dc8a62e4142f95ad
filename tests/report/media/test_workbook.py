from datetime import datetime
from io import BytesIO

import openpyxl
import pandas as pd

from curvefit.report.media.workbook import workbook


def opened(made, stored):
    return openpyxl.load_workbook(BytesIO(workbook(made.document(stored))))


def test_the_forecast_comes_first_with_real_dates_and_unrounded_numbers(made):
    days = pd.date_range("2019-01-01", periods=500, unit="us").to_numpy()
    stored = made.training(x=days, test=made.errors(0.0123456789), notes=("Filled 3 points.",))
    book = opened(made, stored)
    assert book.sheetnames == ["Forecast", "Scores", "Notes"]
    header, first, *_ = book["Forecast"].values
    assert header == ("time", "prediction", "lower", "upper")
    assert first[0] == datetime(2020, 5, 15)
    assert abs(first[1] - made.wave()[475]) < 1e-15
    scores = dict(zip(*list(book["Scores"].values)[:2], strict=True))
    assert (scores["MAE"], scores["sMAPE"], scores["Coverage"]) == (0.0123456789, 0.125, 0.91)
    assert book["Scores"].cell(2, list(scores).index("MAE") + 1).number_format == "#,##0.00000"
    assert ("Note", "Filled 3 points.") in book["Notes"].values


def test_users_ids_stay_text_on_every_sheet(made):
    ids = ["=1+1", "007", "{=A1}", "https://example.org", "1e3", "-"]
    book = opened(made, made.training(dict.fromkeys(ids, made.wave(40)), dataset="=2+2"))
    for name in ("Forecast", "Series"):
        cells = book[name]["A"][1:]
        assert {(cell.value, cell.data_type, cell.hyperlink) for cell in cells} == {
            (id_, "s", None) for id_ in ids
        }
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]


def test_a_comparison_has_a_row_for_each_result_and_names_its_tables(made):
    book = opened(made, made.comparison())
    rows = pd.DataFrame(
        list(book.worksheets[0].values)[1:], columns=next(book.worksheets[0].values)
    )
    assert rows["mae"].tolist() == [0.002, 0.001, 0.12, 0.02]
    assert {"fixed", "drift"} <= {cell.value for cell in book["Scores"]["A"]}
