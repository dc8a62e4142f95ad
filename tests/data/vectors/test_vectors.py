import gzip
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from curvefit.data.vectors import read_attributes, read_vectors
from curvefit.errors import DataError

KEYS = ["007", "NA", "new york", "route 66", ". . .", "東京", '"', "#", "a\u2028b", "\xa0", "7"]
TABLE = np.random.default_rng(0).standard_normal((len(KEYS), 3)).astype(np.float32)


def as_text(after_key, between, header=False, end="", keys=KEYS, table=TABLE):
    lines = [f"{len(keys)} {table.shape[1]}"] * header
    for key, row in zip(keys, table, strict=True):
        lines.append(key + after_key + between.join(map(str, row)) + end)
    return "\n".join(lines) + "\n"


def as_binary(keys, table, end=b""):
    records = (
        f"{key} ".encode() + row.tobytes() + end for key, row in zip(keys, table, strict=True)
    )
    return b"%d %d\n" % table.shape + b"".join(records)


FORMATS = {
    "direct": as_text("\t", ","),
    "direct with spaces": as_text(" \t", ", "),
    "direct from a spreadsheet": as_text('\t"', ",", end='"').replace('\n"\t', '\n""""\t'),
    "tabs": as_text("\t", "\t"),
    "tab and spaces": as_text("\t", " "),
    "glove": as_text(" ", " "),
    "aligned": as_text("   ", "  "),
    "word2vec": as_text(" ", " ", header=True),
    "fasttext": as_text(" ", " ", header=True, end=" "),
}
SAVINGS = {
    "plain": lambda text: text,
    "byte-order mark": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "empty lines": lambda text: "\n" + text.replace("\n", "\n \n"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "no last newline": lambda text: text[:-1],
}


@pytest.fixture
def write(tmp_path):
    def written(content, name="vectors"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return written


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("layout", FORMATS)
def test_every_text_format_gives_the_same_vectors(write, layout, saving):
    vectors = read_vectors(write(SAVINGS[saving](FORMATS[layout])))
    assert vectors.keys == KEYS
    assert_array_equal(vectors.table, TABLE, strict=True)


@pytest.mark.parametrize("end", [b"", b"\n"])
def test_binary_files_are_told_from_text_whatever_their_bytes(write, end):
    rng = np.random.default_rng(1)
    keys = ["the", "東京", "7"]
    for _ in range(200):
        table = rng.standard_normal((3, rng.integers(1, 6))).astype("<f4")
        table.view(np.uint8)[0, 0] = rng.choice(list(b"\n 1"))
        vectors = read_vectors(write(as_binary(keys, table, end)))
        assert vectors.keys == keys
        assert_array_equal(vectors.table, table)


@pytest.mark.parametrize(
    ("name", "shape", "first", "last"),
    [
        ("test_glove.txt", (76, 50), ("the", 0.418), ("into", -1.1741)),
        ("word2vec_pre_kv_c", (1750, 10), ("the", -0.561106), ("indonesian", -0.132753)),
        ("euclidean_vectors.bin", (2747, 10), ("the", 0.421453), ("fly", 0.341511)),
        ("lee_fasttext.vec", (1762, 10), ("the", -0.65992), ("hundred", 0.060007)),
        ("crime-and-punishment.vec", (291, 5), ("и", -0.11189), ("напротив;", 0.054772)),
    ],
)
def test_real_files(shared_data, name, shape, first, last):
    vectors = read_vectors(shared_data / "vectors" / name)
    assert vectors.table.shape == shape
    assert (vectors.keys[0], vectors.keys[-1]) == (first[0], last[0])
    assert_allclose(vectors.table[[0, -1], [0, -1]], [first[1], last[1]], atol=1e-6)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\t1,2\n\nb\t1\n", "line 3: the vector has length 1, but the file's have length 2"),
        ("a\t1\nb\t1,2\nc\t1,2\n", "line 1: the vector has length 1"),
        ("a\t1,2\nb\t1,2\nc\t1,2,3\n", "line 3: the vector has length 3"),
        ("a\t1,2\nb\t\n", "line 2: no values follow the key"),
        ("a,1,2\nb,1,2\n", "line 1: no values follow the key"),
        ("a\t1,2\nb\tc\t1,2\nd\t1,2\n", "line 2: 'c.t1' is not a finite number"),
        ("a\t1,2\nb 1,2\n", "line 2: there is no tab"),
        ("a\t1,2\n\t1,2\n", "line 2: the key is empty"),
        ("a\t1,2\nb\t1,2\na\t3,4\n", "line 3: the key 'a' repeats line 1"),
        ("a\t1,2\nb\t1,x\n", "line 2: 'x' is not a finite number"),
        ("a\t1,2\nb\t,2\n", "line 2: '' is not a finite number"),
        ("a\t1,nan\n", "line 1: 'nan' is not a finite number"),
        ("a\t1,1e39\n", "line 1: '1e39' is not a finite number"),
        ("a\t0,5\t0,25\n", "line 1: '0,5' is not a finite number"),
        ("a 0.1 0.2\nb 0.1\n", "line 2: the vector has length 1"),
        ("a 0.1\nb 0.1 0.2\nc 0.1 0.2\n", "line 1: the vector has length 1"),
        ("a 0.1 0.2\nb 0.1 0.2\nc 0.1 0.2 0.3\n", "line 3: the vector has length 3"),
        ("a 1 2\nb 1 2\nc 1 2 3\n", "line 3: the vector has length 3"),
        ("a 0.1 x 0.3\nb 0.1 0.2 0.3\n", "line 1: 'x' is not a finite number"),
        ("2 2\na 0.1\nb 0.1 0.2\n", "line 2: the vector has length 1"),
        ("3 2\na 0.1 0.2\nb 0.1 0.2\n", "promises 3 vectors, but it holds 2"),
        ("0.1\t-0.2\t3e-2\n0.4\t0.5\t0.6\n", "line 1: .* no keys, as the Embedding Projector"),
        ("0.1 -0.2\n0.4 0.5\n", "line 1: .* no keys"),
        (b"\xba\x16O/\x0c\0\0\0", "is a fastText model.*.vec"),
        ("\n\n", "holds no rows"),
        (as_binary("ab", TABLE[:2])[:-1], "record 2: the file ends inside"),
        (as_binary("aa", TABLE[:2]), "record 2: the key 'a' repeats record 1"),
        (as_binary("ab", np.float32([[1, 2], [1, np.inf]])), "record 2: a value is not finite"),
    ],
)
def test_a_fault_is_reported_with_its_file_and_line(write, content, message):
    with pytest.raises(DataError, match=f"faulty.*{message}"):
        read_vectors(write(content, "faulty"))


