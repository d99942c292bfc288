import pickle
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_moons
from sklearn.linear_model import Lasso, Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from amoeba_xl import AmoebaClassifier, AmoebaError, AmoebaRegressor
from amoeba_xl.core.activations.families import FAMILIES
from amoeba_xl.core.layers.rounding import to_15_digits
from amoeba_xl.core.model.losses import LOSSES
from amoeba_xl.core.training.optimizers import OPTIMIZERS
from amoeba_xl.core.training.splits import Holdout
from amoeba_xl.core.training.units import Grouping
from amoeba_xl.data.datasets.sample import sample_digits

MOONS = make_moons(600, noise=0.1, random_state=0)


def arrays(estimator):
    return np.concatenate([a.ravel() for stage in estimator.run_.model.stages for a in stage.arrays().values()])


@pytest.mark.parametrize(
    "option",
    [{"activation": f} for f in FAMILIES] + [{"optimizer": o} for o in OPTIMIZERS] + [{"loss": k} for k in LOSSES],
    ids=str,
)
def test_defaults_learn_a_curved_boundary(option):
    x, y = MOONS
    assert AmoebaClassifier(**option).fit(x[:400], y[:400]).score(x[400:], y[400:]) > 0.97


@pytest.mark.parametrize("family", FAMILIES)
def test_defaults_read_digits(family):
    d = sample_digits()
    assert AmoebaClassifier(activation=family).fit(d.x[:2000], d.y[:2000]).score(d.x[4000:], d.y[4000:]) > 0.89


@pytest.mark.parametrize("loss", ["mse", "mae", "quadratic"])
def test_regression_works_in_the_datas_own_units(loss):
    u = np.random.default_rng(0).uniform(-2, 2, (500, 2))
    x, y = u * [1e-4, 1e3] + [1, 1e9], 1e6 + 1e4 * np.sin(u[:, 0]) * u[:, 1]
    assert AmoebaRegressor(loss=loss).fit(x[:400], y[:400]).score(x[400:], y[400:]) > 0.98


@pytest.mark.parametrize(("penalty", "peer"), [({"l2": 0.2}, Ridge(0.2 * 200)), ({"l1": 0.2}, Lasso(0.1))])
def test_penalties_reach_the_optimum_of_ridge_and_lasso(penalty, peer):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 3))
    y = x @ [1, -0.5, 0.02]
    y /= y.std()
    options = {"weight_decay": 0, "validation_split": 0, "scaling": "none", "batch_size": 200, "epochs": 600}
    model = AmoebaRegressor(layers=[], **options, **penalty).fit(x, y)
    w, last = model.run_.model.layers[0].weights[0], model.run_.history[-1]
    assert w == pytest.approx(peer.fit(x, y).coef_, abs=2e-3)
    expected = penalty.get("l1", 0) * np.abs(w).sum(), penalty.get("l2", 0) * w @ w
    assert (last.l1_term, last.l2_term) == pytest.approx(expected, rel=1e-4)


def test_a_faint_input_that_decides_the_label_is_not_lost_among_strong_ones():
    rng = np.random.default_rng(0)
    x = np.sign(rng.normal(size=(3000, 4))).repeat(40, axis=1)
    x[:, 0] = rng.choice([-1, 1], 3000)
    assert AmoebaClassifier().fit(x[:2500], x[:2500, 0]).score(x[2500:], x[2500:, 0]) > 0.99


def test_the_seed_decides_the_model(blobs):
    first, again, other = (arrays(AmoebaClassifier(epochs=3, random_state=s).fit(*blobs)) for s in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@pytest.mark.parametrize("rate", [1e3, 1e12])
def test_a_run_that_diverges_ends_with_finite_weights(blobs, rate):
    model = AmoebaClassifier(activation="power", layers=[8, 8], optimizer="sgd", learning_rate=rate, epochs=20)
    assert np.isfinite(arrays(model.fit(*blobs))).all()
    assert "blew up" in model.run_.notes[0]
    assert rate > 1e3 or model.score(*blobs) > 0.9


def test_early_stopping_keeps_the_best_epoch():
    rng = np.random.default_rng(0)
    run = AmoebaClassifier(layers=[32], patience=3).fit(rng.normal(size=(200, 20)), rng.integers(0, 2, 200)).run_
    losses = [epoch.validation_loss for epoch in run.history]
    assert len(losses) == np.argmin(losses) + 1 + 3
    assert run.scores["validation"].measures["cross_entropy"] == pytest.approx(min(losses), rel=1e-4)


def test_held_out_rows_stay_held_out_when_rows_are_added_and_shuffled():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(500, 3))
    holdout, split = Holdout().choose(x[:300], Grouping().units(x[:300]), None, 30, 45, seed=4)
    order = rng.permutation(500)
    again = holdout.split(x[order])
    assert (len(split.validation), len(split.test)) == (30, 45)
    for part in ("train", "validation", "test"):
        assert set(order[getattr(again, part)]) & set(range(300)) == set(getattr(split, part))


