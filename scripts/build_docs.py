"""Build the site in _docs/: run a copy of the notebooks on the sample, then render it with nbdev and Quarto."""

import ast
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from scripts.check_links import dead_links
from scripts.strip_notebooks import stripped

ROOT = Path(__file__).resolve().parents[1]
# Shown and not run, since they take long. The library has short runs of the first two, and the tables are committed.
NOT_RUN = {"06_optimize.ipynb", "07_finetune.ipynb", "08_tables.ipynb"}
EXPORT = "#| export\n"


def isolate(work: Path) -> None:
    """Leave out the user's settings, cache and runs, and allow no data but the sample."""
    for name in [name for name in os.environ if name.startswith("ARCHEHR_")]:
        del os.environ[name]
    (work / "no-settings.ini").touch()
    os.environ["ARCHEHR_SETTINGS"] = str(work / "no-settings.ini")
    os.environ["ARCHEHR_CACHE"] = str(ROOT / ".tools" / "docs-cache")
    (scratch := work / "scratch").mkdir()  # where the chapters' temporary folders go
    os.environ["ARCHEHR_SAMPLE_ONLY"] = os.environ["TMPDIR"] = tempfile.tempdir = str(scratch)


def anchors(source: str) -> str:
    """Targets for what a cell defines. nbdev links every mention of those names to them."""
    names = []
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            members = node.body if isinstance(node, ast.ClassDef) else []
            names += [node.name, *(f"{node.name}.{each.name}" for each in members if isinstance(each, ast.FunctionDef))]
    return "".join(f'<span id="{name.lower()}"></span>' for name in names)


def for_readers(notebook: str) -> str:
    """Without progress bars, and with each exported cell in full, where nbdev would show only its signatures."""
    content, cells = json.loads(notebook), []
    for cell in content["cells"]:
        source = "".join(cell["source"])
        if cell["cell_type"] == "code":
            cell["outputs"] = [output for output in cell["outputs"] if output.get("name") != "stderr"]
        if source.startswith(EXPORT):
            cell["source"] = source.removeprefix(EXPORT)
            targets = {
                "cell_type": "markdown",
                "id": f"{cell['id']}-targets",
                "metadata": {},
                "source": anchors(source),
            }
            cells += [targets] if targets["source"] else []
        cells.append(cell)
    return json.dumps(content | {"cells": cells})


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
            # In the checkout the manual and the figures lie beside nbs/, and on the site within it.
            target.write_text(re.sub(r"\.\./(?=docs/|figures/)", "", stripped(source.read_bytes()).decode()), "utf-8")
        elif is_page and source.suffix == ".md":
            target.write_text(as_page(source, name.startswith("outputs")), "utf-8")
        else:
            shutil.copy(source, target)


def execute(work: Path) -> None:
    from nbdev.test import test_nb

    skipped = {work / "nbs" / name for name in NOT_RUN}  # two chapters of the library have the same names
    for notebook in sorted(set((work / "nbs").rglob("*.ipynb")) - skipped):
        print(f"Running {notebook.name}", flush=True)
        passed, _ = test_nb(notebook, save=True)
        if not passed:
            sys.exit(f"{notebook.name} failed, so the site was not built.")
        text = for_readers(notebook.read_text("utf-8"))
        notebook.write_text(text.replace(f"{work}/", "").replace(f"{ROOT}/", ""), "utf-8")


def main() -> None:
    if not shutil.which("quarto"):  # nbdev would try to install it with sudo
        sys.exit("Quarto is not on the PATH. `make docs` installs it.")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder).resolve()
        isolate(work)
        copy_sources(work)
        execute(work)
        subprocess.run([Path(sys.executable).with_name("nbdev-docs")], cwd=work, check=True)
        shutil.rmtree(ROOT / "_docs", ignore_errors=True)
        shutil.move(work / "_docs", ROOT / "_docs")
    if dead := dead_links(ROOT / "_docs"):
        sys.exit("\n".join(["The site in _docs/ has dead links:", *dead]))
    print("The site is in _docs/.")


if __name__ == "__main__":
    main()
