import json
import os
import re
from unittest.mock import patch

import pytest

import archehr
from archehr.errors import InputError
from archehr.settings import setting
from scripts.build_docs import isolate, without_outputs
from tests.support.command import ROOT
from tests.support.data import copy_split


def test_the_docs_build_sees_no_setting_and_no_data_of_the_users(tmp_path):
    own = copy_split(tmp_path / "own")
    with patch.dict(os.environ, ARCHEHR_ALLOW_REMOTE="llm.example"):
        isolate(tmp_path)
        assert (setting("allow_remote"), setting("runs")) == ("", "outputs/runs")
        assert len(archehr.load()) == 20
        with pytest.raises(InputError, match="only the bundled sample"):
            archehr.load(own)


def test_the_docs_build_drops_saved_outputs():
    notebook = {"cells": [{"cell_type": "code", "outputs": [{"name": "stdout", "text": "a patient"}]}]}
    assert "a patient" not in without_outputs(json.dumps(notebook))


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
