"""Made-up tables as files, and the commands that take them."""

import csv
import json
from itertools import count

import numpy as np


def write_csv(path, columns):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


class Analyst:
    """Runs commands on tables that are given as {name: cells}, and returns their JSON."""

    def __init__(self, cli, folder):
        self.cli, self.folder, self.numbers, self.model = cli, folder, count(), None

    def _run(self, *arguments):
        status, output, error = self.cli(*arguments, "--json")
        assert status == 0, error
        return json.loads(output)

    def file(self, columns):
        return write_csv(self.folder / f"{next(self.numbers)}.csv", columns)

    def train(self, columns, *flags):
        self.model = self.folder / f"{next(self.numbers)}.xlsx"
        result = self._run("train", self.file(columns), "-o", self.model, *flags)
        return result | {"notes": "\n".join(result["notes"])}

    def evaluate(self, columns):
        return self._run("evaluate", self.model, self.file(columns))

    def predict(self, columns, *flags):
        return self._run("predict", self.model, self.file(columns), *flags)

    def covered(self, columns):
        """Return the predictions, and whether each interval holds the last column's value."""
        said, actual = self.predict(columns), np.array(list(columns.values())[-1])
        lower, predictions, upper = (np.array(said[key]) for key in ("lower", "predictions", "upper"))
        assert ((lower <= predictions) & (predictions <= upper)).all()
        return predictions, (lower <= actual) & (actual <= upper)


def cars(rows=400, seed=0):
    """Return a table with every kind of column, and targets that are numbers and labels."""
    rng = np.random.default_rng(seed)
    power, age, dealer = rng.integers(60, 200, rows), rng.uniform(0, 12, rows).round(1), rng.integers(40, size=rows)
    fuel, mood = rng.choice(["Petrol", "Diesel", "07"], rows), rng.integers(2, size=rows)
    words = rng.choice(["blue", "car", "with", "spare", "keys", "很好", "sold", "today", "tyres"], (rows, 4))
    sold = np.datetime64("2021-01-01T00:00") + rng.integers(1_500_000, size=rows).astype("timedelta64[m]")
    value = 40 * power + 9000 * np.exp(-age / 4) + 1500 * np.sin(dealer) + 2500 * mood + 900 * (fuel == "Diesel")
    price = value + rng.normal(size=rows) * np.where(fuel == "Petrol", 900, 150)
    return {
        "Ref": [f"R{n}" for n in range(rows)],
        "Power": [f"{each} bhp" for each in power],
        "Age": np.where(rng.random(rows) < 0.05, -999, age).tolist(),
        "Fuel": fuel.tolist(),
        "Dealer": [f"D{each}" for each in dealer],
        "Advert": [" ".join([*own, ["rusty", "MINT"][n]]) for own, n in zip(words, mood, strict=True)],
        "Sold": [str(each).replace("T", " ") for each in sold],
        "Price": price.round().tolist(),
        "Bargain": np.where(price < np.quantile(price, 0.1), "yes", "no").tolist(),
    }
