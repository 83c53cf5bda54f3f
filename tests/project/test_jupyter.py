"""The tour in a real kernel, and JupyterLab as `make lab` starts it."""

import os
import shutil
import signal
import subprocess
from contextlib import suppress

import httpx2
import nbformat
import pytest
from nbclient import NotebookClient

from tests.support.command import ROOT, wait_until
from tests.support.llama import free_port


def executed_in(folder, notebook):
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    return [output for cell in notebook.cells for output in cell.get("outputs", ())]


def printed(outputs):
    return "".join(output.get("text", "") for output in outputs)


def test_the_tour_runs_in_a_kernel_with_no_warning():
    assert "Warning" not in printed(executed_in(ROOT / "nbs", nbformat.read(ROOT / "nbs/index.ipynb", 4)))


def test_a_kernel_in_nbs_finds_the_readmes_paths_and_outputs(tmp_path, monkeypatch):
    monkeypatch.delenv("ARCHEHR_RUNS")
    shutil.copytree(ROOT / "archehr/sample", tmp_path / "archehr/sample")
    (tmp_path / "archehr/__init__.py").touch()
    (tmp_path / "nbs/outputs").mkdir(parents=True)
    code = "import archehr\nfor out in (None, 'mine'): archehr.run('evidence', 'archehr/sample/dev', 'all', out=out)"
    executed_in(tmp_path / "nbs", nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)]))
    assert len(list(tmp_path.glob("outputs/runs/*/run.json"))) == 1 and (tmp_path / "nbs/mine/run.json").exists()


def test_a_bar_moves_in_a_kernel_while_no_case_finishes():
    code = """
import time
from archehr.core.progress import progress
with progress("answer", 20, "case"):
    time.sleep(7)
"""
    drawn = printed(executed_in(ROOT, nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])))
    assert len(set(drawn.split("\r"))) > 3


@pytest.mark.skipif(not (ROOT / ".venv/.ready").exists(), reason="needs the environment that `make` builds")
def test_make_lab_starts_serves_the_manual_and_saves_privately(tmp_path):
    port = free_port()
    options = f"LAB_OPTIONS=--no-browser --ip=127.0.0.1 --port={port} --IdentityProvider.token=made-up"
    environment = os.environ | {"JUPYTER_RUNTIME_DIR": str(tmp_path), "JUPYTER_DATA_DIR": str(tmp_path)}
    lab = subprocess.Popen(["make", "lab", options], cwd=ROOT, env=environment, start_new_session=True)
    client = httpx2.Client(base_url=f"http://127.0.0.1:{port}/api", params={"token": "made-up"}, trust_env=False)
    saved = ROOT / f"nbs/saved-{port}.ipynb"

    def is_up():
        assert lab.poll() is None
        with suppress(httpx2.TransportError):
            return client.get("/contents/docs/asking.md").is_success

    try:
        wait_until(is_up)
        saved.write_text("{}")
        saved.chmod(0o644)
        client.put(f"/contents/nbs/{saved.name}", json={"type": "notebook", "content": nbformat.v4.new_notebook()})
        assert saved.stat().st_mode & 0o777 == 0o600
    finally:
        client.delete(f"/contents/nbs/{saved.name}/checkpoints/checkpoint")
        saved.unlink(missing_ok=True)
        os.killpg(lab.pid, signal.SIGKILL)
