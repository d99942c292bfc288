"""What a run's score is compared with: the simplest guess, and the model's other runs on the same rows."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.errors import AmoebaError

from .model import Model
from .run import Run
from .scores import score, targets_of

Rows = tuple[Array, Array]  # x and y


class SameRows(NamedTuple):
    rows: int
    scores: Mapping[int, float]  # accuracy or RMSE, by the run's number


def baseline_of(run: Run, data: Rows, test: Rows | None) -> float | None:
    """Score the simplest guess on the headline's rows: the commonest label's accuracy, or the mean's RMSE."""
    if run.headline is None or run.headline[0] == "training":
        return None
    schema, (x, y) = run.model.schema, data
    if test and run.headline[0] == "test":
        known, judged = y, test[1]
    else:
        split = run.model.holdout.split(x)
        known, judged = y[split.train], y[split.test if run.headline[0] == "test" else split.validation]
    if schema.is_classifier:
        commonest = np.bincount(schema.classes_of(known)).argmax()
        return float(np.mean(schema.classes_of(judged) == commonest))
    errors = targets_of(schema, judged) - targets_of(schema, known).mean(axis=0)
    return float(np.sqrt(np.mean(errors**2)))


def _takes_same_data(model: Model, other: Model) -> bool:
    return model.named_inputs == other.named_inputs and model.schema.predicts_as(other.schema)


def on_same_rows(models: Mapping[int, Model], newest: int, data: Rows, test: Rows | None) -> SameRows:
    """Score some runs on those test rows of the newest that none of them has trained on.

    A run is left out if it takes other columns, or did not hold out most of those rows.
    """
    alike = {number: model for number, model in models.items() if _takes_same_data(model, models[newest])}
    if test is None:
        x, y = data
        held_out = {holdout: holdout.split(x).test for holdout in {model.holdout for model in alike.values()}}
        rows = wanted = held_out[models[newest].holdout]
        for number, model in list(alike.items()):
            shared = np.intersect1d(rows, held_out[model.holdout])
            if 2 * len(shared) > len(wanted):
                rows = shared
            else:
                del alike[number]
        test = x[rows], y[rows]
    scores = {}
    for number, model in alike.items():
        try:
            measures = score(model, *test).measures
        except AmoebaError:  # its weights were edited until it overflows, or it knows none of the labels
            continue
        scores[number] = measures["accuracy" if model.schema.is_classifier else "rmse"]
    return SameRows(len(test[0]), scores)
