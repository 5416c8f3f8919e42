"""Reads a provider's refusal for what the request held too much of. No protocol has a field for that."""

import re

from kaijutsu.types.messages import Excess

_NUMBER = r"`?(\d{1,9})\b"
_REPLY_LIMIT = r"(?:max_?(?:new_|completion_|output_?)?tokens|maximum tokens|(?:output|completion) tokens)"
_TOO_MUCH = (
    r"exceed|too (?:long|large|big|many)|(?<!be )(?:greater|longer|larger|more) than|overflow|over the|at most|be <"
)

_ABOUT_THE_WINDOW = re.compile(
    r"context[ _-]?(?:length|window|size|limit)|max(?:imum)?[ _](?:model|prompt|input|sequence|seq)[ _]?len|n_ctx"
    r"|reduce the length of|too many (?:input |prompt |total )?tokens|token limit|`inputs` tokens"
    rf"|\b(?:prompt|input|conversation|request|messages?)\b[^.\[\]]{{0,40}}"
    rf"(?:too long|tokens?\b.{{0,40}}(?:{_TOO_MUCH}))"
    r"|\btokens?\b.{0,30}exceed|range of input length|上下文|超长"
    rf"|\b(?:prompt|input)(?: length)?(?: \(?\d+\)?)?(?: is)? (?:too (?:large|big)|exceed|longer than)"
    # What vLLM says once it has taken the prompt's length from the window.
    rf"|{_REPLY_LIMIT} must be at least 1, got (?:-|0)"
)
_ABOUT_THE_REPLY = re.compile(rf"{_REPLY_LIMIT}.{{0,120}}(?:{_TOO_MUCH}|range|less than| > )|range of {_REPLY_LIMIT}")
_ABOUT_BYTES = re.compile(
    rf"\b(?:payload|body|entity|request)\b.{{0,40}}"
    rf"(?:too (?:large|big)|(?:{_TOO_MUCH}).{{0,40}}(?:bytes|\d ?mi?b|size))"
    r"|too many[a-z ]{0,20} bytes|(?:content|output|text)': string too long"
)
_IMAGE = r"(?:image|\bvision|multi-?modal)"
_ABOUT_MANY_IMAGES = re.compile(
    r"too (?:much media|many images)|many-image|(?:number|count) of images|image count|single image"
    r"|(?:\d|\bone) (?:input )?image(?:s|\(s\)| per| is| may)|images per"
)
_ABOUT_ANY_IMAGE = re.compile(
    rf"(?:not|n't|cannot|no endpoints found that) (?:currently )?(?:an? |support|accept|allow|take|have)"
    rf".{{0,12}}{_IMAGE}"
    rf"|{_IMAGE}.{{0,40}}(?:(?:not|n't|only) (?:currently )?(?:support|enabled|available|accept|allow)|unsupported)"
    rf"|(?:unknown|unsupported|invalid|unexpected).{{0,40}}(?:image_url|input_image|image input|type\W+image\b(?!/))"
    r"|only supports? text|text[ -]only|content\W* must be a string"
)
_ABOUT_ONE_IMAGE = re.compile(
    r"(?:not|n't|failed to|unable to|error) (?:be )?(?:process|load|decod|read|pars|identif|open)|corrupt|valid image"
    r"|format|pixels|dimension|resolution|width|aspect|base64|\d ?mi?b|bytes|safety|policy|animated"
)
_ABOUT_A_TOOL = re.compile(r"schema|\btools?[.\[]\d|function_declarations")
_ABOUT_A_RATE = re.compile(r"rate limit|per (?:min|day)|quota|try again in|wait before|throttl")

# MiniMax's error code would pass for the limit, and vLLM's lower bound or count of characters for the input's tokens.
_MISLEADING = re.compile(r"\(2013\)|at least \d+ (?:input )?tokens|\d+ characters")

