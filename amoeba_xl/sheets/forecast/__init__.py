"""The sheets of a forecast: its answer, its history, its weights, and the formulas between them."""
