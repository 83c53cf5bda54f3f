import json
import shutil
import subprocess
import sys

import pytest
from nbdev.test import test_nb as run_notebook

from tests.support.command import ROOT, command

LIBRARY = sorted(each for each in (ROOT / "nbs/lib").rglob("[0-9][0-9]_*.ipynb") if "checkpoint" not in each.stem)
TRACKED = subprocess.check_output(["git", "ls-files", "nbs/[0-9]*.ipynb"], cwd=ROOT, text=True).split()
PARAMETERISED = [ROOT / name for name in TRACKED]
SOURCES = [*LIBRARY, *PARAMETERISED, ROOT / "nbs/index.ipynb"]


def cells(notebook):
    return json.loads(notebook.read_text("utf-8"))["cells"]


@pytest.mark.parametrize("notebook", LIBRARY, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_examples_hold(notebook):
    passed, _ = run_notebook(notebook)
    assert passed


def test_notebooks_have_no_outputs():
    executed = [notebook.name for notebook in SOURCES if any(cell.get("outputs") for cell in cells(notebook))]
    assert not executed, "run `make export`"


@pytest.mark.parametrize("notebook", PARAMETERISED, ids=lambda path: path.stem)
def test_notebook_has_one_parameters_cell_and_checks_it(notebook):
    assert sum("parameters" in cell["metadata"].get("tags", ()) for cell in cells(notebook)) == 1
    assert "check_parameters()" in notebook.read_text("utf-8")


def test_export_is_in_sync(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    assert command("nbdev-export", cwd=tmp_path).returncode == 0
    fresh, committed = (
        {f.relative_to(r): f.read_text("utf-8") for f in r.glob("archehr/**/*.py")} for r in (tmp_path, ROOT)
    )
    assert [name for name in fresh | committed if fresh.get(name) != committed.get(name)] == [], "run `make export`"


def test_git_strips_every_notebook_with_one_process(tmp_path):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=tmp_path)

    clean = (ROOT / "nbs/09_ask.ipynb").read_bytes()
    executed = json.loads(clean)
    executed["metadata"]["papermill"] = {"parameters": {"question": "a patient"}}
    executed["cells"][-1] |= {"execution_count": 3, "outputs": [{"name": "stdout", "text": "a patient " * 20_000}]}
    executed["cells"].append({"metadata": {"tags": ["injected-parameters"]}, "source": "question = 'a patient'"})
    (tmp_path / "clean.ipynb").write_bytes(clean)
    (tmp_path / "executed.ipynb").write_text(json.dumps(executed))
    shutil.copy(ROOT / ".gitattributes", tmp_path)
    git("init", "-q")
    git("config", "filter.strip-outputs.process", f"echo >> starts; {sys.executable} {ROOT}/scripts/strip_notebooks.py")
    git("add", "clean.ipynb", "executed.ipynb")
    assert (tmp_path / "starts").read_text() == "\n"
    assert git("show", ":clean.ipynb") == git("show", ":executed.ipynb") == clean
