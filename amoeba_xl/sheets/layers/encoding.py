"""A table's encoding: its sheet, its formulas, and raw cells as a model's input."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.core.functions import describe
from amoeba_xl.core.layers.encoding import CYCLES, KINDS, Encoding, Feature
from amoeba_xl.core.model.model import Model
from amoeba_xl.core.model.schema import label_key
from amoeba_xl.data.cells.dates import serial
from amoeba_xl.data.cells.values import as_text, readings
from amoeba_xl.errors import AmoebaError
from amoeba_xl.sheets.grid.book import Names
from amoeba_xl.sheets.grid.run_names import RunNames
from amoeba_xl.sheets.grid.sheet import Area, quoted
from amoeba_xl.sheets.grid.stack import LEFT, Stack
from amoeba_xl.sheets.grid.styles import amount_style, choice_style

HEADINGS = ("Input", "Name", "Feature", "Category", "If missing", "Lowest", "Highest")
LEVEL, FILL, LOW, HIGH = 4, 5, 6, 7  # as INDEX counts them
NEW, FAR, TEXT = "new category", "far outside the training range", "not a number"


def put_encoding(stack: Stack, model: Model, encoding: Encoding, run: RunNames) -> None:
    stack.begin("Encoding", "How raw values become layer 1's inputs. A value is held between its limits.")
    sheet, top = stack.sheet, stack.row
    rows = []
    for f in encoding.features:
        numbers = [f.fill, f.low, f.high][: 0 if f.kind in ("category", "missing") else 1 if f.kind in CYCLES else 3]
        rows.append([f.input + 1, model.input_names[f.input], f.kind, f.level, *numbers, *[None] * (3 - len(numbers))])
    header = sheet.put(top, LEFT, [list(HEADINGS)], "head")
    sheet.put(top + 1, LEFT, [row[:3] for row in rows], "right")
    sheet.put(top + 1, LEFT + 3, [row[3:4] for row in rows], "input choice")
    sheet.put(top + 1, LEFT + 4, [row[4:] for row in rows], "input")
    sheet.names[run.own("Encoding")] = header.part(1, 0, len(rows), len(HEADINGS))
    stack.end("encoding", len(rows))


def read_encoding(names: Names, run: RunNames) -> Encoding:
    area, features = names.area(run("Encoding"), run.home), list[Feature]()
    for i, row in enumerate(names.book.read(area.part(0, 0, area.rows, len(HEADINGS)))):
        last, kind = features[-1].input + 1 if features else 0, row[2]
        if not (
            (row[0] == last + 1 and kind in KINDS) or (row[0] == last > 0 and kind in (*KINDS, *CYCLES, "missing"))
        ):
            raise AmoebaError(f"{area.place(i)} is not the next feature of the encoding. Undo the change to that row.")
        if kind == "category" and row[3] is None:
            raise AmoebaError(f"{area.place(i, 3)} {describe(None)}. Put the category back.")
        cells = area.part(i, 4, 1, 0 if kind in ("category", "missing") else 1 if kind in CYCLES else 3)
        numbers = row[4 : 4 + cells.columns]
        if not all(type(number) in (int, float) for number in numbers):
            names.numbers(cells)  # which names the cell
        features.append(Feature(int(row[0]) - 1, kind, label_key(row[3]) if kind == "category" else "", *numbers))
    return Encoding(tuple(features))


def feature_names(model: Model, encoding: Encoding) -> list[str]:
    names = model.input_names
    return [
        names[f.input] + ("" if f.kind in ("number", "date") else f": {f.level or f.kind}") for f in encoding.features
    ]


def input_style(encoding: Encoding, i: int) -> str:
    features = encoding.of_input(i)
    if features[0].kind == "date":
        return "input date"
    return choice_style(feature.level for feature in features if feature.kind == "category")


def answer_style(model: Model) -> str:
    interval = model.schema.targets[0].interval
    return amount_style(interval.above - interval.below) if interval else "number"


def bound_formulas(model: Model, answer: str) -> list[str]:
    if (interval := model.schema.targets[0].interval) is None:
        return []
    ends = (f"{answer}+INDEX(Interval,{end})" for end in (1, 2))
    return [end if interval.floor is None else f"MAX({end},Floor)" for end in ends]


def _number(cell: str, otherwise: str) -> str:
    return f'IFERROR(IF({cell}="",{otherwise},1*{cell}),{otherwise})'


def feature_formulas(encoding: Encoding, cells: Sequence[str], table: str) -> list[str]:
    """`cells` hold the raw inputs, and `table` names the encoding's cells."""
    formulas = []
    for row, f in enumerate(encoding.features, 1):
        cell, (level, fill, low, high) = cells[f.input], (f"INDEX({table},{row},{c})" for c in (LEVEL, FILL, LOW, HIGH))
        if f.kind == "category":
            formula = f'IFERROR(1*EXACT(LOWER(TRIM({cell}&"")),LOWER(TRIM({level}))),0)'
            if f in encoding.aliases:
                formula = f'MAX({formula},IFERROR(1*EXACT(TRIM({cell}&""),1*{level}),0))'
        elif f.kind == "missing":
            formula = f'IFERROR(IF({cell}="",1,0*{cell}),1)'
        elif f.kind in CYCLES:
            formula = f"IF(COUNT({fill})=1,{CYCLES[f.kind][1].format(_number(cell, fill))},NA())"
        else:
            formula = f"IF(COUNT({fill},{low},{high})=3,MIN(MAX({_number(cell, fill)},{low}),{high}),NA())"
        formulas.append(f"={formula}")
    return formulas


def flag_formulas(encoding: Encoding, cells: Sequence[str], features: Sequence[str]) -> list[str]:
    """For each input: what is doubtful about it, or nothing. `features` are the cells of its features."""
    formulas = []
    for i, cell in enumerate(cells):
        own = [at for at, f in zip(features, encoding.features, strict=True) if f.input == i]
        if encoding.of_input(i)[0].kind == "category":
            doubt = f'IF(SUM({own[0]}:{own[-1]})=0,{quoted(NEW)},"")'
        else:
            doubt = f'IF(1*{cell}={own[0]},"",{quoted(FAR)})'
        formulas.append(f'=IFERROR(IF({cell}="","",{doubt}),{quoted(TEXT)})')
    return formulas


def flags(encoding: Encoding, x: Array) -> list[list[str]]:
    words = [NEW if kind == "category" else FAR for kind in encoding.kinds]
    return np.where(encoding.doubts(x), words, "").tolist()


def raw_cells(x: Array) -> list[Any]:
    """Return a raw row as a user would type it."""
    return [None if value == "" or value != value else value for value in x.tolist()]


def raw_row(kinds: Sequence[str], cells: Sequence[Any]) -> Array:
    """Return typed cells as a raw row, as the formulas take them."""

    def raw(kind: str, cell: Any) -> float | str:
        if kind == "category":
            return as_text(cell)
        return serial(cell) if isinstance(cell, date) else readings(cell)[0]

    return np.array(list(map(raw, kinds, cells)), object if "category" in kinds else float)


def read_input(names: Names, model: Model) -> Array:
    """The cells of Input, as the formulas take them."""
    area: Area = names.area("Input", "Network")
    if not model.encoding or area.rows != model.inputs:
        return names.numbers(area).ravel()
    return raw_row(model.encoding.kinds, [row[0] for row in names.book.read(area)])
