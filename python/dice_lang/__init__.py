"""The probability language `dice`, from Python: `run` for values, and `%load_ext dice_lang` for `%%dice` cells."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ._kernel import DiceError, Kernel
from ._values import Distribution, decoded, table_source

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

__all__ = ["DiceError", "DiceWarning", "Distribution", "run"]


class DiceWarning(UserWarning):
    """Something that runs, but is likely a mistake."""


def run(source: str, *, seed: int | None = None, tables: Mapping[str, Any] | None = None) -> list[Any]:
    """Runs a script, and gives what it shows as Python values, in order. A line from `print` is a `str`.

    Each of the `tables`, a pandas frame or a dict of columns, becomes a variable of the script.

    >>> run("P(2d6 == 7)")
    [Fraction(1, 6)]
    """
    replies: list[dict[str, Any]] = []
    kernel = Kernel()
    try:
        for name, table in (tables or {}).items():
            kernel.enter(f"table {name}", table_source(name, table), "values", replies.append)
        kernel.enter("script", source, "values", replies.append, seed)
    finally:
        kernel.close()
        for reply in replies:
            if "warning" in reply:
                warnings.warn(reply["warning"], DiceWarning, stacklevel=2)
    return [decoded(reply["value"]) for reply in replies if "value" in reply]


def load_ipython_extension(shell: InteractiveShell) -> None:
    """What `%load_ext dice_lang` calls."""
    from ._notebook import DiceMagics

    shell.register_magics(DiceMagics)
