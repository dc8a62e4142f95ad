"""Stored results made by hand, so that reports are tested without any training."""

from dataclasses import replace
from io import StringIO

import numpy as np
import pytest
from rich.console import Console

from curvefit.data.series import Dataset, Series
from curvefit.data.steps import Step
from curvefit.diagnosis.findings import Diagnosis
from curvefit.forecasting.drawing import Drawing, Track
from curvefit.forecasting.results import CompareRecord, Result, TrainRecord
from curvefit.forecasting.storage import StoredComparison, StoredTraining
from curvefit.progress import Epoch
from curvefit.report.comparison.document import comparison_document
from curvefit.report.document import Document
from curvefit.report.media.terminal import rendered
from curvefit.report.training.document import training_document
from curvefit.scoring.metrics import Errors

PERIOD = 25


class Made:
    @staticmethod
    def wave(rows=500, drift=0.4):
        t = np.arange(rows)
        return (0.6 + drift * np.sin(t / 47)) * np.sin(2 * np.pi * t / PERIOD)

    @staticmethod
    def errors(mae, r2=0.9):
        return Errors(mae**2, 1.25 * mae, mae, r2, 2 * mae, 12.5, 0.91)

    def training(self, curves=None, predict=np.copy, x=None, scored=True, horizon=5, **fields):
        """`curves` are y by id, with NaN for gaps. The test part is the last fifth of each."""
        curves = curves or {"y": self.wave()}
        series, tests, futures = [], [], []
        for which, (id_, y) in enumerate(curves.items()):
            filled, along = np.nan_to_num(y), np.arange(len(y), dtype=float) if x is None else x
            series.append(Series(id_, along, filled, ~np.isnan(y), np.empty((len(y), 0))))
            rows = np.arange(int(0.8 * len(y)) if scored else len(y), len(y))
            ahead, width = len(y) + np.arange(horizon), np.ptp(filled) / 10
            for tracks, at, values in (
                (tests, rows, predict(filled[rows])),
                (futures, ahead, predict(filled[ahead - PERIOD])),
            ):
                tracks.append((np.full(len(at), which), at, values, values - width, values + width))
        test, future = (Track(*map(np.concatenate, zip(*t, strict=True))) for t in (tests, futures))
        lengths = np.array([len(one) for one in series])
        ends = [(share * lengths).astype(int) if scored else lengths for share in (0.7, 0.8, 1)]
        cycles = len(tests[0][1]) // PERIOD
        peaks = [
            values[: cycles * PERIOD].reshape(-1, PERIOD).max(axis=1)
            for values in (series[0].y[tests[0][1]], tests[0][2])
        ]
        many = len(series) > 1
        record = TrainRecord(
            model="lstm",
            dataset="wave",
            window=50,
            horizon=horizon,
            season=PERIOD,
            level=90,
            test_windows=len(test.row),
            test=self.errors(0.05) if scored else None,
            baselines={"last": self.errors(0.2), "seasonal": self.errors(0.1)} if scored else {},
            series={id_: self.errors(1.0 + n) for n, id_ in enumerate(curves) if many and scored},
            peak_response=0.98 if scored else None,
            verdict="healthy",
            diagnosis=Diagnosis("healthy", "It follows the curve."),
            refit=False,
        )
        step = Step(size=1.0) if x is None else Step(frequency="D")
        dataset = Dataset(tuple(series), step, "wave", "time", "height", "id" if many else None)
        history = tuple(Epoch(n, 1 / n**2, 1.2 / n**2, 0.1) for n in range(1, 13))
        drawing = Drawing(*ends, test, future, *peaks)
        return StoredTraining(replace(record, **fields), dataset, drawing, history)

    @staticmethod
    def document(stored):
        if isinstance(stored, StoredComparison):
            return comparison_document(stored)
        return training_document(stored.record, lambda: stored)

    def result(self, label, mae, response=None, verdict="healthy", dataset="drift", **fields):
        result = Result(
            dataset=dataset,
            model=label.split()[0],
            label=label,
            test=self.errors(mae),
            spread=None,
            peak_response=response,
            verdict=verdict,
            verdicts={verdict: 1},
            cause=f"The cause for {label}.",
            remedy=None if verdict == "healthy" else "Use more levels.",
            runs=(f"{dataset}/{verdict}",),
        )
        return replace(result, **fields)

    def comparison(self, results=None, **fields):
        """By default, `blind` has frozen peaks and `keen` has not."""
        if results is None:
            results = [
                self.result("blind", 0.002, None, "frozen-peaks", "fixed"),
                self.result("keen", 0.001, None, "healthy", "fixed"),
                self.result("blind", 0.12, 0.01, "frozen-peaks"),
                self.result("keen", 0.02, 0.99),
            ]

        def training(run):
            y = self.wave(2000, drift=0.0 if run.startswith("fixed") else 0.4)
            if run.endswith("healthy"):
                return self.training({"y": y})
            return self.training({"y": y}, lambda true: self.wave(len(true), drift=0.0))

        baselines = {result.dataset: {"last": self.errors(0.2)} for result in results}
        record = CompareRecord(tuple(results), baselines, seeds=1, folds=1)
        return StoredComparison(replace(record, **fields), training)


@pytest.fixture(scope="session")
def made():
    return Made()


@pytest.fixture(scope="session")
def printed():
    def render(renderable, width=80):
        console = Console(file=StringIO(), width=width, force_terminal=False)
        console.print(rendered(renderable) if isinstance(renderable, Document) else renderable)
        return console.file.getvalue()

    return render
