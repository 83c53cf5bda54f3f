"""Build the site in _docs/: run a copy of the notebooks on the sample, then render it with nbdev and Quarto."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
# Shown and not run, since they take long. The library has short runs of the first two, and the tables are committed.
NOT_RUN = {"06_optimize.ipynb", "07_finetune.ipynb", "08_tables.ipynb"}


def isolate(work: Path) -> None:
    """Leave out the user's settings, cache and runs, and allow no data but the sample."""
    for name in [name for name in os.environ if name.startswith("ARCHEHR_")]:
        del os.environ[name]
    (work / "no-settings.ini").touch()
    os.environ["ARCHEHR_SETTINGS"] = str(work / "no-settings.ini")
    os.environ["ARCHEHR_CACHE"] = str(ROOT / ".tools" / "docs-cache")
    os.environ["ARCHEHR_SAMPLE_ONLY"] = "1"


def without_outputs(notebook: str, only_stderr: bool = False) -> str:
    content = json.loads(notebook)
    for cell in (cell for cell in content["cells"] if cell["cell_type"] == "code"):
        cell["outputs"] = [output for output in cell["outputs"] if only_stderr and output.get("name") != "stderr"]
    return json.dumps(content)


def as_page(source: Path, is_table: bool) -> str:
    """Quarto takes a page's title from its front matter. On the site, the notebooks are at the top."""
    heading, _, body = source.read_text("utf-8").replace("](../nbs/", "](../").partition("\n")
    front = {"title": heading.lstrip("# ")}
    if is_table:
        front = {"title": source.stem, "subtitle": front["title"], "body-classes": "results", "page-layout": "full"}
    return "\n".join(["---", *(f"{name}: {json.dumps(value)}" for name, value in front.items()), "---", body])


def copy_sources(work: Path) -> None:
    """Only files that git tracks, so never a user's own notebooks; and never a saved output."""
    wanted = ["archehr", "docs", "figures", "nbs", "outputs/tables/*.md", "pyproject.toml"]
    for name in subprocess.check_output(["git", "ls-files", *wanted], cwd=ROOT, text=True).splitlines():
        source, is_page = ROOT / name, name.startswith(("docs", "figures", "outputs"))
        target = work / "nbs" / name if is_page else work / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix == ".ipynb":
            target.write_text(without_outputs(source.read_text("utf-8")), "utf-8")
        elif is_page and source.suffix == ".md":
            target.write_text(as_page(source, name.startswith("outputs")), "utf-8")
        else:
            shutil.copy(source, target)


def execute(work: Path) -> None:
    from nbdev.test import test_nb

    for notebook in sorted(path for path in (work / "nbs").rglob("*.ipynb") if path.name not in NOT_RUN):
        print(f"Running {notebook.name}", flush=True)
        passed, _ = test_nb(notebook, save=True)
        if not passed:
            sys.exit(f"{notebook.name} failed, so the site was not built.")
        text = without_outputs(notebook.read_text("utf-8"), only_stderr=True)
        # nbdev would show an exported cell's signatures alone, but a method's definition is its explanation.
        text = text.replace('"#| export\\n", ', "")
        notebook.write_text(text.replace(f"{work}/nbs/", "").replace(f"{ROOT}/", ""), "utf-8")
    shutil.rmtree(work / "nbs" / "outputs" / "runs")


def main() -> None:
    if not shutil.which("quarto"):  # nbdev would try to install it with sudo
        sys.exit("Quarto is not on the PATH. `make docs` installs it.")
    with TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        isolate(work)
        copy_sources(work)
        execute(work)
        subprocess.run([Path(sys.executable).with_name("nbdev-docs")], cwd=work, check=True)
        shutil.rmtree(ROOT / "_docs", ignore_errors=True)
        shutil.move(work / "_docs", ROOT / "_docs")
    print("The site is in _docs/.")


if __name__ == "__main__":
    main()
