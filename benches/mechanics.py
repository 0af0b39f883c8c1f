#!/usr/bin/env python3
"""Time the game mechanics in mechanics/ against their Icepool twins.  See docs/performance.md.

The questions follow Icepool's notebooks, by Albert Julius Liu, and published games. Both programs are our own.
A time is processor time less start-up, the best of up to five runs, and at least FLOOR. PYTHON names an
interpreter with icepool 2.2.2.
"""
import argparse
import os
import resource
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

FOLDER = Path(__file__).resolve().parent / "mechanics"
PYTHON = os.environ.get("PYTHON", sys.executable)
FLOOR = 0.002
TIMEOUT = 20.0  # also what a script counts as when it gives no answer, or a wrong one
ENOUGH = 2.0  # seconds after which a program is not run again
SELF_TIMED = """
import icepool, sys, time
start = time.process_time()
exec(open(sys.argv[1]).read(), {"__name__": "__main__"})
print(time.process_time() - start)
"""


def timed(command: list[str | Path], timeout: float | None) -> tuple[float, list[str]]:
    """The processor time of one run, and the lines that it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, check=True, capture_output=True, text=True, timeout=timeout)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime, done.stdout.splitlines()


def timed_twin(script: Path) -> tuple[float, list[str]]:
    """Python's start-up varies by more than most mechanics take, so the twin times itself once Icepool is loaded."""
    _, printed = timed([PYTHON, "-c", SELF_TIMED, script], None)
    return float(printed[-1]), printed[:-1]


def best(run: Callable[[], tuple[float, list[str]]]) -> tuple[float, list[str]]:
    runs = [run()]
    while len(runs) < 5 and sum(seconds for seconds, _ in runs) < ENOUGH:
        runs.append(run())
    return min(runs)


def time_if_right(dice: str, script: Path) -> float | None:
    """Each `#>` line of a script states a line of its output."""
    stated = [line[3:] for line in script.read_text().splitlines() if line.startswith("#> ")]
    try:
        seconds, printed = best(partial(timed, [dice, "run", script], TIMEOUT))
    except subprocess.SubprocessError:
        return None
    return seconds if printed == stated else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dice", metavar="DICE", help="the dice binary")
    parser.add_argument("names", metavar="NAME", nargs="*", help="default: every mechanic")
    args = parser.parse_args()
    scripts = [FOLDER / f"{name}.dice" for name in args.names] or sorted(FOLDER.glob("*.dice"))
    for script in scripts:
        if not script.exists():
            parser.error(f"there is no mechanic {script.stem}")
    try:
        our_start, _ = best(partial(timed, [args.dice, "eval", "1"], None))
        timed([PYTHON, "-c", "import icepool"], None)
    except (OSError, subprocess.SubprocessError) as failure:
        parser.error(f"{failure}\nDICE must run, and PYTHON must name a Python 3.12+ with icepool==2.2.2")

    ratios, unanswered = [], 0
    print(f"{'ms':26}{'icepool':>10}{'dice':>10}")
    for script in scripts:
        theirs = max(best(partial(timed_twin, script.with_suffix(".py")))[0], FLOOR)
        seconds = time_if_right(args.dice, script)
        ours = TIMEOUT if seconds is None else max(seconds - our_start, FLOOR)
        unanswered += seconds is None
        ratios.append(theirs / ours)
        shown = "no" if seconds is None else f"{ours * 1000:.0f}"
        print(f"{script.stem:26}{theirs * 1000:10.0f}{shown:>10}", flush=True)
    print(f"{len(scripts) - unanswered} of {len(scripts)} answered, {sum(ratio >= 1 for ratio in ratios)} level or faster")
    print(f"Icepool's time over ours, by the geometric mean: {geometric_mean(ratios):.3g}")
    return 1 if unanswered else 0


if __name__ == "__main__":
    sys.exit(main())
