"""With its models on disk, archehr makes no connection."""

import json

import pytest

from archehr.data import SAMPLE
from archehr.models.weights import has_weights
from tests.support.command import command

WATCHED = """
import sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        print("CONNECTION", arguments[1:], flush=True)
        raise OSError("no network")
sys.addaudithook(refuse)
"""
ASK = f"archehr.ask({str(SAMPLE / 'note.txt')!r}, 'Why was my water pill stopped?'"
CHECKED = "lambda case, context: 'Her water pill was not stopped. |6|'"
TINY = "'hf:HuggingFaceTB/SmolLM2-135M-Instruct'"


@pytest.mark.parametrize(
    "call",
    [
        f"{ASK}, pool=pool); {ASK}, pool=pool, method={CHECKED})",
        f"archehr.run('interpret', None, 'zero_shot', {TINY}, cases='21')",
    ],
    ids=["ask", "run"],
)
def test_a_second_use_makes_no_connection(call, tmp_path, monkeypatch):
    code = f"import archehr\npool = archehr.load({str(SAMPLE / 'dev')!r}).select('1-6')\n{call}"
    for cache, preamble in (("downloading", ""), ("offline", WATCHED)):
        monkeypatch.setenv("ARCHEHR_CACHE", str(tmp_path / cache))
        result = command("python", "-c", preamble + code)
        assert result.returncode == 0, result.stderr
    assert "CONNECTION" not in result.stdout


def test_a_download_that_was_cut_short_does_not_count(tmp_path):
    shards = {"a": "first.safetensors", "b": "second.safetensors"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    (tmp_path / "first.safetensors").touch()
    assert not has_weights(tmp_path)
    (tmp_path / "second.safetensors").touch()
    assert has_weights(tmp_path)
