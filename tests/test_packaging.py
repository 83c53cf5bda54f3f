import os
import shutil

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
    assert not imports_of("import archehr, archehr.cli") & {"numpy", "pandas", "torch", "archehr.runner"}
