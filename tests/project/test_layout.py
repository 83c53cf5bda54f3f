import json

import pytest

from tests.support.command import ROOT

LIBRARY = ROOT / "nbs/lib"
PACKAGES = sorted(index.parent for index in LIBRARY.glob("*/00_index.ipynb"))
MOST_AT_TOP, MOST_IN_A_PACKAGE, LONG_CELL_LINES, MOST_LONG_SHARE = 12, 20, 30, 0.05


def chapters(folder):
    return sorted(each for each in folder.glob("[0-9][0-9]_*.ipynb") if each.name != "00_index.ipynb")


def test_every_package_has_an_opening_page_and_few_modules_lie_at_the_top():
    exported = {file.parent.name for file in (ROOT / "archehr").glob("*/__init__.py")}
    assert exported == {package.name for package in PACKAGES}
    assert len(chapters(LIBRARY)) <= MOST_AT_TOP


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_a_package_is_small_and_lists_its_chapters(package):
    index = (package / "00_index.ipynb").read_text("utf-8")
    assert len(chapters(package)) <= MOST_IN_A_PACKAGE
    assert [chapter.name for chapter in chapters(package) if f"]({chapter.name})" not in index] == []
    assert f"lib/{package.name}/*.ipynb" in (ROOT / "nbs/_quarto.yml").read_text("utf-8")


def test_few_exported_cells_are_long():
    notebooks = [chapter for folder in (LIBRARY, *PACKAGES) for chapter in chapters(folder)]
    sources = [cell["source"] for notebook in notebooks for cell in json.loads(notebook.read_text("utf-8"))["cells"]]
    lengths = [len(source) - 1 for source in sources if source[:1] == ["#| export\n"]]
    assert sum(length > LONG_CELL_LINES for length in lengths) <= MOST_LONG_SHARE * len(lengths)
