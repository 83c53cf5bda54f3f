"""Supply the requirements and extras from settings.ini, and ship that file for its defaults."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

SETTINGS = Path(__file__).with_name("settings.ini")


class BuildWithSettings(build_py):
    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            self.copy_file(str(SETTINGS), str(Path(self.build_lib, "archehr", SETTINGS.name)))


settings = ConfigParser(interpolation=None)
settings.read(SETTINGS, encoding="utf-8")
setup(
    install_requires=settings["package"]["requirements"].split(),
    extras_require={name: lines.split() for name, lines in settings["extras"].items()},
    cmdclass={"build_py": BuildWithSettings},
)
