import json
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import archehr
from archehr.cli import main
from archehr.core.errors import InputError
from archehr.data import KEY_NAME, SAMPLE, XML_NAME, example
from archehr.data.citations import CitedSentence, cited_text, format_cited, parse_cited
from archehr.data.submissions import find_problems
from archehr.data.tasks import TASKS
from archehr.metrics.comparison import holm, permutation_p
from archehr.metrics.lexical import bleu, rouge, sari
from archehr.metrics.overlap import overlap
from archehr.metrics.scores import Scores
from tests.support.command import ROOT, imports_of

GOLDEN, DEV = ROOT / "tests/golden", SAMPLE / "dev"
texts = st.lists(st.sampled_from(["sodium", "was", "low", "Low", ".", "\n", "2.5", "mg"]), max_size=20).map(" ".join)
id_sets = st.frozensets(st.sampled_from("12345"))
cases = st.lists(st.tuples(id_sets, id_sets), min_size=1, max_size=8)


def golden(task):
    return json.loads((GOLDEN / f"{task}.submission.json").read_text("utf-8"))


def scores_of(pairs):
    return Scores("align", {str(n): overlap(*pair, both_empty=0) for n, pair in enumerate(pairs)}, "")


@pytest.mark.parametrize("task", TASKS)
def test_the_official_scripts_values_are_matched(task):
    scores = archehr.score(task, GOLDEN / f"{task}.submission.json", DEV)
    for key, value in json.loads((GOLDEN / f"{task}.scores.json").read_text()).items():
        assert scores[key] == pytest.approx(value, abs=1e-3 if key == "bertscore" else 1e-6), key


def test_a_partial_mean_says_what_it_is_of(monkeypatch):
    monkeypatch.setattr("archehr.metrics.text_metrics.find_checkpoint", lambda choice: None)
    scores = archehr.score("answer", golden("answer"), DEV)
    four = np.mean([scores[key] for key in ("bleu", "rougeLsum", "sari", "bertscore")])
    assert "overall_score" not in scores and scores.headline == "mean_of_bleu_rougeLsum_sari_bertscore"
    assert scores[scores.headline] == pytest.approx(four) == scores["gigitai_overall"]
    assert scores["wispermed_primary"] == pytest.approx((scores["rougeL"] + scores["bertscore"]) / 2)


def test_cited_can_be_scored_against_the_clinicians_answer():
    cited = golden("cited")
    as_answers = [{"case_id": entry["case_id"], "prediction": cited_text(entry["answer"])} for entry in cited]
    ours, plain = archehr.score("cited", cited, DEV, reference="clinician"), archehr.score("answer", as_answers, DEV)
    assert [ours[key] for key in ("bleu", "rougeLsum", "sari")] == [plain[key] for key in ("bleu", "rougeLsum", "sari")]
    assert "reference:clinician" in ours.signature


@pytest.mark.parametrize("task", TASKS)
def test_the_official_flags_are_a_drop_in(task, tmp_path, capsys):
    key = shutil.copy(DEV / KEY_NAME, tmp_path / "key.json")
    with zipfile.ZipFile(tmp_path / "submission.zip", "w") as archive:
        archive.write(GOLDEN / f"{task}.submission.json", "submission.json")
    files = ["--key_path", DEV / XML_NAME if task == "interpret" else key]
    files += ["--data_path", DEV / XML_NAME] if task in ("answer", "cited") else []
    files += ["--submission_path", tmp_path / "submission.zip", "--out_file_path", tmp_path / "new/scores.json"]
    assert main(["score", task, *map(str, files), "--case_ids_to_score", "2-4", "9"]) == 0

    expected = archehr.score(task, golden(task), DEV, cases=[2, 3, 4, 9])
    assert json.loads((tmp_path / "new/scores.json").read_text()) == expected
    assert json.loads(capsys.readouterr().out) == expected.to_json()


def test_several_submissions_give_a_list_and_a_paired_test(capsys):
    file = str(GOLDEN / "evidence.submission.json")
    assert main(["score", "evidence", file, file, "--data", str(DEV), "--intervals", "--compare"]) == 0
    first, second = json.loads(capsys.readouterr().out)
    low, high = first["intervals"]["overall_score"]
    assert low < first["overall_score"] < high
    assert second["against_first"] == {"difference": 0, "low": 0, "high": 0, "p": 1, "p_holm": 1}


@pytest.mark.parametrize("task", ["answer", "evidence", "align"])
def test_rescoring_never_imports_torch(task):
    file = GOLDEN / f"{task}.submission.json"
    archehr.score(task, file, DEV)
    loaded = imports_of(f"import archehr; archehr.score({task!r}, {str(file)!r}, {str(DEV)!r})")
    assert not loaded & {"torch", "nltk", "pandas"}


