"""A kernel that is reached through its API."""

import asyncio
import hashlib
import ipaddress
import re
import socket
import ssl
import time
import uuid
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing, asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar
from urllib.parse import quote, urlencode, urlsplit

import httpx2
import msgspec

from kaijutsu.client.base import Client, Outage
from kaijutsu.kernel import objects
from kaijutsu.kernel.feed import PATIENCE_SECONDS
from kaijutsu.types.calls import Answer, Failure
from kaijutsu.types.errors import Code, Exit, KjError, Refusal, Unreachable
from kaijutsu.types.presence import Attachment, News, Snapshot
from kaijutsu.types.records import Change, StoredObject
from kaijutsu.types.text import storable
from kaijutsu.types.wire import HEARTBEAT_SECONDS, PROTOCOL, BlockPage, Changes, Command, Problem

T = TypeVar("T")

_CONNECT_SECONDS = 10
_SNAPSHOT_PAGE = 10_000
# Too many requests, and what a proxy says while the API is away or a wait outlasts it.
_PASSING = (429, 502, 503, 504)
# A machine that has been silent for 45 seconds has gone. Each system knows only some of these.
_PROBES = {"TCP_KEEPIDLE": 15, "TCP_KEEPALIVE": 15, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 6, "TCP_USER_TIMEOUT": 45_000}


class HttpClient(Client):
    def __init__(
        self,
        url: str,
        token: str,
        *,
        context: str | None = None,
        cwd: str | None = None,
        environment: Mapping[str, str] | None = None,
        notify: Callable[[str], None] = lambda _: None,
        patience: float = PATIENCE_SECONDS,
    ) -> None:
        """`context` is what "." means. `cwd` and `environment` count only if the API is on this machine."""
        super().__init__(notify, patience)
        if not re.fullmatch(r"https?://([A-Za-z0-9_.-]+|\[[0-9A-Fa-f:]+\])(:[0-9]{1,5})?/?", url) or not _has_port(url):
            raise KjError("KJ_URL is not the address of an API", "write it like https://HOST:PORT, with no path")
        if not re.fullmatch(r"[!-~]+", token):
            raise KjError("KJ_URL needs a token in KJ_TOKEN", "have one made with `kj key add --as NAME`")
        self.url = url.removesuffix("/")
        self._command = Command([], "", context, cwd, dict(environment or {}), socket.gethostname())
        self._headers = {"authorization": f"Bearer {token}", "kj-protocol": str(PROTOCOL)}
        self._tls = ssl.create_default_context() if url.startswith("https") else None
        self._may_use_proxy = not _is_loopback(urlsplit(url).hostname or "")
        self._has_answered = False
        self._http = httpx2.AsyncClient(
            base_url=self.url,
            headers=self._headers,
            # Loading the system's certificates takes longer than a request, so plain HTTP gets none.
            verify=self._tls or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            trust_env=self._may_use_proxy,
            # A verb such as `wait` takes as long as it takes.
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            event_hooks={"request": [_watch_peer]},
        )
        self.push_async_callback(self._http.aclose)

    async def answer(self, argv: Sequence[str], input: str = "") -> Answer:
        command = msgspec.structs.replace(
            self._command,
            argv=[storable(word) for word in argv],
            input=storable(input),
            utc_offset=time.localtime().tm_gmtoff,
        )
        return await self.request(Answer, "POST", "/v1/kj/display", command)

    async def request(self, reply_type: type[T], method: str, path: str, body: object = None) -> T:
        """Call any route. One that is cut off is sent again under the same key, so a write never runs twice."""
        headers = {"content-type": "application/json", "idempotency-key": str(uuid.uuid4())}
        content, outage = None if body is None else msgspec.json.encode(body), Outage(self.patience)
        while True:
            began = time.monotonic()
            try:
                with self._translated():
                    reply = await self._http.request(method, path, content=content, headers=headers)
                self._require_success(reply.status_code, reply.content)
                return self._decode(reply.content or b"null", reply_type)
            except Refusal as refusal:
                if refusal.code != Code.STILL_RUNNING:
                    raise
                await outage.sit_out(refusal)
            except Unreachable as error:
                # A server that was never there is a wrong address, not an outage.
                if not self._has_answered and isinstance(error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout):
                    raise
                if time.monotonic() - began > 2 * _CONNECT_SECONDS:
                    outage.end()
                self._has_answered = True
                await outage.sit_out(error)

    async def messages(
        self, message_type: type[T], path: str, outgoing: asyncio.Queue[bytes] | None = None, **query: object
    ) -> AsyncGenerator[T]:
        """What any feed sends, until it is lost, which raises Unreachable, or refuses to go on.

        Whatever is put in `outgoing` meanwhile is sent to it.
        """
        # Most commands open no socket, and need not wait for this import.
        from websockets.asyncio.client import connect
        from websockets.exceptions import InvalidStatus, WebSocketException

        given = urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)
        try:
            async with (
                connect(
                    f"ws{self.url.removeprefix('http')}{path}?{given}",
                    additional_headers=self._headers,
                    ssl=self._tls,
                    proxy=self._may_use_proxy or None,
                    max_size=None,
                    ping_interval=None,
                    close_timeout=1,
                ) as feed,
                _sending(outgoing, feed.send),
            ):
                while True:
                    async with asyncio.timeout(3 * HEARTBEAT_SECONDS):
                        message = await feed.recv(decode=False)
                    if message.startswith(b'{"problem":'):
                        raise _error(self._decode(message, dict[str, Problem])["problem"])
                    yield self._decode(message, message_type)
        except InvalidStatus as error:
            status, body = error.response.status_code, bytes(error.response.body)
            # A server that is stopping answers so to a handshake that it has not finished.
            if status == 500 and not body.startswith(b"{"):
                raise self._unreachable(error) from error
            self._require_success(status, body)
            raise self._stranger() from error
        except (OSError, EOFError, WebSocketException) as error:
            raise self._unreachable(error) from error

    async def put(self, read: Callable[[int], bytes], content_type: str, name: str | None = None) -> StoredObject:
        described = {"content_type": storable(content_type), "name": storable(name or "")}
        with self._translated():
            reply = await self._http.post("/v1/objects", params=described, content=objects.pieces_of(read))
        self._require_success(reply.status_code, reply.content)
        return self._decode(reply.content, StoredObject)

    async def stored(self, hash: str) -> StoredObject:
        if not hash.isalnum():
            raise KjError(f"{hash} is not a hash", "use one from `kj cas ls`, or at least its first eight characters")
        return await self.request(StoredObject, "GET", f"/v1/objects/{quote(hash)}/info")

    async def get(self, whole_hash: str, write: Callable[[bytes], object]) -> None:
        digest = hashlib.sha256()
        with self._translated():
            async with self._http.stream("GET", f"/v1/objects/{quote(whole_hash, safe='')}") as reply:
                if not reply.is_success:
                    self._require_success(reply.status_code, await reply.aread())
                async for piece in reply.aiter_bytes():
                    digest.update(piece)
                    write(piece)
        if digest.hexdigest() != whole_hash:
            raise KjError(f"the object {whole_hash} arrived damaged", "try again, or put the same file again")

    async def _snapshot(self, context_id: str) -> Snapshot:
        path = f"/v1/contexts/{context_id}/blocks?limit={_SNAPSHOT_PAGE}"
        page = await self.request(BlockPage, "GET", path)
        blocks = page.items
        while page.next:
            page = await self.request(BlockPage, "GET", f"{path}&cursor={quote(page.next)}")
            blocks += page.items
        return Snapshot(page.version, blocks)

    async def _changes(self, context_id: str, after: int) -> AsyncGenerator[list[Change]]:
        async with aclosing(self.messages(Changes, f"/v1/contexts/{context_id}/feed", after=after)) as messages:
            async for message in messages:
                yield message.events

    def _news(self, after: int | None) -> AsyncGenerator[News]:
        return self.messages(News, "/v1/feed", after=after)

    async def _attach(self, id: str, seat: str, context_id: str | None) -> Attachment:
        return await self.request(Attachment, "PUT", f"/v1/roster/{id}", {"seat": seat, "context": context_id})

    async def _detach(self, id: str) -> None:
        await self.request(type(None), "DELETE", f"/v1/roster/{id}")

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except httpx2.TransportError as error:
            raise self._unreachable(error) from error

    def _unreachable(self, error: Exception) -> Unreachable:
        is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        return Unreachable(
            f"cannot reach the API at {self.url}: {str(error) or 'no answer'}",
            "to trust your own certificate, name it in SSL_CERT_FILE"
            if is_untrusted
            else "check KJ_URL, and that `kj up` has been run there",
        )

    def _stranger(self) -> KjError:
        return KjError(f"what answers at {self.url} is not Kaijutsu's API", "check KJ_URL")

    def _require_success(self, status: int, body: bytes) -> None:
        self._has_answered = True
        if 200 <= status < 300:
            return
        with suppress(msgspec.DecodeError):
            raise _error(msgspec.json.decode(body, type=Problem))
        if status in _PASSING:
            raise Unreachable(f"the proxy at {self.url} answers {status}", "check that `kj up` has been run there")
        raise self._stranger()

    def _decode(self, body: bytes, body_type: type[T]) -> T:
        try:
            return msgspec.json.decode(body, type=body_type)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise self._stranger() from error


