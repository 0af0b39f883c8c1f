"""`%%dice` cells, in a real Jupyter kernel."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient


def outputs(*cells: str) -> list[list[nbformat.NotebookNode]]:
    notebook = nbformat.v4.new_notebook()
    notebook.cells = [nbformat.v4.new_code_cell(cell) for cell in ("%load_ext dice_lang", *cells)]
    client = NotebookClient(
        notebook,
        allow_errors=True,
        interrupt_on_timeout=True,
        timeout_func=lambda cell: 5 if "# endless" in cell.source else 120,
    )
    return [cell.outputs for cell in client.execute().cells[1:]]


def test_the_example_runs_and_holds_a_chart() -> None:
    notebook = nbformat.read(Path(__file__).parent.parent / "example.ipynb", as_version=4)
    shown = [output for cell in NotebookClient(notebook).execute().cells for output in cell.get("outputs", [])]
    figures = "".join(output.get("data", {}).get("text/html", "") for output in shown)
    assert "<svg" in figures and "<table" in figures
    assert not [output for output in shown if output.get("name") == "stderr"]


def test_cells_share_names_and_outlive_errors_and_interrupts() -> None:
    _, failed, stopped, kept, forgotten = outputs(
        "%%dice\nlet n = 1",
        "%%dice\nn = 2\nn / 0",
        "%%dice\nwhile n > 0 { n += 1 } # endless",
        "%%dice\nprint(n)",
        "%%dice --reset\nprint(n)",
    )
    assert failed[0].ename == "DiceError" and "cell:3:" in "".join(failed[0].traceback)
    assert stopped[0].ename == "KeyboardInterrupt" and "this was running" in stopped[0].evalue
    assert kept[0].text == "1\n"
    assert "`n` is not defined" in forgotten[0].evalue


def test_a_used_file_is_read_again_when_its_cell_is_run_again(tmp_path: Path) -> None:
    write = "%%writefile helpers.dice\nlet sides = "
    use = '%%dice\nuse "helpers.dice"'
    shown = outputs(
        f"%cd {tmp_path}", write + "6", use, "%%dice\ndie x = d(sides)", write + "8", use, "%%dice\nprint(E(x))"
    )
    assert shown[-1][0].text == "9/2\n"
