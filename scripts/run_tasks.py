"""Run the five task notebooks on the sample with papermill, and print each one's headline score."""

import sys
from pathlib import Path

import papermill

import archehr

NOTEBOOKS = ("01_interpret", "02_evidence", "03_answer", "04_align", "05_cited")


def run_notebook(name: str) -> str:
    task = name.partition("_")[2]
    out = Path("outputs", "runs", f"sample-{task}")
    print(f"Running nbs/{name}.ipynb", file=sys.stderr)
    papermill.execute_notebook(
        f"nbs/{name}.ipynb", f"outputs/{name}.ipynb", {"out": str(out)}, progress_bar=False, stderr_file=sys.stderr
    )
    scores = archehr.open_run(out).scores
    assert scores is not None
    return f"{task:<10} {scores[scores.headline]:5.1f}  {scores.headline}"


if __name__ == "__main__":
    Path("outputs").mkdir(exist_ok=True)
    lines = [run_notebook(name) for name in NOTEBOOKS]
    print("\nThe `local` methods on the sample's 20 test cases (invented and model-labelled):", *lines, sep="\n")
    print("The submissions are in outputs/runs/, and the executed notebooks in outputs/.")
