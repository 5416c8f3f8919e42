"""`kj sql` through a stand-in for Supabase's pooler, which turns away whoever names no project."""

import asyncio
import struct
from contextlib import closing
from functools import partial

import pytest

from kaijutsu.gate.query import Query
from kaijutsu.kernel import reader as readers
from kaijutsu.kernel.database import Database


async def pool(server, from_client, to_client):
    with closing(to_client):
        [size] = struct.unpack("!i", await from_client.readexactly(4))
        startup = await from_client.readexactly(size - 4)
        plain = startup.replace(b".abcd\0", b"\0").replace(b"options\0reference=abcd\0", b"")
        if plain == startup:
            error = b"SFATAL\0CXX000\0MTenant or user not found\0\0"
            to_client.write(b"E" + struct.pack("!i", len(error) + 4) + error)
            return
        from_server, to_server = await asyncio.open_unix_connection(server)
        to_server.write(struct.pack("!i", len(plain) + 4) + plain)
        await asyncio.gather(carry(from_client, to_server), carry(from_server, to_client))


async def carry(source, sink):
    with closing(sink):
        while data := await source.read(65536):
            sink.write(data)


@pytest.mark.parametrize(
    ("user", "setting"), [("owner.abcd", ""), ("", "&user=owner.abcd"), ("owner", "&options=reference%3Dabcd")]
)
def test_the_reader_names_the_project_as_the_kernel_does(kernel, reader, user, setting):
    info = kernel.connection.info

    async def ask():
        async with await asyncio.start_server(
            partial(pool, f"{info.host}/.s.PGSQL.{info.port}"), "127.0.0.1"
        ) as pooler:
            place = f"127.0.0.1:{pooler.sockets[0].getsockname()[1]}/{info.dbname}"
            async with Database(f"postgresql://{user}:{info.password}@{place}?sslmode=disable{setting}") as db:
                return await readers.run(db, Query("select session_user as who", [], []), most_rows=1, seconds=60)

    assert bytes(asyncio.run(ask()).rows[0]["who"]) == b'"peek"'
