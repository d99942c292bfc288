"""Values that stand for a missing one, such as -999."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.data.cells.values import Cell, as_text, as_truth, readings

NO_CODES = "none"
FEWEST_REPEATS, FEWEST_VALUES = 3, 10
_YES_OR_NO = {"yes", "no", "y", "n", "m", "f", "0", "1"}


def find_code(numbers: Array) -> str | None:
    """Return a column's code: a whole number that recurs, and stands alone far beyond the other values.

    A low one must be negative, and a high one all nines.
    """
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    if len(values) <= FEWEST_VALUES:
        return None
    for end, others in ((0, values[1:]), (-1, values[-2::-1])):
        text, gap = f"{values[end]:.15g}", abs(values[end] - others[0])
        if counts[end] < FEWEST_REPEATS or not re.fullmatch(r"99+(\.9+)?" if end else r"-(\d+|9+\.9+)", text):
            continue
        is_only_negative = values[end] < 0 <= others[0] and gap > 10 * np.median(np.abs(np.diff(others)))
        if is_only_negative or gap > np.ptp(others) / 2:
            return text
    return None


def without_codes(cells: Sequence[Cell], codes: Sequence[str]) -> list[Cell]:
    """Blank each cell that is one of the codes, as text in any letter case or as a number."""
    texts = {code.casefold() for code in codes}
    numbers = {number for code in codes for number in readings(code) if number == number}

    @cache
    def is_code(cell: Cell) -> bool:
        return as_text(cell).casefold() in texts or not numbers.isdisjoint(readings(cell))

    return [None if is_code(cell) else cell for cell in cells]


def na_is_a_label(labels: Sequence[str]) -> bool:
    """Whether NA, among a target's labels, is one of them, as for North America.

    It is if the others are abbreviations too, or if it is as common as a label would be. Beside yes and no it is not.
    """
    others = set(labels) - {"NA", ""}
    if "NA" not in labels or any(label.lower() in _YES_OR_NO or as_truth(label) is not None for label in others):
        return False
    are_abbreviations = all(re.fullmatch(r"[A-Z]{2,5}", label) for label in others)
    return are_abbreviations or labels.count("NA") >= len(labels) / (len(others) + 1) / 2
