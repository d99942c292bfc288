"""The defined names of a forecast. A book's first forecast has them bare, and later ones with a prefix."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import count

from amoeba_xl.sheets.grid.book import Names
from amoeba_xl.sheets.grid.scope import Scope
from amoeba_xl.sheets.grid.sheet import Area

HISTORY, FORECAST = "History", "Forecast"
OWN = "Forecaster_"  # begins all the other names
TABLE, EFFECT, ANSWER, RECORD, RESULTS = (OWN + part for part in ("table", "effect", "answer", "record", "results"))
BACKTEST = OWN + "backtest"


def layer_names(number: int) -> Callable[[str], str]:
    return lambda part: f"{OWN}{part}_{number}"


def _is_ours(name: str) -> bool:
    return name.lower() in (HISTORY.lower(), FORECAST.lower()) or name.lower().startswith(OWN.lower())


def free_scope(names: Names) -> Scope:
    """Return the first scope in which none of a forecast's names is taken. Those of deleted sheets are not."""
    for number in count(1):
        scope = Scope(f"Forecast{number}_" if number > 1 else "")
        if not any(_is_ours(name) and "#REF!" not in text for name, text in names.of(scope).references.items()):
            break
    return scope


def forecasts_in(names: Names) -> list[Names]:
    """Return each forecast's view of the book's names, from the oldest to the newest."""
    found = (re.fullmatch(rf"(Forecast(\d+)_)?{RECORD}", name, re.IGNORECASE) for name in names.spelt)
    prefixes = sorted((int(match[2] or 1), match[1] or "") for match in found if match)
    views = (names.of(Scope(prefix)) for _, prefix in prefixes)
    return [view for view in views if view.area_if_sound(RECORD)]


def sheets_of(forecast: Names) -> set[str]:
    areas = (Area.parse(text) for name, text in forecast.references.items() if _is_ours(name))
    return {area.sheet for area in areas if area}
