"""From a messy table to a model whose formulas take raw rows."""

import csv
import json
from datetime import date, timedelta
from functools import partial

import numpy as np
import openpyxl
import pytest
from scipy.linalg import block_diag
from sklearn.datasets import make_friedman1
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import euclidean_distances
from support.calc import cell, named, values
from support.desktop import User
from support.gradients import assert_gradients
from support.iron import Iron

from amoeba_xl import AmoebaClassifier, AmoebaRegressor, load
from amoeba_xl.cli import main
from amoeba_xl.core.activations.families import FAMILIES
from amoeba_xl.core.layers.dense import Dense
from amoeba_xl.core.layers.layout import build_stages
from amoeba_xl.core.layers.stage import run_stages
from amoeba_xl.core.model.losses import LOSSES, Objective
from amoeba_xl.core.tables import neighbours
from amoeba_xl.core.tables.committee import Folded, Gated, Grouped
from amoeba_xl.core.tables.neighbours import Neighbours
from amoeba_xl.core.tables.ridge import ridge_path
from amoeba_xl.core.tables.shortcuts import with_linear_term
from amoeba_xl.core.tables.teacher import ensemble_shares

HEADER = ["Order ID", "Size", "Region", "Sold", "Garden", "Note", "Price"]
NEW = [
    [80, "north", date(2024, 3, 9), True],
    [None, " SOUTH ", None, False],
    [1e6, "Atlantis", date(2023, 12, 31), None],
]


def houses(count=400):
    rng = np.random.default_rng(0)
    for n in range(count):
        size, region, garden = rng.uniform(30, 150), rng.choice(["North", "South", "=East"]), rng.random() < 0.5
        price = 100 + (size - 90) ** 2 / 20 + 40 * (region == "North") * garden + rng.normal(0, 5)
        sold = date(2023, 1, 1) + timedelta(int(rng.integers(700)))
        yield [
            5000 + 3 * n,
            "NA" if n % 25 == 0 else round(size, 1),
            region,
            sold,
            garden,
            f"call {n}",
            round(price, 2),
        ]


def write(path, rows):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("houses")
    data = write(folder / "houses.csv", [HEADER, *houses()])
    for target in ("Price", "Region"):
        main(["train", str(data), "--target", target, "-o", str(folder / f"{target}.xlsx")])
    return folder


def test_columns_are_recognised_and_the_report_finds_what_matters(trained):
    run = load(trained / "Price.xlsx").run_
    uses = ["leave out", "number", "category", "date", "number", "leave out", "target"]
    assert [column[:2] for column in run.columns] == list(zip(HEADER, uses, strict=True))
    mean, line, network = (row[1] for row in run.tables["Rivals"][1:])
    assert network < 0.6 * min(line, mean) and not any("no better" in note for note in run.notes)
    assert [row[0] for row in run.tables["Importance"][1:]][::3] == ["Size", "Sold"]
    assert 70 < min(run.tables["Effect_1"][1:], key=lambda point: point[1])[0] < 110


def test_intervals_cover_about_nine_in_ten_fresh_rows(cli, trained, tmp_path):
    fresh = list(houses(1400))[400:]
    said = json.loads(cli("predict", trained / "Price.xlsx", write(tmp_path / "f.csv", [HEADER, *fresh]), "--json")[1])
    actual = np.array([row[-1] for row in fresh])
    assert 0.85 < np.mean((said["lower"] <= actual) & (actual <= said["upper"])) < 0.98


def test_an_interval_stops_at_0_if_the_target_does(calc, cli, tmp_path):
    rng = np.random.default_rng(0)
    data = write(tmp_path / "d.csv", [["x", "Claims"], *([x, rng.exponential(x)] for x in rng.uniform(0, 9, 200))])
    cli("train", data, "-o", tmp_path / "m.xlsx", "--epochs", 5)
    said = json.loads(cli("predict", tmp_path / "m.xlsx", write(tmp_path / "n.csv", [["x"], [0.1]]), "--json")[1])
    assert said["lower"] == [0] and said["upper"][0] > 1
    with calc.open(tmp_path / "m.xlsx") as book:
        cell(book, "Input").Value = cell(book, "New_rows_input").Value = 0.1
        for name, cells in (("Input", "B14:B15"), ("New_rows_input", "C5:D5")):
            shown = named(book, name).Spreadsheet.getCellRangeByName(cells).DataArray
            assert np.ravel(shown) == pytest.approx([0, *said["upper"]])


