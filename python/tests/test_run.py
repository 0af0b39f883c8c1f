"""`dice_lang.run`, as installed."""

import _thread
import threading
from fractions import Fraction
from pathlib import Path

import dice_lang
import pandas as pd
import pytest
from dice_lang import run


def test_values_keep_their_kind_and_every_digit() -> None:
    values = run('P(2d6 == 7); -3^10000; [1/3, "1/3", none, true]; ["a": $1.50]; sqrt(2); HT; print("🎲", 1/2)')
    assert values == [
        Fraction(1, 6),
        -(3**10000),
        [Fraction(1, 3), "1/3", None, True],
        {"a": Fraction(3, 2)},
        2**0.5,
        "HT",
        "🎲 1/2",
    ]


def test_distributions_are_dicts_of_fractions() -> None:
    total, pairs, wait = run("show(exact { 2d2 }, exact { [d2, 1] }); exact { geometric(1/3) }")
    assert total == {2: Fraction(1, 4), 3: Fraction(1, 2), 4: Fraction(1, 4)}
    assert (total.name, total.mean, total.trials) == ("2d2", 3, None)
    assert pairs == {(1, 1): Fraction(1, 2), (2, 1): Fraction(1, 2)}
    assert (wait[2], wait.mean) == (Fraction(2, 9), 3)
    with pytest.raises(ValueError, match="apart"):
        run("exact { choose([true, 1]) }")


def test_a_seed_repeats_the_rolls() -> None:
    first, again, other = (run("trials 1000 { d100 }", seed=seed)[0] for seed in (1, 1, 2))
    assert first == again != other
    assert first.trials == 1000 and sum(first.values()) == pytest.approx(1)


def test_a_frame_arrives_as_it_is() -> None:
    frame = pd.DataFrame(
        {
            "name": ['A "{x}" \\', "007", None],
            "score": [0.1, 0.2, float("nan")],
            "big": pd.array([2**62 + 1, None, -1], dtype="Int64"),
            "passed": [True, False, True],
        }
    )
    assert run("class", tables={"class": frame}) == [
        {
            "name": ['A "{x}" \\', "007", None],
            "score": [Fraction(1, 10), Fraction(1, 5), None],
            "big": [2**62 + 1, None, -1],
            "passed": [True, False, True],
        }
    ]
    assert run("t", tables={"t": frame.groupby("passed")[["name"]].count()}) == [
        {"passed": [False, True], "name": [1, 1]}
    ]
    assert run('t["index"]', tables={"t": pd.DataFrame({"a": [1]}, index=["Ada"])}) == [["Ada"]]
    assert run("len(t)", tables={"t": frame[:0]}) == [0]
    with pytest.raises(ValueError, match="length"):
        run("t", tables={"t": {"a": [1], "b": []}})


def test_errors_and_warnings_are_pythons_own() -> None:
    with pytest.raises(dice_lang.DiceError, match="did you mean `shuffle`"):
        run("shufle([1])")
    with pytest.warns(dice_lang.DiceWarning, match="nothing random"):
        assert run("P(1 > 0)") == [1]


def test_a_script_can_use_a_file_and_ask(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    (tmp_path / "helpers.dice").write_text("fn twice(x) { x + x }")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("builtins.input", str.upper)
    assert run('use "helpers.dice"; twice(input("ab"))') == ["ABAB"]


def test_an_interrupt_ends_the_run() -> None:
    threading.Timer(1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        run("let n = 0; while n >= 0 { n += 1 }")
