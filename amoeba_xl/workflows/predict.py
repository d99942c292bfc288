"""A model's answers as a table."""

from __future__ import annotations

from typing import Any

from amoeba_xl.core import Array
from amoeba_xl.core.model.model import Model
from amoeba_xl.core.model.schema import label_key
from amoeba_xl.data.cells.values import as_text
from amoeba_xl.data.datasets.dataset import Dataset
from amoeba_xl.sheets.grid.book import tidy
from amoeba_xl.sheets.layers.encoding import flags


def _answers(model: Model, output: Array) -> list[list[Any]]:
    target, labels = model.schema.target, model.schema.labels
    if not labels:
        return [[f"Predicted {each.name}" for each in model.schema.targets], *output.tolist()]
    header = [f"Predicted {target}", "Confidence", *(f"P({label_key(label)})" for label in labels)]
    rows = zip(model.answers(output).tolist(), output.tolist(), strict=True)
    return [header, *([answer, max(p), *p] for answer, p in rows)]


def row_flags(model: Model, x: Array) -> list[str]:
    """For each row, what is doubtful about its inputs."""
    doubts = flags(model.encoding, x) if model.encoding else [[]] * len(x)
    names = model.input_names
    return ["; ".join(f"{names[i]}: {doubt}" for i, doubt in enumerate(row) if doubt) for row in doubts]


def _as_written(cell: Any) -> Any:
    return tidy(cell) if isinstance(cell, int | float) else as_text(cell)


def prediction_table(model: Model, output: Array, data: Dataset) -> list[list[Any]]:
    """A header, then one row for each sample, which ends with where the sample came from."""
    table = _answers(model, output)
    if model.has_intervals and output.shape[1] == 1:
        ends = [["Lower (90%)", "Upper (90%)"], *model.bounds(output)[:, 0].tolist()]
        table = [row + more for row, more in zip(table, ends, strict=True)]
    if model.encoding:
        table = [[*row, flag] for row, flag in zip(table, ["Flag", *row_flags(model, data.x)], strict=True)]
    origins = [[name, *map(_as_written, cells)] for name, cells in data.identifiers.items()]
    origins += [["File", *data.files]] if data.files else [["From row", *data.lines]] if data.lines else []
    return [[*row, *origin] for row, *origin in zip(table, *origins, strict=True)]
