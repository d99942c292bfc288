"""The maths: NumPy only, no files and no spreadsheets."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Rows = tuple[Array, Array]  # x and y
# (what is being done, how much is done, out of how much). It may raise to stop the work.
Progress = Callable[[str, int, int], None]


def quietly(activity: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
