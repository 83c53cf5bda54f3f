"""DSPy's optimizers on scripted replies. The chapter on optimizing runs GEPA on a real model."""

import subprocess

import pytest

import archehr
from archehr.core.errors import CaseError, InputError
from archehr.data import SAMPLE
from archehr.data.tasks import get_task
from archehr.tuning.searches import SEARCHES
from tests.support.command import ROOT
from tests.support.scripted import Scripted, inputs, instruction, tutor_and_student


def optimize(task, folder, method="gepa", script=tutor_and_student, search="trials=2", **arguments):
    model = Scripted(script)
    return archehr.optimize(task, model, method, programs=folder, search=search, **arguments), model


@pytest.mark.parametrize(("task", "method"), [(task, method) for task in SEARCHES for method in SEARCHES[task]])
def test_a_better_instruction_is_found_saved_and_run_by_name(task, method, tmp_path):
    is_mipro = method.startswith("dspy")
    options = {"evidence.method": "all"} if (task, method) == ("answer", "gepa") else {}
    program, model = optimize(
        task, tmp_path, method, search="budget=light" if is_mipro else "trials=2", options=options
    )
    last = list(program.prompts.values())[-1]
    assert last["instruction"] == "Be exact." and program.record["held_out"]["difference"] > 0
    assert program.record["held_out"]["cases"] == (3 if task == "interpret" else 10)

    model.requests.clear()
    archehr.run(task, None, method, model, programs=tmp_path, cases="21", options=options)
    assert instruction(model.requests[-1]).startswith("Be exact.")
    assert len(model.requests[-1].messages) == 2 + 2 * len(last["demos"])
    assert method != "dspy_self_consistency" or len({request.key for request in model.requests}) == 5


@pytest.mark.parametrize(("task", "told"), [("evidence", "Missed: "), ("interpret", "Name the treatment.")])
def test_the_teacher_gets_the_feedback_and_never_a_held_out_case(task, told, tmp_path):
    teacher = Scripted(tutor_and_student)
    program, _ = optimize(task, tmp_path, teacher=teacher)
    seen, chosen = " ".join(map(inputs, teacher.requests)), get_task(task)
    held_out = [
        case for case in archehr.load(SAMPLE / "dev") if chosen.case_hash(case) not in program.record["fitted_on"]
    ]
    assert told in seen and held_out and not any(case.narrative[:60] in seen for case in held_out)


def test_demonstrations_are_an_option_and_a_majority_shares_the_program(tmp_path):
    program, _ = optimize("evidence", tmp_path, search="trials=1 demos=2")
    voters = [Scripted(tutor_and_student) for _ in range(3)]
    archehr.run("evidence", None, "majority", voters, options={"program": str(program.file)}, cases="21")
    assert [(instruction(v.requests[0])[:9], len(v.requests[0].messages)) for v in voters] == [("Be exact.", 6)] * 3


def test_an_optimizer_that_proposed_nothing_says_so(tmp_path):
    program, _ = optimize("evidence", tmp_path, teacher=Scripted("I would rather not."))
    assert "GEPA proposed nothing" in repr(program) and "teacher's replies were unusable" in repr(program)


def test_a_spent_budget_stops_the_search_and_a_rerun_goes_on(tmp_path):
    model = Scripted(tutor_and_student)
    with pytest.raises(CaseError, match="max_calls"):
        archehr.optimize("evidence", model, programs=tmp_path, search="trials=1", max_calls=5)
    assert len(model.requests) == 5 and not list(tmp_path.glob("*.json"))
    archehr.optimize("evidence", model, programs=tmp_path, search="trials=1")
    assert len({request.key for request in model.requests}) == len(model.requests)


def test_a_program_is_private_kept_when_replaced_and_never_scored_on_its_cases(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    for search in ("trials=1", "trials=1 demos=1"):
        _, model = optimize("evidence", tmp_path, search=search)
    assert [file.stat().st_mode & 0o077 for file in tmp_path.glob("*.json")] == [0, 0]
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""
    with pytest.raises(InputError, match=r"was trained on case .* --cases"):
        archehr.run("evidence", SAMPLE / "dev", "gepa", model, programs=tmp_path)


def test_a_program_of_format_1_runs():
    model = Scripted(tutor_and_student)
    archehr.run("evidence", None, "gepa", model, programs=ROOT / "tests/stored/program-1", cases="21")
    assert instruction(model.requests[0]).startswith("Be exact.")
