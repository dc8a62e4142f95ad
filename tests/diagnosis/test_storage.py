"""A diagnosis as a run."""

import curvefit
from tests.diagnosis.handmade import SINE, dense, model_of, recurrence, windows


def test_a_stored_diagnosis_is_shown_and_drawn_again(cli, tmp_path):
    model = model_of(dense(recurrence(), activation="relu"))
    found = curvefit.diagnose(model, windows(SINE), out="checked")
    assert curvefit.diagnose("checked") == found
    cli("plot", "checked", "-o", "again.svg")
    assert "clipped at head" in (tmp_path / "again.svg").read_text()
