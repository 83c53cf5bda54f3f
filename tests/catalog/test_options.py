"""An option does what it says, and nothing else; and no stage answers from nothing."""

import pytest

import archehr
from archehr.data import SAMPLE
from archehr.runs import RunFailed
from tests.support.scripted import Scripted, ids


@pytest.mark.parametrize(
    ("options", "temperatures"),
    [
        ("", {0.3, 0.45, 0.6, 0.75, 0.9}),
        ("seed=1", {0.3, 0.45, 0.6, 0.75, 0.9}),
        ("temperature=0", {0}),
        ("of.temperature=0.5", {0.5}),
        ("temperatures=[0,1] n=2", {0, 1}),
    ],
)
def test_a_temperature_reaches_every_sample(options, temperatures):
    model = Scripted(ids("2"))
    archehr.run("evidence", None, "scev", model, cases="21", options=options)
    assert {request.temperature for request in model.requests} == temperatures


def test_a_seed_changes_the_samples_and_not_the_fixed_exemplars():
    def request(options):
        model = Scripted("So.")
        archehr.run("answer", None, "few_shot", model, cases="21", options=f"n=1 {options}")
        return model.requests[0]

    usual, reseeded, reshuffled = map(request, ("", "seed=1", "exemplars.seed=1"))
    assert usual.messages == reseeded.messages != reshuffled.messages
    assert usual.sample == reshuffled.sample != reseeded.sample


@pytest.mark.parametrize(
    ("task", "method"), [("answer", "from_evidence"), ("answer", "evidence_first"), ("cited", "pipeline")]
)
def test_no_answer_is_written_from_no_evidence(task, method):
    model = Scripted(ids(""), "Made up.")
    with pytest.raises(RunFailed, match="no_evidence"):
        archehr.run(task, None, method, model, cases="21")
    assert len(model.requests) == 1


def test_ask_declines_when_its_model_finds_no_evidence():
    assert not archehr.ask(SAMPLE / "note.txt", "Why was my water pill stopped?", model=Scripted(ids(""))).answered
