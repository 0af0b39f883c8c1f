#!/usr/bin/env python3
"""Time `read_table` on made-up surveys of ten columns.  See docs/performance.md."""

import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SCRIPT = 'let t = read_table("survey.csv"); print(len(t), sum(t["steps"]))'


def write_survey(path: Path, rows: int) -> int:
    """Give the total of the steps.  Four columns hold decimals or text that nearly all differ."""
    rng, total = random.Random(1), 0
    with path.open("w") as file:
        file.write("id,name,class,height,weight,steps,sleep,money,glasses,score\n")
        for row in range(rows):
            steps = rng.randrange(20_000)
            total += steps
            file.write(
                f"{row},pupil {row},{rng.choice('ABCD')},{rng.gauss(1.7, 0.1):.4f},{rng.gauss(60, 9):.5f},{steps},"
                f"{rng.choice(['6.5', '7', '8', ''])},${99 * rng.random():.2f},{rng.choice(['TRUE', 'FALSE'])},"
                f"{rng.random():.8f}\n"
            )
    return total


def main() -> None:
    dice = Path(sys.argv[1] if len(sys.argv) > 1 else "target/release/dice").resolve()
    print("| rows | file | processor time | peak memory |\n|---|---|---|---|")
    for rows in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "survey.csv")
            total = write_survey(path, rows)
            with subprocess.Popen([dice, "eval", SCRIPT], cwd=folder, stdout=subprocess.PIPE, text=True) as run:
                answer = run.stdout.read() if run.stdout else ""
                usage = os.wait4(run.pid, 0)[2]
            if answer != f"{rows} {total}\n":
                sys.exit(f"expected {rows} {total}, but got {answer!r}")
            seconds, size = usage.ru_utime + usage.ru_stime, path.stat().st_size
            print(f"| {rows:,} | {size / 1e6:.0f} MB | {seconds:.2f} s | {usage.ru_maxrss / 1e3:.0f} MB |")


if __name__ == "__main__":
    main()
