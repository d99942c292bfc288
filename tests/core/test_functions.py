import numpy as np
import pytest
from scipy import special

from amoeba_xl import AmoebaError, diagprod, loss, propagate, softmax, vandermonde

V = np.array([-2.5, -0.3, 0.0, 0.7, 3.0])
R = 1 / (1 + V**2)
COLUMNS = {
    "power": np.vander(V, 5, increasing=True).T,
    "shifted": [V, V**2, V**3],
    "tanh": [V, V * np.tanh(V), V * np.tanh(V) ** 2],
    "hinge": [V, *(np.maximum(0, V - knot) for knot in (0, 1, -1, 0.5, -0.5, 2, -2))],
    "polyrelu": [V, np.maximum(0, V), np.maximum(0, V) ** 2],
    "sigmoid": [V, special.expit(V), special.expit(2 * V)],
    "rational": [V, 2 * V * R, R, 2 * V * R**2, R**2],
    "fourier": [V, np.sin(V), np.sin(2 * V)],
}
W, A, B = [[1, 2, 0, 1], [0, -1, 1, 2]], [[1, 2, 3], [5, 0, -1]], [0.5, -1]


@pytest.mark.parametrize("family", COLUMNS)
def test_columns_follow_their_definitions(family):
    expected = np.transpose(COLUMNS[family])
    assert vandermonde(V, expected.shape[1] - 1, family.upper()) == pytest.approx(expected, abs=1e-14)


def test_the_authors_examples():
    assert diagprod([[1, 2, 3], [5, 5, 5]], [[1, 1], [2, 1], [3, 1]]).tolist() == [14, 15]
    assert loss([[0], [1], [0]], [[1], [1], [1]]) == 2
    assert vandermonde([0], 2).tolist() == [[1, 0, 0]]


@pytest.mark.parametrize("family", COLUMNS)
def test_propagate_is_the_composition_of_the_other_two(family):
    rng = np.random.default_rng(1)
    for _ in range(20):
        n, m, columns = rng.integers(1, 6, 3)
        x, w, a, b = (rng.normal(size=shape) for shape in (m, (n, m), (n, columns), n))
        expected = np.diag(a @ vandermonde(w @ x + b, columns - 1, family).T)
        assert propagate(x, w, a, b, family) == pytest.approx(expected)
        assert propagate(x, w, [[family], *a.tolist()], b) == pytest.approx(expected)


def test_the_result_takes_the_shape_of_the_input():
    y = [1 + 2 * 3.5 + 3 * 3.5**2, 5 - 1]  # z = (3.5, -1) by hand
    assert propagate([1, 1, 1, 0], W, A, B).tolist() == y
    assert propagate([[1, 1, 1, 0]], W, A, [B]).tolist() == [y]
    assert propagate([[1], [1], [1], [0]], W, A, np.c_[B]).tolist() == [[y[0]], [y[1]]]
    assert propagate([[1, 1], [1, 0]], W, A, B).tolist() == [[y[0]], [y[1]]]
    assert propagate([[1, 1, 1, 0]] * 4, W, A, B).tolist() == [y] * 4


def test_softmax_is_stable_and_works_by_rows():
    z = np.random.default_rng(2).normal(size=(4, 3)) * 5
    assert softmax(z, 2) == pytest.approx(special.softmax(z / 2, axis=1))
    assert softmax(z[:, :1]) == pytest.approx(special.softmax(z[:, :1], axis=0))
    assert softmax([1e308, -1e308, 1e308], 1e-300).tolist() == [0.5, 0, 0.5]


def test_kinds_of_loss():
    p, a = [0.25, 0.75, 0], [0, 1, 0]
    assert loss(p, a, "mse") == pytest.approx(0.125 / 3)
    assert loss(p, a, "MAE") == pytest.approx(0.5 / 3)
    assert loss(p, a, "cross-entropy") == pytest.approx(-np.log(0.75))
    assert loss([0, 1], [1, 0], "cross-entropy") == pytest.approx(15 * np.log(10))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: diagprod(A, A), "Transpose matrix_2"),
        (lambda: loss([1, 2], [1]), "same shape"),
        (lambda: loss([2, -1], [1, 0], "cross-entropy"), "takes probabilities"),
        (lambda: softmax([1, 2], 0), "above 0"),
        (lambda: softmax([1, None]), "element 2, is empty"),
        (lambda: softmax([[1, True]]), "row 1, column 2, contains TRUE"),
        (lambda: softmax([1, "2"]), "the text '2'"),
        (lambda: softmax(np.array([1, np.nan])), "contains nan"),
        (lambda: vandermonde([1], 1.5), "whole number"),
        (lambda: vandermonde([1e200], 2), "too large"),
        (lambda: vandermonde([1], 1, "relu"), "not an activation"),
        (lambda: propagate([1, 2, 3], W, A, B), "weights has 4 columns"),
        (lambda: propagate([1, 2, 3, 4], W, A, [1]), "biases has 1"),
        (lambda: propagate([1, 2, 3, 4], W, [["tanh"], *A], B, "power"), "header"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(AmoebaError, match=message):
        call()
