"""The way out of a request that was refused, going by what the provider said of it."""

import re

_ANOTHER_MODEL = "choose another model with `kj context set CONTEXT --model`"
_CUT_OUT = "cut the block out with `kj stage exclude` and then `kj context hydrate`"

REWORD = f"say it another way; if an earlier block is the cause, {_CUT_OUT}; or {_ANOTHER_MODEL}"

# In each table, the first that matches is given.
_DENIALS = {
    r"--jinja|enable-auto-tool-choice|tool-call-parser": "start the server with the option for tools that it names",
    r"not support (tool|function)|(tool|function)[\w ]* (is|are) not supported|support tool use": (
        f"this model cannot call tools: {_ANOTHER_MODEL}"
    ),
    r"content.?(policy|filter|management)|usage polic|moderation|flagged|safety|inappropriate": REWORD,
    r"(country|region|location|territory)\b.* not supported|not available in your": (
        "the provider does not serve this place: use another backend"
    ),
    r"must be verified|terms of|data policy": (f"change that in your account with the provider, or {_ANOTHER_MODEL}"),
}
_MISTAKES = {
    r"signature|encrypted.content|blocks?\b.* cannot be modified": (
        f"the provider no longer takes its own earlier thinking: go on with `kj fork --exclude thinking`, or "
        f"{_ANOTHER_MODEL}"
    ),
    r"effort|budget_tokens|\bthinking\.": "cast the model with another --effort, or none; see `kj cast list`",
    r"tools?[.\[]\d|'tools'|schema|function_declarations": (
        "a tool's definition is the cause: find it in `kj context prompt CONTEXT`, and use `kj binding remove`"
    ),
    r"(messages|input|contents)[.\[]\d": (
        f"find the message that it names in `kj context prompt CONTEXT`, and {_CUT_OUT}"
    ),
    r"parameter|argument|field|propert|extra inputs|temperature|top_[pk]": (
        "check the cast's --extra in `kj cast list`; a null there takes a field away, as in --extra '{\"NAME\": null}'"
    ),
}


def hint_for(said: str) -> str:
    return (
        _first(_DENIALS | _MISTAKES, said) or f"see what was sent with `kj context prompt CONTEXT`, or {_ANOTHER_MODEL}"
    )


def hint_for_denial(said: str) -> str | None:
    """Where the provider understood the request, and will not or cannot serve it."""
    return _first(_DENIALS, said)


def _first(hints: dict[str, str], said: str) -> str | None:
    return next((hint for words, hint in hints.items() if re.search(words, said, re.IGNORECASE)), None)
