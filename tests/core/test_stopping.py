"""How a run ends when a server, the cache or the user stops it, and what reaches the terminal."""

import json
import signal
import sqlite3
import subprocess
import time
from threading import Event

import pytest

import archehr
from archehr.cli import main
from archehr.core.cache import open_store
from archehr.core.errors import CacheError, ModelError
from archehr.data import SAMPLE
from tests.support.command import BIN, wait_until
from tests.support.data import copy_split
from tests.support.scripted import Scripted, ids
from tests.support.server import completion, error

NOTE, ESCAPE = SAMPLE / "note.txt", "\x1b[2J"


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    monkeypatch.setattr("archehr.drafting.asking.check_sentence", lambda *_: [])  # which would load a model
    rows = "".join(f"{id},Why was my water pill stopped on day {id}?,{NOTE}\n" for id in "123")
    (tmp_path / "inbox.csv").write_text(f"id,question,note\n{rows}")
    return tmp_path / "inbox.csv"


def failing_on_day_2(failure):
    def answer(call):
        if "day 2" in call.body["messages"][-1]["content"]:
            return failure()
        return completion(json.dumps({"sentences": [{"text": "It was stopped.", "citations": ["6"]}]}))

    return answer


def test_a_reply_that_is_cut_off_costs_one_draft(server, inbox, tmp_path, monkeypatch):
    monkeypatch.setenv("ARCHEHR_RETRIES", "0")
    server.answer = failing_on_day_2(lambda: b'{"choices": [{"message": {"cont')
    batch = archehr.ask_all(inbox, tmp_path / "out", method="baseline", model=server.openai)
    assert (list(batch.drafts), list(batch.failures)) == (["1", "3"], ["2"])


def test_a_fatal_error_in_a_batch_is_named_and_keeps_the_finished_drafts(server, inbox, tmp_path, monkeypatch):
    checked = []
    monkeypatch.setattr("archehr.drafting.asking.check_sentence", lambda *_: checked.append(1) or [])
    server.answer = failing_on_day_2(lambda: wait_until(lambda: len(checked) == 2) or error(402, "Out of credit"))
    with pytest.raises(ModelError, match="Out of credit"):
        archehr.ask_all(inbox, tmp_path / "out", method="baseline", model=server.openai)
    lines = map(json.loads, (tmp_path / "out/incomplete/drafts.jsonl").read_text().splitlines())
    assert {line["id"]: "error" in line for line in lines} == {"1": False, "2": True, "3": False}


def test_a_fatal_error_in_one_sample_is_what_the_user_sees(server):
    """The first sample is stopped as it is asked again, by the error in the second."""
    server.answer = lambda call: time.sleep(1) or completion("Hm.") if call.body["temperature"] < 0.5 else error(404)
    with pytest.raises(ModelError, match="404"):
        archehr.ask(NOTE, "Why was my water pill stopped?", model=server.openai, options="evidence.method=scev")


@pytest.mark.parametrize("kind", ["run", "ask", "batch", "optimize"])
def test_one_ctrl_c_ends_the_wait_for_a_hanging_server(kind, server, inbox):
    released = Event()
    server.answer = lambda call: released.wait()
    arguments = {
        "run": ["run", "evidence", "--method", "scev"],
        "ask": [
            "ask",
            "--note",
            NOTE,
            "--question",
            "Why was my water pill stopped?",
            "--options",
            "evidence.method=scev",
        ],
        "batch": ["ask", "--questions", inbox],
        "optimize": ["optimize", "evidence", "--search", "trials=1"],
    }[kind]
    process = subprocess.Popen(
        [BIN / "archehr", *arguments, "--model", server.openai],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job would ignore it
    )
    try:
        wait_until(lambda: server.calls, 200)
        process.send_signal(signal.SIGINT)
        _, said = process.communicate(timeout=60)
    finally:
        released.set()
        process.kill()
    assert process.returncode == 130 and "Traceback" not in said


@pytest.mark.parametrize("damage", ["file", "value"])
def test_a_damaged_cache_is_named(damage, tmp_path, monkeypatch):
    model = Scripted(ids("2"))
    monkeypatch.setenv("ARCHEHR_CACHE", str(tmp_path))
    if damage == "file":
        (tmp_path / "v1").mkdir()
        (tmp_path / "v1/cache.db").write_bytes(b"no database" * 100)
    else:
        archehr.run("evidence", None, "zero_shot", model, cases="21")
        with sqlite3.connect(tmp_path / "v1/cache.db") as database:
            database.execute("UPDATE Cache SET value = substr(value, 1, 9)")
    with pytest.raises(CacheError, match=f"The cache in {tmp_path}"):
        archehr.run("evidence", None, "zero_shot", model, cases="21")


def test_a_full_cache_is_named(fresh_cache):
    store = open_store()
    store._thread.submit(lambda: store._cache._sql("PRAGMA max_page_count = 1")).result()
    with pytest.raises(CacheError, match="disk is full"):
        archehr.run("evidence", None, "zero_shot", Scripted(json.dumps(ids("2")) + " " * 100_000), cases="21")


def test_no_escape_sequence_reaches_the_terminal(server, tmp_path, capsys):
    server.answer = lambda call: error(404, ESCAPE)
    server.models = [{"id": f"other{ESCAPE}"}]
    (tmp_path / "submission.json").write_text(json.dumps([{"case_id": ESCAPE, "prediction": []}]))
    (tmp_path / "q.jsonl").write_text(json.dumps({"id": ESCAPE, "question": "Why my water pill?", "note": str(NOTE)}))
    commands = [
        ["run", "evidence", "--data", tmp_path / ESCAPE],
        ["run", "evidence", "--method", "all", "--data", copy_split(tmp_path / f"data{ESCAPE}")],
        ["run", "evidence", "--method", "zero_shot", "--model", server.openai],
        ["check", "evidence", tmp_path / "submission.json"],
        ["ask", "--questions", tmp_path / "q.jsonl", "--out", tmp_path / f"out{ESCAPE}"],
    ]
    for arguments in commands:
        main(list(map(str, arguments)))
        printed = "".join(capsys.readouterr())
        assert "\x1b" not in printed and r"\x1b[2J" in printed