def test_results_on_different_cases_are_not_compared():
    some, others = (archehr.score("evidence", golden("evidence"), DEV, cases=ids) for ids in ("1-5", "6-10"))
    with pytest.raises(InputError, match="weren't scored alike"):
        archehr.compare([some, others])


def test_checking_lists_every_problem_without_a_key(tmp_path, capsys):
    shutil.copy(DEV / XML_NAME, tmp_path)
    entries = golden("evidence")
    entries[0]["prediction"], entries[1]["prediction"], entries[2]["case_id"] = [1], ["999"], "77"
    (tmp_path / "bad.json").write_text(json.dumps([*entries, entries[4]]))
    assert main(["check", "evidence", str(tmp_path / "bad.json"), "--data", str(tmp_path)]) == 1
    printed = capsys.readouterr().out
    for problem in (
        "1: prediction has ids that are not strings",
        "'999'",
        "77: not a case",
        "3: missing",
        "5: occurs 2",
    ):
        assert problem in printed
    with pytest.raises(InputError, match="3: missing"):
        archehr.score("evidence", tmp_path / "bad.json", DEV)


def test_a_zip_with_a_folder_in_it_is_explained(tmp_path):
    with zipfile.ZipFile(tmp_path / "submission.zip", "w") as archive:
        archive.write(GOLDEN / "evidence.submission.json", "final/submission.json")
    with pytest.raises(InputError, match="top level, but holds final"):
        archehr.check("evidence", tmp_path / "submission.zip", DEV)


any_json = st.recursive(
    st.none() | st.integers() | st.sampled_from(["1", "2", "", "a |1|"]),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["answer_id", "evidence_id"]), inner),
    max_leaves=8,
)


@given(st.sampled_from(list(TASKS.values())), any_json)
def test_whatever_passes_the_check_can_be_scored(task, prediction):
    entries = [{"case_id": "1", task.entry_field: prediction}]
    if not find_problems(task, entries, example()):
        scores = archehr.score(task.name, entries, example())
        assert np.isfinite(list(scores.values())).all()


@given(
    st.sampled_from(["interpret", "answer", "cited"]),
    st.lists(st.sampled_from(["a", "b.", "|", "?", "\n"]), max_size=200),
)
def test_finished_text_always_fits(name, words):
    task = TASKS[name]
    text = " ".join(["Start", *words])
    text = format_cited(CitedSentence(line, ("2",)) for line in text.splitlines()) if name == "cited" else text
    assert not find_problems(task, [{"case_id": "1", task.entry_field: task.finish(example()[1], text)}], example())


@given(st.lists(st.tuples(st.text("ab |.", min_size=1), st.lists(st.sampled_from("123"), min_size=1)), max_size=5))
def test_citations_survive_any_text(sentences):
    written = format_cited(CitedSentence(text, tuple(ids)) for text, ids in sentences)
    assert [list(sentence.citations) for sentence in parse_cited(written)] == [ids for _, ids in sentences]


@given(texts, texts, texts)
def test_text_metrics_stay_in_range(source, prediction, reference):
    values = [bleu(prediction, reference), sari(source, prediction, reference), *rouge(prediction, reference).values()]
    assert all(0 <= value <= 100 + 1e-9 for value in values)


@given(texts, texts)
def test_the_shortcut_to_rouge_lsum_changes_nothing(prediction, reference):
    assert rouge(prediction, reference)["rougeLsum"] == rouge(prediction, reference, ("rougeLsum",))["rougeLsum"]


@given(texts)
def test_a_text_matches_itself(text):
    text = f"the sodium was low {text}"
    assert [bleu(text, text), sari("why", text, text), *rouge(text, text).values()] == pytest.approx([100] * 6)


@given(cases)
def test_micro_f1_is_the_f1_of_the_pooled_sets(pairs):
    predicted, gold = ({(n, id) for n, pair in enumerate(pairs) for id in pair[side]} for side in (0, 1))
    expected = 200 * len(predicted & gold) / (len(predicted) + len(gold) or 1)
    assert scores_of(pairs)["micro_f1"] == pytest.approx(expected)


@given(cases)
def test_each_resample_recomputes_micro_f1(pairs):
    drawn = np.random.default_rng(3).integers(len(pairs), size=(5, len(pairs)))
    expected = [scores_of([pairs[n] for n in resample])["micro_f1"] for resample in drawn]
    assert scores_of(pairs).resampled(5, seed=3)["micro_f1"] == pytest.approx(expected)


def test_the_permutation_test_agrees_with_counting():
    right, wrong = scores_of([({"1"}, {"1"})] * 5), scores_of([({"2"}, {"1"})] * 5)
    assert permutation_p(right, wrong, "micro_f1") == pytest.approx(2 / 2**5, abs=0.01)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=8))
def test_holm_lies_between_no_correction_and_bonferroni(p_values):
    assert all(p <= adjusted <= min(1, p * len(p_values)) for p, adjusted in zip(p_values, holm(p_values), strict=True))
