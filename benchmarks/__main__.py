"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all of them."""

import sys
from importlib import import_module

from archehr.models.hardware import precision
from benchmarks.common import processor

EVERY = (
    "scoring",
    "sweeps",
    "generation",
    "release",
    "precision",
    "interfaces",
    "reading",
    "records",
    "drafts",
    "checks",
    "local",
    "ensembles",
    "finetuning",
)

print(f"{processor()}. Models run in {precision()}.")
for name in sys.argv[1:] or EVERY:
    module = import_module(f"benchmarks.{name}")
    print(module.__doc__, flush=True)
    module.main()
