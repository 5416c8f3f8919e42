"""The HTTP proxy that is a sandbox's only way out. Each connection to it leads to one host."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import suppress
from urllib.parse import urlsplit

import h11

from kaijutsu.gate import hosts
from kaijutsu.gate.hosts import Host
from kaijutsu.sandbox import relay
from kaijutsu.sandbox.destinations import Destinations, NotReached, Reached

_NOT_PASSED_ON = {b"host", b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"upgrade"}


async def serve(destinations: Destinations, near: socket.socket) -> None:
    parser = h11.Connection(h11.SERVER)
    events = _events(parser, near)
    try:
        if not isinstance(request := await anext(events, None), h11.Request):
            return None
        host = _host_of(request)
    except (h11.ProtocolError, ValueError) as error:
        destinations.tell(f"The sandbox's proxy refused a request: {error}")
        return await _refuse(near, "400 Bad Request", str(error))
    try:
        async with destinations.reach(host, is_plain_http=request.method != b"CONNECT") as reached:
            if request.method == b"CONNECT":
                await _send(near, b"HTTP/1.1 200 Connected\r\n\r\n")
                await _send(reached.socket, early := parser.trailing_data[0])
                reached.traffic.sent += len(early)
                await relay.splice(near, reached.socket, reached.traffic)
            else:
                await _pass_on(request, events, host, near, reached)
    except NotReached as refusal:
        status = "403 Blocked by the sandbox" if refusal.outcome == "blocked" else "502 Bad Gateway"
        await _refuse(near, status, f"{host}: {refusal}")


async def forward(destinations: Destinations, port: int, near: socket.socket) -> None:
    """From a port of the sandbox's loopback to the same one of the machine's."""
    with suppress(NotReached):
        async with destinations.reach(Host(hosts.LOOPBACK, port)) as reached:
            await relay.splice(near, reached.socket, reached.traffic)


def _host_of(request: h11.Request) -> Host:
    target = request.target.decode()
    if request.method != b"CONNECT" and not target.startswith("http://"):
        raise ValueError("it takes CONNECT, or a whole http:// address")
    host = hosts.parse(target)
    if "*" in host.name:
        raise ValueError(f"{host} is not a host")
    return host._replace(port=host.port or (443 if request.method == b"CONNECT" else 80))


async def _pass_on(
    request: h11.Request, events: AsyncIterator[h11.Event], host: Host, near: socket.socket, reached: Reached
) -> None:
    """Only this one request, since the next on its connection could name another host."""
    authority = str(host).removesuffix(":80")
    path = urlsplit(request.target.decode())._replace(scheme="", netloc="").geturl() or "/"
    headers = [(b"host", authority.encode()), (b"connection", b"close")]
    headers += [header for header in request.headers.raw_items() if header[0].lower() not in _NOT_PASSED_ON]
    if reached.proxy:
        path, headers = f"http://{authority}{path}", headers + reached.proxy.headers
    writer = h11.Connection(h11.CLIENT)

    async def write(event: h11.Event) -> None:
        await _send(reached.socket, raw := writer.send(event) or b"")
        reached.traffic.sent += len(raw)

    async def send_body() -> None:
        with suppress(OSError, h11.ProtocolError):
            async for event in events:
                await write(event)

    def received(size: int) -> None:
        reached.traffic.received += size

    await write(h11.Request(method=request.method, target=path, headers=headers))
    sending = asyncio.create_task(send_body())
    try:
        await relay.pour(reached.socket, near, received)
    finally:
        sending.cancel()
        await asyncio.wait([sending])


async def _events(parser: h11.Connection, near: socket.socket) -> AsyncIterator[h11.Event]:
    """Those of the first request."""
    while True:
        event = parser.next_event()
        if event is h11.NEED_DATA:
            parser.receive_data(await asyncio.get_running_loop().sock_recv(near, 1 << 16))
        elif isinstance(event, h11.Request | h11.Data | h11.EndOfMessage):
            yield event
        if event is not h11.NEED_DATA and not isinstance(event, h11.Request | h11.Data):
            return


async def _refuse(near: socket.socket, status: str, reason: str) -> None:
    body = f"{status[4:]}: {reason}\n".encode()
    head = f"HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    await _send(near, head.encode() + body)


async def _send(connection: socket.socket, data: bytes) -> None:
    await asyncio.get_running_loop().sock_sendall(connection, data)
