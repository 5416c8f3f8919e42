"""What a model can call."""

from kaijutsu.tools import edit, fetch, kj, read, search, shell, write
from kaijutsu.tools.tool import Tool

TOOLS: dict[str, Tool] = {
    tool.definition.name: tool
    for tool in (shell.TOOL, read.TOOL, write.TOOL, edit.TOOL, search.GLOB, search.GREP, kj.TOOL, fetch.TOOL)
}
