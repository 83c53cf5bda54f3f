"""Every task's `local` through Python, the command and papermill, on 20 and 1,670 cases.

The large split repeats the sample's test cases, and the models' outputs are cached first. So this times all that we add
to the models, which at about 2 s a case would take an hour for each cell.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import archehr
from benchmarks.common import report, timed
from tests.support.command import ROOT, command
from tests.support.data import many_cases

TASKS = ("interpret", "evidence", "answer", "align", "cited")


def succeeding(*arguments):
    result = command(*arguments)
    assert result.returncode == 0, result.stderr


def main():
    with TemporaryDirectory() as name:
        folder = Path(name)
        splits = {
            count: many_cases(folder / str(count), count, splits=["test"], distinct=False) for count in (20, 1670)
        }
        for number, task in enumerate(TASKS, 1):
            archehr.run(task, splits[20], out=folder / f"{task}-20")
            notebook = ROOT / f"nbs/0{number}_{task}.ipynb"
            for count, data in splits.items():
                out = folder / f"{task}-{count}"
                ways = {
                    "Python": (archehr.run, task, data, None, None, None, out),
                    "command": (succeeding, "archehr", "run", task, "--data", data, "--out", out),
                    "papermill": (
                        succeeding,
                        "papermill",
                        notebook,
                        folder / "done.ipynb",
                        "-r",
                        "data",
                        data,
                        "-r",
                        "out",
                        out,
                    ),
                }
                for way, call in ways.items():
                    report(f"{task}, {count} cases, {way}", timed(partial(*call))[0])
