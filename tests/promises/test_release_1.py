"""Everything that the first release (7ea6e71) offered is still offered."""

import json
import runpy
from pathlib import Path

import pytest

HERE = Path(__file__).parent
SURFACE = runpy.run_path(HERE / "surface.py")
THEN = json.loads((HERE / "release-1.json").read_text())
# Sentences may be reworded, and a run's name holds the time.
PROSE = {"notes", "warnings", "cause", "remedy", "choice", "evidence", "run", "message", "fitted"}
# Corrected since: the intervals of forecasts held too few of the values.
RECALIBRATED = {"lower", "upper", "coverage", "width", "interval_score"}
# Keyed by what a model or a search happened to find.
OPEN = {"verdicts", "parameters", "evidence"}


@pytest.fixture(scope="module")
def now():
    return SURFACE["record"]()


def differences(then, now, exact, skipped, place=""):
    if isinstance(then, dict) and isinstance(now, dict):
        for key, value in then.items():
            if key not in now:
                yield f"{place}.{key} is gone"
            elif key not in skipped:
                yield from differences(value, now[key], exact, skipped, f"{place}.{key}")
    elif isinstance(then, list) and isinstance(now, list) and (not exact or len(then) == len(now)):
        for at, pair in enumerate(zip(then, now, strict=False)):
            yield from differences(*pair, exact, skipped, f"{place}[{at}]")
    elif exact and now != (pytest.approx(then, 1e-5, 1e-9) if isinstance(then, float) else then):
        yield f"{place} was {then}, and is {now}"


@pytest.mark.parametrize("command", THEN["outputs"])
def test_a_command_gives_what_it_gave(now, command):
    exact = command in SURFACE["EXACT"]
    is_fit = command.startswith(("fit", "predict decay", "predict lines"))
    skipped = PROSE | (set() if is_fit else RECALIBRATED) | (set() if exact else OPEN)
    found = differences(THEN["outputs"][command], now["outputs"][command], exact, skipped)
    assert list(found) == []


@pytest.mark.parametrize("part", ["flags", "attributes"])
def test_no_name_is_gone(now, part):
    gone = {name: set(then) - set(now[part][name]) for name, then in THEN[part].items()}
    assert {name: words for name, words in gone.items() if words} == {}


@pytest.mark.parametrize("run", THEN["stored"])
def test_a_run_holds_the_files_and_keys_that_it_held(now, run):
    for part, then in THEN["stored"][run].items():
        assert set(then) - set(now["stored"][run][part]) == set()


@pytest.mark.parametrize("name", THEN["signatures"])
def test_a_call_still_binds(now, name):
    then, today = THEN["signatures"][name], now["signatures"][name]
    positional = [one for one in then if one[1] == "POSITIONAL_OR_KEYWORD"]
    assert today[: len(positional)] == positional
    kinds = {kind for _, kind in today}
    assert {kind for _, kind in then if kind.startswith("VAR")} <= kinds
    assert {word for word, kind in then if kind == "KEYWORD_ONLY"} <= {word for word, _ in today}
