from collections.abc import Iterable

import msgspec

from kaijutsu.kernel.database import Database
from kaijutsu.types.servers import (
    ListedTool,
    PromptReply,
    PromptRequest,
    Server,
    ServerConfig,
    ServerPrompt,
    ServerTool,
)


async def every(db: Database) -> list[Server]:
    return await db.rows(Server, "select * from kj.servers order by name")


async def restart(db: Database, name: str) -> Server:
    return await db.row(Server, "select * from kj.restart_server($1)", name)


async def tool(db: Database, name: str) -> ServerTool | None:
    return next(iter(await db.rows(ServerTool, "select * from kj.server_tools where name = $1", name)), None)


async def find_tools(db: Database, query: str, context: str | None) -> list[ServerTool]:
    return await db.rows(ServerTool, "select * from kj.find_tools($1, $2)", query, context)


async def register(db: Database, configured: Iterable[ServerConfig], is_news: bool) -> None:
    described = [
        {"name": c.name, "transport": c.launch.transport, "digest": c.digest, "disabled": c.disabled}
        for c in configured
    ]
    await db.values("select kj_worker.register_servers($1, $2)", described, is_news)


async def report(
    db: Database,
    server: ServerConfig,
    error: str | None,
    tools: list[ListedTool] | None,
    prompts: list[ServerPrompt] | None = None,
    is_legacy: bool | None = None,
    restarts: int | None = None,
) -> None:
    sql = "select kj_worker.report_server($1, $2, $3, $4, $5, $6, $7)"
    await db.values(sql, server.name, server.digest, error, tools, prompts, is_legacy, restarts)


async def prompts(db: Database) -> list[ServerPrompt]:
    return await db.rows(ServerPrompt, "select * from kj.server_prompts order by server, name")


async def request_prompt(db: Database, prompt: ServerPrompt, arguments: dict[str, str], folder: str | None) -> str:
    sql = "select kj.request_prompt($1, $2, $3, $4)::text"
    return await db.value(str, sql, prompt.server, prompt.name, arguments, folder)


async def collect_prompt(db: Database, request: str, give_up: bool) -> PromptReply | None:
    [reply] = await db.values("select kj.collect_prompt($1, $2)", request, give_up)
    return None if reply is None else msgspec.convert(reply, PromptReply)


async def claim_prompts(db: Database, servers: list[str]) -> list[PromptRequest]:
    return await db.rows(PromptRequest, "select * from kj_worker.claim_prompts($1)", servers)


async def give_prompt(db: Database, request: str, reply: PromptReply) -> None:
    await db.values("select kj_worker.give_prompt($1, $2)", request, reply)
