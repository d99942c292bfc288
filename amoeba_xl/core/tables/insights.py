"""What a table's model has learned, measured on held-out rows, as small tables with a header row."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, cast

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.core.layers.encoding import Encoding, factorised
from amoeba_xl.core.model.findings import (
    BeatsBaselineAndLine,
    Finding,
    GivesTargetAway,
    NoBetterThanBaseline,
    NoBetterThanLine,
)
from amoeba_xl.core.model.model import Model
from amoeba_xl.core.model.run import Run
from amoeba_xl.core.model.scores import numeric_targets, targets_of

Table = list[list[Any]]
EFFECTS = 6
MOST_ROWS = 1000


def _losses(model: Model, x: Array, actual: Array) -> Array:
    """Squared errors, of probabilities or of the prediction."""
    return ((model.output(x) - actual) ** 2).sum(axis=1)


def rivals(model: Model, line: Model, x: Array, actual: Array, usual: Array) -> tuple[Table, Finding]:
    """Score the network beside the baseline and a linear model. `usual` is the training rows' mean target."""
    outputs = {"The mean" if not model.schema.is_classifier else "The commonest label": np.tile(usual, (len(x), 1))}
    outputs |= {"A linear model": line.output(x), "This network": model.output(x)}
    if model.schema.is_classifier:
        rows = [[k, float(np.mean(o.argmax(axis=1) == actual.argmax(axis=1)))] for k, o in outputs.items()]
    else:
        rows = [[k, float(np.sqrt(np.mean((o - actual) ** 2)))] for k, o in outputs.items()]
    of_baseline, of_line, ours = (((output - actual) ** 2).sum(axis=1) for output in outputs.values())

    def leads(losses: Array, standard_errors: float) -> bool:
        return bool((losses - ours).mean() > standard_errors * (losses - ours).std() / len(x) ** 0.5)

    verdict: Finding = BeatsBaselineAndLine()
    if not leads(of_baseline, 2):
        verdict = NoBetterThanBaseline()
    elif not leads(of_line, 1):
        verdict = NoBetterThanLine(is_one=len(model.layers) == 1)
    return [["Predicted by", "Accuracy" if model.schema.is_classifier else "RMSE"], *rows], verdict


def _fit(model: Model, x: Array, actual: Array) -> dict[str, Table]:
    output = model.output(x)
    if not model.schema.is_classifier:
        return {"Fit": [["Actual", "Predicted"], *np.column_stack([actual[:300, 0], output[:300, 0]]).tolist()]}
    confidence, right = output.max(axis=1), output.argmax(axis=1) == actual.argmax(axis=1)
    bins = np.array_split(np.argsort(confidence), np.clip(len(x) // 25, 1, 10))
    points = [[float(confidence[b].mean()), float(right[b].mean()), float(confidence[b].mean())] for b in bins]
    return {"Calibration": [["Confidence", "Share right", "Ideal"], *points]}


def _effect(model: Model, encoding: Encoding, x: Array, i: int, name: str) -> Table:
    """The mean output, as one input is set to each of several values in every row."""
    features = encoding.of_input(i)
    shown: list[Any]
    if features[0].kind == "category":
        shown = values = [feature.level for feature in features][:15]
    else:
        seen = x[~np.isnan(x[:, i].astype(float)), i].astype(float)
        shown = values = np.unique(
            np.quantile(seen if len(seen) else [0], np.linspace(0.02, 0.98, 15), method="nearest")
        ).tolist()
    trials = np.repeat(x[None, :60], len(values), axis=0)
    trials[..., i] = np.array(values)[:, None]
    means = model.output(trials.reshape(-1, x.shape[1])).reshape(*trials.shape[:2], -1).mean(axis=1)
    series = [f"P({label})" for label in model.schema.labels] or [t.name for t in model.schema.targets]
    keep = slice(1, 2) if len(series) == 2 else slice(0, min(len(series), 6))
    return [[name, *series[keep]], *([value, *row[keep]] for value, row in zip(shown, means.tolist(), strict=True))]


def insights(model: Model, encoding: Encoding, x: Array, actual: Array) -> dict[str, Table]:
    most = max(min(MOST_ROWS, 20_000 // x.shape[1]), 50)
    x, actual, names = x[:most], actual[:most], model.input_names
    base, rises, order = _losses(model, x, actual).mean(), [], np.random.default_rng(0).permutation(len(x))
    for i in range(x.shape[1]):
        shuffled = x.copy()
        shuffled[:, i] = x[order, i]
        rises.append(max(float(_losses(model, shuffled, actual).mean() - base), 0.0))
    ranked = np.argsort(rises)[::-1].tolist()
    tables = {"Importance": [["Input", "Share"], *([names[i], rises[i] / (sum(rises) or 1)] for i in ranked)]}
    effects = {f"Effect_{n}": _effect(model, encoding, x, i, names[i]) for n, i in enumerate(ranked[:EFFECTS], 1)}
    return tables | _fit(model, x, actual) | effects


def giveaways(x: Array, y: Array, kinds: tuple[str, ...], classify: bool) -> list[int]:
    """Inputs that alone all but settle the target: rows that are neighbours by one have the same target."""
    rows = np.random.default_rng(0).permutation(len(x))[:5000]  # so that ties do not keep the file's order
    x, y = x[rows], y[rows] if classify else numeric_targets(y[rows])[:, 0]

    def steps(targets: Array) -> Array:
        return targets[1:] != targets[:-1] if classify else np.abs(np.diff(targets))

    found = []
    for i, kind in enumerate(kinds if len(x) >= 30 else ()):
        column = factorised(x[:, i])[1] if kind == "category" else x[:, i].astype(float)
        values = column[order := np.argsort(column, kind="stable")]
        pairs = values[1:] == values[:-1] if kind == "category" else ~np.isnan(values[1:])
        edges = min(len(np.unique(y)) - 1, len(y) // 10) if classify and kind != "category" else 0
        if pairs.mean() > 0.5 and steps(y[order])[pairs].sum() - edges < 0.03 * steps(y)[pairs].sum():
            found.append(i)
    return found


def explained(run: Run, line: Model, x: Array, y: Array, train: Array, held: tuple[Array, Array]) -> Run:
    """Return the run with what a table's report shows."""
    model, encoding = run.model, cast(Encoding, run.model.encoding)
    actual = targets_of(model.schema, held[1], strict=False)
    table, verdict = rivals(model, line, held[0], actual, targets_of(model.schema, y[train]).mean(axis=0))
    given_away = giveaways(x[train], y[train], encoding.kinds, model.schema.is_classifier)
    findings = (*(GivesTargetAway(model.input_names[i]) for i in given_away), verdict)
    tables = {"Rivals": table} | insights(model, encoding, held[0], actual)
    return replace(run, tables=tables, baseline=table[1][1], findings=(*run.findings, *findings))
