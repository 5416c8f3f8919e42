import asyncio
import os
import queue
import tempfile
import threading
from concurrent.futures import Future
from contextlib import ExitStack

import acp
from acp import schema
from acp.utils import serialize_params
from anyio.from_thread import start_blocking_portal

from tests.support.command import KJ

_SCHEMAS = {
    "session/update": schema.SessionNotification,
    "session/request_permission": schema.RequestPermissionRequest,
    "elicitation/create": schema.CreateFormSessionElicitationRequest,
}


class Question:
    def __init__(self, subject, options):
        self.subject, self.options = subject, [option.option_id for option in options]
        self.reply, self.is_withdrawn = Future(), threading.Event()

    def choose(self, option):
        self.reply.set_result(schema.AllowedOutcome(option_id=option))

    def dismiss(self):
        self.reply.set_result(schema.DeniedOutcome())


class Editor(ExitStack):
    """The official client, on a thread, talking to a real `kj acp` over its standard streams."""

    def __init__(self, *flags, abilities=None, **environment):
        super().__init__()
        self._abilities = schema.ClientCapabilities.model_validate(abilities or {})
        self._flags, self._environment = flags, os.environ | environment
        # Every message from the agent, in the order of the wire.
        self.wire, self._sent, self._questions = [], [], queue.SimpleQueue()

    def __enter__(self):
        self._errors = self.enter_context(tempfile.TemporaryFile("w+"))
        self._portal = self.enter_context(start_blocking_portal())
        options = {"stderr": self._errors.fileno(), "shutdown_timeout": 60}
        spawned = acp.spawn_agent_process(
            self,
            str(KJ),
            "acp",
            *self._flags,
            env=self._environment,
            transport_kwargs=options,
            observers=[self._saw],
            use_unstable_protocol=True,
        )
        self.callback(self._ended)
        self._agent, self._process = self.enter_context(self._portal.wrap_async_context_manager(spawned))
        self.hello = self.call("initialize", protocol_version=acp.PROTOCOL_VERSION, client_capabilities=self._abilities)
        return self

    def _ended(self):
        self._errors.seek(0)
        errors = self._errors.read()
        assert (self._process.returncode, errors) == (0, ""), errors
        # The SDK drops or defaults what does not fit its schema, so only what comes back unchanged did.
        for message in self._sent:
            read = _SCHEMAS[message["method"]].model_validate(message["params"])
            assert serialize_params(read) == message["params"]

    def _saw(self, event):
        if event.direction == "incoming":
            self.wire.append(event.message)
            if event.message.get("method") in _SCHEMAS:
                self._sent.append(event.message)

    async def session_update(self, session_id, update, **_):
        pass

    async def request_permission(self, session_id, tool_call, options, **_):
        self._questions.put(question := Question(tool_call, options))
        try:
            return schema.RequestPermissionResponse(outcome=await asyncio.wrap_future(question.reply))
        except asyncio.CancelledError:
            question.is_withdrawn.set()
            raise

    async def create_elicitation(self, message, mode, **_):
        self._questions.put(question := Question((message, mode), []))
        try:
            return await asyncio.wrap_future(question.reply)
        except asyncio.CancelledError:
            question.is_withdrawn.set()
            raise

    def start(self, method, **parameters):
        return self._portal.start_task_soon(lambda: getattr(self._agent, method)(**parameters))

    def call(self, method, **parameters):
        return self.start(method, **parameters).result(90)

    def new(self, cwd, servers=()):
        return self.call("new_session", cwd=str(cwd), mcp_servers=list(servers)).session_id

    def load(self, session, cwd, servers=()):
        return self.call("load_session", session_id=session, cwd=str(cwd), mcp_servers=list(servers))

    def prompt(self, session, *parts):
        """Gives a function that waits for the stop reason. What the agent sent before is forgotten."""
        self.wire.clear()
        parts = [schema.TextContentBlock(text=part) if isinstance(part, str) else part for part in parts]
        started = self.start("prompt", session_id=session, prompt=parts)
        return lambda: started.result(90).stop_reason

    def question(self):
        return self._questions.get(timeout=60)

    def updates(self, kind):
        sent = [message["params"]["update"] for message in self.wire if message.get("method") == "session/update"]
        return [update for update in sent if update["sessionUpdate"] == kind]

    def text(self, kind="agent_message_chunk"):
        return "".join(update["content"]["text"] for update in self.updates(kind))

    def calls(self):
        """Each tool call as the editor would now show it."""
        shown = {update["toolCallId"]: dict(update) for update in self.updates("tool_call")}
        for update in self.updates("tool_call_update"):
            shown.setdefault(update["toolCallId"], {}).update(update)
        return list(shown.values())
