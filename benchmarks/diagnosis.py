"""How often `diagnose` finds a planted fault, names its layer, cures it, and accuses a sound model.

The models are in tutorials/. Each fault is planted by construction, so the right answer is known
without looking at the result. A remedy cures if the model, changed as it says and trained again,
has no fault and a smaller error. Change a rule on `--half seen` alone.
"""

import argparse
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from measure import print_table

import curvefit
from curvefit.api import safe_imports

with safe_imports():
    import keras
    import tensorflow as tf
    from tutorials.cases import SEEN, UNSEEN, Case
    from tutorials.recipes import BODIES, Recipe, Trial
    from tutorials.remedies import applied
    from tutorials.tasks import PEAKS

HALVES = {"seen": SEEN, "unseen": UNSEEN}


def diagnosed(recipe: Recipe, folder: Path):
    keras.backend.clear_session()
    model, data, settings = Trial(recipe, folder).arguments(folder)
    return curvefit.diagnose(model, data, **settings)


def outcomes(case: Case, found, folder: Path, remedies: bool) -> dict[str, bool]:
    """For each tally that the case counts in, whether it went well."""
    if case.fault is None:
        return {"Sound models passed": not found.is_fault}
    results = {"Faults found": found.is_fault}
    if case.layer:
        results["Right layer named"] = found.layer == case.layer
    if remedies:
        after = diagnosed(applied(case.recipe, found.remedy or "", found.layer), folder)
        smaller = (after.evidence["error"] or 0) < (found.evidence["error"] or float("inf"))
        results["Cured by the remedy"] = found.is_fault and not after.is_fault and smaller
    return results


def callback_costs() -> Iterator[tuple[object, ...]]:
    """The seconds inside the callback, over the rest of the same `fit`."""

    class Timed(curvefit.DiagnosisCallback):
        seconds = 0.0

        def on_epoch_end(self, epoch, logs=None):
            self.seconds -= perf_counter()
            super().on_epoch_end(epoch, logs)
            self.seconds += perf_counter()

        def on_train_end(self, logs=None):
            self.seconds -= perf_counter()
            super().on_train_end(logs)
            self.seconds += perf_counter()

    x, y = PEAKS.examples(PEAKS.table())
    for body, epochs in product(("mlp", "conv", "lstm"), (10, 50)):
        window = keras.Input(x.shape[1:])
        model = keras.Model(window, keras.layers.Dense(1)(BODIES[body]()(window)))
        model.compile("adam", "mse")
        timed, start = Timed((x, y), verbose=False), perf_counter()
        model.fit(x, y, epochs=epochs, callbacks=[timed], verbose=0)
        rest = perf_counter() - start - timed.seconds
        yield body, epochs, rest, f"{timed.seconds / rest:.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half", choices=list(HALVES), action="append", help="by default, both")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the trained weights")
    parser.add_argument("--no-remedies", action="store_true")
    parser.add_argument("--quick", action="store_true", help="a few models on generated curves")
    parser.add_argument("--callback", action="store_true", help="only time DiagnosisCallback")
    arguments = parser.parse_args()
    tf.get_logger().setLevel("ERROR")
    warnings.simplefilter("ignore")
    if arguments.callback:
        print_table(("Model", "Epochs", "Seconds", "Added"), callback_costs())
        return
    halves = {"seen": SEEN[1::32]} if arguments.quick else HALVES
    tallies = defaultdict(list)

    def rows(folder: Path) -> Iterator[tuple[object, ...]]:
        for half in arguments.half or halves:
            for case in halves[half]:
                found = diagnosed(case.recipe, folder)
                results = outcomes(case, found, folder, not arguments.no_remedies)
                for name, good in results.items():
                    tallies[half, name].append(good)
                failed = ", ".join(name for name, good in results.items() if not good)
                model = f"{case.recipe.body} on {case.recipe.task.name}"
                yield half, case.fault or "none", model, found.verdict, found.layer or "", failed

    with TemporaryDirectory() as temporary:
        folder = arguments.cache or Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        print_table(("Half", "Planted fault", "Model", "Verdict", "Layer", "Failed"), rows(folder))
    counts = ((*key, sum(results), len(results)) for key, results in tallies.items())
    print_table(("Half", "", "Count", "Of"), counts)


if __name__ == "__main__":
    main()