@pytest.mark.parametrize("target", ["Price", "Region"])
def test_calcs_formulas_on_raw_rows_equal_predict(calc, cli, trained, tmp_path, target):
    names = [name for name in ["Size", "Region", "Sold", "Garden", "Price"] if name != target]
    rows = [[dict(zip(HEADER[1:5], row, strict=True)).get(name, 150) for name in names] for row in NEW]
    shuffled = write(tmp_path / "new.csv", [line[::-1] for line in ([name.upper() for name in names], *rows)])
    said = json.loads(cli("predict", trained / f"{target}.xlsx", shuffled, "--json")[1])
    assert said["flags"][:2] == ["", ""] and "Size: far outside" in said["flags"][2]
    with calc.open(trained / f"{target}.xlsx") as book:
        window, area = User(calc, book).window, named(book, "New_rows_input")
        typed = [[(v - date(1899, 12, 30)).days if isinstance(v, date) else v for v in row] for row in rows]
        sheet = area.Spreadsheet
        sheet.copyRange(sheet.getCellByPosition(0, 7).CellAddress, sheet.Rows.getByIndex(6).RangeAddress)
        window.write((sheet.Name, 5, 0, 3, 4), typed)  # the last goes into the copied row
        shown = window.read((sheet.Name, 5, 4, 3, 4))
        assert [row[0] for row in shown] == pytest.approx(said["predictions"], abs=1e-9)
        assert said["flags"][2] in shown[2]
        for row, answer, flags in zip(typed, said["predictions"], said["flags"], strict=True):
            window.write(window._area(named(book, "Input").RangeAddress), [[v] for v in row])
            assert named(book, "Answer").DataArray[0][0] == pytest.approx(answer, abs=1e-9)
            assert sum(flag != "" for (flag,) in named(book, "Flags").DataArray) == flags.count(":")
    assert target == "Region" or 0 < said["predictions"][2] < 1000


def test_goal_seek_finds_the_size_for_a_price(calc, trained):
    with calc.open(trained / "Price.xlsx") as book:
        cell(book, "Input").Value = 110
        plain = named(book, "Input").Spreadsheet.getCellRangeByName("B30")
        plain.Formula = "=Answer"
        cell(book, "Input").Value = book.seekGoal(plain.CellAddress, cell(book, "Input").CellAddress, "200").Result
        assert values(book, "Answer").item() == pytest.approx(200, abs=0.01)


def test_the_lambda_form_takes_raw_values_too(trained, tmp_path):
    model = load(trained / "Price.xlsx")
    model.save(tmp_path / "m.xlsx", formulas="lambda")
    expected = model.run_.model.output(model.run_.example[None])
    assert np.array(Iron(tmp_path / "m.xlsx").values("Output")) == pytest.approx(expected, abs=1e-9)


def test_a_changed_use_makes_train_begin_afresh(desktop, cli, trained, tmp_path):
    cli("train", trained / "houses.csv", "-o", tmp_path / "m.xlsx", "--layers", 3, "--epochs", 2)
    with desktop.open(tmp_path / "m.xlsx") as book:
        user = User(desktop, book)
        assert "afresh" not in user.press("train")
        cell(book, "Column_choices", 4, 1).String = "leave out"
        assert "afresh" in user.press("train") and "is sound" in user.press("check")
        assert [row[0] for row in named(book, "Input_names").DataArray] == ["Size", "Region", "Garden"]


