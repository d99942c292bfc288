"""scikit-learn's own checks of its conventions."""

import pytest
from sklearn.utils.estimator_checks import check_estimator

from amoeba_xl import AmoebaClassifier, AmoebaRegressor


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [AmoebaClassifier, AmoebaRegressor])
def test_check_estimator(kind):
    results = check_estimator(kind(), on_fail=None, on_skip=None)
    failed = {each["check_name"]: each["exception"] for each in results if each["status"] == "failed"}
    assert not failed and len(results) > 40
