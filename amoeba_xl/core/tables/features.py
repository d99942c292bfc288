"""Choosing a table's features from its training rows."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.core.layers.encoding import AMOUNTS, DAYS_AFTER, EFFECTS, NEW_DOUBT, YEAR, Encoding, Feature, Usual
from amoeba_xl.core.layers.lookup import Lookup
from amoeba_xl.core.layers.raw_rows import TEXT_KINDS, factorised, numbers_by_input
from amoeba_xl.core.layers.rounding import to_15_digits
from amoeba_xl.core.layers.stage import run_stages

from .effects import fit_effects
from .ridge import standardised
from .terms import fit_terms

FEW_LEVELS = 30  # up to here, each category has a feature of its own
COMMON = 0.025  # beyond that, one that has this share of the rows still does
MOST_LEVELS = 60  # that get a feature where no effects can be learned
HELD_MARGIN = 0.5  # a number may go this share of the training range beyond it, and is then held
USUAL_LATER = 0.25  # dates this share of their span beyond it are still usual
CURVED_DOUBT, STRAIGHT_DOUBT = 2.0, 0.5  # for each range that a number lies beyond its own
ONE_STRAY_IN = 3000  # rows, at each end, does not count towards that range
SEASONS = 1.5 * YEAR  # dates must span this to tell the time of year from a trend
MOST_RAMPS, DATE_RAMPS, ALL_RAMPS = 32, 12, 300
RAMP_CELLS = 15_000_000  # rows times ramps, which bounds the memory that they take
MOST_EFFECTS = 32  # columns of a lookup table
SAMPLE = 20_000  # rows


class Encoded(NamedTuple):
    encoding: Encoding
    features: Array  # of the training rows. No row's own target has shaped its effects


def _rounded(*values: float) -> list[float]:
    return to_15_digits(np.array(values, float)).tolist()


def _held(i: int, kind: str, level: str, column: Array, margin: float) -> Feature:
    """Return a feature that is held within its training range and a margin, and is filled with its median."""
    values = np.sort(column[~np.isnan(column)]) if (~np.isnan(column)).any() else np.zeros(1)
    strays = len(values) // ONE_STRAY_IN if kind == "number" else 0
    strays = strays if values[strays] < values[-1 - strays] else 0
    low, fill, high = values[strays], np.median(values), values[-1 - strays]
    return Feature(i, kind, level, *_rounded(fill, low - margin * (high - low), high + margin * (high - low)))


def _of_amounts(i: int, kinds: Sequence[str], x: Array, whole: Array, time: int | None) -> tuple[list[Feature], Usual]:
    kind, column, is_time = kinds[i], x[:, i].astype(float), kinds[i] == "date" or i == time
    values, usual = column[~np.isnan(column)], _held(i, kind, "", column, USUAL_LATER if is_time else 0)
    # A later date is taken as the last one, unless there turns out to be a trend.
    features = [_held(i, kind, "", column, 0 if is_time else HELD_MARGIN)]
    if kind == "date":
        every = _held(i, kind, "", whole[:, i].astype(float), 0)
        seasons = ["year sine", "year cosine"] if every.high - every.low >= SEASONS else []
        cycles = [*seasons, "weekday", *["hour"] * bool((values % 1).any())]
        features += [Feature(i, cycle, "", features[0].fill) for cycle in cycles]
        if (first := kinds.index("date")) < i:
            features.append(_held(i, DAYS_AFTER, str(first + 1), column - x[:, first].astype(float), HELD_MARGIN))
    if len(values) < len(column):
        features.append(Feature(i, "missing"))
    return features, Usual(usual.low, usual.high, STRAIGHT_DOUBT if is_time else CURVED_DOUBT)


def _of_texts(i: int, kind: str, column: Array, effects: int) -> tuple[list[Feature], Usual]:
    looked_up = [Feature(i, f"{kind} effect", str(n + 1)) for n in range(max(effects, 1))]
    if kind != "category":
        return looked_up, Usual(doubt=0)
    levels, places = factorised(column[column != ""])
    counts = np.bincount(places)
    if len(levels) <= FEW_LEVELS or not effects:
        own = sorted(levels[n] for n in np.argsort(-counts, kind="stable")[:MOST_LEVELS]) or ["(none)"]
        return [Feature(i, kind, level) for level in own], Usual()
    common = sorted(levels[n] for n in np.flatnonzero(counts >= COMMON * len(column)))
    return [*looked_up, *(Feature(i, kind, level) for level in common)], Usual(doubt=0)


def plain_encoding(
    x: Array, kinds: Sequence[str], effects: int = 0, whole: Array | None = None, time: int | None = None
) -> Encoding:
    """Choose the features that need no target, and leave room for this many columns of effects.

    The dates of the `whole` table decide whether it has seasons, so that a trial on its earlier rows has them too.
    `time` is the input that puts the rows in order, which may be a number.
    """
    whole = x if whole is None else whole
    chosen = [
        _of_texts(i, kind, x[:, i], effects) if kind in TEXT_KINDS else _of_amounts(i, kinds, x, whole, time)
        for i, kind in enumerate(kinds)
    ]
    return Encoding(tuple(f for features, _ in chosen for f in features), tuple(usual for _, usual in chosen))


def _knots(values: Array, most: int) -> Array:
    """Cut a range at each value if there are few, or at its quantiles. If a few values fill most rows, cut more."""
    knots, distinct = np.unique(np.quantile(values, np.linspace(0, 1, most + 1), method="nearest")), np.unique(values)
    if len(distinct) <= 4 * most and len(distinct) ** 2 <= 3 * len(values) and most > 2:
        return distinct
    if len(knots) > most or len(distinct) == len(knots):
        return knots
    return np.union1d(knots, np.quantile(distinct, np.linspace(0, 1, most - len(knots) + 2), method="nearest"))


def with_ramps(encoding: Encoding, x: Array, evidence: float) -> Encoding:
    """Add ramps, a piecewise-linear encoding, so that a network can treat low and high values differently.

    There are more of them with more `evidence`, which is counted in rows.
    """
    cut = [f for f in encoding.features if f.kind in AMOUNTS and not f.kind.startswith("year")]
    numbers = numbers_by_input(x)
    amounts = {f: f.amount(numbers) for f in cut}
    varied = sum(len(np.unique(values[:SAMPLE])) > 2 for values in amounts.values())
    most = min(
        int(np.clip(math.sqrt(evidence) / 2, 2, MOST_RAMPS)), min(ALL_RAMPS, RAMP_CELLS // len(x)) // max(varied, 1)
    )
    features = []
    for f in encoding.features:
        features.append(f)
        if f in amounts and most > 1:
            own, has_seasons = most, any(other.kind == "year sine" for other in encoding.of_input(f.input))
            if f.kind == "date":  # within a year, its ramps would learn the seasons as a trend
                own = min(most, max(int(np.ptp(amounts[f]) / YEAR), 1) if has_seasons else DATE_RAMPS)
            knots = np.unique([float(f"{knot:.9g}") for knot in _knots(amounts[f], own)]).tolist()
            ends = [f.low, *knots[1:-1], f.high] if f.kind == "number" else knots  # the outer ramps go on rising
            features += [f._replace(low=low, high=high) for low, high in pairwise(ends) if len(knots) > 2]
    return replace(encoding, features=tuple(features))


def are_ramps(encoding: Encoding) -> Array:
    """Mark each feature that is a narrower copy of one before it."""
    features = encoding.features
    follows = [a.kind in AMOUNTS and (a.input, a.kind) == (b.input, b.kind) for a, b in pairwise(features)]
    return np.array([False, *follows])


def effect_goals(goals: Array, is_classifier: bool) -> Array:
    """Choose what the effects are on: each number, the second of two labels, or each of the commonest labels."""
    if is_classifier and goals.shape[1] == 2:
        goals = goals[:, 1:]
    elif goals.shape[1] > MOST_EFFECTS:
        goals = goals[:, np.sort(np.argsort(-goals.sum(axis=0), kind="stable")[:MOST_EFFECTS])]
    return standardised(goals.astype(float))


def _smoother(features: Array) -> Callable[[Array], Array]:
    """Return a function that gives the part of some goals that a linear model of the features explains."""
    x, step = standardised(features), 1 + len(features) // SAMPLE
    solver = np.linalg.solve(x[::step].T @ x[::step] + 10 * np.eye(x.shape[1]), x[::step].T)
    return lambda goals: x @ (solver @ goals[::step]) + goals.mean(axis=0)


def learn_effects(encoding: Encoding, x: Array, goals: Array, folds: Array) -> Encoded:
    """Fill in the lookup tables of the categories and the texts. `goals` come from `effect_goals`."""
    encoding = replace(encoding, lookups={})
    features, lookups, usual = run_stages([encoding], x), dict[int, Lookup | None](), list(encoding.usual)
    is_effect = np.array([f.kind in EFFECTS for f in encoding.features])
    wanted = [i for i in np.unique(encoding.owners[is_effect]).tolist() if encoding.kinds[i] != "group"]
    # Each is learned from what the others leave unexplained. On a small table, that is worth a second round.
    for i in wanted * (2 if len(wanted) > 1 and len(x) < 4000 else 1):
        explained = _smoother(features[:, encoding.owners != i])
        if encoding.kinds[i] == "text":
            found = fit_terms(x[:, i], goals - explained(goals), folds)
        else:
            found = fit_effects(x[:, i], goals, explained, folds)
            # A new category is as doubtful as the categories matter.
            usual[i] = Usual(doubt=round(NEW_DOUBT * min(float(found[0].effects.std()), 1), 3) if found else 0)
        lookups[i], features[:, is_effect & (encoding.owners == i)] = found or (None, 0)
    encoding = replace(encoding, lookups={i: found for i, found in lookups.items() if found}, usual=tuple(usual))
    return Encoded(with_typical_row(encoding, x), features)


def update_effects(encoding: Encoding, x: Array, goals: Array, folds: Array, learns: bool) -> Encoded:
    """Learn a trained model's effects again, if it `learns` at all. The levels of its groups stay as they are."""
    if not learns:
        return Encoded(with_typical_row(encoding, x), run_stages([encoding], x))
    learned, features = learn_effects(encoding, x, goals, folds)
    kept = {i: lookup for i, lookup in encoding.lookups.items() if encoding.kinds[i] == "group"}
    return Encoded(replace(learned, lookups={**learned.lookups, **kept}), features)


def with_typical_row(encoding: Encoding, x: Array) -> Encoding:
    """Record a row of medians and commonest categories, with no text, for other rows to be compared with."""
    row = np.full(encoding.inputs, np.nan, x.dtype if x.dtype == object else float)
    for i, kind in enumerate(encoding.kinds):
        if kind in TEXT_KINDS:
            levels, places = factorised(x[:SAMPLE, i])
            row[i] = levels[np.bincount(places).argmax()] if encoding.of_input(i)[0].kind == "category" else ""
        else:
            row[i] = encoding.of_input(i)[0].fill
    return replace(encoding, typical=tuple(to_15_digits(encoding.forward(row[None])[0][0]).tolist()))


def keeping(encoding: Encoding, kept: Array) -> Encoding:
    """Return an encoding with only the features at these places."""
    features, typical = (tuple(whole[n] for n in kept.tolist()) for whole in (encoding.features, encoding.typical))
    return replace(encoding, features=features, typical=typical)
