"""make bench, or python -m tests.bench NAME for one."""

import asyncio
import sys

from tests.bench import forks, gate

chosen = [module for module in (forks, gate) if sys.argv[1:] in ([], [module.__name__.rpartition(".")[2]])]
held = [asyncio.run(module.measure()) for module in chosen]
sys.exit(0 if held and all(held) else 1)
