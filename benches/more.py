#!/usr/bin/env python3
"""Times other wordings of the simulations, and how jobs grow.  Usage: more.py DICE"""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TRIALS = 1_000_000


def measure(command: list[str]) -> tuple[float, float]:
    """The seconds and the peak megabytes of the fastest of three runs."""
    runs = []
    for _ in range(3):
        with tempfile.NamedTemporaryFile("r") as peak:
            start = time.perf_counter()
            subprocess.run(["time", "-f", "%M", "-o", peak.name, *command], check=True, stdout=subprocess.DEVNULL)
            runs.append((time.perf_counter() - start, int(peak.read()) / 1024))
    return min(runs)


def jobs(size: int, data: Path) -> dict[str, str]:
    data.write_text("Ada Lovelace,97\n" * size)
    return {
        "parsing, lines / 10": "".join(f"let x{i} = [{i}, 2d6 + 3][1] * 2\n" for i in range(size // 10)),
        "appending to a list": f"let xs = []; for i in 1..{size} {{ xs += [i] }}",
        "appending to a text": f'let t = ""; repeat {size} {{ t += "é " }}; for i in 1..len(t) {{ let c = t[i] }}',
        "filling a map": f"let m = [:]; for i in 1..{size} {{ m[i * 7919 % 1000003] = i }}",
        "read_lines": f'print(len(read_lines("{data.as_posix()}")))',
    }


def main() -> None:
    dice = [os.path.abspath(sys.argv[1]), "run", "--seed", "1"]
    print("ns per trial, one thread")
    for script in sorted((HERE / "reworded").glob("*.dice")):
        seconds, _ = measure([*dice, "--threads", "1", str(script), str(TRIALS)])
        print(f"  {script.stem:24}{seconds / TRIALS * 1e9:8.0f}")
    _, megabytes = measure([*dice, str(HERE / "simulate" / "goblin.dice"), "100000000"])
    print(f"100 million goblin trials: {megabytes:.1f} MB")
    with tempfile.TemporaryDirectory() as folder:
        for size in 100_000, 1_000_000:
            print(f"size {size:,}")
            for name, code in jobs(size, Path(folder) / "data.txt").items():
                script = Path(folder) / "job.dice"
                script.write_text(code)
                seconds, megabytes = measure([*dice, str(script)])
                print(f"  {name:24}{seconds * 1e3:8.0f} ms{megabytes:8.0f} MB")


if __name__ == "__main__":
    main()
