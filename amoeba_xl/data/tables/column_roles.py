"""What each column of a table is used as, and its raw values for that use."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.core.layers.encoding import KINDS, MOST_LEVELS
from amoeba_xl.core.training.scaling import WIDE
from amoeba_xl.data.cells.dates import read_dates
from amoeba_xl.data.cells.values import Cell, as_text, is_blank, is_code, is_gap, is_missing, listed
from amoeba_xl.data.series.periods import are_day_numbers
from amoeba_xl.errors import AmoebaError

from .columns import Column
from .table import Table

LEFT_OUT, TARGET = "leave out", "target"
USES = (*KINDS, LEFT_OUT)
_ID = re.compile(r"(?i:(^|[\W_])(id|key|no|nr|number|index|code|#)\W*$)|[a-z](Id|ID)$|編號|编号|序號|序号")


def use_named(text: str) -> str:
    """Return a use as USES spells it, from such as "Leave-out"."""
    return " ".join(text.lower().replace("-", " ").split())


def bad_cells(table: Table, index: int, rows: list[int], wanted: str) -> AmoebaError:
    cell = table.columns[index][rows[0]]
    found = "is empty" if is_blank(cell) else f'contains "{as_text(cell)[:60]}"'
    more = f' {len(rows):,} cells of "{table.names[index]}" have no {wanted}.' if len(rows) > 1 else ""
    return AmoebaError(
        f"{table.place(rows[0], index)} {found}.{more} Enter a {wanted}, or remove the row or the column."
    )


def _of_numbers(name: str, numbers: Array, strays: int, wide: bool) -> tuple[str, str]:
    distinct = np.unique(values := numbers[~np.isnan(numbers)])
    if strays > max(0.1 * len(values), 2):
        return ("category", "Numbers and text") if len(distinct) < len(values) / 4 else (LEFT_OUT, "Mixed codes")
    if len(distinct) < 2 and len(numbers) == len(values) >= 10 and not wide:  # the corners of pictures stay
        return LEFT_OUT, "Every row has the same value"
    if len(values) >= 20 and not (values % 1).any():
        counts_up = (np.diff(values) == 1).all() and values[0] in (0, 1)
        if counts_up or (_ID.search(name) and len(distinct) > 0.4 * len(values)):
            return LEFT_OUT, "An identifier"
    return "number", "Numbers"


def _decide(table: Table, index: int, column: Column) -> tuple[str, str]:
    if index in table.spare:
        return LEFT_OUT, "No name, or apart from the table"
    cells, gaps = table.columns[index], np.isnan(column.numbers)
    strays = sum(not is_gap(cells[row]) for row in np.flatnonzero(gaps).tolist()) if column.numeric else 0
    if column.numeric and not (strays and any(":" in as_text(cell) for cell in cells[:20])):  # slots, and "Walk-in"
        coded = any(is_code(cell) and len(as_text(cell)) > 2 for cell in cells[:200])  # 07 is only padded
        if coded and 1 < len(set(cells)) <= min(MOST_LEVELS, len(cells) / 4):
            return "category", "Codes that begin with 0"
        if are_day_numbers(table, index, column.numbers):
            return "date", "Dates, as numbers"
        return _of_numbers(table.names[index], column.numbers, strays, len(table.names) > WIDE)
    if read_dates(table, index) is not None:
        return "date", "Dates"
    texts = [text for text in map(cache(_text), cells) if text]
    levels = len(set(map(str.lower, texts)))
    if levels < 2 and len(texts) in (0, len(cells)):
        return LEFT_OUT, "Every row has the same value"
    if levels > max(0.4 * len(texts), 8):
        return LEFT_OUT, "An identifier or free text"
    return "category", f"{levels:,} different texts"


def decide_uses(
    table: Table, meanings: list[Column], output: int | None, asked: Mapping[int, str], notes: list[str]
) -> list[list[Any]]:
    """For each column: its name, its use and why."""
    decided = []
    for index, (name, column) in enumerate(zip(table.names, meanings, strict=True)):
        if index == output:
            use, why = TARGET, "What is predicted"
        elif index not in asked:
            use, why = _decide(table, index, column)
        elif (use := use_named(asked[index])) in USES:
            why = "Your choice"
        else:
            raise AmoebaError(f'"{name}" cannot be used as {asked[index]!r}. Use one of: {", ".join(USES)}.')
        decided.append([name, use, why])
    if left := [f'"{name}" ({why.lower()})' for name, use, why in decided if use == LEFT_OUT]:
        notes.append(f"Left out: {', '.join(left[:12])}{' and more' * (len(left) > 12)}.")
    if not any(use in KINDS for _, use, _ in decided):
        raise AmoebaError(
            f"{table.title} has no usable column besides the target. Its columns are {listed(table.names)}. "
            "Add a named column of numbers, categories or dates that varies."
        )
    return decided


def _text(cell: Cell) -> str:
    return "" if is_missing(cell) else as_text(cell)


def raw_values(table: Table, index: int, column: Column, kind: str) -> Array:
    """Return a column as the encoding takes it."""
    cells = table.columns[index]
    if kind == "category":
        return np.array(list(map(cache(_text), cells)), object)
    if kind == "date" and (days := read_dates(table, index)) is not None:
        return days
    if strays := [row for row in np.flatnonzero(np.isnan(column.numbers)).tolist() if not is_gap(cells[row])]:
        raise bad_cells(table, index, strays, kind)
    if column.doubt:
        raise AmoebaError(column.doubt)
    return column.numbers
