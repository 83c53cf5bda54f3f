import json

import pytest

import archehr
from tests.support.command import ROOT, command


def papermill(notebook, folder, **parameters):
    flags = [part for name, value in parameters.items() for part in ("-p", name, value)]
    return command("papermill", ROOT / f"nbs/{notebook}.ipynb", folder / "executed.ipynb", *flags, cwd=folder)


@pytest.mark.parametrize("notebook", ["01_interpret", "02_evidence", "03_answer", "04_align", "05_cited"])
def test_task_notebook_writes_a_scored_submission(notebook, tmp_path):
    result = papermill(notebook, tmp_path, out="run", cases="21-22")
    assert result.returncode == 0, result.stderr
    run = archehr.open_run(tmp_path / "run")
    assert [entry["case_id"] for entry in run.submission] == ["21", "22"]
    assert run.record["task"] == notebook[3:] and run.scores[run.scores.headline] > 0
    assert "Scores" in (tmp_path / "executed.ipynb").read_text("utf-8")


def test_data_notebook_plots(tmp_path):
    assert papermill("00_data", tmp_path).returncode == 0
    cells = json.loads((tmp_path / "executed.ipynb").read_text("utf-8"))["cells"]
    assert sum("image/png" in output.get("data", {}) for cell in cells for output in cell.get("outputs", ())) == 2


def test_data_notebook_takes_a_file_of_narratives_alone(tmp_path, shared):
    assert papermill("00_data", tmp_path, data=shared / "data/questions/archehr-2026").returncode == 0


@pytest.mark.parametrize(
    ("parameters", "message"),
    [({"metod": "all"}, "Did you mean 'method'"), ({"method": "all", "data": "007"}, "-r keeps them as text")],
)
def test_a_wrong_parameter_stops_the_notebook(parameters, message, tmp_path):
    result = papermill("02_evidence", tmp_path, out="run", **parameters)
    assert result.returncode != 0 and message in result.stderr
    assert not (tmp_path / "run").exists()


def test_tables_notebook_measures_a_table(tmp_path, server):
    models = " ".join(f"{name}={server.openai}" for name in ("gpt-5-1", "gpt-5-2", "opus-4-6"))
    result = papermill("08_tables", tmp_path, table="wispermed-8", models=models)
    assert result.returncode == 0, result.stderr
    assert "not comparable" in (tmp_path / "outputs/own-tables/tables/wispermed-8.tex").read_text("utf-8")
