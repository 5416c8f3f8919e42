"""Puts a server's form to the person as questions, one for each field, and makes their answers fit its schema."""

import json
import math
from collections.abc import Callable
from typing import Any, Literal
from urllib.parse import urlsplit

from mcp import types

from kaijutsu.conversation.misfit import misfit
from kaijutsu.host import child
from kaijutsu.tools.tool import Question
from kaijutsu.types.text import one_line

_SKIP = "Leave it out"
_LONGEST_MESSAGE = 4000
_CHECK_SECONDS = 2
_YES_OR_NO = {"Yes": True, "No": False}
_SHORT_FORMS = {"y": "yes", "true": "yes", "n": "no", "false": "no"}


class _Unanswered(Exception):
    def __init__(self, action: Literal["decline", "cancel"], note: str) -> None:
        self.action: Literal["decline", "cancel"] = action
        self.note = note


class Interview:
    def __init__(self, server: str, question: Question | None, mask: Callable[[str], str], notes: list[str]) -> None:
        self._server = server
        self._question = question
        self._mask = mask
        self._notes = notes

    async def conduct(self, params: types.ElicitRequestParams) -> types.ElicitResult:
        message = params.message.strip()
        shown = message if len(message) <= _LONGEST_MESSAGE else f"{message[:_LONGEST_MESSAGE]}…"
        opening = f"The server {self._server} asks: {shown}"
        try:
            if isinstance(params, types.ElicitRequestURLParams):
                where = f"Open this yourself, if you trust {urlsplit(params.url).hostname}: {params.url}"
                await self._agree(f"{opening}\n{where}", "I have opened it")
                return types.ElicitResult(action="accept")
            return types.ElicitResult(action="accept", content=await self._form(opening, params.requested_schema))
        except _Unanswered as unanswered:
            self._notes.append(self._mask(f"[The server asked: {one_line(message, 500)} {unanswered.note}]"))
            return types.ElicitResult(action=unanswered.action)

    async def _form(self, opening: str, schema: dict[str, Any]) -> dict[str, Any]:
        fields: dict[str, dict[str, Any]] = schema.get("properties") or {}
        if not fields:
            await self._agree(opening, "Yes")
        while True:
            filled = {}
            for name, field in fields.items():
                value = await self._field(opening, name, field, name in (schema.get("required") or ()))
                if value is not None:
                    filled[name] = value
            summary = [f"{name}: {json.dumps(value, ensure_ascii=False)}" for name, value in filled.items()]
            review = "\n".join([f"Send this to the server {self._server}?", *summary])
            if len(fields) < 2 or await self._choose(review, {"Send": True, "Start again": False}):
                return filled

    async def _field(self, opening: str, name: str, field: dict[str, Any], is_required: bool) -> Any:
        kind = field.get("type")
        options = _options(field.get("items") or {}) if kind == "array" else _options(field)
        about = [": ".join(str(part) for part in (field.get("title") or name, field.get("description")) if part)]
        if kind == "array":
            about.append(f"Give any of these, with commas between: {', '.join(options)}")
        choices: dict[str, Any] = {} if kind == "array" else dict(options)
        if (default := field.get("default")) not in (None, "") and default not in choices.values():
            # As it will be shown and answered, with no runs of spaces.
            choices[" ".join(["Keep", *json.dumps(default, ensure_ascii=False).split()])] = default
        if not is_required:
            choices[_SKIP] = None
        takes_number = kind in ("integer", "number") and not options
        complaint: list[str] = []
        while True:
            said = await self._ask("\n".join([opening, *about, *complaint]), list(choices), takes_number)
            if said in choices:
                return choices[said]
            if not is_required and said.casefold() == _SKIP.casefold():
                return None
            try:
                value = _read(said, kind, options)
                await _check(name, value, field)
            except ValueError as problem:
                complaint = [f"That answer will not do: {problem}"]
            else:
                return value

    async def _agree(self, question: str, yes: str) -> None:
        if not await self._choose(question, {yes: True, "No": False}):
            raise _Unanswered("decline", "The person said no.")

    async def _choose(self, question: str, choices: dict[str, bool]) -> bool:
        complaint = ""
        while True:
            try:
                return bool(_option(await self._ask(question + complaint, list(choices)), choices))
            except ValueError as problem:
                complaint = f"\nThat answer will not do: {problem}"

    async def _ask(self, question: str, choices: list[str], takes_number: bool = False) -> str:
        masked = list(map(self._mask, choices))
        ask = await self._question(self._mask(question), masked, takes_number) if self._question else None
        if ask is None:
            raise _Unanswered("cancel", "No person is here to answer.")
        if ask.state == "denied":
            why = f": {ask.reason}" if ask.reason else "."
            raise _Unanswered("decline", f"{ask.decided_by} declined to answer{why}")
        if ask.state != "allowed":
            raise _Unanswered("cancel", "The question was withdrawn.")
        return ask.reason or ""


def _options(field: dict[str, Any]) -> dict[str, Any]:
    """The values that a field may take, by what is shown of each. Empty if it takes any."""
    if field.get("type") == "boolean":
        return _YES_OR_NO
    values, titles = field.get("enum") or [], field.get("enumNames") or []
    pairs = list(zip(titles if len(titles) == len(values) else values, values, strict=True))
    pairs += [(o.get("title"), o["const"]) for o in field.get("oneOf") or field.get("anyOf") or () if "const" in o]
    options: dict[str, Any] = {}
    for title, value in pairs:
        shown = " ".join(str(title or value).split()) or '""'
        options[f"{shown} ({value})" if shown in options else shown] = value
    return options


def _option(said: str, options: dict[str, Any]) -> Any:
    known = {str(value).casefold(): value for value in options.values() if not isinstance(value, bool)}
    known |= {shown.casefold(): value for shown, value in options.items()}
    for word in (said.casefold(), _SHORT_FORMS.get(said.casefold())):
        if word in known:
            return known[word]
    raise ValueError(f"choose among {', '.join(options)}")


def _read(said: str, kind: object, options: dict[str, Any]) -> Any:
    if kind == "array":
        words = list(dict.fromkeys(filter(None, map(str.strip, said.split(",")))))
        return [_option(word, options) for word in words] if options else words
    if options:
        return _option(said, options)
    if kind not in ("integer", "number"):
        return said
    try:
        number = int(said) if kind == "integer" or said.isdecimal() else float(said)
        if math.isfinite(number):
            return number
    except (ValueError, OverflowError):
        pass
    raise ValueError("give a whole number" if kind == "integer" else "give a number")


async def _check(name: str, value: object, field: dict[str, Any]) -> None:
    """Only to spare the person a failed call. Whatever this cannot check quickly, the server does."""
    written, schema = json.dumps({name: value}), {"type": "object", "properties": {name: field}}
    try:
        problem = await child.run("checking the answer", misfit, written, schema, seconds=_CHECK_SECONDS)
    except child.TooCostly:
        return
    if problem:
        raise ValueError(problem)
