"""The UDFs through xlwings' own wrapper generator, COM server class and converters. Only pywin32 is mocked."""

import importlib
import io
import runpy
from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from support.mocked_xlwings import MISSING, ROOT, windows_xlwings

from amoeba_xl.sheets.functions.catalogue import FUNCTIONS


@pytest.fixture(scope="module")
def xw():
    with windows_xlwings() as xlwings:
        yield xlwings


@pytest.fixture
def udf(xw):
    return lambda name, *arguments: xw.com_server.XLPython().CallUDF("udfs", name, arguments)


def test_import_functions_writes_wrappers_and_help(xw):
    module, vba, book = importlib.import_module("udfs"), io.StringIO(), mock.MagicMock(Name="Book.xlsm")
    xw.udfs.generate_vba_wrapper("udfs", module, vba, book)
    assert sorted(line for line in vba.getvalue().splitlines() if line.startswith("Function")) == [
        "Function DIAGPROD(matrix_1, matrix_2)",
        "Function LOSS(prediction, actual, Optional kind)",
        "Function PREDICT(rows, model, Optional what)",
        "Function PROPAGATE(vector, weights, activation_weights, biases, Optional activation)",
        "Function SOFTMAX(vector, Optional temperature)",
        "Function VANDERMONDE(vector, degree, Optional activation)",
    ]
    book.Application.Version = "16.0"
    xw.udfs.get_udf_module("udfs", None)
    xw.import_udfs("udfs", book)
    options = {call.args[0].split("!")[1]: call.kwargs for call in book.Application.MacroOptions.call_args_list}
    for name, function in FUNCTIONS.items():
        assert (options[name]["Description"], options[name]["Category"]) == (function.help, "Amoeba")
        assert options[name]["ArgumentDescriptions"] == [parameter.help for parameter in function.parameters]


def test_rows_columns_cells_and_omitted_arguments(udf):
    assert udf("DIAGPROD", ((1.0, 2.0, 3.0), (5.0, 5.0, 5.0)), ((1.0, 1.0), (2.0, 1.0), (3.0, 1.0))) == [[14], [15]]
    assert udf("SOFTMAX", ((0.0, 0.0),), MISSING) == udf("SOFTMAX", (0.0, 0.0), 2.0) == [0.5, 0.5]
    assert udf("SOFTMAX", ((0.0,), (0.0,)), MISSING) == [[0.5], [0.5]]
    assert udf("VANDERMONDE", 3.0, 2, MISSING) == [1, 3, 9]
    assert udf("LOSS", (0.0, 1.0, 0.0), (1.0, 1.0, 1.0), MISSING) == 2
    assert udf("LOSS", (0.0, 1.0), (1.0, 1.0), "mse") == 0.5
    assert udf("PROPAGATE", (1.0, 2.0), ((3.0, 4.0),), (("power", None), (1.0, 2.0)), 0.5, MISSING) == 24


def test_a_range_is_read_raw(xw, udf):
    cells = SimpleNamespace(Value=((1.0, True),))
    with (
        mock.patch.object(xw._xlwindows, "is_range_instance", lambda value: value is cells),
        mock.patch.object(xw.Range, "sheet"),
        mock.patch.object(xw.Range, "shape", (1, 2)),
    ):
        assert "column 2, contains TRUE" in udf("SOFTMAX", cells, MISSING)


@pytest.mark.parametrize(
    ("cell", "found"),
    [
        (None, "is empty"),
        ("1", "contains the text '1'"),
        (True, "contains TRUE"),
        (-2146826246, "contains #N/A"),
        (-2146826281, "contains #DIV/0!"),
        (-2146826243, "contains #SPILL!"),
        (-2146826238, "contains #CALC!"),
        (-2146826200, "contains an error"),
    ],
)
def test_what_is_not_a_number_is_refused(udf, cell, found):
    assert udf("SOFTMAX", ((1.0,), (cell,)), MISSING).startswith(f"#VALUE! vector, row 2, column 1, {found}.")
    assert udf("SOFTMAX", 1.0, cell).startswith(f"#VALUE! temperature, row 1, column 1, {found}.")


def test_dates_and_currency_are_their_numbers(udf):
    cells = (datetime(2000, 1, 1, 12, tzinfo=UTC), Decimal("1.25"), -2146826246.0)
    assert np.array(udf("VANDERMONDE", cells, 1.0, MISSING))[:, 1].tolist() == [36526.5, 1.25, -2146826246]


def test_overflow_is_a_number_error(udf):
    assert udf("VANDERMONDE", 1e200, 2.0, MISSING).startswith("#NUM! ")


def test_the_module_loads_on_any_system():
    assert runpy.run_path(str(ROOT / "udfs.py"))["LOSS"](1.0, 3.0) == [[4]]
