import re
from dataclasses import replace

import pytest
from rich.cells import cell_len

from curvefit.diagnosis.findings import Diagnosis
from curvefit.forecasting.results import Failure, Lead
from curvefit.report.comparison.sentences import is_lead_real, what_happened
from curvefit.report.document import Document, Tabular
from curvefit.report.scores import against_baselines

MARKUP = "[bold]a[/] :smile: [/x]"


def flowed(text):
    return " ".join(text.split())


def test_a_training_stands_beside_its_baselines(made, printed):
    text = flowed(printed(made.document(made.training(choice="Chose lstm."))))
    assert "lstm 0.05000 0.06250 0.900 0.100 12.5% 91%" in text
    assert "seasonal baseline 0.1000 0.1250" in text
    assert "50% below the seasonal baseline's" in text
    assert "The 90% interval held 91%" in text
    assert "Peak response 0.98" in text
    assert "Chose lstm." in text


def test_a_fault_comes_with_its_layer_cause_and_remedy(made, printed):
    found = Diagnosis("flat", "Its units are dead.", "Lower the rate.", "dense_2")
    text = flowed(printed(made.document(made.training(verdict="flat", diagnosis=found))))
    assert "flat at the layer dense_2 Cause Its units are dead. Remedy Lower the rate." in text


def test_an_unscored_training_says_why(made, printed):
    assert "no test rows" in printed(made.document(made.training(scored=False)))


def test_many_series_are_summed_up_in_three_rows_with_a_diverged_one_last(made, printed):
    series = {f"s{n}": made.errors(n + 1.0) for n in range(101)}
    series["s3"] = replace(series["s3"], mae=None, mase=None)
    text = printed(made.document(made.training(series=series)))
    rows = [row.split()[:2] for row in text.splitlines() if re.match(r"s\d", row)]
    assert rows == [["s0", "(best)"], ["s51", "(median)"], ["s3", "(worst)"]]


def test_users_text_stays_text(made, printed):
    name = f"{MARKUP}\x1b[2J"
    training = made.training(dataset=name, series={name: made.errors(1)}, choice=name)
    results = [made.result(name, 1, 0, "flat", name)]
    comparison = made.comparison(results, failures=(Failure(name, name),))
    for report in (made.document(training), made.document(comparison)):
        text = printed(report, width=300)
        assert text.count(rf"{MARKUP}\x1b[2J") == text.count("smile") >= 3


@pytest.mark.parametrize("width", [40, 60, 80, 120])
def test_no_figure_is_cut_at_any_width(printed, width):
    cells = [f"-{n}.234e-10" for n in range(1, 9)]
    text = printed(
        Document("", answer=[Tabular(["Name", *"abcdefgh"], [["温度" * 30, *cells]])]), width
    )
    assert set(cells) <= set(text.split())
    assert text.count("温") % 30 == 0
    assert max(map(cell_len, text.splitlines())) <= width


def test_a_comparison_with_seeds_fits_80_columns_in_one_table(made, printed):
    spread, verdicts = made.errors(0.00031), {"frozen-peaks": 7, "healthy": 3}
    result = made.result("embedding", 0.00123, 0, "frozen-peaks", spread=spread, verdicts=verdicts)
    lead = Lead("drift", "lstm", {"embedding": 0.0001}, real=True)
    record = made.comparison([result], seeds=10, leads=(lead,))
    text = flowed(printed(made.document(record)))
    assert "embedding 0.001230 0.00031 0.900 0.002 0.00 frozen-peaks 7/10" in text
    assert "means of 10 seeds" in text
    assert "The cause for embedding. Remedy Use more levels." in text
    assert "lead over embedding (p < 0.001) is real" in text


def test_the_sentences_follow_the_measurements_and_not_the_names(made):
    results = [made.result("embedding", 0.02, 0.99), made.result("lstm", 0.1, 0.03, "frozen-peaks")]
    fault, errors = what_happened(made.comparison(results).record)
    assert fault.startswith("lstm cannot see the height of the peaks")
    assert "0.03 against 0.99 for embedding" in fault
    assert errors.startswith("embedding has the lowest MAE")
    assert "90% below" in errors


@pytest.mark.parametrize(
    ("verdict", "says"),
    [
        ("healthy", "No model shows a fault"),
        ("no-signal", "no signal"),
        ("flat", "flat line on drift"),
        ("lagging", "repeated recent values"),
        ("diverged", "undefined forecasts"),
        ("frozen-peaks", "cannot see the height"),
    ],
)
def test_every_verdict_gives_two_sentences_even_unscored(made, verdict, says):
    told = what_happened(made.comparison([made.result("a", 1, None, verdict, test=None)]).record)
    assert len(told) == 2
    assert says in " ".join(told)


@pytest.mark.parametrize(
    ("own", "theirs", "says"),
    [(1.2, 1, "20% above"), (1, 1, "level with"), (0, 0, "level with"), (1, 0, "well above")],
)
def test_a_baseline_that_is_as_good_or_better_is_admitted(made, own, theirs, says):
    assert against_baselines(made.errors(own), {"last": made.errors(theirs)}).startswith(says)


def test_a_lead_is_told_for_each_rival():
    text = is_lead_real(Lead("tide", "a", {"b": 0.004, "c": 0.3, "d": None}, real=False))
    assert "over b (p = 0.0040) is real" in text
    assert "over c (p = 0.30) may be chance" in text
    assert "over d cannot be tested" in text
