import json
import subprocess

import pytest
from papermill import execute_notebook

import archehr
from tests.support.command import ROOT, command
from tests.support.server import completion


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


def test_optimize_notebook_shows_before_and_after_and_leaves_no_dspy_cache(tmp_path, server, monkeypatch):
    server.answer = lambda call: completion(json.dumps({"new_instruction": "Be exact.", "sentence_ids": ["2"]}))
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    result = papermill(
        "06_optimize", tmp_path, task="evidence", model=server.openai, search="trials=1", programs="mine"
    )
    assert result.returncode == 0, result.stderr
    assert all(word in (tmp_path / "executed.ipynb").read_text("utf-8") for word in ("Before", "After", "95%"))
    run = command(
        "archehr", "run", "evidence", "--method=gepa", "--model", server.openai, "--programs=mine", cwd=tmp_path
    )
    assert run.returncode == 0, run.stderr
    assert not list(tmp_path.glob("home/.dspy*"))


def test_finetune_notebook_plots_its_curves(tmp_path, tiny_model):
    result = papermill("07_finetune", tmp_path, model=tiny_model, options="max_steps=2", out="adapter")
    assert result.returncode == 0, result.stderr
    assert "image/png" in (tmp_path / "executed.ipynb").read_text("utf-8")


def test_ask_notebook_shows_the_review(tmp_path):
    result = papermill("09_ask", tmp_path, html="draft.html")
    assert result.returncode == 0, result.stderr
    assert "srcdoc" in (tmp_path / "executed.ipynb").read_text("utf-8")
    assert 'class="evidence"' in (tmp_path / "draft.html").read_text("utf-8")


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


def test_an_executed_notebook_is_private_however_papermill_is_started(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    assert papermill("02_evidence", tmp_path, method="all").returncode == 0
    (tmp_path / "earlier.ipynb").write_text("{}")
    execute_notebook(ROOT / "nbs/09_ask.ipynb", tmp_path / "earlier.ipynb", {"question": "Why?"}, prepare_only=True)
    assert [file.stat().st_mode & 0o777 for file in tmp_path.glob("*.ipynb")] == [0o600, 0o600]
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""
