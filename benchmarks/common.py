"""Timing, a fresh cache, and one line for each result."""

import os
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import archehr
from archehr.data import SAMPLE
from tests.support.command import ROOT


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@contextmanager
def scratch():
    """An empty folder, with an empty cache and the default place for runs inside it."""
    with TemporaryDirectory() as folder:
        places = {"ARCHEHR_CACHE": f"{folder}/cache", "ARCHEHR_RUNS": f"{folder}/runs"}
        with patch.dict(os.environ, places):
            yield Path(folder)


def processor():
    """The processor's name, its cores, and those of its instructions that matter here."""
    facts = dict(map(str.strip, line.split(":", 1)) for line in Path("/proc/cpuinfo").read_text().splitlines() if line)
    flags = sorted({"avx2", "avx512f", "avx512_bf16", "avx512_vnni", "amx_bf16"} & set(facts.get("flags", "").split()))
    name = f"{facts.get('model name')} (family {facts.get('cpu family')}, model {facts.get('model')})"
    return f"{name}, {len(os.sched_getaffinity(0))} cores, with {', '.join(flags)}"


def make(*arguments):
    """What a make target prints."""
    command = ["make", "--silent", *arguments]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True, text=True).stdout


def report(what, seconds, remark=""):
    print(f"  {what:<66} {seconds:8.2f} s  {remark}", flush=True)


def public_path(name):
    return Path(os.environ.get("DATA", "../shared/data"), name)


def public(split):
    """A split of the public benchmarks, which aren't bundled. `clinical` is the sample."""
    folder, _, part = split.partition("/")
    return archehr.load(SAMPLE / part if folder == "clinical" else public_path(split))


def against(name, run, **baselines):
    """A run's score, and its paired difference from each baseline."""
    scores = run.scores
    low, high = scores.intervals()[scores.headline]
    print(f"  {name}: {scores[scores.headline]:.1f} ({low:.1f} to {high:.1f})", flush=True)
    for label, baseline in baselines.items():
        row = archehr.compare([baseline, run]).iloc[0]
        interval = f"{row['difference']:+.1f} ({row['low']:+.1f} to {row['high']:+.1f})"
        print(f"    {label}: {row['baseline_score']:.1f}, {interval}", flush=True)
