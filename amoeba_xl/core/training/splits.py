"""Which rows are held out. A row's content decides, so it stays put when data is added or reordered."""

from __future__ import annotations

import zlib
from dataclasses import dataclass

import numpy as np

from amoeba_xl.core import Array
from amoeba_xl.core.layers.encoding import factorised, is_text_column, level_key


def _mix(h: Array) -> Array:
    """SplitMix64's finaliser."""
    h = (h ^ (h >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    h = (h ^ (h >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return h ^ (h >> np.uint64(31))


def _as_numbers(column: Array) -> Array:
    """Return a column with a checksum in place of each text."""
    if not is_text_column(column):
        return column.astype(float)
    levels, places = factorised(column)
    return np.array([zlib.crc32(level_key(t).encode(errors="replace")) if t else np.nan for t in levels], float)[places]


def fingerprints(x: Array) -> Array:
    """Hash each row, with the same result on every machine. Copies of one row get different hashes."""
    if x.dtype == object:
        x = np.column_stack([_as_numbers(column) for column in x.T])
    keys = _mix(np.arange(1, x.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    h = np.empty(len(x), np.uint64)
    step = max(1, 2**16 // x.shape[1])
    for first in range(0, len(x), step):
        with np.errstate(over="ignore"):
            bits = np.add(x[first : first + step], 0, dtype=np.float32, casting="unsafe").view(np.uint32)
        h[first : first + step] = np.einsum("ij,j->i", bits, keys)
    order = np.argsort(h, kind="stable")
    repeat = np.empty(len(x), np.uint64)
    repeat[order] = np.arange(len(x)) - np.searchsorted(h[order], h[order])
    return _mix(_mix(h) + repeat)


def _tickets(prints: Array, salt: int) -> Array:
    """Turn hashes into random numbers below 2**48, which survive a spreadsheet's 15 digits."""
    return (_mix(prints + _mix(np.array([salt], np.uint64))) >> np.uint64(16)).astype(np.int64)


@dataclass(frozen=True)
class Split:
    train: Array  # row numbers
    validation: Array
    test: Array


@dataclass(frozen=True)
class Holdout:
    """Each row draws a ticket. The lowest are test rows, the next validation rows, the rest train."""

    salt: int = 0
    test_below: int = 0
    validation_below: int = 0

    def _split(self, tickets: Array) -> Split:
        group = np.searchsorted([self.test_below, self.validation_below], tickets, side="right")
        return Split(*(np.flatnonzero(group == g) for g in (2, 1, 0)))

    def split(self, x: Array) -> Split:
        if not self.validation_below:
            return self._split(np.zeros(len(x), np.int64))
        return self._split(_tickets(fingerprints(x), self.salt))

    @classmethod
    def choose(cls, x: Array, classes: Array | None, validation: int, test: int, seed: int) -> tuple[Holdout, Split]:
        """Hold out that many rows. Of a few draws, take the one that treats the classes most evenly."""
        if not validation + test:
            return cls(), cls().split(x)
        prints = fingerprints(x)
        draws = []
        for salt in range(seed * 64, seed * 64 + (64 if classes is not None and len(x) < 5000 else 1)):
            tickets = _tickets(prints, salt)
            ranked = np.sort(tickets)
            holdout = cls(salt, int(ranked[test]) if test else 0, int(ranked[test + validation]))
            draws.append((holdout, holdout._split(tickets)))
        if classes is None:
            return draws[0]
        counts = np.bincount(classes)

        def unevenness(draw: tuple[Holdout, Split]) -> tuple[int, float]:
            parts = vars(draw[1]).values()
            found = np.array([np.bincount(classes[rows], minlength=len(counts)) for rows in parts])
            expected = np.outer(found.sum(axis=1), counts / len(x))
            return int((found[0] == 0).sum()), float(((found - expected) ** 2 / (expected + 1)).sum())

        return min(draws, key=unevenness)
