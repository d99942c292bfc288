"""From a table to inputs and a target."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from amoeba_xl.core.layers.encoding import KINDS
from amoeba_xl.core.model.schema import Input
from amoeba_xl.data.cells.values import Cell, as_text, as_truth, folded, is_code, is_missing, is_pending, listed
from amoeba_xl.data.datasets.dataset import Dataset
from amoeba_xl.errors import AmoebaError

from .column_roles import bad_cells, decide_uses, raw_values
from .columns import Column, read_columns
from .table import Table

_MOST_NUMBERED_CLASSES = 20  # beyond this, a word among the numbers of a target is a slip, not a class


def table_dataset(
    table: Table,
    *,
    target: str | None,
    columns: Sequence[str] | None = None,
    need_target: bool = True,
    kinds: Sequence[str] = (),
    uses: Mapping[str, str] | None = None,
) -> Dataset:
    """Choose the inputs for training or, given a model's `columns`, find those.

    `kinds` are that model's; without them, every cell must be a number. `uses` overrules the choice, by name.
    """
    decided: list[list[Any]] = []
    meanings, notes = read_columns(table), list(table.notes)

    if columns is None:
        output = _output(table, target, need_target)
        if target is None and need_target:
            output = max(set(range(len(table.names))) - table.spare)
            notes.append(f'The target is the last column, "{table.names[output]}".')
        asked = {table.find(name): use for name, use in (uses or {}).items()}
        decided = decide_uses(table, meanings, output, asked, notes)
        inputs = [index for index, (_, use, _) in enumerate(decided) if use in KINDS]
        kinds = [decided[index][1] for index in inputs]
        for index in inputs if output is None else [*inputs, output]:
            table.find(table.names[index])  # refuses a name that is used twice
        columns = [table.names[index] for index in inputs]
        target = target if output is None else table.names[output]
    else:
        if all(re.fullmatch(r"Column \d+", name) for name in columns) and not table.has(columns[0]):
            table = replace(table, names=tuple(f"Column {i + 1}" for i in range(len(table.names))), has_header=False)
            notes.append("The model's columns have no names, so they are matched by position.")
        inputs, output = _match(table, columns, target, need_target, notes)

    if kinds:
        x = np.stack([raw_values(table, i, meanings[i], kind) for i, kind in zip(inputs, kinds, strict=True)], 1)
    else:
        x = np.stack([_numbers(table, index, meanings[index]) for index in inputs], axis=1)
    if output is not None and need_target:
        is_unknown = is_pending if meanings[output].numeric else is_missing
        unread = np.flatnonzero(np.isnan(meanings[output].numbers)).tolist()
        kept = np.setdiff1d(np.arange(len(x)), [row for row in unread if is_unknown(table.columns[output][row])])
        if 0 < len(kept) < len(x):
            notes.append(f'Left out {len(x) - len(kept):,} of the rows, for having no "{table.names[output]}".')
            x, table = x[kept], table.keeping(kept.tolist())
            meanings[output] = replace(meanings[output], numbers=meanings[output].numbers[kept])
    try:
        y = None if output is None else _target(table, output, meanings[output], notes)
    except AmoebaError:
        if need_target:
            raise
        y = None  # the column is there to be filled in
    notes += [meanings[i].note for i in [*inputs, output] if i is not None and meanings[i].note]
    used = {*inputs, output}
    return Dataset(
        x,
        y,
        table.source,
        tuple(map(Input, columns, kinds or ["number"] * len(columns))),
        lines=tuple(line + 1 for line in table.lines),
        identifiers=_identifiers(table, used),
        unused=tuple(name for i, name in enumerate(table.names) if i not in used and i not in table.spare),
        uses=[["Column", "Use as", "Why"], *decided] if decided else [],
        target=target or "label",
        notes=tuple(notes),
    )


def _identifiers(table: Table, used: set[int | None]) -> dict[str, Sequence[Cell]]:
    """The first two columns that the model has no use for, by which a user would know each row."""
    spare = [i for i in range(len(table.names)) if i not in used and not all(map(is_missing, table.columns[i][:20]))]
    return {table.names[i]: table.columns[i] for i in spare[:2]}


def _output(table: Table, target: str | None, needed: bool) -> int | None:
    return table.find(target) if target is not None and (needed or table.has(target)) else None


def _match(
    table: Table,
    columns: Sequence[str],
    target: str | None,
    need_target: bool,
    notes: list[str],
) -> tuple[list[int], int | None]:
    """Where a model's inputs and target are."""
    count, width = len(columns), len(table.names)
    # A model from a headerless file knows positions already, and its target need not be last.
    numbered = all(table.has(name) for name in columns) and (width > count or target is None)
    if table.has_header or (numbered and (target is None or table.has(target) or not need_target)):
        inputs = list(map(table.find, columns))
        if target is not None:
            return inputs, _output(table, target, need_target)
        spare = sorted(set(range(width)) - set(inputs) - table.spare)
        if need_target and not spare:
            raise AmoebaError(f"{table.title} has only the inputs. Add a column with the right answers.")
        if need_target:
            notes.append(f'The target is the last spare column, "{table.names[spare[-1]]}".')
        return inputs, spare[-1] if need_target else None
    if width == count + 1 or (width == count and not need_target):
        notes.append(f"The columns are taken in the model's order: {listed(columns)}.")
        return list(range(count)), count if width > count else None
    raise AmoebaError(
        f"{table.title} has {width} columns and no header, but the model needs {listed(columns)}"
        f"{' and then the target' if need_target else ''}. Add a row of column names."
    )


def _numbers(table: Table, index: int, column: Column) -> NDArray[np.float64]:
    if len(rows := np.flatnonzero(np.isnan(column.numbers))):
        raise bad_cells(table, index, rows.tolist(), "number")
    if column.doubt:
        raise AmoebaError(column.doubt)
    return column.numbers


def _target(table: Table, index: int, column: Column, notes: list[str]) -> NDArray[Any]:
    cells = table.columns[index]
    known = column.numbers[~np.isnan(column.numbers)]
    whole = bool(np.all((known % 1 == 0) & (np.abs(known) < 2**53)))
    labels = [as_text(cell) for cell in cells]
    distinct = set(labels)
    if all(as_truth(label) is not None for label in distinct):
        return np.array([as_text(as_truth(label)) for label in labels])
    are_times = 2 * sum(":" in label for label in distinct) > len(distinct)
    if are_times and len(distinct) <= max(len(cells) / 2, _MOST_NUMBERED_CLASSES):
        column = replace(column, numeric=False)  # times that repeat are slots
    is_quantity = len(known) == len(cells) or not whole or len(np.unique(known)) > _MOST_NUMBERED_CLASSES
    if column.numeric and is_quantity and not (whole and any(map(is_code, distinct))):
        return _numbers(table, index, column).astype(np.int64 if whole else np.float64)
    if rows := [row for row, cell in enumerate(cells) if is_missing(cell)]:
        raise bad_cells(table, index, rows, "value")
    return _one_spelling(labels, notes)


def _one_spelling(labels: list[str], notes: list[str]) -> NDArray[np.str_]:
    """Yes and YES are one class, spelt the commoner way. Single letters keep their case: A is not a."""
    usual: dict[str, str] = {}
    spelling = {
        label: usual.setdefault(folded(label) if len(label) > 1 else label, label)
        for label, _ in Counter(labels).most_common()
    }
    notes += [f'The label "{odd}" is read as "{label}".' for odd, label in spelling.items() if odd != label][:5]
    return np.array([spelling[label] for label in labels])
