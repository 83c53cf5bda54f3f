"""`stacked` against its members and their majority, and `consensus` against `rag_few_shot`, on SmolLM2-135M."""

import archehr
from archehr.catalog.align import Closest
from archehr.combinators import Several, Vote
from archehr.models.encoders import MINILM
from archehr.similarity import Dense, TfIdf
from archehr.trials import SMALL_MODEL
from benchmarks.common import against, public

MEMBERS = {
    "evidence": {name: archehr.method("evidence", name) for name in ("essential", "sbert", "bm25")},
    "align": {"joint": archehr.method("align", "joint"), "MiniLM": Closest(Dense()), "TF-IDF": Closest(TfIdf())},
}


def stacking():
    for task, members in MEMBERS.items():
        methods = tuple(members.values())
        others = {**members, "majority": Vote(Several(methods)), "local": archehr.method(task, "local")}
        runs = {name: archehr.run(task, None, each, SMALL_MODEL * each.uses_model) for name, each in others.items()}
        against(
            f"stacked, {task}", archehr.run(task, None, "stacked", SMALL_MODEL, options={"members": methods}), **runs
        )


def agreeing():
    # One exemplar for answers, and MiniLM to find it, keep this to minutes on a CPU.
    for task, split, exemplars in (
        ("interpret", "questions/dev", 4),
        ("answer", "clinical/test", 1),
    ):
        consensus, baseline = (
            archehr.run(task, public(split), name, SMALL_MODEL, options={"k": exemplars, "encoder": MINILM})
            for name in ("consensus", "rag_few_shot")
        )
        against(f"consensus, {task}, {split}", consensus, rag_few_shot=baseline)


def main():
    stacking()
    agreeing()