async def _watch_peer(request: httpx2.Request) -> None:
    """Only the system's probes can tell a long wait from a lost machine.

    They are set as each connection opens, since a transport of our own would make httpx ignore the user's proxy.
    """

    async def traced(event: str, facts: dict[str, Any]) -> None:
        if event.endswith(".connect_tcp.complete"):
            connection = facts["return_value"].get_extra_info("socket")
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            for name, value in _PROBES.items():
                with suppress(AttributeError, OSError):
                    connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)

    request.extensions["trace"] = traced


@asynccontextmanager
async def _sending(
    outgoing: asyncio.Queue[bytes] | None, send: Callable[[bytes], Awaitable[None]]
) -> AsyncIterator[None]:
    async def run() -> None:
        while outgoing is not None:
            await send(await outgoing.get())

    task = asyncio.create_task(run())
    try:
        yield
    finally:
        task.cancel()
        # A socket that is lost tells whoever is reading it, too.
        await asyncio.gather(task, return_exceptions=True)


def _error(problem: Problem) -> KjError:
    code = Code.UNREACHABLE if problem.status == 429 else problem.code
    return Failure(Exit.USAGE if problem.status == 400 else Exit.FAILED, problem.detail, problem.hint, code).error()


def _has_port(url: str) -> bool:
    try:
        return urlsplit(url).port != 0
    except ValueError:
        return False


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"
