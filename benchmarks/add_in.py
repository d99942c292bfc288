"""The add-in's speed in LibreOffice Calc: python benchmarks/add_in.py"""

import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path
from statistics import median

import numpy as np

from amoeba_xl.cli import main
from amoeba_xl.data.cells.dates import serial

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.calc import cell, named
from support.desktop import Desktop, User, wait_for
from support.tables import cars, write_csv


def edit_to_answer(weight, answer):
    times = []
    for n in range(15):
        began = time.perf_counter()
        weight.Value = 0.001 * n
        assert np.isfinite(answer.Value) and not answer.getError()
        times.append(time.perf_counter() - began)
    return median(times)


with tempfile.TemporaryDirectory() as folder, Desktop(folder) as calc:
    main(["train", "sample-digits", "--layers", "128", "-o", path := f"{folder}/m.xlsx"])
    with calc.window(path) as book:
        user = User(calc, book)
        for form in ("Native", "Add-in"):
            user.press("switch", form)
            seconds = edit_to_answer(cell(book, "Weights_1", 3, 400), cell(book, "Output"))
            print(f"{form}: a weight edit in 784-128-10 recalculates in {seconds * 1000:.0f} ms")
        for run in range(2, 11):
            began = time.perf_counter()
            calc.context.ServiceManager.createInstance("org.amoebaxl.Buttons").trigger("train")
            wait_for(lambda: calc.xdotool("sleep", 0.05, "search", "--onlyvisible", "--name", "^Amoeba XL$"))
            seconds = time.perf_counter() - began
            calc.dismiss_message()
            training = named(book, "Manifest").DataArray[3][1]
            if run in (2, 10):
                print(f"Run {run}: Train adds {seconds - training:.2f} s to {training:.2f} s of training")
    with calc.window() as book:
        window, rng = User(calc, book).window, np.random.default_rng(0)
        window.write(("Sheet1", 0, 0, 10_000, 20), rng.normal(size=(10_000, 20)).tolist())
        window.write(("Sheet1", 0, 20, 16, 24), rng.normal(size=(16, 24)).tolist())
        window.write_array(("Sheet1", 0, 50, 10_000, 16), '=PROPAGATE(A1:T10000,U1:AN16,AO1:AQ16,AR1:AR16,"tanh")')
        sheet = book.Sheets.getByIndex(0)
        seconds = edit_to_answer(sheet.getCellByPosition(20, 0), sheet.getCellByPosition(50, 9999))
        print(f"10,000 rows of 20 inputs through 16 neurons: {seconds:.2f} s")
    table = cars(10_000)
    del table["Ref"], table["Bargain"]
    main(["train", str(write_csv(f"{folder}/cars.csv", table)), "-o", path := f"{folder}/cars.xlsx"])
    with calc.window(path) as book:
        window = User(calc, book).window
        table["Sold"] = [serial(datetime.fromisoformat(when)) for when in table["Sold"]]
        book.Sheets.insertNewByName("Cars", 0)
        window.write(("Cars", 0, 0, 10_000, 7), [list(row) for row in zip(*table.values(), strict=True)])
        window.write_array(("Cars", 0, 8, 10_000, 1), "=PREDICT(A1:F10000,Model)")
        seconds = edit_to_answer(cell(book, "Biases_1"), book.Sheets.getByIndex(0).getCellByPosition(8, 9999))
        print(f"PREDICT for 10,000 raw rows with units, categories, text and dates: {seconds:.2f} s")
