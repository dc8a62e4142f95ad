import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from curvefit.errors import ConfigError
from curvefit.models.registry import model_spec
from curvefit.settings.config_file import parse_yaml
from curvefit.settings.merge import resolve_config

CLEAN = "data:\n  y: Höhe\n  window: 50\nmodel: {name: lstm}\ntraining:\n  learning_rate: 0.001\n"
BOMB = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 9)}]\n"
    for a, b in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.fixture
def load(tmp_path):
    def load(content, *arguments):
        path = tmp_path / "c.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return resolve_config(path, *arguments, check_model=model_spec)

    return load


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("50", "050"),
        CLEAN.replace("50", "'50'"),
        f"---\n# a comment\n{CLEAN}\n\n",
    ],
)
def test_a_config_as_people_save_it_equals_the_clean_one(load, saved):
    config = load(saved)
    assert config == load(CLEAN)
    assert (config.data.y, config.data.window, config.training.learning_rate) == (
        ("Höhe",),
        50,
        1e-3,
    )


def test_column_names_that_old_yaml_would_convert_stay_text(load):
    assert load("data: {y: [no, 007, 2020-01-01, 1:30]}").data.y == (
        "no",
        "007",
        "2020-01-01",
        "1:30",
    )


def test_set_beats_a_flag_which_beats_the_file(load):
    assert load(CLEAN, {"window": 7}).data.window == 7
    assert load(CLEAN, {"window": 7}, ["data.window=9"]).data.window == 9
    assert load(CLEAN, {"seed": 3}).training.seed == 3


def test_paths_are_relative_to_the_config(load, tmp_path):
    assert load("data: {source: in/a.csv}").data.source == str(tmp_path / "in" / "a.csv")
    assert load("data: {source: sine}").data.source == "sine"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "data:\n  x: a\n  windw: 5",
            r"c.yaml, line 3: unknown key 'data.windw'. Did you mean 'window'",
        ),
        ("trainig: {epochs: 3}", "line 1: unknown section 'trainig'. Did you mean 'training'"),
        ("model: {epochs: 3}", "belongs in the section 'training'"),
        ("model:\n  name: lsmt", "line 2: There is no model called 'lsmt'. Did you mean 'lstm'"),
        ("training:\n  epochs: many", "line 2: training.epochs should be a valid integer.*'many'"),
        ("training: {epochs: true}", "not true or false"),
        ("training: {loss: msee}", "Did you mean 'mse'"),
        ("data: {window: 0}", "greater than or equal to 1"),
        ("data: {split: [0.5, 0.1, 0.1]}", "add up to 1"),
        (
            "data:\n  window: 5\n  window: 6",
            "line 3: the key 'window' is repeated, first on line 2",
        ),
        ("data:\n\twindow: 5", "line 2: .*not tabs"),
        ("model: lstm", "should hold keys"),
        ("x,y\n1,2", "is not a config"),
        ("data: !!python/object/apply:print [1]", "could not determine a constructor"),
        ("data: " + "[" * 5000, "nests more than 20 deep"),
        ("data: &a [*a]", "aliases"),
        (BOMB, "aliases"),
        ("#" * 300_000, "limit of 256 kB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_config_is_refused_with_its_place(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(
    st.lists(
        st.sampled_from([*"[]{}:,-?&*!|>'\"#\n 1e.\x00", "a", "<<", "!!int ", "!!bool ", ": "])
    )
)
def test_any_text_is_parsed_or_refused(pieces):
    try:
        _, lines = parse_yaml("".join(pieces), "c.yaml")
    except ConfigError as error:
        assert str(error).startswith("c.yaml")
    else:
        assert all(1 <= line <= pieces.count("\n") + 1 for line in lines.values())
