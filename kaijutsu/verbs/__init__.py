"""The `kj` tree. A module is imported only when one of its verbs is named."""

from pathlib import Path

from kaijutsu.verbs.nouns import nouns_in

_WORKFLOWS = Path(__file__).parent.with_name("workflows") / "__init__.py"

NOUNS = nouns_in("kaijutsu.workflows", str(_WORKFLOWS), nouns_in(__name__, __file__))

# Verbs that use no kernel. In a model's shell they run in the command's own process, and never in the worker. So the
# sandbox confines them, and the gate judges them as it would any other program.
PROGRAMS = ("explain",)
