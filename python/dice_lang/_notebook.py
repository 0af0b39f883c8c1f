"""`%%dice` cells, which share their names as the entries at the prompt do."""

from __future__ import annotations

import sys

from IPython.core import magic_arguments
from IPython.core.error import UsageError
from IPython.core.magic import Magics, cell_magic, magics_class
from IPython.display import publish_display_data

from ._kernel import Kernel, Reply
from ._values import table_source


def show(reply: Reply) -> None:
    if "warning" in reply:
        sys.stderr.write(reply["warning"])
    elif reply["html"] is None:
        sys.stdout.write(reply["text"])
    else:
        publish_display_data({"text/html": reply["html"], "text/plain": reply["text"]})


@magics_class
class DiceMagics(Magics):
    kernel: Kernel | None = None

    @magic_arguments.magic_arguments()
    @magic_arguments.argument("--seed", type=int, help="start the rolls again from this seed")
    @magic_arguments.argument("--table", action="append", default=[], help="a pandas frame to hand in, by its name")
    @magic_arguments.argument("--reset", action="store_true", help="first forget every name")
    @cell_magic
    def dice(self, line: str, cell: str) -> None:
        """Runs the cell as a dice script."""
        options = magic_arguments.parse_argstring(self.dice, line)
        if self.kernel and options.reset:
            self.kernel.close()
        if not (self.kernel and self.kernel.is_alive):
            self.kernel = Kernel()
        assert self.shell
        for name in options.table:
            if name not in self.shell.user_ns:
                raise UsageError(f"there is no Python variable `{name}`")
            self.kernel.enter(f"table {name}", table_source(name, self.shell.user_ns[name]), "html", show)
        # The empty line stands for `%%dice`, so that a report's line numbers are the cell's.
        self.kernel.enter("cell", "\n" + cell, "html", show, options.seed)
