"""The sheets of a language model: its prompt and text, a row for each character, and its weights."""
