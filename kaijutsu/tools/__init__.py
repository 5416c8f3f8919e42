"""What a model can call: one module for each tool."""

from kaijutsu.tools import shell
from kaijutsu.tools.tool import Tool

TOOLS: dict[str, Tool] = {tool.definition.name: tool for tool in (shell.TOOL,)}
