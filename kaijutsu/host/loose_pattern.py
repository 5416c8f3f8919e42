"""Rewrites a regular expression for ripgrep, so that it matches every line that the original does, and maybe more.

ripgrep has another dialect, has no look-around or back-references, and does not guess a file's encoding. Since it
only picks the files to look at, whatever it would read differently is widened or left out.
"""

import regex

_TOKEN = regex.compile(
    r"""
      (?P<flags>     \(\?[aimsu]+\) )
    | (?P<open>      \( (?: \?[aimsu]*(?:-[ims]+)?: | \?> | \?P?<\w+> | (?![?*]) ) )
    | (?P<look>      \(\?<?[=!] )
    | (?P<close>     \) )
    | (?P<bar>       \| )
    | (?P<repeat>    (?: [*+?] | \{ (?=,|[0-9]) (?P<least>[0-9]*) (?P<comma>,?) (?P<most>[0-9]*) \} ) [?+]? )
    | (?P<start>     \^ | \\A )
    | (?P<end>       \$ | \\[Zz] )
    | (?P<boundary>  \\[bBmM] )
    | (?P<again>     \\[0-9]+ | \(\?P=\w+\) | \\g<\w+> )
    | (?P<class>     \. | \\[dDsSwWafnrtv] | \\[pP]\{[^}]+\} | \\x\w{2} | \\u\w{4} | \\U\w{8}
                   | \[ \^?+ \]?+ (?>(?: \[:\^?\w+:\] | \\. | (?!\[:)[^\]\\] )*) \] )
    | (?P<literal>   \\[^\w\n] | \\_ | \{(?![0-9]*[deis][\s<=+,:}]|[0-9]+<) | [^\\\[({\n] )
    """,
    regex.VERBOSE,
)
# ripgrep writes out each pass of a counted repeat.
_MOST_PASSES = 40
_NOTHING = "(?:)"
_HIGH_BYTE = r"[\x80-\xff]"


def loosened(expression: str) -> str | None:
    """None if it uses something rare, such as recursion or fuzzy matching. It must be a valid pattern."""
    tokens = list(_TOKEN.finditer(expression))
    if sum(len(token[0]) for token in tokens) != len(expression):
        return None
    is_folded = any(regex.match(r"\(\?[amsu]*i", token[0]) for token in tokens)
    tokens = [token for token in tokens if not token["flags"]]
    written: list[str] = []
    opened: list[tuple[int, str]] = []
    for place, token in enumerate(tokens):
        following = tokens[place + 1] if place + 1 < len(tokens) else None
        if token["open"] or token["look"]:
            opened.append((len(written), token[0]))
            written.append("(?:")
        elif token["close"]:
            start, opening = opened.pop()
            # At the pattern's edge, what must be seen beside the match can as well be part of it.
            is_first = opening == "(?<=" and start == 0 and not (following and following["repeat"])
            is_kept = is_first or (opening == "(?=" and not following) or opening[-1] not in "=!"
            written[start:] = ["".join(written[start:]) + ")" if is_kept else _NOTHING]
        elif token["boundary"]:
            beside = [other[0] for other in (following, *tokens[max(place - 1, 0) : place]) if other]
            is_plain = token[0] == r"\b" and _is_plain_boundary(beside, tokens[place + 2 : place + 3])
            written.append(r"(?-u:\b)" if is_plain and not is_folded else _NOTHING)
        else:
            written.append(_piece(token, is_folded))
    return "(?i)" * is_folded + "".join(written)


def _is_plain_boundary(beside: list[str], later: list[regex.Match[str]]) -> bool:
    """Next to an ASCII letter that must be there, every boundary between words is also one between ASCII words."""
    return any(text.isascii() and text.isalnum() for text in beside) and not any(token["repeat"] for token in later)


def _piece(token: regex.Match[str], is_folded: bool) -> str:
    if token["literal"]:
        return _literal(token[0][-1], is_folded)
    if token["class"]:
        return _class(token[0], is_folded)
    if token["repeat"]:
        if token["least"] is None:
            return token[0][0]
        least, most = int(token["least"] or 0), token["most"] if token["comma"] else token["least"]
        return f"{{{min(least, _MOST_PASSES)},{int(most) if most and int(most) <= _MOST_PASSES else ''}}}"
    return "|" if token["bar"] else "(?:^)" if token["start"] else r"(?:\r*$)" if token["end"] else "(?-u:.*)"


def _literal(character: str, is_folded: bool) -> str:
    if is_folded and character in "iI\u0130\u0131":
        return r"[i\x{130}\x{131}]"
    spelled = rf"\x{{{ord(character):x}}}"
    cases = character + (character.lower() + character.upper().lower()) * is_folded
    is_in_cp1252 = not character.isascii() and cases.encode("cp1252", "ignore")
    return f"(?:{spelled}|(?-u:{_HIGH_BYTE}))" if is_in_cp1252 else spelled


def _class(source: str, is_folded: bool) -> str:
    """The ASCII characters that it matches, or any other character in any encoding."""
    readings = [regex.compile(source, flags) for flags in (0, regex.ASCII, regex.IGNORECASE * is_folded)]
    codes = [code for code in range(128) if code != 10 and any(one.match(chr(code)) for one in readings)]
    members = "".join(rf"\x{code:02x}" for code in codes)
    return rf"(?-u:[{members}\x80-\xff][\x80-\xbf]{{0,3}})"