def test_repeated_rows_are_not_held_out_together():
    x = np.tile([[0, 0], [0, 1], [1, 0], [1, 1]], (50, 1))
    model = AmoebaClassifier(test_split=0.25).fit(x, x[:, 0] ^ x[:, 1])
    split = model.run_.model.holdout.split(x)
    assert len(split.test) == model.run_.scores["test"].rows == 50
    for rows in (split.train, split.test):  # each holds some copies of every one of the four rows
        assert set(rows % 4) == {0, 1, 2, 3}
    assert model.score(x, x[:, 0] ^ x[:, 1]) == 1


@pytest.mark.parametrize("layers", [None, [32]], ids=["committee", "one network"])
def test_each_of_several_targets_is_learned(layers):
    x = np.random.default_rng(0).uniform(-2, 2, (900, 3))
    y = np.column_stack([2 * np.sin(x[:, 0]) + 100, 1e5 * x[:, 0] * x[:, 1] - 7, x[:, 2] ** 2 / 1000])
    predicted = AmoebaRegressor(layers=layers).fit(x[:600], y[:600]).predict(x[600:])
    assert r2_score(y[600:], predicted, multioutput="raw_values").min() > 0.98


def test_training_on_in_a_subspace_keeps_what_lies_outside_it():
    d = sample_digits()
    model = AmoebaClassifier(layers=[16], epochs=1, warm_start=True).fit(d.x, d.y)
    model.run_.model.layers[0].weights[3, [0, 400]] = 0.25, 0.01
    before = model.predict_proba(d.x)
    assert np.array_equal(arrays(model), arrays(model.set_params(epochs=0).fit(d.x, d.y)))
    model.set_params(epochs=1, learning_rate=1e-9, patience=0, label_smoothing=0).fit(d.x, d.y)
    assert model.run_.model.layers[0].weights[3, 0] == pytest.approx(0.25)
    assert model.predict_proba(d.x) == pytest.approx(before, abs=1e-4)


def test_rounded_weights_survive_15_digits():
    values = np.random.default_rng(0).normal(size=2000) * 10.0 ** np.linspace(-30, 30, 2000)
    assert all(float(f"{value:.15g}") == value for value in to_15_digits(values))


def test_scikit_learn_can_use_the_estimators(blobs):
    pipeline = make_pipeline(StandardScaler(), AmoebaClassifier(epochs=20))
    assert is_classifier(pipeline)
    assert cross_val_score(pipeline, *blobs, cv=3, scoring="roc_auc_ovr").min() > 0.95
    x = blobs[0]
    search = GridSearchCV(AmoebaRegressor(), {"epochs": [0, 30]}, cv=2).fit(x, x[:, :2])
    assert search.best_params_ == {"epochs": 30}
    assert pickle.loads(pickle.dumps(search.best_estimator_)).predict(x).shape == (300, 2)
    assert repr(clone(AmoebaClassifier(layers=[3]))) == "AmoebaClassifier(layers=[3])"


def test_scikit_learn_is_not_needed(tmp_path):
    code = (
        "import sys; sys.modules['sklearn'] = None; import amoeba_xl as a;"
        "a.AmoebaClassifier().fit([[0], [1]], [False, True]).save('m.xlsx'); print(a.load('m.xlsx').predict([[1]]))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).strip() == "[ True]"


@pytest.mark.parametrize(
    ("options", "x", "y", "message"),
    [
        ({}, [[1], [2]], [1, 1], "one class only"),
        ({}, [[1], [np.inf]], [0, 1], "Row 2, column 1"),
        ({}, [[1], [2]], [0], "target for each row"),
        ({}, [[1], [2]], ["a", None], "row 2 is None"),
        ({"epochs": -1}, [[1], [2]], [0, 1], "epochs is -1"),
        ({"validation_split": 0.6, "test_split": 0.6}, [[1], [2]], [0, 1], "leaves none"),
    ],
)
def test_bad_input_is_explained(options, x, y, message):
    with pytest.raises(AmoebaError, match=message):
        AmoebaClassifier(**options).fit(x, y)
