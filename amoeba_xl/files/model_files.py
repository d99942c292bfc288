"""Model workbooks on disk."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from amoeba_xl.core import Progress, quietly
from amoeba_xl.errors import AmoebaError
from amoeba_xl.sheets.grid.book import Names
from amoeba_xl.sheets.model.models import models_in, open_model
from amoeba_xl.sheets.model.workbook import Record, plan_workbook

from .resources import WORKBOOK
from .safe_files import check_destination, new_file

READER = WORKBOOK / "examples" / "digit-reader.xlsx"


def open_workbook(path: Path, name: str | None = None) -> Names:
    """Open the model of this name in a workbook; by default, the first."""
    from .file_book import FileBook

    return open_model(FileBook(path), name)


def language_model_in(path: Path, name: str | None) -> Names | None:
    """Return a workbook's language model, if that is what `name` means. With no name, other models come first."""
    from .file_book import FileBook
    from .text_models import BUNDLED, writer_named

    book = Names(FileBook(path if path.exists() else BUNDLED.get(str(path), path)))
    return None if name is None and models_in(book) else writer_named(book, name)


def check_workbook_destination(path: Path, overwrite: bool) -> None:
    if path.suffix.lower() != ".xlsx":
        raise AmoebaError(f"{path} does not end in .xlsx, so a spreadsheet would not open it. Use that ending.")
    check_destination(path, overwrite)


def save_workbook(path: Path, records: Sequence[Record], overwrite: bool = False, progress: Progress = quietly) -> None:
    from .xlsx_writer import write_xlsx

    check_workbook_destination(path, overwrite)
    with new_file(path, overwrite) as file:
        write_xlsx(plan_workbook(records), file, progress)
