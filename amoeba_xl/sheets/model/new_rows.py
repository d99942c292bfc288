"""A sheet on which each row of raw values gets its own live prediction, always by native formulas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from amoeba_xl.core.layers.dense import Dense
from amoeba_xl.core.layers.encoding import Encoding
from amoeba_xl.core.model.model import Model
from amoeba_xl.data.cells.addresses import a1, column_letters
from amoeba_xl.sheets.grid.sheet import MAX_COLUMNS, Area, Sheet
from amoeba_xl.sheets.grid.styles import ACCENT
from amoeba_xl.sheets.layers.dense_formulas import count_check, in_use, rows_formulas
from amoeba_xl.sheets.layers.encoding import (
    answer_style,
    bound_formulas,
    feature_formulas,
    feature_names,
    flag_formulas,
    flags,
    input_style,
    raw_row,
)

TOP = 3
ROWS = 3
INPUT, FEATURES = "New_rows_input", "New_rows_features"


@np.errstate(all="ignore")
def new_rows_sheet(model: Model, typed: Sequence[Sequence[Any]] = ()) -> Sheet | None:
    """Make the sheet, with the rows that were `typed` on it. It follows the run in use.

    Only a table's model has one, if it has one target and is made of dense layers that fit across a sheet.
    """
    encoding = model.encoding
    if encoding is None or not all(isinstance(stage, Dense) for stage in model.stages[1:]):
        return None
    width = 2 * (model.inputs + sum(stage.outputs for stage in model.stages))
    if width > MAX_COLUMNS // 2 or (not model.schema.is_classifier and model.stages[-1].outputs > 1):
        return None
    sheet = Sheet("New rows", tab=ACCENT, frozen=(TOP + 1, 0))
    sheet.heading("Predict for new rows", "Type or paste raw values under the names. Blanks are allowed.")
    first_answer = column_letters(model.inputs)
    more = f"For more answers, copy the last row from column {first_answer} to its end, and paste it below."
    sheet.put(2, 0, more, "note")
    rows = [*typed, *[[None] * model.inputs] * (ROWS - len(typed))]
    for row, values in enumerate(rows, TOP + 1):
        _row(sheet, model, encoding, row, values)
    sheet.names[INPUT] = Area(sheet.name, TOP + 1, 0, ROWS, model.inputs)
    sheet.printed = Area(sheet.name, 0, 0, TOP + 1 + max(len(rows), 30), sheet.names[FEATURES].column - 1)
    return sheet


def _row(sheet: Sheet, model: Model, encoding: Encoding, row: int, typed: Sequence[Any]) -> None:
    labels, first = model.schema.labels, row == TOP + 1
    x = raw_row(encoding.kinds, [None] * model.inputs)[None]
    results = [
        f"Predicted {model.schema.target}",
        *(["Confidence"] if labels else ["Lower", "Upper"] * model.has_intervals),
    ]
    column = model.inputs + len(results) + 2

    def head(at: int, titles: list[str], least: int = 11) -> None:
        if first:
            sheet.put(TOP, at, [titles], "head")
            wide = [(c, c, min(max(len(title) + 3, least), 40)) for c, title in enumerate(titles, at)]
            sheet.widths += wide if len(titles) < 100 else [(at, at + len(titles) - 1, 14)]

    def across(area: Area) -> str:
        return f"${a1(row, area.column)}:${a1(row, area.last_column)}"

    head(0, model.input_names, 13)
    for i in range(model.inputs):
        sheet.put(row, i, typed[i], input_style(encoding, i))
    cells, values = [a1(row, i) for i in range(model.inputs)], encoding.forward(x)[0]
    head(column, feature_names(model, encoding))
    last = sheet.calculate(row, column, [feature_formulas(encoding, cells, "Encoding")], values)
    if first:
        sheet.names[FEATURES] = last
    features = [a1(row, column + i) for i in range(encoding.outputs)]
    head(column := last.last_column + 1, [f"{name}: flag" for name in model.input_names])
    doubts = sheet.calculate(row, column, [flag_formulas(encoding, cells, features)], flags(encoding, x), "note")
    column = doubts.last_column + 1
    for k, layer in enumerate(model.layers, 1):
        sums = Area(sheet.name, row, column, 1, layer.outputs)
        name = in_use(k)
        counted, count = count_check(layer, name)
        linear, curve = rows_formulas(layer, name, across(last), across(sums))
        linear = f"=IF({counted}={count},{linear},NA()*TRANSPOSE({name('Biases')}))"
        head(column, [f"z {k}.{i + 1}" for i in range(layer.outputs)])
        column = sheet.array(row, column, linear, layer.linear(values)).last_column + 1
        head(column, [f"y {k}.{i + 1}" for i in range(layer.outputs)])
        last = sheet.array(row, column, f"={curve}", values := layer.forward(values)[0])
        column = last.last_column + 1

    y, at, empty = across(last), model.inputs, f"COUNTA({across(Area(sheet.name, row, 0, 1, model.inputs))})=0"
    head(at, [*results, "Flag"], 14)
    answers: list[tuple[str, Any]] = [(a1(row, last.column), f"output {answer_style(model)}")]
    if labels:
        answers = [(f"INDEX(Labels,MATCH(MAX({y}),{y},0))", "output")]
        answers.append((f"1/SUMPRODUCT(EXP(({y}-MAX({y}))/Temperature))", "output percent"))
    answers += [(end, answer_style(model)) for end in bound_formulas(model, answers[0][0])]
    for i, (formula, style) in enumerate(answers):
        sheet.calculate(row, at + i, f'=IF({empty},"",{formula})', "", style)
    titles, found = Area(sheet.name, TOP, 0, 1, model.inputs).local, f"MATCH(1,1*(LEN({across(doubts)})>0),0)"
    flag = f'=IFERROR(INDEX({titles},{found})&": "&INDEX({across(doubts)},{found}),"")'
    sheet.array(row, at + len(answers), flag, "", "flag")
    if first:
        sheet.widths += [(at + len(answers), at + len(answers), 44), (at + len(answers) + 1, at + len(answers) + 1, 3)]
