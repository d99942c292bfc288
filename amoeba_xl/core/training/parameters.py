"""A network's arrays in one flat buffer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.core.layers.stage import Role, Stage


class Matrix(NamedTuple):
    """Where a hidden layer's weights are in the buffer."""

    start: int
    shape: tuple[int, ...]  # neurons, inputs
    blocks: int  # networks that stand side by side in it

    def of(self, flat: Array) -> Array:
        """Return a view of them in an array like the buffer: (blocks, inputs, neurons of a block)."""
        neurons, inputs = self.shape
        return flat[self.start : self.start + neurons * inputs].reshape(inputs, self.blocks, -1).transpose(1, 0, 2)


class Parameters:
    """Copies of the stages whose arrays are views of one float32 buffer, so a step is a few NumPy calls."""

    def __init__(self, stages: Sequence[Stage], curve_pace: float) -> None:
        arrays = [array for stage in stages for array in stage.arrays().values()]
        roles = [role for stage in stages for role in stage.roles().values()]
        sizes = [array.size for array in arrays]
        self.values = self.flatten(arrays).astype(np.float32)
        views = iter(np.split(self.values, np.cumsum(sizes)[:-1]))
        self.stages = [
            stage.with_arrays({k: next(views).reshape(a.shape, order="F") for k, a in stage.arrays().items()})
            for stage in stages
        ]
        paces = {Role.WEIGHT: 1.0, Role.BIAS: 1.0, Role.CURVE: curve_pace, Role.EMBEDDING: 10.0, Role.FIXED: 0.0}
        # For each value: its share of the learning rate, and a mask that is 1 where decay and penalties apply.
        self.pace = np.repeat(np.array([paces[role] for role in roles], np.float32), sizes)
        self.is_weight = np.repeat(np.array([role is Role.WEIGHT for role in roles], np.float32), sizes)
        starts = iter(np.cumsum([0, *sizes]).tolist())
        self.matrices = [
            Matrix(start, array.shape, getattr(stage, "members", 1))
            for stage in stages[:-1]
            for array, role, start in zip(stage.arrays().values(), stage.roles().values(), starts, strict=False)
            if role is Role.WEIGHT and array.ndim == 2
        ]

    @staticmethod
    def flatten(arrays: Sequence[Array]) -> Array:
        # Column-major, which makes W.T and each degree's activation weights contiguous.
        return np.concatenate([array.ravel("F") for array in arrays])

    def applied_to(self, stages: Sequence[Stage]) -> list[Stage]:
        """Copy the buffer's values into `stages`, in float64. An array that did not move keeps all its digits."""

        def moved(old: Array, new: Array) -> Array:
            return old if np.array_equal(old.astype(np.float32), new) else new.astype(float, order="C")

        return [
            stage.with_arrays({k: moved(a, own.arrays()[k]) for k, a in stage.arrays().items()})
            for stage, own in zip(stages, self.stages, strict=True)
        ]
