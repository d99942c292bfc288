"""Reading a Calc document through UNO.

Calc's own Python runs this, so it uses the standard library only. An area is (sheet, row, column, rows,
columns), and an error value is a 1-tuple of its text.
"""

from __future__ import annotations

import datetime
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

import uno
from amoeba_syntax import to_excel

ERRORS = {502: "#NUM!", 503: "#NUM!", 519: "#VALUE!", 524: "#REF!", 525: "#NAME?", 532: "#DIV/0!", 32767: "#N/A"}
DATE, LOGICAL = 2, 1024  # com.sun.star.util.NumberFormat


def struct(name: str, **fields: Any) -> Any:
    made = uno.createUnoStruct(f"com.sun.star.{name}")
    for field, value in fields.items():
        setattr(made, field, value)
    return made


class Document:
    functions: Sequence[str] = ()  # the add-in's, where it is installed

    def __init__(self, context: Any, document: Any) -> None:
        self.context, self.document = context, document
        self.title = document.Title

    def _sheet(self, name: str) -> Any:
        return self.document.Sheets.getByName(name)

    def _range(self, area: Any) -> Any:
        sheet, row, column, rows, columns = area
        return self._sheet(sheet).getCellRangeByPosition(column, row, column + columns - 1, row + rows - 1)

    def _area(self, at: Any) -> tuple[str, int, int, int, int]:
        sheet = self.document.Sheets.getByIndex(at.Sheet).Name
        return sheet, at.StartRow, at.StartColumn, at.EndRow - at.StartRow + 1, at.EndColumn - at.StartColumn + 1

    def identity(self) -> str:
        return f"calc {os.getpid()} {self.document.RuntimeUID}"

    def folder(self) -> str | None:
        url = self.document.URL
        return os.path.dirname(uno.fileUrlToSystemPath(url)) if url.startswith("file:") else None

    def is_open(self) -> bool:
        try:
            return self.document.CurrentController is not None
        except Exception:  # a closed document refuses every call, each in its own way
            return False

    def is_protected(self, sheet: str | None) -> bool:
        return self.document.isReadonly() or (self.document if sheet is None else self._sheet(sheet)).isProtected()

    def has_small_grid(self) -> bool:
        return False  # Calc gives every format its own grid

    def forms(self) -> list[str]:
        return ["native", "addin"] if self.functions else ["native"]

    def sheet_names(self) -> list[str]:
        return list(self.document.Sheets.ElementNames)

    def names(self) -> dict[str, str]:
        named = self.document.NamedRanges
        return {name: to_excel(named.getByName(name).Content) for name in named.ElementNames}

    def used(self, sheet: str) -> tuple[str, int, int, int, int]:
        cursor = self._sheet(sheet).createCursor()
        cursor.gotoEndOfUsedArea(False)
        return sheet, 0, 0, cursor.RangeAddress.EndRow + 1, cursor.RangeAddress.EndColumn + 1

    def selection(self) -> tuple[str, int, int, int, int] | None:
        at = getattr(self.document.CurrentSelection, "RangeAddress", None)
        return None if at is None else self._area(at)

    def read(self, area: Any) -> list[list[Any]]:
        cells, (_, top, left, _, _) = self._range(area), area
        rows = [list(row) for row in cells.getDataArray()]
        for r, row in enumerate(rows):
            if None in row or "" in row:
                for c, value in enumerate(row):
                    if value is None:
                        row[c] = (ERRORS.get(cells.getCellByPosition(c, r).getError(), "#VALUE!"),)
                    elif value == "":
                        row[c] = None
        zero = self.document.NullDate
        epoch = datetime.datetime(zero.Year, zero.Month, zero.Day)
        for alike in cells.getUniqueCellFormatRanges():  # to Calc, dates and booleans are formatted numbers
            kind = self.document.NumberFormats.getByKey(alike.NumberFormat).Type
            for at in alike.RangeAddresses if kind & (DATE | LOGICAL) else ():
                for row in rows[at.StartRow - top : at.EndRow - top + 1]:
                    for c in range(at.StartColumn - left, at.EndColumn - left + 1):
                        if isinstance(row[c], float) and abs(row[c]) < 600_000:
                            row[c] = bool(row[c]) if kind & LOGICAL else epoch + datetime.timedelta(row[c])
        return rows

    def _formula(self, cell: Any) -> str | None:
        if cell.Type.value != "FORMULA":
            return None
        if cell.Formula.startswith("{"):
            cursor = cell.Spreadsheet.createCursorByRange(cell)
            cursor.collapseToCurrentArray()
            if self._area(cursor.RangeAddress)[:3] != self._area(cell.RangeAddress)[:3]:
                return None
        return to_excel(cell.Formula)

    def formula(self, cell: Any) -> str | None:
        return self._formula(self._range(cell).getCellByPosition(0, 0))

    def has_merges(self, area: Any) -> bool:
        return self._range(area).getIsMerged()

    def merged_area(self, cell: Any) -> tuple[str, int, int, int, int]:
        cursor = self._sheet(cell[0]).createCursorByRange(self._range(cell))
        cursor.collapseToMergedArea()
        return self._area(cursor.RangeAddress)

    def has_formula(self, cell: Any) -> bool:
        return self._range(cell).getCellByPosition(0, 0).Type.value == "FORMULA"

    def _formula_cells(self, at: Any) -> Iterator[Any]:
        """Yield the cells of a block of formulas, but not those that only continue an array, which may be very many."""
        block = self._range(self._area(at))
        rows = block.getFormulaArray()
        for r, row in enumerate(rows):
            for c, text in enumerate(row):
                is_repeat = (c > 0 and row[c - 1] == text) or (r > 0 and rows[r - 1][c] == text)
                if not (is_repeat and text.startswith("{")):
                    yield block.getCellByPosition(c, r)

    def failing_formulas(self, limit: int) -> list[tuple[Any, str]]:
        found: list[tuple[Any, str]] = []
        for sheet in self.document.Sheets:
            for at in sheet.queryFormulaCells(4).RangeAddresses:  # com.sun.star.sheet.FormulaResult.ERROR
                for cell in self._formula_cells(at):
                    if len(found) == limit:
                        return found
                    if formula := self._formula(cell):
                        found.append((self._area(cell.RangeAddress), formula))
        return found

    def find_formula(self, pattern: str, skipped: Sequence[str]) -> tuple[str, int, int, int, int] | None:
        for sheet in (sheet for sheet in self.document.Sheets if sheet.Name not in skipped):
            for at in sheet.queryContentCells(16).RangeAddresses:  # CellFlags.FORMULA
                for r, row in enumerate(self._range(self._area(at)).getFormulaArray()):
                    for c, formula in enumerate(row):
                        if re.search(pattern, formula):
                            return sheet.Name, at.StartRow + r, at.StartColumn + c, 1, 1
        return None

    def tables(self, sheet: str) -> list[tuple[str, Any]]:
        ranges = self.document.DatabaseRanges
        found = [(name, self._area(ranges.getByName(name).DataArea)) for name in ranges.ElementNames]
        return [(name, area) for name, area in found if area[0] == sheet and not name.startswith("__")]

    def list_source(self, cell: Any) -> str:
        return self._range(cell).Validation.getFormula1()

    def chart_series(self, sheet: str) -> list[int]:
        diagrams = (chart.EmbeddedObject.FirstDiagram for chart in self._sheet(sheet).Charts)
        return [len(diagram.CoordinateSystems[0].ChartTypes[0].DataSeries) for diagram in diagrams]

    def calculate(self) -> None:
        self.document.calculate()

    def copy_suffix(self) -> str:
        return ".xlsx"

    def save_copy(self, path: str) -> None:
        kind = struct("beans.PropertyValue", Name="FilterName", Value="Calc MS Excel 2007 XML")
        self.document.storeToURL(uno.systemPathToFileUrl(path), (kind,))
