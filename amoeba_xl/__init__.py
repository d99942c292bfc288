"""Amoeba XL: a neural network that lives in a spreadsheet."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from amoeba_xl.core.functions import diagprod, loss, propagate, softmax, vandermonde

    from .errors import AmoebaError, AmoebaWarning
    from .estimators import AmoebaClassifier, AmoebaRegressor, load

__all__ = [
    "AmoebaClassifier",
    "AmoebaError",
    "AmoebaRegressor",
    "AmoebaWarning",
    "diagprod",
    "load",
    "loss",
    "propagate",
    "softmax",
    "vandermonde",
]


def __getattr__(name: str) -> Any:
    """Names are imported on first use, so that the command line starts quickly."""
    if name in __all__:
        for module in (".core.functions", ".estimators"):
            if hasattr(home := import_module(module, __name__), name):
                return getattr(home, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
