"""`local` against simple baselines, with and without what sentence length explains; and an ablation."""

from sklearn.calibration import calibration_curve

import archehr
from archehr.blocks import Function
from archehr.combinators import Narrow, Stage
from archehr.papers.measuring import opening_words
from archehr.trials import SMALL_MODEL
from benchmarks.common import against, public

LARGER_MODEL = "hf:HuggingFaceTB/SmolLM2-360M-Instruct"


def by_length(case, _):
    return {sentence.id for sentence in case.sentences if 9 <= len(sentence.text.split()) <= 22}


top_five = Narrow(Stage("evidence", archehr.method("evidence", "sbert").but(k=5)), Function(opening_words))
ROWS = [
    ("evidence", "clinical/test", by_length),
    ("evidence", "consumer/dev", "all"),
    ("align", "clinical/test", "closest"),
    ("align", "claims/dev", "closest"),
    ("answer", "clinical/test", top_five),
    ("answer", "consumer/dev", top_five),
]
ABLATIONS = {
    "evidence": ["without=states", "without=similarity,neighbours"],
    "align": ["without=attention", "without=states", "without=similarity,neighbours"],
    "answer": ["wording=false"],
}


def calibration(run, data):
    """The share that is right, among candidates of about the same probability."""
    chances, right = [], []
    for trace in run.traces():
        gold = data.gold[trace["case_id"]]
        labels = {f"A{a} {s}" for a, s in gold.links} if run.record["task"] == "align" else gold.labelled("essential")
        chances += trace["steps"]["probabilities"].values()
        right += [candidate in labels for candidate in trace["steps"]["probabilities"]]
    seen, said = calibration_curve(right, chances, n_bins=4)
    print("    said, and seen: " + ", ".join(f"{a:.2f} {b:.2f}" for a, b in zip(said, seen, strict=True)))


def selecting():
    for task, split, baseline in ROWS:
        data = public(split)
        run = archehr.run(task, data)
        changes = ["without=length", *["one_line=true"] * (task == "answer")]
        changes += ABLATIONS[task] if split == "clinical/test" else []
        others = {change: archehr.run(task, data, options=change) for change in changes}
        against(f"{task}, {split}", run, baseline=archehr.run(task, data, baseline), **others)
        if task != "answer":
            calibration(run, data)
    against("cited, clinical/test", archehr.run("cited"), anchored=archehr.run("cited", method="anchored"))


def interpreting():
    for split in ("questions/dev", "clinical/test"):
        data = public(split)
        run, baseline = (
            archehr.run("interpret", data),
            archehr.run("interpret", data, "few_shot", LARGER_MODEL, options="n=1"),
        )
        against(f"interpret, {split}", run, baseline=baseline)
        own = sum("own" in trace["steps"] for trace in run.traces())
        print(f"    the patient's own question stood in {own} of {len(data)}")


def choosing_the_model():
    data = public("clinical/dev")
    smaller = archehr.run("interpret", data, options={"model": SMALL_MODEL})
    against("interpret, clinical/dev", archehr.run("interpret", data), smaller_model=smaller)


def main():
    selecting()
    interpreting()
    choosing_the_model()
