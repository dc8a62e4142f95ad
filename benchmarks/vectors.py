"""Reading pre-trained vectors, beside gensim; and saving and opening a model that holds them.

A seeded table of 400,000 x 50 is written in each format. Every reading runs in a new process, with
the imports done before the clock starts. Memory is the rise of the process's peak over the
reading, as a multiple of the float32 table's own size. gensim cannot read the direct format.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import print_table, run_measured

TIMED = """
import json, sys, time, psutil
{imports}
path = sys.argv[1]
before, start = psutil.Process().memory_info().rss, time.perf_counter()
table = {read}
print(json.dumps([time.perf_counter() - start, before / 2**20, float(table.sum(dtype=float))]))
"""
OURS = TIMED.format(imports="from curvefit.data.vectors import *", read="read_vectors(path).table")
GENSIM = TIMED.format(
    imports="from gensim.models import KeyedVectors",
    read="KeyedVectors.load_word2vec_format("
    "path, binary=path.endswith('binary'), no_header=path.endswith('GloVe')).vectors",
)
MODEL = """
import json, sys, time
from curvefit.layers import PretrainedEmbedding
import keras
times = [time.perf_counter()]
keys = keras.Input((), dtype="string")
model = keras.Model(keys, PretrainedEmbedding.from_files(sys.argv[1])(keys))
times.append(time.perf_counter())
model.save(sys.argv[2])
times.append(time.perf_counter())
opened = keras.saving.load_model(sys.argv[2])
times.append(time.perf_counter())
assert (opened.layers[1](["word7"]) == model.layers[1](["word7"])).numpy().all()
print(json.dumps([after - before for before, after in zip(times, times[1:])]))
"""


def write_files(folder, rows, dimensions):
    """The parent writes row by row, as a child's peak memory starts from the parent's."""
    header = f"{rows} {dimensions}\n".encode()
    names = ("GloVe", "word2vec text", "word2vec binary", "direct")
    glove, text, binary, direct = files = [(folder / name).open("wb") for name in names]
    text.write(header)
    binary.write(header)
    rng, template = np.random.default_rng(0), b" ".join([b"%.5f"] * dimensions) + b"\n"
    for row in range(rows):
        vector = rng.standard_normal(dimensions).round(5)
        key, values = b"word%d" % row, template % tuple(vector)
        glove.write(key + b" " + values)
        text.write(key + b" " + values)
        binary.write(key + b" " + vector.astype("<f4").tobytes())
        direct.write(key + b"\t" + values.replace(b" ", b","))
    for file in files:
        file.close()
    return [folder / name for name in names]


def read_with(script, path, table_mb):
    measured = run_measured([sys.executable, "-c", script, path])
    seconds, before_mb, total = json.loads(measured.stdout)
    return seconds, (measured.peak_mb - before_mb) / table_mb, total


def compared(path, table_mb):
    seconds, memory, total = read_with(OURS, path, table_mb)
    if path.name == "direct":
        return path.name, seconds, "", "", memory, ""
    peer_seconds, peer_memory, peer_total = read_with(GENSIM, path, table_mb)
    assert np.isclose(total, peer_total), "the two readers disagree"
    return path.name, seconds, peer_seconds, seconds / peer_seconds, memory, peer_memory


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a table of 20,000 rows")
    rows, dimensions = 20_000 if parser.parse_args().quick else 400_000, 50
    with tempfile.TemporaryDirectory() as folder:
        paths = write_files(Path(folder), rows, dimensions)
        print_table(
            ["Format", "curvefit, s", "gensim, s", "Ratio", "Memory / table", "gensim's"],
            (compared(path, rows * dimensions * 4 / 2**20) for path in paths),
        )
        model = run_measured([sys.executable, "-c", MODEL, paths[0], Path(folder) / "model.keras"])
        print_table(["from_files, s", "save, s", "load_model, s"], [json.loads(model.stdout)])


if __name__ == "__main__":
    main()
