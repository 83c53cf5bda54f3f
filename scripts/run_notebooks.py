"""Run notebooks with papermill and show their progress: the five `tasks` on the sample, or the `tables`."""

import sys
from pathlib import Path

import papermill

import archehr
from archehr.runs.plans import plan_run

TASK_NOTEBOOKS = ("01_interpret", "02_evidence", "03_answer", "04_align", "05_cited")


def execute(name: str, **parameters: str) -> None:
    print(f"Running nbs/{name}.ipynb", file=sys.stderr)
    Path("outputs").mkdir(exist_ok=True)
    streams = {"progress_bar": False, "stdout_file": sys.stdout, "stderr_file": sys.stderr}
    papermill.execute_notebook(f"nbs/{name}.ipynb", f"outputs/{name}.ipynb", parameters, **streams)


def headline(name: str) -> str:
    task = name.partition("_")[2]
    out = str(plan_run(task, data=None, method=None, model=None, pool=None).default_folder())
    execute(name, out=out)
    scores = archehr.open_run(out).scores
    assert scores is not None
    return f"{task:<10} {scores[scores.headline]:5.1f}  {scores.headline}"


def tasks() -> None:
    lines = [headline(name) for name in TASK_NOTEBOOKS]
    print("\nThe `local` methods on the sample's 20 test cases (invented and model-labelled):", *lines, sep="\n")
    print("The submissions are in outputs/runs/, and the executed notebooks in outputs/.")


if __name__ == "__main__":
    tasks() if sys.argv[1] == "tasks" else execute("08_tables")
