"""Scoring 167 answers beside the official recipe, with the libraries and models of both already loaded."""

import json
import random
from statistics import fmean

import sacrebleu
from bert_score import BERTScorer
from rouge_score import rouge_scorer, scoring

import archehr
from archehr.metrics.alignscore import alignscore
from archehr.metrics.bertscore import bertscore
from archehr.metrics.lexical import ROUGE_KEYS, sari
from benchmarks.common import report, scratch, timed
from tests.support.alignscore import Original, install_nltk_data
from tests.support.command import command
from tests.support.data import many_cases

ALIGNSCORE_CASES = 10


def made_up_submission(data, seed):
    """Random note sentences, cut to 75 words, and marked so that no two answers are the same."""
    generator, entries = random.Random(seed), []
    for case in data:
        words = " ".join(sentence.text for sentence in generator.sample(case.sentences, 8)).split()
        entries.append({"case_id": case.id, "prediction": " ".join([f"{seed}-{case.id}", *words[:74]])})
    return entries


def official_recipe(entries, data, bert):
    """One pair at a time, each ROUGE through the bootstrap aggregator, and BERTScore in batches of 8."""
    predictions, references = [e["prediction"] for e in entries], [gold.answer for gold in data.gold.values()]
    rows = []
    for case, prediction, reference in zip(data, predictions, references, strict=True):
        aggregator = scoring.BootstrapAggregator()
        aggregator.add_scores(rouge_scorer.RougeScorer(ROUGE_KEYS).score(reference, prediction))
        row = {key: 100 * score.mid.fmeasure for key, score in aggregator.aggregate().items()}
        row["bleu"] = sacrebleu.corpus_bleu([prediction], [[reference]], smooth_method="none").score
        rows.append(row | {"sari": sari(case.narrative, prediction, reference)})
    f1 = bert.score(predictions, references, batch_size=8)[2]
    return {key: fmean(row[key] for row in rows) for key in rows[0]} | {"bertscore": 100 * f1.mean().item()}


def four_metrics(data, submissions, bert):
    theirs, expected = timed(lambda: [official_recipe(entries, data, bert) for entries in submissions])
    ours, scores = timed(lambda: archehr.score("answer", submissions, data))
    gap = max(abs(got[key] - value) for got, want in zip(scores, expected, strict=True) for key, value in want.items())
    report(f"{len(submissions)} submission(s): the official recipe", theirs)
    report(
        f"{len(submissions)} submission(s): archehr",
        ours,
        f"{theirs / ours:.1f} times as fast; values within {gap:.0e}",
    )


def align_score(data, entries, folder):
    install_nltk_data(folder / "nltk")
    original = Original()
    checkpoint = original.save(folder / "AlignScore-base.ckpt")
    pairs = [(entry["prediction"], data.gold[entry["case_id"]].answer) for entry in entries[:ALIGNSCORE_CASES]]
    alignscore(["Load."], ["Load."], checkpoint)
    theirs, expected = timed(lambda: [original.score(*pair) for pair in pairs])
    ours, values = timed(lambda: alignscore(*zip(*pairs, strict=True), checkpoint))
    gap = max(abs(got - want) for got, want in zip(values, expected, strict=True))
    report(f"AlignScore, {len(pairs)} answers: padded, as the original runs", theirs)
    report(
        f"AlignScore, {len(pairs)} answers: archehr",
        ours,
        f"{theirs / ours:.1f} times as fast; values within {gap:.0e}",
    )


def whole_commands(data, answers, folder):
    links = [{"answer_id": "1", "evidence_id": ["2"]}]
    others = {"evidence": ["2", "3"], "align": links}
    submissions = {task: [{"case_id": case.id, "prediction": value} for case in data] for task, value in others.items()}
    for task, entries in ({"answer": answers} | submissions).items():
        (folder / "submission.json").write_text(json.dumps(entries))
        seconds, result = timed(lambda task=task: command("archehr", "score", task, folder, "--data", data.source))
        assert result.returncode == 0, result.stderr
        report(f"the whole command: {'rescoring an unchanged answer' if task == 'answer' else task}", seconds)


def main():
    with scratch() as folder:
        data = archehr.load(many_cases(folder / "data", 167))
        submissions = [made_up_submission(data, seed) for seed in range(11)]
        bert = BERTScorer("distilbert-base-uncased", 4, lang="en", rescale_with_baseline=True)
        bertscore(["Load."], ["Load."])
        four_metrics(data, submissions[:1], bert)
        four_metrics(data, submissions[1:], bert)
        align_score(data, submissions[0], folder)
        whole_commands(data, submissions[0], folder)
