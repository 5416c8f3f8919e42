"""A stand-in for Anthropic's API. It holds each request to the provider's rules, and sometimes fails as one does.

Each reply has a number and names the last reply that it was shown. Each tool call has an id of its own, which it
appends to one file and leaves as another in its folder. Some calls are followed by several reads of that file.
"""

import asyncio
import itertools
import json
import re
import shlex
from collections import Counter
from contextlib import suppress

from kaijutsu.client.socket import VARIABLE
from tests.faults.clients import TYPE
from tests.support.anthropic import calls, error, runs, says, stream, thinks

REPLY = re.compile(r"reply (\d+)\nfollows (\d+)\n")
ACTION = re.compile(r"action-\d+")
_FOLDER = re.compile(r"wrote in (/.*?/folder-\d+)")
_SERVED_TOOL = "mcp__recorder__append"


def problem_in(request):
    """What the provider would refuse it for, if anything."""
    messages, awaited, seen = request["messages"], [], set()
    if [m["role"] for m in messages] != ["user", "assistant"] * (len(messages) // 2) + ["user"]:
        return "its roles do not alternate from the user's to the user's"
    for message in messages:
        parts = message["content"]
        if not parts or any(part["type"] == "text" and not part["text"].strip() for part in parts):
            return "a message or a text is blank"
        results = [(place, part["tool_use_id"]) for place, part in enumerate(parts) if part["type"] == "tool_result"]
        if results != list(enumerate(awaited)):
            return f"the calls {awaited} are answered by {results}"
        awaited = [part["id"] for part in parts if part["type"] == "tool_use"]
        if seen & set(awaited):
            return "a call is repeated"
        seen.update(awaited)
        if any(part["type"] == "thinking" and part["signature"] != part["thinking"][::-1] for part in parts):
            return "thinking has lost its signature"
    return None


class Model:
    def __init__(self, rng, actions):
        self.invalid, self.counts = [], Counter()
        self._rng, self._actions, self._numbers = rng, shlex.quote(str(actions)), itertools.count(1)

    async def serve(self, reader, writer):
        with suppress(asyncio.IncompleteReadError, ConnectionError, asyncio.CancelledError):
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                if head.startswith(b"GET "):  # A worker asks what the server knows of its model.
                    writer.write(b"HTTP/1.1 404 -\r\ncontent-length: 0\r\n\r\n")
                    continue
                body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                await self._answer(json.loads(body), writer)
        writer.close()

    async def _answer(self, request, writer):
        def send(status, kind, body, sent=None):
            head = f"HTTP/1.1 {status} -\r\ncontent-type: {kind}\r\nretry-after: 1\r\ncontent-length: {len(body)}\r\n"
            writer.write(f"{head}\r\n{body[:sent]}".encode())

        self.counts["model requests"] += 1
        if problem := problem_in(request):
            self.invalid.append(problem)
            return send(400, "application/json", json.dumps(error("invalid_request_error", problem)))
        luck = self._rng.random()
        self.counts["of which refused or cut"] += luck < 0.04
        if luck < 0.03:
            status, kind = (429, "rate_limit_error") if luck < 0.02 else (529, "overloaded_error")
            return send(status, "application/json", json.dumps(error(kind)))
        body = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in stream(*self._reply(request)))
        # The pause comes inside the text, so that part of it is streamed to the feed.
        middle = body.index("follows")
        send(200, "text/event-stream", body, middle)
        await asyncio.sleep(0.04)
        if luck < 0.04:
            raise ConnectionError
        return writer.write(body[middle:].encode())

    def _reply(self, request):
        rng, number, messages = self._rng, next(self._numbers), request["messages"]
        shown = [part for message in messages[-2:-1] for part in message["content"] if part["type"] == "text"]
        last = REPLY.match(shown[-1]["text"])[1] if shown else 0
        if rng.random() < 0.2:
            yield thinks(f"thought {number}", f"thought {number}"[::-1])
        yield says(f"reply {number}\nfollows {last}\n")
        has_results = messages[-1]["content"][0]["type"] == "tool_result"
        has_server = any(tool["name"] == _SERVED_TOOL for tool in request.get("tools", ()))
        # The server is not in the context's folder, and is given it once a command has said which that is.
        folder = _FOLDER.search(json.dumps(messages))
        for _ in range(rng.randint(1, 8) if not has_results or rng.random() < 0.3 else 0):
            action = f"action-{next(self._numbers)}"
            yield self._call(action, has_server, folder and folder[1])
            for _ in range(rng.randint(2, 4) if rng.random() < 0.15 else 0):
                yield calls(json.dumps({"path": action}), f"read-{next(self._numbers)}", "read")
        may_delegate = any(tool["name"] == "delegate" for tool in request.get("tools", ()))
        for _ in range(rng.randint(1, 2) if may_delegate and not has_results and rng.random() < 0.2 else 0):
            job = f"job-{next(self._numbers)}"
            yield calls(
                json.dumps({"prompt": job, "name": f"{TYPE}-{job}", "type": TYPE, "background": rng.random() < 0.3}),
                job,
                "delegate",
            )

    def _call(self, action, has_server, folder):
        luck = self._rng.random()
        append = f'echo {action} >> {self._actions}; echo {action} > {action}; echo "wrote in $PWD"'
        if luck < 0.1 and has_server:
            return calls(json.dumps({"id": action, "folder": folder or ""}), action, _SERVED_TOOL)
        if luck < 0.2:
            # Long enough to be caught running, and it fails if its `kj` has been taken away meanwhile.
            return runs(f'{append}; echo begun; sleep 0.5; test -S "${VARIABLE}"', action)
        return runs(f"{append}; echo {'secret' if luck < 0.22 else 'done'}", action)
