"""Timing, a fresh cache, and one line for each result."""

import os
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import archehr
from archehr.data import SAMPLE


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@contextmanager
def scratch():
    """An empty folder, and an empty cache inside it."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, ARCHEHR_CACHE=f"{folder}/cache"):
        yield Path(folder)


def report(what, seconds, remark=""):
    print(f"  {what:<66} {seconds:8.2f} s  {remark}", flush=True)


def public(split):
    """A split of the public benchmarks, which aren't bundled. `clinical` is the sample."""
    folder, _, part = split.partition("/")
    return archehr.load(
        SAMPLE / part if folder == "clinical" else Path(os.environ.get("DATA", "../shared/data"), split)
    )


def against(name, run, **baselines):
    """A run's score, and its paired difference from each baseline."""
    scores = run.scores
    low, high = scores.intervals()[scores.headline]
    print(f"  {name}: {scores[scores.headline]:.1f} ({low:.1f} to {high:.1f})", flush=True)
    for label, baseline in baselines.items():
        row = archehr.compare([baseline, run]).iloc[0]
        interval = f"{row['difference']:+.1f} ({row['low']:+.1f} to {row['high']:+.1f})"
        print(f"    {label}: {row['baseline_score']:.1f}, {interval}", flush=True)
