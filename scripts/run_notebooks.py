"""Run notebooks with papermill and show their progress: the five `tasks` on the sample, or the `tables`."""

import sys
from pathlib import Path
from typing import Any

import papermill
from jupyter_client.manager import start_new_kernel
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

import archehr
from archehr.runs.plans import plan_run

TASK_NOTEBOOKS = ("01_interpret", "02_evidence", "03_answer", "04_align", "05_cited")


class SharedKernel(Engine):  # type: ignore[misc]
    """Runs each notebook in the kernel that it is given, so that torch is imported and each model loaded only once."""

    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, kernel: Any, **_: Any) -> None:
        manager, connection = kernel
        client = PapermillNotebookClient(nb_man, manager, stdout_file=sys.stdout, stderr_file=sys.stderr)
        client.kc = connection
        client.execute()


def execute(name: str, parameters: dict[str, str], kernel: Any) -> None:
    print(f"Running nbs/{name}.ipynb", file=sys.stderr)
    Path("outputs").mkdir(exist_ok=True)
    options = {"engine_name": "shared", "kernel": kernel, "progress_bar": False}
    papermill.execute_notebook(f"nbs/{name}.ipynb", f"outputs/{name}.ipynb", parameters, **options)


def headline(name: str, kernel: Any) -> str:
    task = name.partition("_")[2]
    out = str(plan_run(task, data=None, method=None, model=None, pool=None).default_folder())
    execute(name, {"out": out}, kernel)
    scores = archehr.open_run(out).scores
    assert scores is not None
    return f"{task:<10} {scores[scores.headline]:5.1f}  {scores.headline}"


def tasks(kernel: Any) -> None:
    lines = [headline(name, kernel) for name in TASK_NOTEBOOKS]
    print("\nThe `local` methods on the sample's 20 test cases (invented and model-labelled):", *lines, sep="\n")
    print("The submissions are in outputs/runs/, and the executed notebooks in outputs/.")


def main(which: str) -> None:
    papermill_engines.register("shared", SharedKernel)
    kernel = manager, connection = start_new_kernel(kernel_name="python3")
    try:
        tasks(kernel) if which == "tasks" else execute("08_tables", {}, kernel)
    finally:
        connection.stop_channels()
        manager.shutdown_kernel()


if __name__ == "__main__":
    main(sys.argv[1])
