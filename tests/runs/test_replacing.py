from pathlib import Path

TRAIN = ("train", "sine", "--model", "last", "--set", "points=100", "--out", "r")


def test_a_page_that_outlives_its_run_is_named(cli):
    cli(*TRAIN)
    Path("r/report.html").write_text("the first run")
    assert "Kept report.html" in cli(*TRAIN, "--force").stderr
