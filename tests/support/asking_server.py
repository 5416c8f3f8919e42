"""An MCP server on the SDK that we use, with prompts, resources, roots and questions. It speaks both eras."""

import json
from typing import Annotated, Literal

from mcp.server.mcpserver import Elicit, ElicitationResult, MCPServer, Resolve
from pydantic import BaseModel, Field

server = MCPServer("trips")


class Trip(BaseModel):
    city: Literal["Kyoto", "Oslo"]
    nights: int = Field(ge=1, description="How long you stay")


def where_to() -> Elicit[Trip]:
    return Elicit("Where to?", Trip)


@server.tool()
def book(trip: Annotated[ElicitationResult[Trip], Resolve(where_to)]) -> str:
    return json.dumps(trip.data.model_dump()) if trip.action == "accept" else trip.action


@server.prompt(description="Plan a trip")
def plan(city: str, wishes: str = "anything") -> str:
    if city == "Atlantis":
        raise ValueError("no such city")
    return f"Plan a trip to {city}, with {wishes}."


@server.resource("trips://home", description="Where we start")
def home() -> str:
    return "Bergen"


@server.resource("trips://weather/{city}")
def weather(city: str) -> str:
    return f"Rain in {city}"


if __name__ == "__main__":
    server.run()
