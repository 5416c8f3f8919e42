import asyncio
import re
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from msgspec import Struct

from kaijutsu.cli import launch
from kaijutsu.cluster import binaries, control, llama
from kaijutsu.cluster.home import Home, expanded, last_lines
from kaijutsu.cluster.llama import LocalModel
from kaijutsu.kernel import backends, casts
from kaijutsu.kernel.database import Database
from kaijutsu.types.errors import KjError, Unreachable, UsageError
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Arg, Effect, Side, verb

# The smallest open model that calls tools dependably, under the Apache licence. It fits a machine with 8 GB.
DEFAULT = "unsloth/Qwen3.5-4B-GGUF"
BACKEND = "local"
_LONGEST_REPLY = 8192


class Serving(Struct, frozen=True):
    model: str | None
    url: str | None = None
    key_file: str | None = None
    context_window: int | None = None
    calls_tools: bool = False
    sees_images: bool = False
    is_default: bool = False


def _show(serving: Serving) -> str:
    if serving.model is None:
        return "no local model runs now"
    lines = [f"{serving.model} is ready, with a window of {serving.context_window:,} tokens"]
    if not serving.calls_tools:
        lines.append("its chat template has no tools, so it can talk but is unlikely to work as a coder")
    if serving.is_default:
        return "\n".join([*lines, 'it is the default model; try: kj run "what is in this folder?"'])
    return "\n".join([*lines, f"use it with --model {serving.model}, or `kj backend default {serving.model}`"])


@verb("backend local", Effect.WRITE, side=Side.CALLER, show=_show)
async def local(
    caller: Caller,
    source: Annotated[
        str | None, Arg(f"OWNER/REPOSITORY[:QUANTISATION] or a file; {DEFAULT} unless given", "HUB_REPO|FILE.gguf")
    ] = None,
    *,
    window: Annotated[int, Arg("the most tokens that it holds", "N", least=1000, most=10_000_000)] = 32768,
    stop: Annotated[bool, Arg("stop serving it, now and after `kj up`")] = False,
) -> Serving:
    """Run a model on this machine, with no key.

    It installs llama.cpp from conda-forge, downloads the model, and says how big each is first. The kernel then
    keeps it running as the backend `local`, which becomes the default if there is none.
    """
    home = caller.home
    if stop:
        if source:
            raise UsageError("--stop takes no model", "give one or the other")
        llama.choose(home, None)
        # It stays the default, or a key in the environment would send its contexts off this machine unasked.
        with suppress(Unreachable):
            if (default := await backends.default_model(await caller.db()) or "").startswith(f"{BACKEND}/"):
                caller.notify(f"{default} is still the default; `kj backend default MODEL` chooses another.")
        return Serving(None)
    weights, projector = _find(caller, source or DEFAULT)
    program = await binaries.llama_server()
    await launch.bring_up(caller)

    before = llama.chosen(home)
    name = re.sub(r"[^\w.-]+", "-", re.sub(r"(-\d{5}-of-\d{5})?\.gguf$", "", weights.name), flags=re.ASCII).lower()
    model = LocalModel(
        str(program), name[:100], str(weights), str(projector) if projector else None, window, _free_port()
    )
    db = await caller.db()
    try:
        facts = await _start(home, model)
        return await db.atomically(lambda db: _register(db, home, model, facts))
    except BaseException:
        # The backend still names the port of the model that ran before.
        llama.choose(home, before)
        raise


async def _register(db: Database, home: Home, model: LocalModel, facts: dict[str, Any]) -> Serving:
    reference = f"{BACKEND}/{model.name}"
    held = min(model.window, facts["default_generation_settings"]["n_ctx"])
    key_file, sees_images = str(llama.key_path(home)), bool(facts.get("modalities", {}).get("vision"))
    was_default = (await backends.default_model(db) or f"{BACKEND}/").startswith(f"{BACKEND}/")
    longest = min(_LONGEST_REPLY, held // 4)
    await backends.store(db, BACKEND, "openai", base_url=model.url, api_key_file=key_file, max_tokens=longest)
    await casts.set_model(db, reference, max(held, 1000), None, 0, 0, sees_images=sees_images)
    if was_default:
        await backends.set_default(db, reference)
    calls_tools = bool(facts.get("chat_template_caps", {}).get("supports_tools"))
    return Serving(reference, model.url, key_file, held, calls_tools, sees_images, was_default)


def _find(caller: Caller, source: str) -> tuple[Path, Path | None]:
    path = expanded(source)
    if not path.is_file():
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*(?<!\.gguf)(:[\w./-]+)?", source, re.ASCII):
            raise KjError(
                f"{source} is neither a file nor a hub repository", f"give FILE.gguf, or a name like {DEFAULT}"
            )
        from kaijutsu.cluster import hub

        return hub.fetch(source, caller.notify)
    try:
        with path.open("rb") as file:
            is_gguf = file.read(4) == b"GGUF"
    except OSError as error:
        raise KjError(f"cannot read {source}: {error.strerror}", "give a file that you can read") from error
    if not is_gguf:
        raise KjError(f"{source} is not a GGUF file", "llama.cpp runs only that format; look for a GGUF of the model")
    return path.absolute(), None


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


async def _start(home: Home, model: LocalModel) -> dict[str, Any]:
    """What the server says of itself once it is ready."""
    import httpx2

    key = llama.key_path(home)
    key.parent.mkdir(mode=0o700, exist_ok=True)
    if not key.exists():
        key.write_text(secrets.token_urlsafe(32))
    log = llama.log_path(home)
    log.unlink(missing_ok=True)
    llama.choose(home, model)
    async with httpx2.AsyncClient(headers={"authorization": f"Bearer {key.read_text()}"}, trust_env=False) as client:
        while control.supervisor_pid(home) and not (log.exists() and llama.EXITED in last_lines(log, 1)):
            try:
                if (answer := await client.get(f"{model.url}/props")).is_success:
                    return dict(answer.json())
            except httpx2.TransportError:
                pass
            await asyncio.sleep(0.1)
    said = last_lines(log, 6) if log.exists() else "the kernel was stopped"
    raise KjError(f"llama.cpp could not serve {model.name}:\n{said}", "try a smaller model, or a smaller --window")
