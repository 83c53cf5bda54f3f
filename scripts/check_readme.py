"""Run every command that the README shows, as it is typed, with the sample standing in for the real data."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
# CI runs these itself, or a test does: the last two need a browser, and vLLM with a model that fits.
RUN_ELSEWHERE = ("make test", "make lab", "--model vllm:")


def readme_commands() -> list[str]:
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)
    return [line for block in blocks for line in block.splitlines() if not any(each in line for each in RUN_ELSEWHERE)]


def main() -> None:
    with TemporaryDirectory() as scratch:
        release = Path(scratch, "archehr-qa")
        for split, source in {"dev": "dev", "test": "test", "test-2026": "test"}.items():
            shutil.copytree(ROOT / "archehr/sample" / source, release / split)
        script = "\n".join(readme_commands()).replace("~/archehr-qa", str(release))
        script = script.replace(" submission.zip", f" {scratch}/run/submission.zip")
        first = f".venv/bin/archehr run answer --data {release}/dev --out {scratch}/run"
        environment = os.environ | {"ARCHEHR_CACHE": str(ROOT / ".tools" / "docs-cache")}
        result = subprocess.run(
            ["bash", "-exc", f"{first}\n{script}"], cwd=ROOT, env=environment, stderr=subprocess.PIPE, text=True
        )
    print(result.stderr, file=sys.stderr)
    if result.returncode or re.search(r"\wWarning: ", result.stderr):
        sys.exit("A command of the README failed, or printed a warning.")


if __name__ == "__main__":
    main()