def test_from_keeps_the_features_and_names_typed_rows(cli, trained, tmp_path):
    book = openpyxl.load_workbook(trained / "Price.xlsx")
    book["New rows"]["A5"] = 80
    book.save(old := tmp_path / "old.xlsx")
    fewer = write(tmp_path / "fewer.csv", [HEADER, *houses(250)])
    notes = cli("train", fewer, "--from", old, "-o", tmp_path / "new.xlsx", "--epochs", 1)[2]
    assert list(load(tmp_path / "new.xlsx").run_.scores) == ["latest"]
    assert notes.count("Left behind") == 1 and "'New rows'!A5" in notes
    before, after = (load(path).run_.model.encoding.features for path in (old, tmp_path / "new.xlsx"))
    assert [feature[:4] for feature in after] == [feature[:4] for feature in before]


def test_test_rows_do_not_shape_the_encoding(cli, tmp_path):
    data = write(tmp_path / "a.csv", [HEADER, *houses(60)])
    test = write(tmp_path / "b.csv", [HEADER, [1, 9999, "West", "2024-01-01", True, "", 1]])
    cli("train", data, "--test", test, "-o", tmp_path / "m.xlsx", "--epochs", 1)
    features = load(tmp_path / "m.xlsx").run_.model.encoding.features
    assert features[0].high < 250 and "West" not in [feature.level for feature in features]


def test_a_giveaway_and_a_useless_network_are_pointed_out(cli, tmp_path):
    rng = np.random.default_rng(1)
    rows = [[a, b, 1.2 * y, y] for a, b, y in rng.normal(size=(200, 3)).round(4)]
    data = write(tmp_path / "d.csv", [["a", "b", "With tax", "y"], *rows])
    notes = cli("train", data, "-o", tmp_path / "m.xlsx")[2]
    assert notes.count("gives the target away") == 1 and '"With tax" alone' in notes
    assert "no better than the mean" in cli("train", data, "-o", tmp_path / "n.xlsx", "--use", "with tax=leave-out")[2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n" + "1,a\n2,a\n" * 9, "one class only"),
        ("name,y\n" + "".join(f"n{n},{n % 2}\n" for n in range(30)), "no usable column"),
        ("x,y\n" + "".join(f"{n % 7},n{n}\n" for n in range(30)), "no class to learn"),
        ("x,x,y\n1,2,3\n4,5,6\n", "more than one column"),
        ("x,y\n1,2\n", "at least 2 rows"),
        ("day,y\n01/02/2024,1\n03/04/2024,2\n05/06/2024,3\n", "01/02/2024"),
    ],
)
def test_hopeless_tables_get_their_cause(cli, tmp_path, text, message):
    (tmp_path / "d.csv").write_text(text)
    status, _, error = cli("train", tmp_path / "d.csv", "-o", tmp_path / "m.xlsx")
    assert status == 2 and message in error


def test_members_side_by_side_have_exact_gradients_and_keep_to_themselves():
    rng, tanh = np.random.default_rng(0), FAMILIES["tanh"]
    stage = Grouped(rng.normal(size=(6, 4)), rng.normal(size=6), rng.normal(size=(6, 3)), tanh, 3)
    first = Gated(rng.normal(size=(12, 6)), rng.normal(size=12), rng.normal(size=(12, 3)), tanh, 3, rng.random((12, 6)))
    x, flow = rng.normal(size=(5, 6)), rng.normal(size=(5, 12))
    plain = Dense(block_diag(*np.split(stage.weights, 3)), stage.biases, stage.activation_weights, tanh)
    assert stage.forward(flow)[0] == pytest.approx(plain.forward(flow)[0])
    assert_gradients([first, stage], x, partial(Objective(LOSSES["mse"]), actual=x))


def test_python_takes_gaps_and_text_and_beats_boosting_on_a_smooth_table():
    x, y = make_friedman1(1200, noise=0.5, random_state=0)
    x[::40, 7] = np.nan
    ours, theirs = (
        m.fit(x[:800], y[:800]).score(x[800:], y[800:]) for m in (AmoebaRegressor(), HistGradientBoostingRegressor())
    )
    assert ours > theirs
    rows = [["red", None], ["blue", 2.0], ["red", 1.0], ["blue", None]] * 5
    assert AmoebaClassifier().fit(rows, [0, 1] * 10).predict([["BLUE", 1], ["red", 2]]).tolist() == [1, 0]


