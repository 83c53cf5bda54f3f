"""Nothing of the user's, and no other job's result, is ever replaced."""

import json
import shutil
from functools import partial
from threading import Lock

import pytest

import archehr
from archehr.cli import main
from archehr.core.code_hashes import code_name
from archehr.core.errors import InputError
from archehr.data import SAMPLE
from tests.support.command import ROOT, command
from tests.support.scripted import Scripted, ids

NOTE, QUESTION = SAMPLE / "note.txt", "Why was my water pill stopped?"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file() and file.name != ".archehr.lock"}


def defined(source):
    """`pick`, as a notebook's cell would define it."""
    names = {"__name__": "__main__", "partial": partial, "Lock": Lock}
    exec(f"from archehr.blocks import Method\n{source}", names)
    return names["pick"]


@pytest.mark.parametrize(
    "source",
    [
        "pick = lambda case, context: {'N'}",
        "def pick(case, context): return {'N'}",
        "def pick(case, context, id='N'): return {id}",
        "def make(id): return lambda case, context: {id}\npick = make('N')",
        "ID = 'N'\ndef pick(case, context): return {ID for _ in 'a'}",
        "def helper(depth): return helper(0) if depth else {'N'}\ndef pick(case, context): return helper(1)",
        "from functools import cache\n@cache\ndef helper(): return {'N'}\ndef pick(case, context): return helper()",
        "def choose(id, case, context): return {id}\npick = partial(choose, 'N')",
        "held = {'lock': Lock(), 'id': 'N'}\ndef pick(case, context): return {held['id']}",
        "class Pick:\n def __call__(self, case, context): return {self.id}\npick = Pick(); pick.id = 'N'",
        "class Pick:\n def of(self, case, context): return {'N'}\npick = Pick().of",
        "class Pick(Method):\n def __call__(self, case, context): return {'N'}\npick = Pick()",
    ],
)
def test_edited_code_gets_another_folder_and_the_same_code_the_same_one(source):
    first, edited, again = (
        archehr.run("evidence", method=defined(source.replace("'N'", repr(id))), cases="21") for id in "121"
    )
    assert first.folder == again.folder != edited.folder
    assert archehr.open_run(edited.folder).predictions == {"21": ["2"]}


def test_a_function_has_the_same_name_in_every_process():
    code = "from archehr.core.code_hashes import code_name\nWORDS = {'a', 'b', 'c'}\n"
    code += "print(code_name(lambda word: word in WORDS or word in {'d', 'e', 'f'}))"
    names = {command("python", "-c", "\n" * blank_lines + code).stdout for blank_lines in range(3)}
    assert len(names) == 1 and "#" in names.pop()
    assert code_name(archehr.load) == "load"


@pytest.mark.parametrize("name", ["scores.json", "submission.zip", "run.json", "incomplete/submission.json"])
@pytest.mark.parametrize("after_a_run", [False, True])
def test_a_users_file_in_the_folder_stops_the_run_before_it_starts(name, after_a_run, tmp_path):
    model = Scripted(ids("2"))
    run = partial(archehr.run, "evidence", None, "zero_shot", model, out=tmp_path, cases="21")
    if after_a_run:
        run()
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text('{"mine": 1}')
    before = contents(tmp_path)
    with pytest.raises(InputError, match="not as archehr wrote it"):
        run()
    assert contents(tmp_path) == before and len(model.requests) == after_a_run


@pytest.mark.parametrize(
    "change", [{"cases": "21-22"}, {"method": "tfidf"}, {"options": "k=2"}, {"data": SAMPLE / "dev"}]
)
def test_another_experiment_is_refused_and_a_rerun_is_not(change, tmp_path):
    (tmp_path / ".gitignore").write_text("mine")
    run = partial(archehr.run, "evidence", method="bm25", out=tmp_path)
    run()
    before = contents(tmp_path)
    with pytest.raises(InputError, match="holds another experiment: evidence by bm25"):
        run(**change)
    assert contents(tmp_path) == before
    assert run(fallback="all", max_calls=5).record["fallback"] == "all"
    assert (tmp_path / ".gitignore").read_text().splitlines()[0] == "mine"


def test_a_run_of_format_1_is_known_as_ours(tmp_path):
    stored = shutil.copytree(ROOT / "tests/stored/run-1", tmp_path / "stored")
    with pytest.raises(InputError, match="holds another experiment"):
        archehr.run("evidence", method="bm25", out=stored)
    record = archehr.run("evidence", method="bm25", out=tmp_path / "own").record
    del record["experiment"], record["files"]
    (tmp_path / "own/run.json").write_text(json.dumps(record))
    assert "files" in archehr.run("evidence", method="bm25", out=tmp_path / "own").record


def test_scores_replace_only_scores(tmp_path):
    run = archehr.run("evidence", method="all", out=tmp_path / "run")
    (tmp_path / "mine.json").write_text('{"accuracy": 0.5}')
    before, score = contents(tmp_path), ["score", "evidence", str(run.folder / "submission.json"), "--out"]
    for name in ("run/submission.json", "run/submission.zip", "run/scores.json", "mine.json", "run"):
        assert main([*score, str(tmp_path / name)]) == 1
    assert contents(tmp_path) == before
    assert [main([*score, str(tmp_path / "new.json")]) for _ in range(2)] == [0, 0]


def test_a_review_replaces_only_a_review(tmp_path):
    (page := tmp_path / "note.html").write_text("<p>The only copy of a note.</p>")
    model = Scripted("It was stopped. [6]")
    with pytest.raises(InputError, match="is not a review"):
        archehr.ask(NOTE, QUESTION, html=page, method="baseline", model=model)
    folder = str(archehr.run("evidence", method="all").folder)
    assert main(["review", folder, "--html", str(page)]) == 1
    assert "only copy" in page.read_text() and not model.requests
    assert [main(["review", folder, "--html", str(tmp_path / "new.html")]) for _ in range(2)] == [0, 0]


def test_a_batch_replaces_only_the_drafts_for_its_own_questions(tmp_path):
    def ask_all(*rows):
        (tmp_path / "q.csv").write_text("id,question,note\n" + "".join(f"{row},{NOTE}\n" for row in rows))
        return archehr.ask_all(tmp_path / "q.csv", tmp_path / "out")

    ask_all(f"1,{QUESTION}")
    assert len(ask_all(f"1,{QUESTION}", "2,Why was amlodipine started?").drafts) == 2
    for other in (f"1,{QUESTION}", "1,Can I drive?"):
        with pytest.raises(InputError, match="drafts for these questions"):
            ask_all(other)


def test_tables_leave_a_folder_of_the_users_alone(tmp_path):
    (tmp_path / "figures").mkdir()
    (tmp_path / "figures/leaderboards.png").write_text("mine")
    with pytest.raises(InputError, match="didn't write"):
        archehr.tables("overview-5", out=tmp_path)
