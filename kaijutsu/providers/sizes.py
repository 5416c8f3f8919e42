"""Reads a provider's refusal for what the request held too much of. No protocol has a field for that."""

import re

from kaijutsu.types.messages import Excess

_NUMBER = r"`?(\d{1,9})\b"
_REPLY_LIMIT = r"max_?(?:new_|completion_|output_?)?tokens"
_TOO_MUCH = (
    r"exceed|too (?:long|large|big|many)|(?<!be )(?:greater|longer|larger|more) than|overflow|over the|at most|be <"
)

_ABOUT_THE_WINDOW = re.compile(
    r"context[ _-]?(?:length|window|size|limit)|max(?:imum)?[ _](?:model|prompt|input|sequence|seq)[ _]?len|n_ctx"
    r"|reduce the length of|too many (?:input |prompt |total )?tokens|token limit|`inputs` tokens"
    rf"|\b(?:prompt|input|conversation|request|messages?)\b[^.\[\]]{{0,40}}"
    rf"(?:too long|tokens?\b.{{0,40}}(?:{_TOO_MUCH}))"
    r"|\btokens?\b.{0,30}exceed|range of input length|上下文|超长"
)
_ABOUT_THE_REPLY = re.compile(rf"{_REPLY_LIMIT}.{{0,120}}(?:{_TOO_MUCH}|range|less than| > )|range of {_REPLY_LIMIT}")
_ABOUT_BYTES = re.compile(
    rf"\b(?:payload|body|entity|request)\b.{{0,40}}"
    rf"(?:too (?:large|big)|(?:{_TOO_MUCH}).{{0,40}}(?:bytes|\d ?mi?b|size))"
)
_ABOUT_IMAGES = re.compile(r"image|\bvision|multi-?modal|too much media|only supports? text|text[ -]only")
_ABOUT_IMAGE_SIZES = re.compile(rf"{_TOO_MUCH}|too much|maximum|limit|up to|pixels|dimension|single image|not process")
_ABOUT_A_RATE = re.compile(r"rate limit|per (?:min|day)|quota|try again in|wait before|throttl")

# The first that matches is believed.
_WINDOW = (
    rf"(?:>|<=) {_NUMBER}(?! -)",
    rf"(?:context|prompt|model|input|sequence)[ _](?:length|window|size|limit)(?: is| of|:)?(?: only)? \(?{_NUMBER}",
    rf"{_NUMBER}(?: tokens?)? max",
    rf"(?:limit|allowed|maximum|n_ctx)\W{{0,3}}(?:of |is )?{_NUMBER}",
    rf"\[1, ?{_NUMBER}",
)
_COUNTED = (
    rf"{_NUMBER} (?:input tokens|`inputs`|tokens in\b|in (?:the|your) (?:messages|prompt)|of text|in,|tokens? >|\+ \d)",
    rf"(?:resulted in|contains|token count(?: of)?|request|prompt is) \(?{_NUMBER}",
)
_LONGEST_REPLY = (rf"(?:> ?|<= ?|at most |equal to |\[1, ?|maximum(?: value)?(?: is| of)? |limit of ){_NUMBER}",)
_MOST_IMAGES = (rf"(?:> ?|at most |up to |(?:maximum|limit)(?: is| of|:)? ){_NUMBER}(?! ?(?:pixels|px|bytes|mb))",)


def excess_in(status: int, kind: str | None, said: str) -> Excess | None:
    """None if a smaller request would be refused too."""
    said = re.sub(r"(?<=\d),(?=\d{3}\b)", "", f"{said[:2000]} {kind or ''}".lower())
    if status in (401, 402, 403):
        return None
    # One request that is larger than a whole minute's allowance will not pass by waiting.
    if allowance := re.search(rf"request too large.*tokens per min.*limit {_NUMBER}", said):
        return Excess("tokens", int(allowance[1]))
    if status == 429 or _ABOUT_A_RATE.search(said):
        return None
    if _ABOUT_THE_WINDOW.search(said) and not _is_only_about_the_reply(said):
        return Excess("tokens", _figure(_WINDOW, said), _figure(_COUNTED, said))
    if status == 413 or "request_too_large" in said or _ABOUT_BYTES.search(said):
        return Excess("bytes")
    if _ABOUT_THE_REPLY.search(said):
        return Excess("reply", _figure(_LONGEST_REPLY, said))
    if _ABOUT_IMAGES.search(said):
        return Excess("images", _figure(_MOST_IMAGES, said) if _ABOUT_IMAGE_SIZES.search(said) else 0)
    return None


def _is_only_about_the_reply(said: str) -> bool:
    names_the_window = re.search(r"context (?:length|limit)|input|prompt|messages|model.len", said)
    return bool(_ABOUT_THE_REPLY.search(said)) and not names_the_window


def _figure(patterns: tuple[str, ...], said: str) -> int | None:
    return next((int(found[1]) for pattern in patterns if (found := re.search(pattern, said))), None)
