"""Tells Shift-JIS, GBK, EUC-JP, EUC-KR and Big5 apart, and from European text.

Most bytes are valid in several of them. charset-normalizer's ranking needs more prose than a source file's comments
hold, so a reading is scored by how many of its characters are everyday ones.
"""

import itertools
import re
from collections.abc import Container
from contextlib import suppress
from typing import NamedTuple

_LEAST_EVERYDAY = 0.8
_MOST_RUNS = 500
_RUN = re.compile(r"[^\0-\x7f]{1,40}")


class _Script(NamedTuple):
    # A national standard, and the first bytes in it of punctuation and of the characters that it ranks as everyday.
    standard: str
    rows: Container[int]
    # Kana, or the syllables of particles and endings.
    telltales: str = ""


_JAPANESE = _Script("euc_jp", {*range(0xA1, 0xA6), 0xA8, *range(0xB0, 0xD0)}, "".join(map(chr, range(0x3041, 0x30FD))))
# Under the names of their widest forms, and the likeliest first.
_SCRIPTS = {
    "cp932": _JAPANESE,
    "gb18030": _Script("gb2312", {*range(0xA1, 0xA4), 0xA9, *range(0xB0, 0xD8)}),
    "euc_jp": _JAPANESE,
    "cp949": _Script(
        "euc_kr", {*range(0xA1, 0xA4), *range(0xB0, 0xC9)}, "이가은는을를의에다고하지서로기한니합사자정수용"
    ),
    "cp950": _Script("big5", range(0xA1, 0xC7)),
}


def encoding_of(raw: bytes) -> str | None:
    """One in which the text also encodes back to the very same bytes."""
    scores: dict[str, float] = {}
    for encoding, script in _SCRIPTS.items():
        with suppress(UnicodeError):
            if (score := _score(text := raw.decode(encoding), script)) and text.encode(encoding) == raw:
                scores[encoding] = score
    return max(scores, key=scores.__getitem__, default=None)


def _score(text: str, script: _Script) -> float:
    from charset_normalizer.constant import COMMON_CHINESE_CHARACTERS

    runs = [run[0] for run in itertools.islice(_RUN.finditer(text), _MOST_RUNS)]
    sample = "".join(runs)
    # An accent and the letter after it can pass for one character, but seldom for a run of them.
    if len(sample) < max(3, 1.5 * len(runs)):
        return 0
    everyday = sum(character.encode(script.standard, "replace")[0] in script.rows for character in sample)
    # Chinese has far more frequent characters than the others have, so a wrong reading hits one more often.
    commonest, weight = (script.telltales, 2) if script.telltales else (COMMON_CHINESE_CHARACTERS, 1)
    frequent = weight * sum(character in commonest for character in sample)
    return (everyday + frequent) / len(sample) if everyday >= _LEAST_EVERYDAY * len(sample) else 0
