"""`local`, `stacked` and `consensus`."""

from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import archehr
from archehr.core.errors import InputError
from archehr.data import SAMPLE, example
from archehr.data.cases import Sentence
from archehr.local.calibration import best_expected_f1
from archehr.local.grounding import added_words
from archehr.local.quoting import readable
from archehr.text.shorthand import spelled_out
from archehr.trials import SMALL_MODEL, try_method
from tests.support.data import copy_split
from tests.support.scripted import Scripted, ids

DEV = archehr.load(SAMPLE / "dev")


def chances(run):
    return [trace["steps"]["probabilities"] for trace in run.traces()]


@given(st.lists(st.floats(0.01, 1), min_size=1, max_size=6))
def test_no_other_set_has_a_better_expected_f1(values):
    def expected(chosen):
        return 2 * sum(values[each] for each in chosen) / (len(chosen) + sum(values))

    others = (chosen for size in range(len(values) + 1) for chosen in combinations(range(len(values)), size))
    assert expected(best_expected_f1(dict(enumerate(values)))) == pytest.approx(max(map(expected, others)))


@pytest.mark.parametrize(("task", "label"), [("evidence", "relevance"), ("align", "links")])
def test_a_cases_own_labels_never_reach_its_prediction(task, label):
    wrong = {"relevance": dict.fromkeys(DEV[1].sentence_ids, "essential"), "links": frozenset({("1", "1")})}
    spoilt = replace(DEV, gold={**DEV.gold, "1": replace(DEV.gold["1"], **{label: wrong[label]})})
    clean, changed = (chances(archehr.run(task, DEV, pool=pool, cases="1-2")) for pool in (DEV, spoilt))
    assert clean[0] == changed[0] and clean[1] != changed[1]


def test_probabilities_add_up_to_about_the_number_of_essential_sentences():
    expected = sum(sum(each.values()) for each in chances(archehr.run("evidence", DEV, pool=DEV, cases="1 2 11 12")))
    assert expected == pytest.approx(
        sum(len(DEV.gold[id].labelled("essential")) for id in ("1", "2", "11", "12")), rel=0.35
    )


def test_an_unsupported_answer_sentence_gets_no_link():
    data = example()
    claims = (*data[1].answer_sentences, Sentence("3", "The note does not say when she can drive."))
    run = archehr.run("align", replace(data, cases={"1": replace(data[1], answer_sentences=claims)}), pool=DEV)
    assert [bool(link["evidence_id"]) for link in run.predictions["1"]] == [True, True, False]


@pytest.mark.parametrize("task", ["answer", "cited"])
def test_answers_are_whole_sentences_in_the_notes_order(task):
    lines = archehr.run(task, cases="21").predictions["21"].splitlines()
    whole = [readable(s.text) + f" |{s.id}|" * (task == "cited") for s in archehr.load()[21].sentences]
    assert len(lines) > 1 and lines == [line for line in whole if line in lines]


@pytest.mark.parametrize(
    "text",
    ["PT saw her; d/c home.", "2/2 cultures grew E. coli.", "MS, RA, PE and CP", "HRS", "disease (COPD)", "on HD"],
)
def test_ambiguous_shorthand_stays(text):
    assert spelled_out(text) == text


@pytest.mark.parametrize(
    ("drafts", "expected"),
    [
        (["Why was her warfarin stopped?"] * 2 + ["Why was her pill stopped?"], "Why was her pill stopped?"),
        (["Why was her warfarin stopped?"] * 4, "Why did they take away her water pill?"),
    ],
)
def test_a_local_question_borrows_no_fact(drafts, expected):
    model = Scripted(lambda request: drafts[request.sample])
    assert try_method("interpret", archehr.method("interpret", "local").method, model).prediction == expected
    assert not added_words(expected, example()[1].narrative)


def test_an_unlabelled_dev_folder_is_not_the_pool(tmp_path):
    own = copy_split(tmp_path / "dev")
    (own / "archehr-qa_key.json").unlink()
    assert archehr.run("evidence", own, cases="1").record["pool"]["source"].startswith(str(SAMPLE))
    with pytest.raises(InputError, match="too few other labelled cases"):
        archehr.run("evidence", example(), pool=example())


def test_stacking_follows_the_one_good_member_against_a_majority():
    essential = {case.narrative: DEV.gold[case.id].labelled("essential") for case in DEV}
    members = [lambda case, _: essential[case.narrative], "bm25", "tfidf"]
    run = archehr.run("evidence", DEV, "stacked", pool=DEV, options={"members": members}, cases="1 11")
    assert run.scores["overall_score"] > 90


def test_a_member_votes_once_for_each_model():
    models = [Scripted(ids("2")), Scripted(ids("3"))]
    archehr.run("evidence", None, "stacked", models, DEV.select("1-4"), options="members=essential,bm25", cases="21")
    assert [len(model.requests) for model in models] == [4 + 1, 4 + 1]


@pytest.mark.parametrize("task", ["evidence", "align"])
def test_stacked_on_a_real_small_model(task):
    pool = example()
    other = replace(pool[1], narrative="Why was her pill stopped?")
    run = archehr.run(task, replace(pool, cases={"1": other}), "stacked", SMALL_MODEL, pool)
    assert next(run.traces())["calls"] and chances(run)[0]


def test_consensus_prefers_a_supported_draft_and_spares_an_unusable_one():
    drafts = ["Her potassium doubled overnight.", "Her sodium rose.", "<think>"]
    model = Scripted(lambda request: drafts[request.sample])
    trial = try_method("answer", archehr.method("answer", "consensus").but(n=3, k=0), model)
    assert trial.prediction == "Her sodium rose."
