"""From labelled rows to a trained model and its scores."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from amoeba_xl.core import Array, Progress, quietly
from amoeba_xl.core.layers.layout import layout_of
from amoeba_xl.core.model.interval import fit_interval
from amoeba_xl.core.model.model import Model
from amoeba_xl.core.model.run import Run
from amoeba_xl.core.model.schema import Schema
from amoeba_xl.core.model.scores import score
from amoeba_xl.core.tables.fitting import fit_line, fit_table
from amoeba_xl.core.tables.insights import explained

from .fitting import fit_network
from .problem import in_target_units, pose_problem
from .scaling import sample_of
from .settings import Settings
from .splits import Split
from .task import Task, set_task

Rows = tuple[Array, Array]  # x and y


def _scored_rows(x: Array, y: Array, split: Split, test: Rows | None) -> dict[str, Rows]:
    """Choose the rows to score, by name. The last entry is the one that training knew least about."""
    parts = {"validation": (x[split.validation], y[split.validation]), "test": test or (x[split.test], y[split.test])}
    few = sample_of(split.train)[:500]
    return {name: part for name, part in parts.items() if len(part[0])} or {"training": (x[few], y[few])}


def _with_intervals(task: Task, errors: Array) -> Schema:
    """Give each number that a table's model predicts an interval, from its errors on held-out rows."""
    if not task.encoding or task.schema.is_classifier:
        return task.schema
    lowest = task.targets[task.split.train].min(axis=0)
    targets = (replace(t, interval=fit_interval(errors[:, i], lowest[i])) for i, t in enumerate(task.schema.targets))
    return replace(task.schema, targets=tuple(targets))


def train(
    x: Array,
    y: Array,
    settings: Settings,
    schema: Schema | None = None,
    *,
    test: Rows | None = None,
    start: Model | None = None,
    untrained: bool = False,
    reshape: str | None = None,
    teacher: Model | Mapping[str, Array] | None = None,
    progress: Progress = quietly,
) -> Run:
    """Train a new model, or on from `start`, which keeps its shape, encoding, labels and held-out rows.

    An `untrained` start is given a new model's learning rate. `reshape` is "grow" or "shrink". A `teacher`
    is a model, or for each label a column of probabilities, one for each row of x.
    """
    began = time.perf_counter()
    continuing, taught = start is not None and not untrained, teacher is not None
    task = set_task(
        x, y, settings, schema or Schema(), start, has_test=test is not None, continuing=continuing, taught=taught
    )
    recipe, encoding, problem = task.recipe, task.encoding, pose_problem(task, x, start, teacher)
    line = fit_line(problem) if recipe.committee or encoding else None  # the baseline for a table
    if line and recipe.committee:
        fit = fit_table(problem, line, progress)
    else:
        fit = fit_network(problem, progress, reshape, with_errors=encoding is not None)
    stages = (encoding, *fit.stages) if encoding else fit.stages
    model = Model(stages, _with_intervals(task, fit.errors), recipe.temperature, task.holdout)

    parts = _scored_rows(x, y, task.split, test)
    *_, held = parts.values()
    run = Run(
        model,
        replace(recipe, layers=layout_of(fit.stages)),
        example=held[0][0].astype(object if x.dtype == object else float),
        example_answer=tuple(held[1][:1].ravel().tolist()),
        history=in_target_units(fit.history, problem),
        growth=tuple(fit.events),
        scores={name: score(model, *part) for name, part in parts.items()},
        training_rows=len(task.split.train),
        notes=tuple(fit.notes),
        finished=datetime.now().strftime("%Y-%m-%d %H:%M"),
    )
    if encoding and line and "training" not in parts:
        run = explained(run, replace(model, stages=(encoding, *line.stages)), x, y, task.split.train, held)
    return replace(run, seconds=round(time.perf_counter() - began, 2))
