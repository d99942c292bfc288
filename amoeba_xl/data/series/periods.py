"""Finds the columns that give each row's time: dates, years, or counts of periods such as months and weeks."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.data.cells.dates import full_year, is_period, read_dates
from amoeba_xl.data.cells.months import month_number
from amoeba_xl.data.cells.values import as_text, is_missing, name_key
from amoeba_xl.data.tables.columns import Column
from amoeba_xl.data.tables.table import Table
from amoeba_xl.errors import AmoebaError

_HEADINGS = {
    "year": r"(fiscal|financial|calendar)?(year|yr)|fy|jahr|ann[ée]e|año|年[份度]?",
    "quarter": r"quarter|qtr|quartal|trimestre|季度?",
    "month": r"month|mon|mth|monat|mois|mes|月份?",
    "week": r"week|wk|kw|woche|semaine|semana|[週周]次?",
    "day": r"day|tag|jour|d[íi]a|日",
    "date": r"date|datum|fecha|日期",
    "step": r"period|step|hour|hr|minute|time|shift|期[間间]?",
}
_SPELLINGS = {"quarter": "{}-Q{}", "month": "{}-{}", "week": "{}-W{}"}
_COMPACT_DATE = re.compile(r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)?")
_COUNTED = re.compile(r"(-)?\D*(\d{1,15})\D*")


class Clock(NamedTuple):
    """The time of each row, and the columns that it was read from."""

    columns: tuple[int, ...]  # none if the rows are simply in order
    times: Array  # serial days, or numbers of `unit`
    unit: str = ""


def time_unit_named(heading: str) -> str | None:
    """Return the unit of time that a heading names, such as "month", or None."""
    name = re.sub(r"(number|no|nr|name)\.?$", "", name_key(heading))
    return next((kind for kind, pattern in _HEADINGS.items() if re.fullmatch(pattern, name)), None)


def _time_unit_of(table: Table, index: int) -> str | None:
    return time_unit_named(table.names[index])


def _dates(table: Table, index: int, texts: Sequence[str]) -> Array | None:
    return read_dates(replace(table, columns=(*table.columns[:index], texts, *table.columns[index + 1 :])), index)


def _compact_dates(table: Table, index: int) -> Array | None:
    """Read a column of dates written as 20240331 or 202403, which other readers take for numbers."""
    matches = [_COMPACT_DATE.fullmatch(as_text(cell)) for cell in table.columns[index]]
    texts = ["-".join(filter(None, match.groups())) for match in matches if match]
    return _dates(table, index, texts) if len(texts) == len(matches) else None


def _counts(table: Table, index: int) -> Array | None:
    """Read a column such as 3, Q3, Week 3 or March as whole numbers, or return None.

    A blank in a column of years repeats the year above it.
    """
    counts, is_year = list[int](), _time_unit_of(table, index) == "year"
    for cell in table.columns[index]:
        text = as_text(cell).lower().rstrip(".")
        if match := _COUNTED.fullmatch(text):
            counts.append(int((match[1] or "") + match[2]))
        elif is_missing(cell) and counts and is_year:
            counts.append(counts[-1])
        elif month := month_number(text):
            counts.append(month)
        else:
            return None
    return np.array([full_year(str(n).zfill(2)) if 0 <= n < 100 else n for n in counts] if is_year else counts)


def _are_years(numbers: Array) -> bool:
    return bool(np.all((numbers % 1 == 0) & (numbers >= 1500) & (numbers <= 2200)))


def are_day_numbers(table: Table, index: int, numbers: Array) -> bool:
    """Whether a column holds dates as unformatted serial numbers, judging by its heading and its range."""
    days = numbers[~np.isnan(numbers)]
    plausible = len(days) > 0 and days.min() > 20_000 and days.max() < 70_000
    return plausible and _time_unit_of(table, index) in ("date", "month", "week", "day")


def _are_distinct(numbers: Array) -> bool:
    return len(np.unique(numbers)) == len(numbers)


def _clock_from_parts(table: Table, parts: dict[str, tuple[int, Array]]) -> Clock | None:
    """Combine a column of years with one of months, quarters or weeks, and perhaps one of days."""
    unit = next((unit for unit in ("month", "week", "quarter") if unit in parts), None)
    if "year" not in parts or not unit:
        return None
    used, spelling = ["year", unit], _SPELLINGS[unit]
    if unit == "month" and "day" in parts:
        used, spelling = [*used, "day"], spelling + "-{}"
    columns, counts = zip(*(parts[kind] for kind in used), strict=True)
    with suppress(AmoebaError):  # such as a week 53 that the ISO calendar does not have
        if (days := _dates(table, columns[1], list(map(spelling.format, *counts)))) is not None:
            return Clock(columns, days)
    return None


def series_column(table: Table, clock: Clock) -> int | None:
    """Find a column, such as Store, that tells apart the rows that share a date."""
    few = (
        i for i, cells in enumerate(table.columns) if not _time_unit_of(table, i) and 3 * len(set(cells)) < len(cells)
    )
    apart = (i for i in few if len(set(zip(clock.times, table.columns[i], strict=True))) == len(clock.times))
    return None if _are_distinct(clock.times) else next(apart, None)


def _direction(numbers: Array) -> int:
    """Return 1 if the numbers never fall, -1 if they never rise, and 0 if they do both or neither."""
    steps = np.diff(numbers)
    return int((steps >= 0).all()) - int((steps <= 0).all())


def _clock_from_dates(table: Table, columns: list[Column], candidates: list[int]) -> Clock | None:
    """Find a column of dates or years, preferring one without repeats, and days to quarters or weeks."""
    first = None
    for read in (read_dates, _compact_dates):
        for i in sorted(candidates, key=lambda i: is_period(table.columns[i][0])):
            if (days := read(table, i)) is not None:
                if _are_distinct(days[~np.isnan(days)]):
                    return Clock((i,), days)
                first = first or Clock((i,), days)
        if first:
            return first
    for i in candidates:
        numbers = columns[i].numbers
        if _are_years(numbers) and _are_distinct(numbers) and len(numbers) > np.ptp(numbers) / 2:
            return Clock((i,), numbers, "year")
        if are_day_numbers(table, i, numbers):
            return Clock((i,), numbers)
    return None


def _clock_from_counts(table: Table, candidates: list[int]) -> Clock | None:
    """Infer the times from columns that count periods.

    Counts wrap round, as months do in a fiscal year, so the order of the rows is used as evidence too.
    """
    counted = ((kind, i, _counts(table, i)) for i in range(len(table.names)) if (kind := _time_unit_of(table, i)))
    parts = {kind: (i, counts) for kind, i, counts in counted if counts is not None}
    if not any(i in candidates for i, _ in parts.values()):
        return None
    split = _clock_from_parts(table, parts)
    if split and ((_are_distinct(split.times) and _direction(split.times)) or series_column(table, split) is not None):
        return split
    for kind, (i, counts) in sorted(parts.items(), key=lambda part: part[0] != "year"):
        if _direction(counts) and _are_distinct(counts) and np.ptp(counts) < 1.2 * len(counts):
            return Clock((i,), counts.astype(float), "step" if kind == "date" else kind)
        if _direction(counts) and (kind == "year" or _are_distinct(counts)):
            return Clock((), np.arange(1.0, len(counts) + 1)[:: _direction(counts)], "step")
        if kind == "year" and np.ptp(counts):  # years that go back and forth must not pass for even steps
            return split or Clock((i,), counts.astype(float), "year")
    return None


def find_clock(table: Table, columns: list[Column], output: int, named: int | None) -> Clock:
    """Find each row's time, in the column `named` if one is given. With no such column, the rows are numbered."""
    candidates = [index for index in range(len(columns)) if index != output] if named is None else [named]
    if clock := _clock_from_dates(table, columns, candidates) or _clock_from_counts(table, candidates):
        return clock
    if named is None:
        return Clock((), np.arange(1.0, len(table.lines) + 1), "step")
    if named == output or not columns[named].numeric:
        raise AmoebaError(
            f'{table.place(0, named)} contains "{as_text(table.columns[named][0])[:60]}", which is not a date. '
            "Name a column of dates like 2024-03-31, or of step numbers."
        )
    return Clock((named,), columns[named].numbers, "step")
