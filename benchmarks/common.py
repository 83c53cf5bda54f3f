"""Timing, a fresh cache, and one line for each result."""

import os
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


@contextmanager
def scratch():
    """An empty folder, and an empty cache inside it."""
    with TemporaryDirectory() as folder, patch.dict(os.environ, ARCHEHR_CACHE=f"{folder}/cache"):
        yield Path(folder)


def report(what, seconds, remark=""):
    print(f"  {what:<66} {seconds:8.2f} s  {remark}", flush=True)
