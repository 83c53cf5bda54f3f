"""On a GPU: every model gives what it gives on the CPU, and every task runs."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch

import archehr
from archehr.data.tasks import TASKS
from tests.support.tiny import SMOL

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

SIGNALS = """
import json
from concurrent.futures import ThreadPoolExecutor
from archehr.data import SAMPLE, load
from archehr.local.signals import link_signals
from archehr.models.encoders import cross_encode
from archehr.models.hardware import best_device

def signals(case):
    pairs = [(case.clinician_question, sentence.text) for sentence in case.sentences]
    return [each.ravel().tolist() for each in (*link_signals(case).values(), cross_encode(pairs))]

with ThreadPoolExecutor(4) as threads:
    print(json.dumps([best_device(), *threads.map(signals, list(load(SAMPLE / "test"))[:4])]))
"""


def signals_on(device, dtype, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("ARCHEHR_DTYPE", dtype)
        patch.setenv("ARCHEHR_CACHE", str(folder / device))
        if device == "cpu":
            patch.setenv("CUDA_VISIBLE_DEVICES", "")
        used, *cases = json.loads(subprocess.check_output([sys.executable, "-c", SIGNALS]))
    assert used == device
    return [np.array(group) for case in cases for group in case]


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-4), ("bfloat16", 0.05)])
def test_cases_that_are_batched_on_a_gpu_get_the_cpus_signals(dtype, tolerance, tmp_path, monkeypatch):
    expected = signals_on("cpu", "float32", tmp_path, monkeypatch)
    for got, wanted in zip(signals_on("cuda", dtype, tmp_path, monkeypatch), expected, strict=True):
        assert np.abs(got - wanted).mean() < tolerance


@pytest.mark.parametrize("task", TASKS)
def test_local_runs_in_half_precision(task, monkeypatch, tmp_path):
    monkeypatch.setenv("ARCHEHR_DTYPE", "bfloat16")
    run = archehr.run(task, out=tmp_path / "run")
    assert run.record["hardware"] == {"device": "cuda", "dtype": "bfloat16"}
    assert len(run.predictions) == 20 and not run.failures


def test_a_schema_holds_in_half_precision(monkeypatch, tmp_path):
    monkeypatch.setenv("ARCHEHR_DTYPE", "bfloat16")
    run = archehr.run("evidence", method="zero_shot", model=f"hf:{SMOL}", out=tmp_path / "run")
    assert len(run.predictions) == 20 and not run.failures
