"""Tables with a series in each row, and years or dates across the top."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from amoeba_xl.core.forecasting import FEWEST
from amoeba_xl.data.cells.addresses import column_letters
from amoeba_xl.data.cells.dates import date_in
from amoeba_xl.data.cells.values import as_text
from amoeba_xl.data.tables.columns import read_columns
from amoeba_xl.data.tables.table import Table

from .drivers import checked_numbers

_YEAR = re.compile(r"(?:fy ?)?((?:1[89]|2[01])\d\d)(?:年| \[yr\d{4}\])?", re.IGNORECASE)


@dataclass(frozen=True)
class _Stacked(Table):
    """Its rows are the cells under the times, and its last two columns are their time and their value."""

    across: Sequence[int] = ()  # the position of the column that each row came from

    def place(self, row: int, column: int) -> str:
        return f"{self.title}, the heading of column {column_letters(self.across[row])}"


def time_headings(table: Table) -> list[int]:
    """Return the columns whose headings are years or dates, if there are enough of them for a series."""
    found = [i for i, name in enumerate(table.names) if _YEAR.fullmatch(name) or not math.isnan(date_in(name, True))]
    return found if len(found) > FEWEST else []


def label_columns(table: Table) -> tuple[str, ...]:
    """Return the first column of words that tells every row apart, or else all the columns of words."""
    times, columns = time_headings(table), read_columns(table)
    labels = [i for i in range(len(columns)) if i < times[0] or not (i in times or columns[i].numeric)]
    distinct = [i for i in labels if len(set(map(as_text, table.columns[i]))) == len(table.lines)]
    words = [i for i in distinct if not columns[i].numeric]
    return tuple(table.names[i] for i in (words or distinct)[:1] or labels)


def stacked(table: Table, labels: Sequence[str], value_name: str) -> Table:
    """Return the table with a row for each number, under the headings `labels`, Year or Date, and `value_name`."""
    times, columns, count = time_headings(table), read_columns(table), len(table.lines)
    values = np.concatenate([checked_numbers(table, i, columns[i]) for i in times])
    years = [_YEAR.fullmatch(table.names[i]) for i in times]
    headings = [year[1] if year else table.names[i] for i, year in zip(times, years, strict=True)]
    cells = [tuple(table.columns[table.find(label)]) * len(times) for label in labels]
    cells += [tuple(np.repeat(headings, count).tolist()), tuple(None if math.isnan(v) else v for v in values.tolist())]
    return _Stacked(
        table.source,
        names=(*labels, "Year" if all(years) else "Date", value_name),
        columns=tuple(cells),
        lines=list(table.lines) * len(times),
        positions=tuple(range(len(cells))),
        sheet=table.sheet,
        notes=table.notes,
        across=np.repeat([table.positions[i] for i in times], count).tolist(),
    )
