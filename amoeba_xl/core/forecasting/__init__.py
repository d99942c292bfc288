"""Forecasts of evenly spaced series, in which NaN is a gap. An origin is a count of the steps already seen."""

FEWEST = 6  # values to forecast from
COVERAGE = 0.9  # of the intervals
