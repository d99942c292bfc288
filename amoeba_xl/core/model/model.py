"""A model: a chain of stages, with what it takes and what it predicts."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.core.layers.dense import Dense
from amoeba_xl.core.layers.encoding import Encoding, numbers_in
from amoeba_xl.core.layers.layout import layout_of
from amoeba_xl.core.layers.stage import Stage, count_parameters, run_stages
from amoeba_xl.core.threads import one_blas_thread
from amoeba_xl.core.training.scaling import require_finite
from amoeba_xl.core.training.splits import Holdout
from amoeba_xl.errors import AmoebaError, NumberError

from .losses import softmax_rows
from .schema import Input, Schema


@dataclass(frozen=True, eq=False)
class Model:
    stages: tuple[Stage, ...]
    schema: Schema
    temperature: float = 1.0
    holdout: Holdout = field(default_factory=Holdout)

    @property
    def encoding(self) -> Encoding | None:
        return self.stages[0] if isinstance(self.stages[0], Encoding) else None

    @property
    def named_inputs(self) -> tuple[Input, ...]:
        """The schema's inputs or, if they have no names, numbered ones."""
        return self.schema.inputs or tuple(Input(f"Input {i + 1}") for i in range(self.inputs))

    @property
    def input_names(self) -> list[str]:
        return [each.name for each in self.named_inputs]

    @property
    def has_intervals(self) -> bool:
        return all(target.interval for target in self.schema.targets)

    @property
    def layers(self) -> list[Dense]:
        """Each stage's layer, where it has one. Weights_1 belongs to the first of these."""
        return [stage.dense for stage in self.stages if stage.dense]

    @property
    def curved_layer(self) -> Dense:
        """The last hidden layer, if there is one. A table's first may be ramps, whatever activation was asked for."""
        return self.layers[-2:][0]

    @property
    def inputs(self) -> int:
        return self.stages[0].inputs

    @property
    def parameters(self) -> int:
        return count_parameters(self.stages)

    @property
    def shape(self) -> str:
        return "-".join(map(str, [self.inputs, *layout_of(self.stages), self.stages[-1].outputs]))

    def has_weights_of(self, other: Model) -> bool:
        ours, theirs = ([a for stage in model.stages for a in stage.arrays().values()] for model in (self, other))
        return len(ours) == len(theirs) and all(map(np.array_equal, ours, theirs))

    def check_width(self, x: Array) -> None:
        if x.shape[1] != self.inputs:
            raise AmoebaError(
                f"The data has {x.shape[1]} inputs in each row, but the model takes {self.inputs}. "
                "Use data like that which it was trained on."
            )

    def output(self, x: Array) -> Array:
        """Probabilities, or predictions in the target's units: (rows, outputs)."""
        self.check_width(x)
        require_finite(numbers_in(x) if self.encoding else x)
        with np.errstate(all="ignore"), one_blas_thread(self.parameters < 250_000):
            y = run_stages(self.stages, x)
        if not (finite := np.isfinite(y).all(axis=1)).all():
            raise NumberError(
                f"The model's output overflows for row {finite.argmin() + 1}. "
                "Look for a huge number in that row or in the weights."
            )
        return softmax_rows(y, self.temperature) if self.schema.is_classifier else y

    def bounds(self, output: Array) -> Array:
        """Return the 90% intervals of some predictions: (rows, targets, 2)."""
        intervals = [target.interval for target in self.schema.targets if target.interval]
        return np.stack([interval.around(output[:, [i]]) for i, interval in enumerate(intervals)], axis=1)

    def answers(self, output: Array) -> Array:
        if self.schema.is_classifier:
            mixed = len({isinstance(label, str) for label in self.schema.labels}) > 1
            return np.array(self.schema.labels, object if mixed else None)[output.argmax(axis=1)]
        return output[:, 0] if output.shape[1] == 1 else output
