"""Each method's own logic, on scripted replies; and each method once on a real small model."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import archehr
from archehr.catalog import registry
from archehr.catalog.answer import PRINCIPLES
from archehr.core.errors import CaseError
from archehr.data import SAMPLE, example
from archehr.data.submissions import prediction_problems
from archehr.data.tasks import TASKS
from archehr.metrics.lexical import rouge
from archehr.models.encoders import MINILM, MINILM_RERANKER
from archehr.similarity import Dense
from archehr.trials import SMALL_MODEL, try_method
from tests.support.scripted import Scripted, ids, inputs, instruction

CASE, POOL = example()[1], archehr.load(SAMPLE / "dev")
EVERY_METHOD = [(task, name) for task in TASKS for name in archehr.methods(task) if name != "stacked"]


def with_stand_ins(task, name, **options):
    """MiniLM takes the place of the encoders that are too large to test with."""
    method = archehr.method(task, name)
    described = json.dumps(method.describe())
    stand_ins = {"encoder": MINILM, "query_encoder": MINILM, "reranker": MINILM_RERANKER}
    return method.but({key: value for key, value in stand_ins.items() if f'"{key}"' in described} | options)


def trial(task, name, *script, **options):
    return try_method(task, with_stand_ins(task, name, **options), Scripted(*script))


def by_instruction(**replies):
    """The first reply whose name is a word of the instruction."""
    return lambda request: next(reply for word, reply in replies.items() if word in instruction(request))


def last_inputs(result):
    return result.calls[-1]["messages"][-1]["content"]


def shown(result):
    return [
        id
        for id, sentence in zip(CASE.sentence_ids, CASE.sentences, strict=True)
        if sentence.text in last_inputs(result)
    ]


def verdicts(*failed):
    return {"verdicts": {name: {"explanation": f"On {name}.", "passed": name not in failed} for name in PRINCIPLES}}


@pytest.fixture(scope="module")
def real_trials():
    """All at once, so that the engine can batch them."""

    def attempt(task, name):
        method = with_stand_ins(task, name)
        description = json.dumps(method.describe())
        method = method.but(k=1) if '"exemplars": {' in description else method
        method = method.but(model=SMALL_MODEL) if (task, name) == ("interpret", "local") else method
        method = method.but(n=2) if name in ("consensus", "dspy_self_consistency") else method
        method = method.but(program="") if '"program"' in description else method
        return try_method(task, method, [SMALL_MODEL] * (3 if "EachModel" in description else 1))

    with ThreadPoolExecutor(len(EVERY_METHOD)) as threads:
        return {key: threads.submit(attempt, *key) for key in EVERY_METHOD}


@pytest.mark.parametrize(("task", "name"), EVERY_METHOD)
def test_on_a_real_small_model(task, name, real_trials):
    assert prediction_problems(TASKS[task], CASE, real_trials[task, name].result().prediction) == []


@pytest.mark.parametrize(
    ("task", "name", "samples", "exemplars", "temperature", "top_p"),
    [
        ("interpret", "zero_shot", 2, 0, 0.2, 0.9),
        *[("interpret", name, 2, 4, 0.2, 0.9) for name in ("few_shot", "rag_few_shot", "rag_few_shot_clinical")],
        *[("interpret", name, 1, 0, 0, None) for name in ("template", "template_cot")],
        *[
            ("evidence", name, 1, 0, 0, None)
            for name in ("zero_shot", "inclusive", "balanced", "stepwise", "essential")
        ],
        ("evidence", "hybrid_few_shot", 1, 5, 0, None),
        ("answer", "clinical_zero_shot", 2, 0, 0.3, 0.9),
        *[("answer", name, 2, 4, 0.3, 0.9) for name in ("few_shot", "rag_few_shot")],
        *[("answer", name, 1, 0, 0.3, None) for name in ("constrained", "zero_shot", "balanced")],
        ("align", "joint", 1, 0, 0, None),
    ],
)
def test_one_prompt_with_the_papers_settings(task, name, samples, exemplars, temperature, top_p):
    model = Scripted({"question": "Why?", "answer": "So.", "links": {"A1": []}, **ids("2")})
    try_method(task, with_stand_ins(task, name), model)
    assert sorted(request.sample for request in model.requests) == list(range(samples))
    request = model.requests[0]
    assert (len(request.messages), request.temperature, request.top_p) == (2 + 2 * exemplars, temperature, top_p)
    assert (next(iter((request.schema or {}).get("properties", [""]))) == "reasoning") == (
        name in ("template_cot", "stepwise")
    )


@pytest.mark.parametrize(
    ("task", "name"), [("interpret", "few_shot"), ("answer", "rag_few_shot"), ("evidence", "hybrid_few_shot")]
)
def test_a_case_is_never_its_own_exemplar(task, name):
    model = Scripted({"question": "Why?", "answer": "So.", **ids("2")})
    run = archehr.run(task, POOL, with_stand_ins(task, name, k=19), model, cases="1-3")
    for trace in run.traces():
        exemplars = next(value for step, value in trace["steps"].items() if step.endswith("exemplars"))
        assert sorted([*exemplars, trace["case_id"]]) == sorted(POOL.cases)


def test_hybrid_exemplars_follow_the_papers_equation():
    queries = [case.query for case in POOL]
    cosines = Dense().scores(CASE.query, queries)
    scores = {
        case.id: 0.7 * c + 0.003 * rouge(case.query, CASE.query)["rougeL"]
        for case, c in zip(POOL, cosines, strict=True)
    }
    assert (
        trial("evidence", "hybrid_few_shot", ids("2")).steps["exemplars"]
        == sorted(scores, key=scores.get, reverse=True)[:5]
    )


def test_of_two_samples_the_better_supported_is_cleaned_and_kept():
    texts = ["Her potassium doubled.", '<think>Hm.</think>Answer: "She was admitted w/ confusion."']
    assert (
        trial("answer", "clinical_zero_shot", lambda request: texts[request.sample]).prediction
        == "She was admitted with confusion."
    )


@pytest.mark.parametrize(
    ("name", "count"),
    [
        *[(name, 7) for name in ("bm25", "tfidf", "sbert", "biolinkbert", "medcpt", "clinical_longformer")],
        *[(name, 5) for name in ("minilm_rerank", "bge_rerank")],
    ],
)
def test_retrievers_take_the_papers_top_k(name, count):
    assert len(archehr.run("evidence", method=with_stand_ins("evidence", name), cases="21").predictions["21"]) == count


@pytest.mark.parametrize("name", ["sbert_llm", "biolinkbert_llm"])
def test_a_prefilter_shows_fifteen_sentences_under_their_own_ids(name):
    model = Scripted(lambda request: ids(request.schema["properties"]["sentence_ids"]["items"]["enum"]))
    run = archehr.run("evidence", None, with_stand_ins("evidence", name), model, cases="23")
    kept = archehr.load()[23].keeping(run.predictions["23"]).sentences
    assert len(kept) == 15 and all(f"[{sentence.id}] {sentence.text}" in inputs(model.requests[0]) for sentence in kept)


def test_scev_needs_two_votes_of_five():
    result = trial("evidence", "scev", lambda request: ids(["12", "13", "1", "1", "34"][request.sample]))
    assert result.prediction == ["1", "3"] and len(result.calls) == 5


def test_cea_keeps_the_candidates_that_are_missed():
    def script(request):
        return (
            ids("123")
            if "every note" in instruction(request)
            else {"answer": "chlorthalidone, which" in inputs(request)}
        )

    result = trial("evidence", "cea", script)
    assert result.prediction == ["2"] and len(result.calls) == 4


@pytest.mark.parametrize("name", ["decomposition", "claim_verify"])
def test_evidence_for_each_part_is_joined(name):
    result = trial("evidence", name, {"items": ["Part 1", "Part 4"]}, lambda request: ids(inputs(request)[-1]))
    assert result.prediction == ["1", "4"] and len(result.calls) == 3


@pytest.mark.parametrize(
    ("name", "words"), [("multi_perspective", "accurate complete matters"), ("prompt_union", "relevant expert Always")]
)
def test_three_prompts_are_joined(name, words):
    result = trial("evidence", name, by_instruction(**dict(zip(words.split(), map(ids, "135"), strict=True))))
    assert result.prediction == ["1", "3", "5"] and len(result.calls) == 3


def test_iterative_evidence_revises_after_a_critique():
    result = trial("evidence", "iterative", ids("3"), "It misses the cause.", ids("2"))
    assert result.prediction == ["2"]
    assert f"Selected as evidence:\n[3] {CASE.sentences[2].text}\n\nReview:\nIt misses the cause." in last_inputs(
        result
    )


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("model_union", {}, "1234"),
        ("model_union", {"k": 0}, "1234"),
        ("majority", {}, "1"),
        ("majority", {"at_least": 2}, "12"),
    ],
)
def test_ensembles_of_four(name, options, expected):
    models = [Scripted(ids(chosen)) for chosen in ("12", "12", "13", "4")]
    assert try_method("evidence", with_stand_ins("evidence", name, **options), models).prediction == list(expected)
    assert {model.requests[0].temperature for model in models} == {0.3 if name == "majority" else 0}


def test_a_voter_that_fails_is_not_a_vote_against():
    with pytest.raises(CaseError):
        try_method(
            "evidence", archehr.method("evidence", "majority"), [Scripted(ids("1")), Scripted(ids("1")), Scripted("")]
        )


def test_essential_may_see_the_clinicians_question():
    plain, with_question = (
        trial("evidence", "essential", ids("2")),
        trial("evidence", "essential", ids("2"), without=""),
    )
    assert [CASE.clinician_question in last_inputs(each) for each in (plain, with_question)] == [False, True]


def test_invented_exemplars_are_written_once_for_all_cases():
    invented = {
        "case": {
            "question": "Why?",
            "sentences": [{"text": "A.", "essential": False}, {"text": "B.", "essential": True}],
        }
    }
    model = Scripted(by_instruction(Invent=invented, essential=ids("2")))
    archehr.run("evidence", None, "synthetic_few_shot", model, cases="21-24")
    assert len(model.requests) == 3 + 4 and json.loads(model.requests[-1].messages[2]["content"]) == ids("2")


def test_answer_first_keeps_what_the_drafts_cite():
    assert trial("evidence", "answer_first", lambda request: f"So. [{request.sample + 2}]").prediction == [
        "2",
        "3",
        "4",
    ]


@pytest.mark.parametrize(
    ("name", "script", "steps", "last_sees"),
    [
        ("cot_verified", [{"reasoning": "Hm.", "answer": "Draft."}], ["draft", "verified"], "Draft answer:\nDraft."),
        ("iterative", ["Draft.", "Too short."], ["draft", "critique", "revision"], "Draft.\n\nCritique:\nToo short."),
        ("multi_perspective", ["View."] * 3, ["answers"] * 3 + ["answer"], "- View.\n- View.\n- View."),
        ("claim_verified", ["It fell. [1]"], ["claims", "answer"], "It fell. |1|"),
        (
            "decompose",
            [{"items": ["A?", "B?"]}, "Part.", "Part."],
            ["sub_questions", "answers", "answers", "answer"],
            "- Part.",
        ),
        ("constitutional", ["Draft.", verdicts()], ["draft", "verdicts", "revision"], "On timing."),
        ("constitutional_gated", ["Draft.", verdicts("timing")], ["draft", "verdicts", "revision"], '"passed": false'),
    ],
)
def test_stages_run_in_order_and_feed_the_last(name, script, steps, last_sees):
    result = trial("answer", name, *script, "Final.")
    assert [call["step"].partition(".")[0] for call in result.calls] == steps
    assert result.prediction == "Final." and last_sees in last_inputs(result)


def test_the_gate_saves_the_revision_of_a_draft_that_passes():
    result = trial("answer", "constitutional_gated", "Draft.", verdicts(), "Final.")
    assert result.prediction == "Draft." and len(result.calls) == 2


@pytest.mark.parametrize("name", ["evidence_first", "from_evidence"])
def test_an_answer_from_evidence_sees_only_that_evidence(name):
    assert shown(trial("answer", name, ids("24"), "Final.")) == ["2", "4"]


@pytest.mark.parametrize("without", ["", "narrative"])
def test_per_sentence_makes_one_call_for_each(without):
    result = trial(
        "align", "per_sentence", lambda r: ids("4" if inputs(r).endswith("recovered.") else "12"), without=without
    )
    assert [link["evidence_id"] for link in result.prediction] == [["1", "2"], ["4"]]
    assert len(result.calls) == 2 and (CASE.narrative in last_inputs(result)) == (not without)


def test_a_link_needs_a_strict_majority():
    models = [
        Scripted({"links": {"A1": first, "A2": second}})
        for first, second in ((["1", "2"], []), (["2"], ["4"]), ([], ["2"]))
    ]
    result = try_method("align", archehr.method("align", "majority"), models)
    assert [link["evidence_id"] for link in result.prediction] == [["2"], []]


def test_two_step_reasons_within_the_evidence():
    result = trial("align", "two_step", ids("24"), {"reasoning": "Hm.", "links": {"A1": ["2"], "A2": ["4"]}})
    assert shown(result) == ["2", "4"] and "reasoning" in result.calls[1]["messages"][0]["content"]
    assert CASE.answer_sentences[0].text not in str(result.calls[0]["messages"])


def test_the_baseline_says_what_was_wrong_up_to_five_times():
    result = trial("cited", "baseline", "No citation.", "Wrong. |9|", "Right. |2|")
    assert result.prediction == "Right. |2|"
    assert ["cites no sentence" in str(result.calls[1]), "no sentence 9" in last_inputs(result)] == [True, True]
    with pytest.raises(CaseError, match="attempt 6"):
        trial("cited", "baseline", "No citation.")


@pytest.mark.parametrize(
    ("padding", "expected"), [(0, "It was stopped. |2|\nShe recovered. |4|"), (80, "Shorter. |2,4|")]
)
def test_the_pipeline_reformulates_only_a_long_answer(padding, expected):
    answer = f"It was {'very ' * padding}stopped. She recovered."
    result = trial("cited", "pipeline", ids("24"), answer, {"links": {"A1": ["2"], "A2": ["4"]}}, "Shorter. [2, 4]")
    assert result.prediction == expected and shown(result) == ["2", "4"]


def test_the_pipeline_keeps_a_dose_in_its_sentence():
    answer = "Dr. Lee gave 0.5 mg p.o. Lasix daily. She recovered."
    result = trial("cited", "pipeline", ids("24"), answer, {"links": {"A1": ["2"], "A2": ["4"]}})
    assert result.prediction == "Dr. Lee gave 0.5 mg p.o. Lasix daily. |2|\nShe recovered. |4|"


def test_a_users_method_runs_scores_and_compares(monkeypatch):
    monkeypatch.setitem(registry._registered, "evidence", {})
    archehr.register("evidence", "long", lambda case, context: {s.id for s in case.sentences if len(s.text) > 60})
    table = archehr.compare([archehr.run("evidence", method=name) for name in ("all", "long")])
    assert list(table["run"]) == ["long"] and table["difference"][0] > 0
