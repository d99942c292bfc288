"""What an analyst asks of a table's model: any kind of column, a rare class, reasons, and blanks filled in."""

import csv
from itertools import permutations

import numpy as np
import openpyxl
import pytest
from sklearn.metrics import precision_score, recall_score
from support.saved_cells import cells, saved

from amoeba_xl import AmoebaClassifier, load
from amoeba_xl.core.layers.lookup import marked, occurrences


@pytest.mark.parametrize("seed", range(10))
def test_terms_are_found_just_where_python_finds_them(seed):
    rng = np.random.default_rng(seed)
    texts = ["".join(rng.choice(list("ab 好😀"), rng.integers(12))) for _ in range(30)]
    terms = sorted({"".join(rng.choice(list("ab_好😀"), rng.integers(1, 7))) for _ in range(60)})
    expected = [(i, j) for i, text in enumerate(texts) for j, term in enumerate(terms) if term in marked(text)]
    assert list(zip(*occurrences(terms, texts), strict=True)) == expected


@pytest.mark.parametrize(
    ("words", "good", "bad", "space"),
    [
        ("the parcel came today in a box", "great", "broken", " "),
        ("今天 收到 商品 包裝 店家 顏色 出貨", "滿意", "失望", ""),
    ],
)
def test_free_text_in_any_language(analyst, words, good, bad, space):
    def reviews(seed):
        rng = np.random.default_rng(seed)
        moods = rng.choice([good, bad], 200)
        return {"Review": [space.join(rng.permutation([*rng.choice(words.split(), 5), m])) for m in moods], "y": moods}

    assert analyst.train(reviews(0))["accuracy"] > 0.95 and analyst.evaluate(reviews(1))["accuracy"] > 0.95


def test_spam_is_told_from_its_text(shared):
    with open(shared / "tables" / "sms_spam.csv", encoding="utf-8", newline="") as file:
        labels, texts = np.array(list(csv.reader(file))[1:], object).T
    model = AmoebaClassifier().fit(texts[:4000, None], labels[:4000])
    assert model.score(texts[4000:, None], labels[4000:]) >= 0.98


def test_hundreds_of_categories_each_get_their_own_effect(analyst):
    def sales(seed):
        rng, store = np.random.default_rng(seed), np.arange(300).repeat(5)
        ads = rng.random(1500)
        return {"Store ID": store + 10, "Ads": ads, "y": 50 * np.sin(store) + 80 * ads + rng.normal(0, 2, 1500)}

    assert analyst.train(sales(0))["rmse"] < 3 and analyst.evaluate(sales(1))["rmse"] < 3
    said = analyst.predict({"Store ID": [15, 9999], "Ads": [0.5, 0.5]})
    assert said["flags"] == ["", "Store ID: new category"] and said["upper"][1] - said["lower"][1] > 80


def test_the_time_of_day_and_the_days_between_two_dates_are_used(analyst):
    rng = np.random.default_rng(0)
    hours, wait = rng.integers(24 * 90, size=500), rng.integers(1, 9, 500)
    ordered = np.datetime64("2024-01-01T00:00") + hours.astype("timedelta64[h]")
    y = 50 * np.isin(hours % 24, [8, 17]) + 10 * wait + rng.normal(size=500)
    assert analyst.train({"Ordered": ordered, "Sent": ordered + wait.astype("timedelta64[D]"), "y": y})["rmse"] < 4


def test_several_targets_each_have_their_own_scale_and_interval(analyst):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(-2, 2, (2, 600))
    table = {
        "Big": 1e5 * (a + rng.normal(0, 0.1, 600)),
        "a": a,
        "b": b,
        "Small": 0.01 * (b**2 + rng.normal(0, 0.1, 600)),
    }
    errors = analyst.train(table, "--target", "Big", "--target", "Small")["rmse_by_target"]
    assert errors == pytest.approx({"Big": 1e4, "Small": 1e-3}, rel=0.25)
    assert analyst.evaluate(table)["rmse_by_target"] == pytest.approx(errors, rel=0.2)
    said, actual = analyst.predict(table), np.column_stack([table["Big"], table["Small"]])
    assert np.mean((said["lower"] <= actual) & (actual <= said["upper"]), axis=0) == pytest.approx(0.9, abs=0.05)


