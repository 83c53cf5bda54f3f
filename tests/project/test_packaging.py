import os
import shutil
from importlib.metadata import metadata

import pytest

from tests.support.command import ROOT, command, imports_of


def test_a_wheel_built_from_the_sdist_runs_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "archehr", source / "archehr")
    for name in ("MANIFEST.in", "README.md", "pyproject.toml", "settings.ini", "setup.py"):
        shutil.copy(ROOT / name, source)
    built = command("python", "-m", "build", cwd=source)
    assert built.returncode == 0, built.stderr
    (wheel,) = source.glob("dist/*.whl")
    assert command("pip", "install", "--no-deps", "--target", site, wheel).returncode == 0
    assert "Requires-Dist: rouge-score" in next(site.glob("*.dist-info/METADATA")).read_text("utf-8")

    environment = os.environ | {"PYTHONPATH": str(site)}
    result = command("python", site / "bin/archehr", "run", "answer", "--cases", "21-22", cwd=tmp_path, env=environment)
    assert result.returncode == 0, result.stderr
    assert str(site / "archehr/sample") in result.stdout


def test_the_package_and_the_command_import_nothing_heavy():
    assert not imports_of("import archehr, archehr.cli") & {"numpy", "pandas", "torch", "archehr.runs.runner"}


EXTRAS = metadata("archehr").get_all("Provides-Extra")


@pytest.mark.parametrize(
    "asked",
    [*(f".[{extra}]" for extra in EXTRAS), *(f".[{','.join(EXTRAS)}]\nvllm=={end}" for end in ("0.32.0", "0.36.0"))],
)
def test_every_extra_resolves_alone_and_together(asked):
    """On Linux, where vLLM runs. Both ends of its range are tried."""
    platform = ["--python-platform", "x86_64-manylinux_2_31"]
    result = command("uv", "pip", "compile", "--quiet", *platform, "-", input=asked, cwd=ROOT)
    assert result.returncode == 0 and "transformers==" in result.stdout, result.stderr
