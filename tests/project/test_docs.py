import json
import os
import re
from unittest.mock import patch

import pytest

import archehr
from archehr.core.errors import InputError
from archehr.core.settings import setting
from scripts.build_docs import for_readers, isolate
from scripts.check_links import dead_links
from tests.support.command import ROOT
from tests.support.data import copy_split

NOTEBOOKS = sorted(each for each in (ROOT / "nbs").rglob("*.ipynb") if "checkpoint" not in each.stem)


def test_the_docs_build_sees_no_setting_and_no_data_of_the_users(tmp_path, monkeypatch):
    own = copy_split(tmp_path / "own")
    monkeypatch.setattr("tempfile.tempdir", None)
    with patch.dict(os.environ, ARCHEHR_ALLOW_REMOTE="llm.example"):
        isolate(tmp_path)
        assert (setting("allow_remote"), setting("runs")) == ("", "outputs/runs")
        assert len(archehr.load()) == 20
        with pytest.raises(InputError, match="only the bundled sample"):
            archehr.load(own)
        assert len(archehr.load(copy_split(tmp_path / "scratch" / "invented"))) == 20


def test_an_exported_cell_is_shown_whole_under_its_anchors():
    cell = {
        "cell_type": "code",
        "id": "a",
        "outputs": [],
        "source": ["#| export\n", "class Run:\n def name(self): ..."],
    }
    targets, code = json.loads(for_readers(json.dumps({"cells": [cell]})))["cells"]
    assert re.findall('id="(.*?)"', targets["source"]) == ["run", "run.name"] and code["source"].startswith("class")


def test_the_link_check_finds_dead_pages_and_anchors(tmp_path):
    links = ["b.html#here", "b.html#gone", "gone.html", "https://example.org/gone", "#top"]
    (tmp_path / "a.html").write_text('<p id="top">' + "".join(f'<a href="{link}">a</a>' for link in links))
    (tmp_path / "b.html").write_text('<p id="here">')
    assert dead_links(tmp_path) == ["a.html: b.html#gone", "a.html: gone.html"]


@pytest.mark.parametrize("notebook", NOTEBOOKS, ids=lambda notebook: f"{notebook.parent.name}-{notebook.stem}")
def test_a_notebooks_links_open_from_where_it_lies(notebook):
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    prose = "".join(line for cell in cells if cell["cell_type"] == "markdown" for line in cell["source"])
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (notebook.parent / target).exists()] == []


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
