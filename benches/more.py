#!/usr/bin/env python3
"""Times other simulations, how jobs grow, and refusals.  Usage: more.py DICE [ANOTHER_DICE_TO_COMPARE]"""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
TRIALS = 1_000_000


def measure(command: list[str], status: int = 0, tries: int = 3) -> tuple[float, float]:
    """The seconds and the peak megabytes of the fastest run. Each must end with this status."""
    runs = []
    for _ in range(tries):
        with tempfile.NamedTemporaryFile("r") as peak:
            start = time.perf_counter()
            done = subprocess.run(["time", "-q", "-f", "%M", "-o", peak.name, *command], check=False, capture_output=True)
            if done.returncode != status:
                sys.exit(f"{command} ended with {done.returncode}\n{done.stderr.decode()}")
            runs.append((time.perf_counter() - start, int(peak.read()) / 1024))
    return min(runs)


def nanoseconds(dice: str, script: Path) -> float:
    """For one trial on one thread, less the start-up."""
    command = [os.path.abspath(dice), "run", "--seed", "1", "--threads", "1", str(script)]
    (full, _), (start_up, _) = measure([*command, str(TRIALS)]), measure([*command, "200"])
    return (full - start_up) / TRIALS * 1e9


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
    for group in "reworded", "everyday":
        print(f"{group}: ns per trial, one thread")
        rows = []
        for script in sorted((HERE / group).glob("*.dice")):
            rows.append([nanoseconds(program, script) for program in sys.argv[1:]])
            print(f"  {script.stem:24}" + "".join(f"{cell:8.0f}" for cell in rows[-1]))
        means = (geometric_mean(column) for column in zip(*rows, strict=True))
        print(f"  {'geometric mean':24}" + "".join(f"{mean:8.0f}" for mean in means))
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
    print("refusals")
    for code in (HERE / "too-large.txt").read_text().splitlines():
        seconds, megabytes = measure([dice[0], "eval", code], status=1, tries=1)
        print(f"  {seconds:5.1f} s{megabytes:6.0f} MB  {code[:80]}", flush=True)


if __name__ == "__main__":
    main()
