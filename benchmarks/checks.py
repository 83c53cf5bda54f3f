"""How many wrong sentences the check marks, and how many true ones, beside a check of word overlap."""

import json
from pathlib import Path

from scipy.stats import binomtest

from archehr.drafting.checking import check_claim
from archehr.text.assertions import stems
from benchmarks.common import public, public_path

OURS = Path(__file__).with_name("paraphrases")
LEAST_OVERLAP = 0.5


def pairs(file, field):
    rows = map(json.loads, file.read_text("utf-8").splitlines())
    return [(row[field], row["source"]) for row in rows]


def reference_sentences():
    data = public("clinical/test")
    for case in data:
        for claim in case.answer_sentences:
            if sources := [each.text for each in case.sentences if (claim.id, each.id) in data.gold[case.id].links]:
                yield claim.text, " ".join(sources)


def lacks_overlap(claim, source):
    said = set(stems(claim))
    return len(said.intersection(stems(source))) < LEAST_OVERLAP * len(said)


def share(check, claims):
    result = binomtest(sum(bool(check(*pair)) for pair in claims), len(claims))
    low, high = result.proportion_ci(method="wilson")
    return f"{result.statistic:.0%} ({low:.0%} to {high:.0%})"


def main():
    files = {"held-out paraphrases": OURS / "test.jsonl", "dev paraphrases": public_path("paraphrases/dev.jsonl")}
    sets = {f"{name}, {field}": pairs(file, field) for name, file in files.items() for field in ("false", "true")}
    true = sets["held-out paraphrases, true"]
    sets["held-out paraphrases, with another's source"] = [
        (claim, true[at - len(true) // 2][1]) for at, (claim, _) in enumerate(true)
    ]
    sets["MEDEC's errors"] = pairs(public_path("errors/dev.jsonl"), "claim")
    sets["the sample's reference answers"] = list(reference_sentences())
    for name, claims in sets.items():
        marked, baseline = share(check_claim, claims), share(lacks_overlap, claims)
        print(f"  {name}, {len(claims)}: marked {marked}; by overlap {baseline}", flush=True)
