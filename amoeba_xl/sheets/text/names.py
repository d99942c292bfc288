"""The defined names of a language model."""

from amoeba_xl.sheets.grid.name_sets import NameSet

PROMPT, TEMPERATURE, SEED, TEXT = "Prompt", "Temperature", "Seed", "Text"
WRITERS = NameSet("Text", (PROMPT, TEMPERATURE, SEED, TEXT), "Writer_")


def own(name: str) -> str:
    return WRITERS.own + name


ALPHABET, KEYS, SETTINGS = own("alphabet"), own("keys"), own("settings")
