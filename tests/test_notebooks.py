import json
import shutil

import pytest
from nbdev.test import test_nb as run_notebook

from tests.support.command import ROOT, command

LIBRARY = sorted((ROOT / "nbs/lib").glob("*.ipynb"))
PARAMETERISED = sorted((ROOT / "nbs").glob("[0-9]*.ipynb"))


def cells(notebook):
    return json.loads(notebook.read_text("utf-8"))["cells"]


@pytest.mark.parametrize("notebook", [*LIBRARY, ROOT / "nbs/index.ipynb"], ids=lambda path: path.stem)
def test_examples_hold(notebook):
    passed, _ = run_notebook(notebook)
    assert passed


def test_notebooks_have_no_outputs():
    executed = [n.name for n in (ROOT / "nbs").glob("**/[!.]*.ipynb") if any(c.get("outputs") for c in cells(n))]
    assert not [name for name in executed if "checkpoint" not in name], "run `make export`"


@pytest.mark.parametrize("notebook", PARAMETERISED, ids=lambda path: path.stem)
def test_notebook_has_one_parameters_cell_and_checks_it(notebook):
    assert sum("parameters" in cell["metadata"].get("tags", ()) for cell in cells(notebook)) == 1
    assert "check_parameters()" in notebook.read_text("utf-8")


def test_export_is_in_sync(tmp_path):
    shutil.copytree(ROOT / "nbs", tmp_path / "nbs")
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    assert command("nbdev-export", cwd=tmp_path).returncode == 0
    fresh, committed = ({f.name: f.read_text("utf-8") for f in r.glob("archehr/*.py")} for r in (tmp_path, ROOT))
    assert [name for name in fresh | committed if fresh.get(name) != committed.get(name)] == [], "run `make export`"
