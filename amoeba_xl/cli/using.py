"""The evaluate and predict commands."""

from __future__ import annotations

from argparse import Namespace

from amoeba_xl.core.model.model import Model
from amoeba_xl.core.model.scores import score
from amoeba_xl.data.datasets.dataset import Dataset
from amoeba_xl.files.model_files import open_workbook
from amoeba_xl.files.result_files import as_csv, check_table_destination, save_table
from amoeba_xl.files.safe_files import refuse_input
from amoeba_xl.files.sources import Sources
from amoeba_xl.sheets.model.reading import model_in_use
from amoeba_xl.sheets.reports.run import MEASURES
from amoeba_xl.workflows.predict import prediction_table, row_flags

from .console import Bars, Result, tell


def _model_and_data(args: Namespace, labelled: bool) -> tuple[Model, Dataset]:
    model = model_in_use(open_workbook(args.model, args.name))
    with Bars() as progress:
        sources = Sources(progress, encoding=args.encoding, sheet=args.sheet)
        data = sources.load(args.data, args.target, model.schema, labelled)
    tell(data.notes)
    if data.test:
        tell([f"Using the {len(data.test.x):,} test rows of {data.source}."])
    return model, data.test or data


def evaluate(args: Namespace) -> Result:
    model, data = _model_and_data(args, labelled=True)
    result = score(model, *data.labelled())
    lines = [f"{'Rows':14}{result.rows:,}", f"{'Parameters':14}{model.parameters:,}"]
    for key, value in result.measures.items():
        lines.append(f"{MEASURES[key][0]:14}{value:{'.2%' if key == 'accuracy' else '.5g'}}")
    return Result("\n".join(lines), {"parameters": model.parameters, "rows": result.rows, **result.measures})


def predict(args: Namespace) -> Result:
    if args.output:
        refuse_input(args.output, args.model, args.data)
        check_table_destination(args.output, args.force)
    model, data = _model_and_data(args, labelled=False)
    output = model.output(data.x)
    result = {"predictions": model.answers(output).tolist()}
    if model.schema.is_classifier:
        result |= {"labels": model.schema.labels, "probabilities": output.tolist()}
    if model.has_intervals and output.shape[1] == 1:
        result["lower"], result["upper"] = model.bounds(output)[:, 0].T.tolist()
    if model.encoding:
        result["flags"] = row_flags(model, data.x)
    if args.output:
        save_table(args.output, "Predictions", prediction_table(model, output, data), args.force)
        return Result(f"Wrote {len(output):,} predictions to {args.output}.", result)
    return Result("" if args.json else as_csv(prediction_table(model, output, data)).rstrip("\n"), result)
