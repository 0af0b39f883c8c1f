"""A `dice kernel` process, which keeps its names from one entry to the next. `src/cli/kernel.rs` has the protocol."""

from __future__ import annotations

import contextlib
import json
import operator
import os
import queue
import subprocess
import threading
import time
from collections.abc import Callable
from importlib import metadata
from typing import Any, Literal

Reply = dict[str, Any]
Form = Literal["html", "values"]

# One operation on huge numbers cannot be stopped, and then the process has to go.
SECONDS_TO_STOP = 5


class DiceError(Exception):
    """A script failed. The message is the report for its author."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of Python's own calls."""
        return str(self).splitlines()


def executable() -> str:
    """The command that was installed with this package, whether or not its folder is on the path."""
    for file in metadata.files("dice-lang") or []:
        if file.name in ("dice", "dice.exe") and os.path.isfile(path := str(file.locate())):
            return path
    return "dice"


class Kernel:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [executable(), "kernel"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        # A thread reads, so that an interrupt never lands in the middle of a line.
        self._replies: queue.Queue[Reply] = queue.Queue(maxsize=100)
        self._is_closed = False
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def enter(self, name: str, code: str, form: Form, show: Callable[[Reply], None], seed: int | None = None) -> None:
        """Runs code, and hands each reply to `show`. After an error or an interrupt, every name is as it was."""
        if seed is not None and not 0 <= (seed := operator.index(seed)) < 2**64:
            raise ValueError("a seed is a whole number, 0 or more")
        request = {"name": name, "code": code, "as": form, "folder": os.getcwd(), "seed": seed}
        line = json.dumps(request, ensure_ascii=False).encode()
        try:
            self._send(line)
            while "error" not in (reply := self._next()):
                if "question" in reply:
                    self._send(json.dumps({"answer": input(reply["question"])}).encode())
                elif reply:
                    show(reply)
        except BaseException as cause:
            report = self._stop()
            if isinstance(cause, KeyboardInterrupt):
                interrupt = KeyboardInterrupt(report)
                vars(interrupt)["_render_traceback_"] = report.splitlines
                raise interrupt from None
            raise
        if reply["error"] is not None:
            raise DiceError(reply["error"].rstrip())

    def close(self) -> None:
        self._is_closed = True
        self._process.kill()
        self._process.wait()
        assert self._process.stdin
        with contextlib.suppress(OSError):
            self._process.stdin.close()

    def _listen(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines:
            for line in lines:
                if line.endswith(b"\n"):
                    self._hand_over(json.loads(line))
        self._process.wait()
        self._hand_over({"error": "Error: dice has ended, and its names are lost"})

    def _hand_over(self, reply: Reply) -> None:
        while not self._is_closed:
            with contextlib.suppress(queue.Full):
                return self._replies.put(reply, timeout=0.1)

    def _next(self) -> Reply:
        """Empty after a short wait, since on Windows no interrupt can end a long one."""
        try:
            return self._replies.get(timeout=0.1)
        except queue.Empty:
            return {}

    def _send(self, line: bytes) -> None:
        assert self._process.stdin
        # If the process has ended, `_listen` says so.
        with contextlib.suppress(OSError):
            self._process.stdin.write(line + b"\n")
            self._process.stdin.flush()

    def _stop(self) -> str:
        """Ends the entry in progress, and gives the report that names the line."""
        deadline = time.monotonic() + SECONDS_TO_STOP
        reply: Reply = {}
        with contextlib.suppress(KeyboardInterrupt):
            while time.monotonic() < deadline:
                if not reply:
                    self._send(b'{"stop": true}\n{"answer": null}')
                if "error" in (reply := self._next()):
                    return str(reply["error"] or "The code had already finished.")
        self.close()
        return "Error: dice did not stop in time, so it was ended and its names are lost"
