"""A small causal transformer that reads and writes characters. A row of any array is one character of a text."""