@pytest.mark.parametrize("binary", [False, True])
def test_a_published_file_loads_despite_a_repeated_key_and_one_cut_inside_a_letter(write, binary):
    keys = ["и", "cut", "a", "и", "東京"]
    content = (
        as_binary(keys, TABLE[:5])
        if binary
        else as_text(" ", " ", True, "", keys, TABLE[:5]).encode()
    )
    file = write(content.replace(b"cut", "напр".encode()[:-1]))
    with pytest.raises(DataError, match="repeated='first'"):
        read_vectors(file)
    vectors = read_vectors(file, repeated="first")
    assert [vectors.keys[at] for at in (0, 2, 3)] == ["и", "a", "東京"]
    assert_array_equal(vectors.table, TABLE[[0, 1, 2, 4]])


def test_keys_saved_on_windows_keep_their_accents(write):
    assert read_vectors(write("café\t1\n€\t2\n".encode("cp1252"))).keys == ["café", "€"]


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(DataError, match=r"Cannot read .*absent"):
        read_vectors(tmp_path / "absent")


def test_attributes_become_rows(write):
    vectors = read_vectors(write("red\t1\nvery big\t2\n"))
    file = write('\ufeff007\tvery big, red\r\n\r\n7\t"red,"\r\nbare\t\r\n', "attributes")
    assert read_attributes(file, vectors) == {"007": [1, 0], "7": [0], "bare": []}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\tred\n\nb\tred,blue\n", "line 3: the attribute 'blue' has no vector"),
        ("a\tred\na\tred\n", "line 2: the key 'a' repeats line 1"),
        ("a red\n", "line 1: there is no tab"),
    ],
)
def test_a_fault_in_attributes_is_reported(write, content, message):
    with pytest.raises(DataError, match=f"attributes, {message}"):
        read_attributes(write(content, "attributes"), read_vectors(write("red\t1\n")))


def test_damaged_files_are_read_or_refused_and_nothing_else(write):
    rng = np.random.default_rng(2)
    whole = [text.encode() for text in FORMATS.values()] + [as_binary("abc", TABLE[:3])]
    outcomes = set()
    for _ in range(500):
        data = bytearray(whole[rng.integers(len(whole))])
        start = rng.integers(len(data))
        data[start : start + rng.integers(4)] = rng.choice([b"\t", b" ", b"\n", b'"', b"\xff", b""])
        try:
            vectors = read_vectors(write(data))
        except DataError:
            outcomes.add("refused")
        else:
            outcomes.add("read")
            assert len(set(vectors.keys)) == len(vectors.table)
            assert np.isfinite(vectors.table).all()
    assert outcomes == {"read", "refused"}


def test_many_blocks_are_read_in_under_three_times_the_tables_memory(write):
    table = np.random.default_rng(3).integers(-99, 99, (6000, 100)).astype(np.float32)
    file = write(as_text(" ", " ", keys=[f"w{row}" for row in range(6000)], table=table))
    tracemalloc.start()
    vectors = read_vectors(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_array_equal(vectors.table, table)
    assert peak < 3 * table.nbytes


def test_an_attribute_is_found_whatever_space_or_accent_it_was_typed_with(write):
    vectors = read_vectors(write("café\t1\nnew town\t2\n".encode()))
    attributes = write("shop\tnew\u00a0town,cafe\u0301\n".encode())
    assert read_attributes(attributes, vectors) == {"shop": [1, 0]}
