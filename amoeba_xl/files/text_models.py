"""Language models on disk: the bundled ones, and those in a user's workbook."""

from __future__ import annotations

from pathlib import Path

from amoeba_xl.errors import AmoebaError
from amoeba_xl.sheets.grid.book import Names
from amoeba_xl.sheets.text.names import WRITERS

from .file_book import FileBook
from .resources import WORKBOOK

BUNDLED = {name: WORKBOOK / "examples" / f"{name}.xlsx" for name in ("shakespeare", "tang-poems")}


def writer_named(book: Names, name: str | None) -> Names | None:
    """Return a book's first language model, or the one of this name: Text, Text2 and so on."""
    writers = WRITERS.found_in(book)
    names = [each.scope.prefix.removesuffix("_") or WRITERS.word for each in writers]
    wanted = (each for each, own in zip(writers, names, strict=True) if name is None or own.lower() == name.lower())
    return next(wanted, None)


def open_writer(path: Path, name: str | None = None) -> Names:
    """Open a workbook's language model. The name of a bundled one will do for its path."""
    path = path if path.exists() else BUNDLED.get(str(path), path)
    if (writer := writer_named(Names(FileBook(path)), name)) is None:
        which = f' named "{name}"' if name else ""
        raise AmoebaError(f"{path.name} has no language model{which}. Choose a workbook that train --task text made.")
    return writer
