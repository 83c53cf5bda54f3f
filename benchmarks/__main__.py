"""`python -m benchmarks [NAME...]` runs the named benchmarks, or all of them."""

import sys
from importlib import import_module

for name in sys.argv[1:] or ("scoring", "sweeps", "generation"):
    module = import_module(f"benchmarks.{name}")
    print(module.__doc__, flush=True)
    module.main()
