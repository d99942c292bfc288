"""The stage that turns a table's raw values into numbers.

A raw row holds a float for each number or date, and a string for each text. NaN and the empty string are missing
values. Rows that have any text are an array of objects.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from amoeba_xl.core import Array

from .rounding import to_15_digits
from .stage import Backward, Stage

KINDS = ("number", "category", "date")
MOST_LEVELS = 60
MARGIN = 0.5  # a number may go this share of the training range beyond it, and is then held
YEAR = 365.2425
# What a date gives besides itself, in Python and as a formula.
CYCLES = {
    "year sine": (lambda day: np.sin(2 * np.pi * day / YEAR), f"SIN(2*PI()*{{0}}/{YEAR})"),
    "year cosine": (lambda day: np.cos(2 * np.pi * day / YEAR), f"COS(2*PI()*{{0}}/{YEAR})"),
    "weekday": (lambda day: np.floor(day - 2) % 7, "MOD(INT({0}-2),7)"),
}


def level_key(text: str) -> str:
    """Normalise a category's text as the formula LOWER(TRIM(text)) does."""
    return " ".join(filter(None, text.split(" "))).lower()


def is_text_column(column: Array) -> bool:
    return column.dtype == object and len(column) > 0 and isinstance(column[0], str)


def numbers_in(x: Array) -> Array:
    """Return raw rows with 0 for each text and each missing number."""
    if x.dtype == object:
        x = np.column_stack([np.zeros(len(x)) if is_text_column(column) else column.astype(float) for column in x.T])
    return np.where(np.isnan(x), 0, x)


def factorised(texts: Array) -> tuple[list[str], Array]:
    """Return the different categories in a column, each as first spelt, and each row's place among them."""
    places: dict[str, int] = {}
    levels, place_of = list[str](), {}
    for text in dict.fromkeys(cells := texts.tolist()):
        if (key := level_key(text)) not in places:
            places[key] = len(levels)
            levels.append(text)
        place_of[text] = places[key]
    return levels, np.fromiter(map(place_of.__getitem__, cells), np.intp, len(cells))


class Feature(NamedTuple):
    input: int  # from 0
    kind: str  # one of KINDS or CYCLES, or "missing"
    level: str = ""
    fill: float = 0.0  # stands in for a missing value
    low: float = 0.0
    high: float = 0.0

    def of(self, raw: Array) -> Array:
        """Return the feature of a column of numbers or dates."""
        if self.kind == "missing":
            return np.isnan(raw)
        value = np.where(np.isnan(raw), self.fill, raw)
        return CYCLES[self.kind][0](value) if self.kind in CYCLES else value.clip(self.low, self.high)


@dataclass(frozen=True, eq=False)
class Encoding(Stage):
    features: tuple[Feature, ...]  # every input has at least one, and its first gives its kind

    @property
    def inputs(self) -> int:
        return self.features[-1].input + 1

    @property
    def outputs(self) -> int:
        return len(self.features)

    @property
    def kinds(self) -> tuple[str, ...]:
        return tuple(self.of_input(i)[0].kind for i in range(self.inputs))

    def of_input(self, i: int) -> list[Feature]:
        return [feature for feature in self.features if feature.input == i]

    @cached_property
    def aliases(self) -> dict[Feature, str]:
        """Other spellings of categories with leading zeros, since a spreadsheet saves 07030 as 7030.

        A spelling that two categories would share is left out.
        """
        codes = [f for f in self.features if re.fullmatch(r"0+[1-9][0-9]*", f.level)]
        spelt = Counter((f.input, f.level.lstrip("0")) for f in self.features)
        return {f: f.level.lstrip("0") for f in codes if spelt[f.input, f.level.lstrip("0")] == 1}

    def _of_column(self, i: int, column: Array) -> Array:
        """Return one input's features: (rows, features)."""
        features = self.of_input(i)
        if features[0].kind != "category":
            numbers = column.astype(float)
            return np.column_stack([f.of(numbers) for f in features])
        levels, places = factorised(column)
        spellings = [(level_key(f.level), self.aliases.get(f)) for f in features]
        return np.array([[level_key(level) in own for own in spellings] for level in levels])[places]

    def forward(self, x: Array) -> tuple[Array, Backward]:
        features = np.hstack([self._of_column(i, column) for i, column in enumerate(x.T)], dtype=float)
        return features, lambda dy, want_dx: (None, [])

    def doubts(self, x: Array) -> Array:
        """(rows, inputs): where a category is new, or a value is far outside the training range."""
        doubts = []
        for i, column in enumerate(x.T):
            if (f := self.of_input(i)[0]).kind == "category":
                doubts.append((column != "") & ~self._of_column(i, column).any(axis=1))
            else:
                doubts.append((column.astype(float) < f.low) | (column.astype(float) > f.high))
        return np.column_stack(doubts)


def fit_encoding(x: Array, kinds: Sequence[str]) -> Encoding:
    """Choose the features from the training rows. A missing, rare or unseen category is 0 in all of its features."""
    features = []
    for i, kind in enumerate(kinds):
        if kind == "category":
            levels, places = factorised(x[x[:, i] != "", i])
            commonest = np.argsort(-np.bincount(places), kind="stable")[:MOST_LEVELS]
            features += [Feature(i, kind, level) for level in sorted(levels[n] for n in commonest) or ["(none)"]]
            continue
        column = x[:, i].astype(float)
        values = column[~np.isnan(column)]
        low, fill, high = np.percentile(values, [0, 50, 100]) if len(values) else (0.0, 0.0, 0.0)
        margin = MARGIN * (high - low)
        fill, low, high = to_15_digits(np.array([fill, low - margin, high + margin])).tolist()
        features.append(Feature(i, kind, "", fill, low, high))
        if kind == "date":
            features += [Feature(i, cycle, "", fill) for cycle in CYCLES]
        if len(values) < len(x):
            features.append(Feature(i, "missing"))
    return Encoding(tuple(features))
