"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all of them."""

import sys
from importlib import import_module

EVERY = (
    "scoring",
    "sweeps",
    "generation",
    "interfaces",
    "reading",
    "records",
    "drafts",
    "local",
    "ensembles",
    "finetuning",
)

for name in sys.argv[1:] or EVERY:
    module = import_module(f"benchmarks.{name}")
    print(module.__doc__, flush=True)
    module.main()
