"""Gathers a provider's events into a reply, showing its prose live as it comes."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from kaijutsu.providers.hints import REWORD
from kaijutsu.types.errors import KjError
from kaijutsu.types.messages import SHRINK, PartGrew, PartKind, PartStarted, ProviderFault, Stopped, StreamEvent, Usage
from kaijutsu.types.text import storable
from kaijutsu.types.work import Lease, ReplyPart
from kaijutsu.worker.deltas import DeltaWriter, Stream

# At four bytes each, the most that is sure to fit a block.
_MOST_CHARACTERS = 4 * 1024 * 1024
_TRY_AGAIN = "prompt again; the context is intact"
_FINISHED = ("end_turn", "tool_use", "stop_sequence")
_CUT_SHORT = {
    "max_tokens": KjError(
        "four replies in a row reached the output limit", "prompt it to continue, or raise the backend's --max-tokens"
    ),
    "model_context_window_exceeded": KjError("four replies in a row filled the model's window", SHRINK),
}


@dataclass
class _Part:
    kind: PartKind
    stream: Stream | None
    pieces: list[str] = field(default_factory=list)
    detail: dict[str, Any] = field(default_factory=dict)


class Reply:
    def __init__(self, deltas: DeltaWriter, lease: Lease) -> None:
        self.usage = Usage()
        self._deltas = deltas
        self._lease = lease
        self._parts: dict[int, _Part] = {}
        self._stopped: Stopped | None = None
        self._characters = 0

    def take(self, event: StreamEvent) -> None:
        match event:
            case PartStarted():
                self._start(event)
            case PartGrew():
                self._grow(event)
            case Usage():
                self.usage = msgspec.structs.replace(self.usage, **msgspec.to_builtins(event))
            case Stopped():
                self._stopped = event

    async def close(self) -> None:
        await self._deltas.close([part.stream for part in self._parts.values() if part.stream])

    def verdict(self) -> tuple[list[ReplyPart], str, KjError | None]:
        """The parts to keep, the stop reason, and what ends the turn if the reply was cut short.

        Raises if none of it should be kept. Tool calls are kept only from a reply that finished.
        """
        if self._stopped is None:
            raise ProviderFault("transient", "the reply broke off before its end", _TRY_AGAIN)
        reason = self._stopped.reason
        if reason == "refusal":
            message = ": ".join(filter(None, ["the model refused", self._stopped.explanation]))
            raise ProviderFault("permanent", message, REWORD)
        if reason not in (*_FINISHED, *_CUT_SHORT):
            is_known = reason in ("pause_turn", "schema_enforcement_failed")
            raise ProviderFault(
                "transient" if is_known else "permanent", f"the reply stopped with {reason}", _TRY_AGAIN
            )
        parts = [
            ReplyPart(
                part.kind, storable("".join(part.pieces)), part.detail, part.stream.block if part.stream else None
            )
            for part in self._parts.values()
            if {"text": bool(part.pieces), "thinking": True, "tool_call": reason in _FINISHED}[part.kind]
        ]
        return parts, reason, _CUT_SHORT.get(reason)

    def _start(self, event: PartStarted) -> None:
        # A tool call gets its block only when the reply ends, so anything after one has to wait too.
        is_live = event.kind != "tool_call" and all(part.stream for part in self._parts.values())
        stream = Stream(self._lease, event.kind) if is_live else None
        self._parts[event.index] = _Part(event.kind, stream)
        if stream and event.kind == "thinking":
            # Thinking may stay empty and must still keep its place.
            self._deltas.append(stream, "")

    def _grow(self, event: PartGrew) -> None:
        part = self._parts.get(event.index)
        self._characters += len(event.text)
        if part is None:
            raise ProviderFault("transient", "the reply added to a part that it never began", _TRY_AGAIN)
        if self._characters > _MOST_CHARACTERS:
            raise ProviderFault("permanent", "the reply is too long to store", "lower the backend's --max-tokens")
        part.detail |= {
            key: storable(value) if isinstance(value, str) else value for key, value in event.detail.items()
        }
        if event.text:
            part.pieces.append(event.text)
            if part.stream:
                self._deltas.append(part.stream, event.text)
