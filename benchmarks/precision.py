"""What bfloat16 costs `local` on each dev set, against float32."""

import os
from statistics import fmean
from unittest.mock import patch

import archehr
from benchmarks.common import public

DEV_SETS = {
    "interpret": ["clinical/dev", "questions/dev"],
    "evidence": ["clinical/dev", "consumer/dev"],
    "answer": ["clinical/dev", "consumer/dev"],
    "align": ["clinical/dev", "claims/dev"],
    "cited": ["clinical/dev"],
}


def score(task, split, dtype):
    with patch.dict(os.environ, ARCHEHR_DTYPE=dtype):
        scores = archehr.run(task, public(split)).scores
    return scores[scores.headline]


def main():
    gains = []
    for task, splits in DEV_SETS.items():
        for split in splits:
            exact, fast = score(task, split, "float32"), score(task, split, "bfloat16")
            gains.append(fast - exact)
            print(f"  {task}, {split}: {exact:.1f} in float32, {fast:.1f} in bfloat16, {gains[-1]:+.1f}", flush=True)
    print(f"  Mean {fmean(gains):+.2f}; worst {min(gains):+.2f}")
