"""The programs that only read, each with the flags under which that is true."""

import re
from collections.abc import Callable, Sequence

from kaijutsu.gate.finding import Finding, Word, literals, reads
from kaijutsu.gate.options import Flags, NotUnderstood, Scanned

Reader = Callable[[Sequence[Word]], Finding]


def _files(short: str, long: str = "", most: int | None = None, filters: bool = False) -> Reader:
    """Its operands are files. For some, such as uniq, one more than `most` would be written to."""
    flags = Flags(short, long)

    def read(words: Sequence[Word]) -> Finding:
        scanned = flags.scan(words)
        if most is not None and len(scanned.operands) > most:
            raise NotUnderstood(f"the operand {scanned.operands[most]}")
        finding = reads(scanned.operands + scanned.paths)
        finding.filters = filters and not finding.paths and scanned.flags <= {"-n", "-r", "-u"}
        return finding

    return read


def _unclustered(reader: Reader, flag: str) -> Reader:
    """For programs that do not read their words as getopt would. Some take @FILE for a file of more arguments."""

    def read(words: Sequence[Word]) -> Finding:
        for text in (word.text or "" for word in words):
            if text.startswith("@") or (text.startswith("-") and not re.fullmatch(flag, text)):
                raise NotUnderstood(f"the argument {text}")
        return reader(words)

    return read


def _text(short: str = "", long: str = "") -> Reader:
    """Its operands are only text."""
    flags = Flags(short, long)
    return lambda words: reads(flags.scan(words).paths, "prints")


def _any_words(_: Sequence[Word]) -> Finding:
    return reads(summary="prints")


def _printf(words: Sequence[Word]) -> Finding:
    if words[:1] == [Word("--")] and len(words) > 1 and words[1].text is not None:
        words = [Word(words[1].text.lstrip("-")), *words[2:]]
    # -v and %n assign to a variable, and a variable's subscript can run a command.
    if words and (
        words[0].text is None or words[0].text.startswith("-") or re.search(r"%[^a-zA-Z%]*[hjlLtz]*n", words[0].text)
    ):
        raise NotUnderstood("that format")
    return reads(summary="prints")


def _date(words: Sequence[Word]) -> Finding:
    scanned = Flags("uRIr/", "utc iso-8601 rfc-3339 rfc-email").scan(words)
    if not all(operand.startswith("+") for operand in scanned.operands):
        raise NotUnderstood("an operand that would set the clock")
    return reads(scanned.paths, "prints the date")


_FILE_TESTS = frozenset(f"-{letter}" for letter in "edfsrwxLhpS") | {"-nt", "-ot", "-ef"}
_OTHER_TESTS = {"-z", "-n", "-a", "-o", "-eq", "-ne", "-lt", "-le", "-gt", "-ge"}


def _test(words: Sequence[Word]) -> Finding:
    if len(words) == 2 and words[0].text in ("-z", "-n") and words[1].is_single:
        return reads(summary="tests")
    texts = literals(words)
    if texts is None or any(text.startswith("-") and text not in _FILE_TESTS | _OTHER_TESTS for text in texts):
        raise NotUnderstood("that condition")
    return reads([text for text in texts if not text.startswith("-")] if _FILE_TESTS & set(texts) else [], "tests")


def _set(words: Sequence[Word]) -> Finding:
    if not re.fullmatch(
        r"( ?[-+]([euxv]*o (pipefail|errexit|nounset|xtrace)|[euxv]+))+", " ".join(literals(words) or [])
    ):
        raise NotUnderstood("that option")
    return reads(summary="sets a shell option")


_LS = Flags(
    "1AaBbCcdFfGghiklmnopQqRrSstUuvXxI:w:",
    "all almost-all color classify directory full-time group-directories-first human-readable inode recursive reverse "
    "size sort: time: time-style: ignore: hide: format:",
)


def _ls(words: Sequence[Word]) -> Finding:
    scanned = _LS.scan(words)
    finding = reads(scanned.operands + scanned.paths or ["."])
    if not scanned.operands and scanned.flags <= {"-1", "-t", "-r", "-S", "-A"}:
        finding.lists = ["."]
    return finding


_DIFF = Flags(
    "#abBcdeiNpqrstTuwyZC:U:W:x:I:",
    "brief color context unified recursive new-file side-by-side suppress-common-lines strip-trailing-cr text "
    "ignore-case ignore-all-space ignore-space-change ignore-blank-lines exclude: label: width:",
)


def _diff(words: Sequence[Word]) -> Finding:
    scanned = _DIFF.scan(words)
    finding = reads(scanned.operands + scanned.paths)
    # Within a folder it follows links.
    finding.trees = scanned.operands
    return finding


def _search(flags: Flags, following: set[str]) -> Reader:
    def read(words: Sequence[Word]) -> Finding:
        scanned = flags.scan(words)
        has_pattern = scanned.flags & {"-e", "-f", "--regexp", "--file", "--files", "--type-list"}
        files = scanned.operands if has_pattern else scanned.operands[1:]
        finding = reads((files or ["."]) + scanned.paths)
        finding.trees = files or ["."] if scanned.flags & following else []
        finding.filters = not files and scanned.flags <= {"-v", "-i", "-E", "-F", "-e"} and flags is _GREP
        finding.lists = files or ["."] if _lists_names(scanned) else None
        return finding

    return read


