"""What is settled before any weight moves: the labels, the held-out rows, the recipe, the loss and the encoding."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.core.layers.encoding import Encoding, fit_encoding, numbers_in
from amoeba_xl.core.model.losses import Objective, loss_named
from amoeba_xl.core.model.model import Model
from amoeba_xl.core.model.schema import Schema, Target, numbered_targets
from amoeba_xl.core.model.scores import numeric_targets, targets_of
from amoeba_xl.errors import AmoebaError

from .defaults import Situation, guess_task, held_out_rows, keep_shape, make_recipe
from .recipe import Recipe
from .scaling import require_finite, sample_of, shares_a_unit
from .settings import Settings
from .splits import Holdout, Split

MAX_CLASSES = 1000


@dataclass(frozen=True, eq=False)
class Task:
    schema: Schema
    targets: Array  # numbers, or one-hot rows
    holdout: Holdout
    split: Split
    recipe: Recipe
    objective: Objective
    encoding: Encoding | None


def _labelled(schema: Schema, y: Array) -> Schema:
    if y.dtype.kind == "f":
        numeric_targets(y)
    labels = tuple(np.unique(y).tolist())
    if len(labels) < 2:
        raise AmoebaError(f"Every {schema.target} is {labels[0]!r}: one class only. Add rows of another class.")
    if len(labels) > MAX_CLASSES:
        raise AmoebaError(
            f"{schema.target} has {len(labels):,} different values; the limit is {MAX_CLASSES:,} classes. "
            "Choose another target, or regression."
        )
    if not schema.picture and len(labels) > max(len(y) / 2, 20):
        raise AmoebaError(
            f"{schema.target} has {len(labels):,} different values in {len(y):,} rows, so there is no class to learn. "
            "Choose another target."
        )
    return replace(schema, targets=(Target(schema.target, labels),))


def _hold_out(
    x: Array, targets: Array, schema: Schema, settings: Settings, start: Model | None, has_test: bool
) -> tuple[Holdout, Split]:
    if start is None:
        classes = targets.argmax(axis=1) if schema.is_classifier else None
        return Holdout.choose(x, classes, *held_out_rows(settings, len(x), has_test), settings.seed)
    if not len((split := start.holdout.split(x)).train):
        raise AmoebaError("Every row of the data is one that the model holds out. Add more rows.")
    return start.holdout, split


def _encoding(x: Array, rows: Array, schema: Schema, pixel_like: bool) -> Encoding | None:
    """Fit an encoding for a table, or for an array with gaps. Pixels need one only as a table with gaps or text."""
    if pixel_like and not schema.kinds:
        return None
    is_plain = set(schema.kinds) <= {"number"} and (pixel_like or not schema.kinds)
    if is_plain and not np.isnan(x).any():
        return None
    require_finite(numbers_in(x))
    return fit_encoding(x[rows], schema.kinds or ("number",) * x.shape[1])


def set_task(
    x: Array,
    y: Array,
    settings: Settings,
    schema: Schema,
    start: Model | None,
    *,
    has_test: bool,
    continuing: bool,
    taught: bool,
) -> Task:
    """Check the data, split it, and resolve the settings. A `start` keeps its labels, split and encoding."""
    if len(x) < 2:
        raise AmoebaError(f"The data has {len(x)} sample. Training needs at least 2 rows.")
    if start:
        start.check_width(x)
        settings, schema = keep_shape(settings, start), start.schema
    else:
        settings = replace(settings, task=settings.task or guess_task(y, schema.picture is not None))
        schema = _labelled(schema, y) if settings.task == "classification" else schema
    targets = targets_of(schema, y)
    if not schema.is_classifier and len(schema.targets) != targets.shape[1]:
        schema = replace(schema, targets=numbered_targets(schema.target, targets.shape[1]))
    holdout, split = _hold_out(x, targets, schema, settings, start, has_test)
    pixel_like = schema.picture is not None or (x.dtype != object and shares_a_unit(x[sample_of(split.train)]))
    recipe = make_recipe(settings, Situation(len(split.train), schema, pixel_like, continuing, taught))
    if recipe.committee and settings.validation_split is None:  # it validates across its own folds
        split = Split(np.union1d(split.train, split.validation), split.validation[:0], split.test)
    validation, test = (round(len(rows) / len(x), 4) for rows in (split.validation, split.test))
    recipe = replace(recipe, validation_split=validation, test_split=test)
    encoding = start.encoding if start else _encoding(x, split.train, schema, pixel_like)
    objective = Objective(loss_named(recipe.loss), recipe.temperature if recipe.task == "classification" else None)
    return Task(schema, targets, holdout, split, recipe, objective, encoding)
