"""`local` and SFT beside release 0.3.0, which ran in float32 on torch's default kernels. Nothing is cached."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from resource import RUSAGE_SELF, getrusage

import archehr
from archehr.data import KEY_NAME
from archehr.trials import SMALL_MODEL
from benchmarks.common import report, scratch, timed
from tests.support.command import ROOT
from tests.support.data import copy_split

RELEASE = "ef21c24"
TASKS = ("interpret", "evidence", "answer", "align", "cited")
STEPS = 6


def local(task):
    """The fit and the 20 test cases, with no scoring."""
    with scratch() as folder:
        data = copy_split(folder / "data", "test")
        if task != "align":  # whose key holds its inputs, and whose scoring takes no time
            (data / KEY_NAME).unlink()
        return timed(lambda: archehr.run(task, data, out=folder / "run"))[0]


def sft_step():
    """A step of the `sft` recipe for questions, leaving out the first."""
    from archehr.training.trainer import _Steps

    ends = []
    _Steps.on_step_end = lambda *_, **__: ends.append(time.perf_counter())
    with scratch() as folder:
        archehr.finetune("interpret", SMALL_MODEL, out=folder / "adapter", options=f"max_steps={STEPS} checkpoints=1")
    return (ends[-1] - ends[0]) / (STEPS - 1)


def measure():
    import sentence_transformers  # noqa: F401  Both releases are timed without their imports

    times = {f"local, {task}": local(task) for task in TASKS}
    peak_gb = getrusage(RUSAGE_SELF).ru_maxrss / 2**20
    return times | {"SFT, one step": sft_step()}, peak_gb


def measured_in(checkout):
    paths = os.pathsep.join(map(str, [checkout, ROOT]))
    command = [sys.executable, "-P", "-m", "benchmarks.release"]
    output = subprocess.run(command, env=os.environ | {"PYTHONPATH": paths}, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(output.splitlines()[-1])


def main():
    with scratch() as folder:
        files = subprocess.check_output(["git", "archive", RELEASE, "archehr", "settings.ini"], cwd=ROOT)
        subprocess.run(["tar", "--extract"], input=files, cwd=folder, check=True)
        (ours, our_peak), (theirs, their_peak) = measured_in(ROOT), measured_in(Path(folder))
    for work, seconds in ours.items():
        report(work, seconds, f"{theirs[work] / seconds:.1f} times as fast as {theirs[work]:.1f} s")
    print(f"  Peak memory, for all five tasks in one process: {our_peak:.1f} GB, against {their_peak:.1f} GB")


if __name__ == "__main__":
    print(json.dumps(measure()))
