"""Results as Python values, from what `src/render/python.rs` writes, and Python's tables as source."""

from __future__ import annotations

import json
import math
import numbers
from collections.abc import Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Any

ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "{": "\\{", "\n": "\\n", "\r": "\\n"})


class Distribution(dict[Any, Fraction | float]):
    """Each outcome with its probability, which is a `Fraction` if it is exact."""

    name: str
    mean: Fraction | float | None
    trials: int | None


def decoded(data: Any) -> Any:
    match data:
        case list():
            return [decoded(item) for item in data]
        case {"ratio": [numerator, "1"]}:
            return int(numerator, 16)
        case {"ratio": [numerator, denominator]}:
            return Fraction(int(numerator, 16), int(denominator, 16))
        case {"map": [keys, values]}:
            entries = dict(zip(map(hashable, decoded(keys)), decoded(values), strict=True))
            if len(entries) < len(keys):
                raise ValueError("Python cannot tell some of these keys apart, as with `true` and 1: use `text(x)`")
            return entries
        case {"odds": [chances, name, mean, trials]}:
            odds = Distribution(decoded(chances))
            odds.name, odds.mean, odds.trials = name, decoded(mean), trials
            return odds
        case {"json": line}:
            return json.loads(line)
    return data


def hashable(value: Any) -> Any:
    if isinstance(value, dict):
        return tuple((key, hashable(item)) for key, item in value.items())
    return tuple(map(hashable, value)) if isinstance(value, list) else value


def literal(cell: Any) -> str:
    """A float becomes the decimal that it prints as, as it would by way of a CSV file."""
    if cell is None:
        return "none"
    if isinstance(cell, bool) or getattr(cell, "dtype", None) == "bool":
        return "true" if cell else "false"
    if isinstance(cell, numbers.Real | Decimal):
        if cell in (math.inf, -math.inf):
            raise ValueError("a table cannot hold an infinite number")
        return "none" if str(cell).lower() == "nan" else str(cell)
    if isinstance(cell, list | tuple):
        return f"[{', '.join(map(literal, cell))}]"
    return '"' + str(cell).replace("\r\n", "\n").translate(ESCAPES) + '"'


def table_source(name: str, table: Any) -> str:
    if not name.isidentifier():
        raise ValueError(f"{name!r} cannot be the name of a variable")
    if isinstance(table, Mapping):
        names, columns = list(table), list(table.values())
    elif hasattr(table, "columns") and hasattr(table, "reset_index"):
        # An index is data, as after `groupby`, unless it only numbers the rows or repeats a column.
        is_numbering = table.index.name is None and table.index.dtype.kind in "iu"
        if not is_numbering and not any(level in list(table.columns) for level in table.index.names):
            table = table.reset_index()
        names = list(table.columns)
        columns = [
            [None if is_missing else cell for cell, is_missing in zip(column.array, column.isna(), strict=True)]
            for _, column in table.items()
        ]
    else:
        raise TypeError(f"the table {name!r} must be a pandas frame or a dict of columns")
    if len(set(map(len, columns))) > 1:
        raise ValueError(f"the columns of {name!r} differ in length")
    rows = ",\n".join(map(literal, zip(*columns, strict=True)))
    return f"let {name} = table({literal([str(title) for title in names])}, [\n{rows}])"