def test_no_member_learns_from_its_own_fold():
    rng = np.random.default_rng(0)
    x, goals, folds = rng.normal(size=(12, 3)), rng.normal(size=(12, 2)), rng.permutation(12) % 4
    data, rows = Folded(x, goals, folds, np.arange(12), Objective(LOSSES["mse"])), np.array([7, 2, 9, 0, 5])
    _, gradient = data.training_loss(rng.normal(size=(5, 4 * 2)), data.load(rows, rng)[1])
    assert np.array_equal(gradient.reshape(5, 4, 2).any(axis=2), folds[rows, None] != np.arange(4))
    biases = np.arange(4.0).repeat(2)
    says_its_number = Gated(np.zeros((8, 3)), biases, np.ones((8, 1)), FAMILIES["tanh"], 4, np.ones((8, 3)))
    assert np.array_equal(data.unseen_output([says_its_number])[:, 0], folds)


@pytest.mark.parametrize("hidden", [(), (6,), (6, 5)])
@pytest.mark.parametrize("activation", ["tanh", "power"])
def test_a_linear_term_crosses_the_hidden_layers_exactly(activation, hidden):
    rng, family = np.random.default_rng(0), FAMILIES[activation]
    layers = build_stages(hidden, 4, 3, None, family, 2, "none", rng)
    x, weights, biases = rng.normal(size=(20, 4)), rng.normal(size=(3, 4)) * [[1], [0], [1]], np.array([2.0, 0, -1])
    both = with_linear_term(layers, weights, biases)
    assert run_stages(both, x) == pytest.approx(run_stages(layers, x) + x @ weights.T + biases)


@pytest.mark.parametrize(("first", "second", "share"), [(0, 1, 0), (3, -7, 0.3), (1, -1, 0.5), (1, 2, 0)])
def test_each_adviser_gets_the_share_that_cancels_most_error(first, second, share):
    actual = np.arange(6.0).reshape(3, 2)
    data = Folded(actual, actual, np.arange(3), np.arange(3), Objective(LOSSES["mse"]))
    assert ensemble_shares(data, [actual + first, actual + second]).tolist() == pytest.approx([1 - share, share])


def test_neighbours_and_ridge_give_what_a_refit_without_each_fold_gives():
    rng = np.random.default_rng(0)
    x, folds = rng.normal(size=(60, 3)).astype(np.float32), np.arange(60) % 4
    y = (x[:, :1] + rng.normal(size=(60, 1))).astype(np.float32)
    nearby, held = Neighbours(x, y, folds, np.ones(3)), folds == 2
    kernel = np.exp(-euclidean_distances(nearby.points))
    refit = KernelRidge(alpha=neighbours.PENALTY, kernel="precomputed").fit(
        kernel[~held][:, ~held], (y - y.mean())[~held]
    )
    assert nearby.unseen[held] == pytest.approx(refit.predict(kernel[held][:, ~held]) + y.mean(), abs=5e-3)
    for rows in (slice(None), slice(2)):  # the second is wider than it is long
        ((weights, intercept),) = ridge_path(x[rows].astype(float), y[rows].astype(float), [3])
        assert x @ weights + intercept == pytest.approx(
            Ridge(3).fit(x[rows], y[rows]).predict(x).reshape(-1, 1), abs=1e-5
        )


def test_a_nearly_linear_table_gets_a_small_network_that_beats_the_line_on_fresh_rows():
    rng = np.random.default_rng(0)
    x = rng.uniform(7, 57, (1300, 10))
    y = x @ np.arange(10) + 100 * np.sin(x[:, 0] / 8) + rng.normal(0, 70, 1300)
    model = AmoebaRegressor().fit(x[:300], y[:300])
    assert model.n_parameters_ <= 3000
    assert model.score(x[300:], y[300:]) > LinearRegression().fit(x[:300], y[:300]).score(x[300:], y[300:])


def test_a_committee_that_diverges_says_so():
    x = np.random.default_rng(0).uniform(-2, 2, (300, 2))
    model = AmoebaRegressor(optimizer="sgd", activation="power", learning_rate=1e3).fit(x, np.sin(2 * x[:, 0]))
    assert any("blew up" in note for note in model.run_.notes) and np.isfinite(model.predict(x)).all()
