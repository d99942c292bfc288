"""The write command, and what train and evaluate do with text."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from amoeba_xl.core.text import writing
from amoeba_xl.core.text.alphabet import encoded
from amoeba_xl.core.text.scoring import nats
from amoeba_xl.core.threads import one_blas_thread
from amoeba_xl.core.training.settings import parse_settings
from amoeba_xl.errors import AmoebaError
from amoeba_xl.files.result_files import save_sheets
from amoeba_xl.files.safe_files import seen_from
from amoeba_xl.files.sources import Sources
from amoeba_xl.files.text_models import open_writer
from amoeba_xl.files.text_sources import read_text, tidied
from amoeba_xl.sheets.grid.book import Names
from amoeba_xl.sheets.grid.scope import Scope
from amoeba_xl.sheets.model.settings import Job
from amoeba_xl.sheets.text.front import read_writer
from amoeba_xl.sheets.text.weights import read_model
from amoeba_xl.sheets.text.workbook import text_sheets
from amoeba_xl.sheets.text.writer import ROWS
from amoeba_xl.workflows.text import TEXT_SETTINGS, train_writer, unknown_note

from .arguments import flag
from .console import Bars, Result, tell


def train_text(args: Namespace, given: dict[str, Any]) -> Result:
    unused = [name for name in given if name not in TEXT_SETTINGS]
    unused += [name for name in ("test", "use", "group", "missing") if getattr(args, name)]
    if unused or args.formulas == "lambda":
        raise AmoebaError(f"{flag(unused[0]) if unused else '--formulas lambda'} does not apply to text. Leave it out.")
    if args.reshape and not args.start:
        raise AmoebaError(f"--{args.reshape} changes a model that exists. Name its workbook with --from.")
    start = read_writer(open_writer(args.start, args.name)) if args.start else None
    settings = parse_settings((vars(start.job.settings) if start else {}) | given, flag)
    job = Job(settings, data=args.data, target="".join(args.target or ()), teacher=args.teacher or "")
    with Bars() as progress:
        sources = Sources(progress, encoding=args.encoding, sheet=args.sheet)
        writer = train_writer(job, sources, start, progress, args.reshape)
    job = replace(job, data=seen_from(args.output, job.data), teacher=seen_from(args.output, job.teacher))
    writer = replace(writer, job=job, form=args.formulas or writer.form)
    save_sheets(args.output, text_sheets(writer, Scope()), args.force)
    tell(writer.notes)
    data = {"output": str(args.output), "parameters": writer.model.parameters, "nats_per_character": writer.nats}
    data |= {"baseline": writer.baseline, "notes": writer.notes}
    return Result(
        f"{writer.verdict()}\n{writer.size()}\nWrote {args.output}. Open it in Excel or LibreOffice Calc.", data
    )


def evaluate_text(args: Namespace, names: Names) -> Result:
    model = read_model(names)
    with Bars() as progress, one_blas_thread():
        sources = Sources(progress, encoding=args.encoding, sheet=args.sheet)
        text, notes = read_text(sources, args.data, "".join(args.target or ()))
        if len(text) < 2:
            raise AmoebaError(f"{Path(args.data).name} is empty, or has one character. Give a text to score.")
        codes = encoded(text, model.alphabet)
        loss = nats(model, codes, progress=progress)
    tell([*notes, *unknown_note(codes)])
    lines = [
        f"{'Characters':20}{len(text):,}",
        f"{'Parameters':20}{model.parameters:,}",
        f"{'Nats per character':20}{loss:.4f}",
    ]
    return Result(
        "\n".join(lines), {"parameters": model.parameters, "characters": len(text), "nats_per_character": loss}
    )


def write(args: Namespace) -> Result:
    """Where the flags are silent, the workbook's cells speak."""
    writer = read_writer(open_writer(args.model, args.name))
    prompt = writer.prompt if args.prompt is None else tidied(args.prompt)
    length = (ROWS - len(prompt) if len(prompt) < ROWS else ROWS) if args.length is None else args.length
    temperature = writer.temperature if args.temperature is None else args.temperature
    with Bars() as progress:
        text = writing.write(
            writer.model, prompt, length, temperature, writer.seed if args.seed is None else args.seed, progress
        )
    return Result(text, {"text": text})
