"""The installed commands, in processes of their own."""

import subprocess
import sys
import time
from pathlib import Path

ROOT, BIN = Path(__file__).parents[2], Path(sys.executable).parent


def command(program, *arguments, **options):
    return subprocess.run([BIN / program, *map(str, arguments)], capture_output=True, text=True, **options)


def start(*arguments):
    return subprocess.Popen([BIN / "archehr", *map(str, arguments)], stdout=subprocess.DEVNULL)


def wait_until(condition, seconds=60):
    for _ in range(50 * seconds):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError(f"still waiting after {seconds} s")


def imports_of(code):
    """The top-level modules that `code` imports, in a new process."""
    result = command("python", "-c", f"{code}\nimport sys; print('\\n', *sys.modules)")
    assert result.returncode == 0, result.stderr
    return set(result.stdout.splitlines()[-1].split())
