"""Made-up texts."""

import numpy as np

WORDS = ["the", "The", "cat", "CAT", "sat", "*on*", "a?", '"mat"', "=1+1", "春風", "~"]


def sentences(count, seed=0):
    rng = np.random.default_rng(seed)
    return [" ".join(rng.choice(WORDS, rng.integers(2, 6))) for _ in range(count)]