def test_a_rare_class_gets_a_cut_off_that_the_answers_follow(analyst):
    def claims(rows, seed):
        rng = np.random.default_rng(seed)
        a, b = rng.normal(size=(2, rows))
        return {"a": a, "b": b, "Fraud": np.where(a + rng.normal(size=rows) > 2.6, "yes", "no")}

    result, fresh = analyst.train(claims(1200, 0)), claims(5000, 1)
    said, scored = analyst.predict(fresh), analyst.evaluate(fresh)
    assert result["cutoff"] < 0.4 and scored["recall"] > 0.25 and scored["precision"] > 0.15
    for key, measure in (("recall", recall_score), ("precision", precision_score)):
        assert scored[key] == pytest.approx(measure(fresh["Fraud"], said["predictions"], pos_label="yes"))
    assert {"Cutoffs", "Gains"} <= load(analyst.model).run_.tables.keys()
    book = openpyxl.load_workbook(analyst.model, data_only=True)
    cells(book, "Cutoff")[0][0].value = 0.01
    book.save(analyst.model)
    assert analyst.predict(fresh)["predictions"] == ["yes" if p >= 0.01 else "no" for _, p in said["probabilities"]]


def test_contributions_add_up_and_are_the_shapley_values_of_a_pair(analyst):
    rng = np.random.default_rng(0)
    a, b = rng.uniform(0, 4, (2, 500))
    analyst.train({"a": a, "b": b, "y": a * b + a + rng.normal(0, 0.1, 500)})
    said, model = analyst.predict({"a": [3.5], "b": [0.5]}, "--explain"), load(analyst.model)
    shapley = np.zeros(2)
    for order in permutations(range(2)):
        row = np.median([a, b], axis=1)
        for i in order:
            before, row[i] = model.predict([row])[0], (3.5, 0.5)[i]
            shapley[i] += (model.predict([row])[0] - before) / 2
    assert list(said["contributions"][0].values()) == pytest.approx(shapley)
    assert said["baseline"] + shapley.sum() == pytest.approx(said["predictions"][0])


def test_a_mistyped_row_heads_the_surprises(analyst):
    x = np.random.default_rng(0).uniform(0, 9, 200)
    y = 2 * x + np.random.default_rng(1).normal(size=200)
    y[76] += 15
    analyst.train({"x": x, "y": y})
    assert saved(analyst.model, "Run1_Table_Surprises")[1][:2] == pytest.approx([78, y[76]])


def test_blanks_are_filled_in_a_copy_and_marked(analyst, cli, tmp_path):
    x = np.random.default_rng(0).uniform(0, 9, 120).round(2)
    codes, given = [f"00{n}" for n in range(120)], ["" if n % 10 == 3 else 2 * v for n, v in enumerate(x)]
    data = analyst.file({"Code": codes, "Twice": given, "x": x})
    assert "Filled in 12 blanks" in cli("fill", data, "--target", "twice", "-o", tmp_path / "f.xlsx")[1]
    header, *rows = openpyxl.load_workbook(tmp_path / "f.xlsx").active.values
    assert header[:3] == ("Code", "Twice", "Twice: filled") and [row[0] for row in rows] == codes
    assert [row[1] for row in rows] == pytest.approx(2 * x, abs=0.01) and [row[-1] for row in rows] == x.tolist()
    assert [row[2] for row in rows] == ["filled" if value == "" else None for value in given]
    assert "no blanks" in cli("fill", data, "--target", "x", "-o", tmp_path / "g.xlsx")[2]


def test_added_rows_are_where_two_runs_are_compared(analyst):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 1, 300) + (np.arange(300) >= 200)
    table = {"x": x, "y": np.abs(x - 1) + rng.normal(0, 0.02, 300)}
    analyst.train({name: column[:200] for name, column in table.items()})
    added = analyst.evaluate({name: column[200:] for name, column in table.items()})["rmse"]
    analyst.train(table, "--from", analyst.model)
    heading, first, second = (row[-1] for row in saved(analyst.model, "Runs"))
    assert heading == "On the same 100 rows" and first == pytest.approx(added) and second < 0.03
