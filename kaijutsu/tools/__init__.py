"""What a model can call. Any `Tool` at the top of a module here is built in."""

import importlib
import pkgutil

from kaijutsu.tools.tool import Tool

# The registry is made from the built-in tools, and those of `external` are offered only beside a server's.
_MODULES = [module.name for module in pkgutil.iter_modules(__path__) if module.name not in ("registry", "external")]

TOOLS: dict[str, Tool] = {
    found.definition.name: found
    for module in _MODULES
    for found in vars(importlib.import_module(f"{__name__}.{module}")).values()
    if isinstance(found, Tool)
}