# The first that matches is believed.
_WINDOW = (
    rf"(?:>|<=) {_NUMBER}(?! -)",
    rf"(?:context|prompt|model|input|sequence)[ _](?:length|window|size|limit)(?: is| of|:)?(?: only)? \(?{_NUMBER}"
    r"(?!(?: tokens)?\)? (?:exceed|is (?:longer|greater|too)))",
    rf"{_NUMBER}(?: tokens?)? max",
    rf"(?:limit|allowed|maximum|n_ctx|cannot exceed|max_total_tokens|max_model_len)\W{{0,3}}(?:of |is )?{_NUMBER}",
    rf"\[1, ?{_NUMBER}",
)
_COUNTED = (
    rf"{_NUMBER} (?:input tokens|`inputs`|tokens in\b|in (?:the|your) (?:messages|prompt)|of text|in,|tokens? >|\+ \d)",
    rf"(?:resulted in|contains|token count(?: of)?|request|prompt is) \(?{_NUMBER}",
)
_LONGEST_REPLY = (
    rf"(?:> ?|<= ?|at most |equal to |output tokens \(|\[1, ?|maximum(?: value)?(?: is| of)? |limit of ){_NUMBER}",
)
_MOST_IMAGES = (
    rf"(?:> ?|at most |up to |images \(|(?:maximum|limit|allowed)(?: is| of|:)? ){_NUMBER}(?! ?(?:pixels|px|bytes|mb))",
)


def excess_in(status: int, kind: str | None, said: str) -> Excess | None:
    """None if a smaller request would be refused too."""
    said = re.sub(r"(?<=\d),(?=\d{3}\b)", "", f"{said[:2000]} {kind or ''}".lower())
    said = _MISLEADING.sub("", said)
    if status in (401, 402, 403):
        return None
    # One request that is larger than a whole minute's allowance will not pass by waiting.
    if allowance := re.search(rf"request too large.*tokens per min.*limit {_NUMBER}", said):
        return Excess("tokens", int(allowance[1]))
    if status == 429 or _ABOUT_A_RATE.search(said) or "out of memory" in said:
        return None
    if status != 413 and _is_about_one_image(said):
        return None
    if _ABOUT_THE_WINDOW.search(said) and not _is_only_about_the_reply(said):
        return Excess("tokens", _figure(_WINDOW, said), _figure(_COUNTED, said))
    if status == 413 or "request_too_large" in said or _ABOUT_BYTES.search(said):
        return Excess("bytes")
    if _ABOUT_THE_REPLY.search(said):
        return Excess("reply", _figure(_LONGEST_REPLY, said))
    if _ABOUT_MANY_IMAGES.search(said):
        return Excess("images", _figure(_MOST_IMAGES, said))
    # A service that is down may say that its images are not available.
    if status <= 500 and _ABOUT_ANY_IMAGE.search(said) and not _ABOUT_A_TOOL.search(said):
        return Excess("images", 0)
    return None


def blames_an_image(said: str, is_certain: bool) -> bool:
    """For a refusal that names no limit of the model's. A fault that may pass has to be plainer about it."""
    said = said[:2000].lower()
    return _is_about_one_image(said) or (is_certain and "image" in said and not _ABOUT_A_TOOL.search(said))


def _is_about_one_image(said: str) -> bool:
    is_about_more = _ABOUT_MANY_IMAGES.search(said) or re.search(r"tokens|payload|body|entity|request size", said)
    return "image" in said and bool(_ABOUT_ONE_IMAGE.search(said)) and not (is_about_more or _ABOUT_A_TOOL.search(said))


def _is_only_about_the_reply(said: str) -> bool:
    names_the_window = re.search(
        r"context (?:length|limit|window|size)|input|prompt|messages|model.len|at least 1", said
    )
    return bool(_ABOUT_THE_REPLY.search(said)) and not names_the_window


def _figure(patterns: tuple[str, ...], said: str) -> int | None:
    return next((int(found[1]) for pattern in patterns if (found := re.search(pattern, said))), None)