def _lists_names(scanned: Scanned) -> bool:
    choosing = {"-r", "-i", "-E", "-F", "-e", "-w", "-g", "-t", "--include", "--exclude", "--exclude-dir", "--glob"}
    return scanned.flags - choosing in ({"-l"}, {"--files"}, {"--files-with-matches"})


_MATCHING = (
    "after-context: before-context: context: count file/ files-with-matches files-without-match fixed-strings "
    "ignore-case invert-match line-number line-regexp max-count: no-filename null only-matching quiet regexp: text "
    "with-filename word-regexp byte-offset line-buffered no-messages "
)
_GREP = Flags(
    "#abcEFGHhIiLlnoPqRrsTUvwxZzA:B:C:m:e:f/",
    _MATCHING + "color colour extended-regexp perl-regexp recursive dereference-recursive include: exclude: "
    "exclude-dir: binary-files:",
)
_RIPGREP = Flags(
    "0.abcFHIiLlNnoPpqSsUuvwxA:B:C:M:m:d:e:f/g:j:r:t:T:E:",
    _MATCHING + "color: colors: column count-matches files follow glob: iglob: heading no-heading hidden json "
    "max-columns: max-depth: max-filesize: multiline multiline-dotall no-ignore no-ignore-vcs no-line-number pcre2 "
    "replace: smart-case case-sensitive sort: sortr: stats trim type: type-not: type-list vimgrep unrestricted",
)
_FD = Flags(
    "01HIisgFaplud:e:t:E:S:",
    "hidden no-ignore ignore-case glob fixed-strings absolute-path full-path max-depth: "
    "extension: type: exclude: color:",
)


def _fd(words: Sequence[Word]) -> Finding:
    scanned = _FD.scan(words)
    return reads((scanned.operands[1:] or ["."]) + scanned.paths)


_CHECKSUM = _files("bt", "binary text tag")

READERS: dict[str, Reader] = {
    **dict.fromkeys(("echo", "true", "false", ":", "basename", "dirname", "seq", "sleep", "tr"), _any_words),
    **dict.fromkeys(("md5sum", "sha1sum", "sha256sum", "sha512sum", "b2sum", "cksum"), _CHECKSUM),
    **dict.fromkeys(("grep", "egrep", "fgrep"), _search(_GREP, {"-R", "--dereference-recursive"})),
    "cat": _files("AbEensTtuv", "number number-nonblank show-all show-ends show-tabs squeeze-blank"),
    "cmp": _files("blsn:i:", "silent quiet"),
    "column": _files("txns:c:o:", "table"),
    "comm": _files("123i"),
    "cut": _files("nsb:c:d:f:", "complement bytes: characters: delimiter: fields: output-delimiter:"),
    "date": _date,
    "df": _files("hHikPT", "human-readable"),
    "diff": _diff,
    "du": _files("abchkmsSxd:", "all apparent-size human-readable summarize total max-depth: exclude:"),
    "exit": _text(),
    "fd": _fd,
    "fdfind": _fd,
    "file": _files("bhiLk", "brief mime mime-type mime-encoding"),
    "fold": _files("bsw:"),
    "head": _files("#qvc:n:", "bytes: lines: quiet verbose", filters=True),
    "hexdump": _files("bCcdovxn:s:"),
    "hostname": _files("fs", most=0),
    "id": _text("gGnru"),
    "ls": _ls,
    "nl": _files("pb:n:s:v:w:i:"),
    "nproc": _text("", "all"),
    "od": _files("abcdovxA:j:N:t:"),
    "paste": _files("sd:"),
    "printf": _printf,
    "pwd": _text("LP"),
    "readlink": _files("efmn"),
    "realpath": _files("emsq", "relative-to/"),
    "rev": _files(""),
    "rg": _search(_RIPGREP, {"-L", "--follow"}),
    "set": _set,
    "sort": _files(
        "bcdfghiMnrRsuVzk:t:", "numeric-sort human-numeric-sort reverse unique version-sort key:", filters=True
    ),
    "stat": _files("Ltc:", "dereference terse format: printf:"),
    "strings": _unclustered(_files("an:t:"), r"-.*"),
    "base64": _files("dw:", "decode", most=1),
    "shasum": _files("a:bt"),
    "tac": _files(""),
    "tail": _files("#qvc:n:", "bytes: lines: quiet verbose", filters=True),
    "test": _test,
    "tree": _unclustered(
        _files("adfFhiCnprstDL:I:P:", "dirsfirst gitignore noreport prune du charset: filelimit:"),
        r"--.*|-[LIP]|-[adfFhiCnprstD]+",
    ),
    "type": _text("aptP"),
    "uname": _text("amnoprsvi"),
    "uniq": _files("cdiuf:s:w:", "count repeated unique ignore-case", most=1, filters=True),
    "wc": _files("clLmw", "bytes chars lines words max-line-length"),
    "which": _text("a"),
    "whoami": _text(),
    "xxd": _unclustered(_files("bipuc:g:l:s:", most=1), r"-[bipucgls]"),
}
