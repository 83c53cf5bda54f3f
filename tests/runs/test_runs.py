import json
import subprocess
import zipfile

import pytest

import archehr
from archehr.cli import main
from archehr.core.errors import InputError
from archehr.data import SAMPLE
from archehr.models.calls import Reply
from archehr.runs import RunFailed
from tests.support.command import ROOT
from tests.support.data import copy_split
from tests.support.scripted import Scripted, ids, inputs


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def refusing_case_22():
    narrative = archehr.load()[22].narrative
    return Scripted(lambda request: Reply("No.", "refusal") if narrative in inputs(request) else ids("2"))


def test_a_run_writes_private_files_that_git_ignores(tmp_path, fresh_cache):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    run = archehr.run("evidence", method="zero_shot", model=Scripted(ids("2")), out=tmp_path / "run")
    with zipfile.ZipFile(run.folder / "submission.zip") as archive:
        assert (
            archive.namelist() == ["submission.json"] and json.loads(archive.read("submission.json")) == run.submission
        )
    for place in (run.folder, fresh_cache):
        assert [path for path in (place, *place.rglob("*")) if path.stat().st_mode & 0o077] == []
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


def test_the_checkout_ignores_runs_and_executed_notebooks():
    private = ["outputs/03_answer.ipynb", "out.ipynb", "outputs/runs/a/traces.jsonl", "mine/dev/archehr-qa.xml"]
    private += ["nbs/out.ipynb", "nbs/03_answer_out.ipynb", "nbs/lib/Untitled.ipynb"]
    assert subprocess.check_output(["git", "check-ignore", *private], cwd=ROOT, text=True).split() == private


def test_a_failed_case_keeps_the_rest_and_the_earlier_results(tmp_path, monkeypatch):
    model = Scripted(ids("2"))
    archehr.run("evidence", method="zero_shot", model=model, out=tmp_path)
    earlier, model.script = contents(tmp_path), refusing_case_22().script
    monkeypatch.setenv("ARCHEHR_CACHE", str(tmp_path / "another"))
    with pytest.raises(RunFailed, match="case 22: refusal") as failure:
        archehr.run("evidence", method="zero_shot", model=model, out=tmp_path)
    assert contents(tmp_path) == earlier
    assert len(failure.value.run.predictions) == 19 and list(failure.value.run.failures) == ["22"]
    assert sorted(contents(tmp_path / "incomplete")) == ["run.json", "traces.jsonl"]


def test_a_crash_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    archehr.run("evidence", method="all", out=tmp_path)
    earlier = contents(tmp_path)
    monkeypatch.setattr("archehr.catalog.evidence.Everything.__call__", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        archehr.run("evidence", method="all", out=tmp_path)
    assert contents(tmp_path) == earlier and not (tmp_path / "incomplete").exists()


def test_a_named_fallback_answers_failed_cases_and_is_marked():
    run = archehr.run("evidence", method="zero_shot", model=refusing_case_22(), fallback="all")
    assert run.record["fell_back"] == ["22"] and "all answered case 22" in repr(run)
    assert run.predictions["22"] == archehr.load()[22].sentence_ids and run.predictions["21"] == ["2"]


def test_different_experiments_get_different_folders():
    runs = [archehr.run("evidence", method="bm25", options=options) for options in ("k=2", {"k": 3}, {"k": 2})]
    assert runs[0].folder == runs[2].folder != runs[1].folder


@pytest.mark.parametrize("task", ["interpret", "evidence", "answer", "cited"])
def test_a_method_never_sees_its_tasks_reference(task):
    seen = []

    def look(case, context):
        seen.append(case)
        return {"2"} if task == "evidence" else "Text |2|"

    archehr.run(task, method=look, cases="21")
    assert not seen[0].answer_sentences and bool(seen[0].clinician_question) == (task != "interpret")


def test_the_pool_is_the_dev_split_beside_the_data_or_else_the_samples(tmp_path):
    test = copy_split(tmp_path / "test", "test")
    arguments = {"method": "few_shot", "model": Scripted("Why?"), "cases": "21"}
    assert archehr.run("interpret", test, **arguments).record["pool"]["source"].startswith(str(SAMPLE))
    dev = copy_split(tmp_path / "dev")
    assert str(dev) in repr(archehr.run("interpret", test, **arguments))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "bm52"}, "Did you mean 'bm25'"),
        ({"method": "bm25", "options": "kk=3"}, "Unknown option 'kk'"),
        ({"method": "bm25", "options": "k=many"}, "k must be"),
        ({"method": "bm25", "model": Scripted("")}, "doesn't call the run's model"),
        ({"method": "scev", "model": [Scripted(""), Scripted("")]}, "takes one model"),
        ({"method": "majority", "model": Scripted("")}, "two or more models"),
        ({"model": "gpt-5"}, "backend:ID"),
        ({"model": "openia:gpt-5"}, "Did you mean 'openai'"),
        ({"method": "bm25", "options": "similarity=dense"}, "is a part of the method"),
        ({"method": "scev", "options": "n=0"}, "at least 1"),
        ({"cases": "1"}, "no case 1"),
        ({"data": "nowhere"}, "nowhere: no such file"),
        ({"max_calls": -1}, "max_calls must be"),
    ],
)
def test_wrong_parameters_are_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        archehr.run("evidence", **arguments)


def test_the_command_prints_one_message_and_no_traceback(capsys):
    assert main(["run", "evidnce"]) == 1
    assert capsys.readouterr().err.startswith("archehr: Unknown task 'evidnce'. Did you mean 'evidence'?")


def test_a_run_of_format_1_opens():
    run = archehr.open_run(ROOT / "tests/stored/run-1")
    assert run.predictions["1"] == run.submission[0]["prediction"] and not run.failures
    assert run.scores["overall_score"] == pytest.approx(75) and "Scores" in repr(run)


def test_case_text_stays_text_in_jupyter():
    run = archehr.run("interpret", method=lambda case, context: "<script>alert(1)</script>", cases="21")
    assert "<script>" not in run._repr_html_()
