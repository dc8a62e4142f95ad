import numpy as np
import pytest

from curvefit.decoding import decode


def test_valid_utf8_is_always_utf8():
    rng = np.random.default_rng(0)
    for _ in range(300):
        letters = rng.integers(0x20, rng.choice([0x100, 0x800, 0xD800]), rng.integers(1, 9))
        text = f"# coding: latin-1\n{''.join(map(chr, letters))},1\n"
        assert decode(text.encode()).text == text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_the_usual_encodings_need_no_name_and_take_their_own(encoding):
    content = "Größe €".encode(encoding)
    assert decode(content).text == decode(content, encoding).text == "Größe €"
    assert decode(content, encoding).expected
    assert decode(content).expected == (encoding != "cp1252")
