"""A server's resources, as one more of its tools, so that loadouts and the gate hold for them too."""

import json
from typing import Any

from mcp import Client, types
from mcp.shared.exceptions import MCPError

from kaijutsu.tools.broker.listing import model_name, pages
from kaijutsu.types.servers import ListedTool
from kaijutsu.types.text import one_line

# The tool's own name, which is the protocol's for the request. The protocol keeps slashes out of the names of tools.
TOOL = "resources/read"

_DESCRIPTION = "Read one of this server's resources. With no uri, list them."
_SCHEMA = {"type": "object", "properties": {"uri": {"type": "string"}}}


async def offer(client: Client, server: str, tools: list[ListedTool]) -> list[ListedTool]:
    """Many servers claim resources and have none, and those cost a request nothing."""
    first = await client.list_resources()
    if not (first.resources or first.next_cursor or await _templates(client)):
        return []
    name = model_name(server, "read_resource")
    if any(tool.name == name for tool in tools):
        name = model_name(server, TOOL)
    definition = json.dumps({"name": name, "description": _DESCRIPTION, "schema": _SCHEMA}, separators=(",", ":"))
    return [ListedTool(name, TOOL, "read", definition, is_portable=True)]


async def read(client: Client, arguments: dict[str, Any]) -> types.CallToolResult:
    if uri := arguments.get("uri"):
        contents = (await client.read_resource(uri)).contents
        return types.CallToolResult(content=[types.EmbeddedResource(type="resource", resource=c) for c in contents])
    listed = await pages(client.list_resources, "resources")
    lines = [_line(each.uri, each) for page in listed for each in page.resources]
    if templates := await _templates(client):
        lines += ["Fill in the braces of these:", *(_line(each.uri_template, each) for each in templates)]
    return types.CallToolResult(content=[types.TextContent(type="text", text="\n".join(lines) or "It lists none.")])


async def _templates(client: Client) -> list[types.ResourceTemplate]:
    try:
        listed = await pages(client.list_resource_templates, "resource templates")
    except MCPError as error:
        # No capability says whether a server has any.
        if error.code != types.METHOD_NOT_FOUND:
            raise
        return []
    return [template for page in listed for template in page.resource_templates]


def _line(uri: str, resource: types.Resource | types.ResourceTemplate) -> str:
    about = ": ".join(filter(None, [resource.title or resource.name, resource.description]))
    return f"{uri}  {one_line(about, 200)}"
