"""Programs whose arguments are a small language that can also write or run things: find, sed, awk and jq."""

import re
from collections.abc import Sequence

from kaijutsu.gate.finding import LISTED, Finding, Word, literals, reads
from kaijutsu.gate.options import Flags, NotUnderstood

_FIND_PLAIN = frozenset(
    "! ( ) , -a -and -o -or -not -true -false -empty -prune -quit -print -print0 -depth -xdev -mount -readable "  # noqa: SIM905
    "-writable -executable -daystart -nouser".split()
)
_FIND_VALUED = frozenset(
    "-name -iname -path -ipath -wholename -regex -iregex -regextype -lname -type -size -perm -user -group -links "  # noqa: SIM905
    "-maxdepth -mindepth -mtime -mmin -atime -amin -ctime -cmin -newermt -printf".split()
)


FIND_RUNS = ("-exec", "-execdir", "-ok", "-okdir")


def find(words: Sequence[Word]) -> Finding:
    texts = literals(words)
    if texts is None:
        raise NotUnderstood("an argument that is known only at run time")
    follows = texts[:1] == ["-L"]
    waiting = list(reversed(texts[texts[:1] in (["-L"], ["-P"]) :]))
    roots = []
    while waiting and not (waiting[-1].startswith("-") or waiting[-1] in _FIND_PLAIN):
        roots.append(waiting.pop())
    finding = reads(roots or ["."])
    finding.lists = None if {"-printf", "-ls", "-exec"} & set(texts) else roots or ["."]
    while waiting:
        word = waiting.pop()
        if word in _FIND_VALUED and waiting:
            waiting.pop()
        elif word == "-newer" and waiting:
            finding.paths.append(waiting.pop())
        elif word in FIND_RUNS:
            finding.commands.append(_command_of(waiting))
            finding.is_harmless &= word == "-exec"
            follows = True
        elif word == "-delete":
            finding.effect, finding.summary, finding.is_harmless = "destroy", "deletes the files that it finds", False
        elif word not in _FIND_PLAIN and word != "-ls":
            raise NotUnderstood(f"the action {word}")
    finding.trees = roots or ["."] if follows else []
    return finding


def _command_of(waiting: list[str]) -> list[Word]:
    command: list[Word] = []
    while waiting and (word := waiting.pop()) != ";" and not (word == "+" and command[-1:] == [LISTED]):
        command.append(LISTED if word == "{}" else Word(None if "{}" in word else word))
    # With "+" there are many, which matters to a program that writes to its second operand.
    return command + [LISTED] * (command[-1:] == [LISTED])


# A delimiter inside brackets is refused, since versions of sed disagree on whether it ends the pattern.
def _sed_pattern(delimiter: str) -> str:
    return rf"(?>(?:[^{delimiter}\\\[\n]|\\[^\n]|\[\^?+(?>(?:[^{delimiter}\]\[\\\n]|\\t|\[:\w+:\])+)\])*)"


_ADDRESS = rf"(?:\d+(?:~\d+)?|\$|\+\d+|/{_sed_pattern('/')}/I?)"
_SUBSTITUTION = "|".join(
    rf"s{d}{_sed_pattern(d)}{d}(?>(?:[^{d}\\\n]|\\[^\n])*){d}[gpiI\d]*" for d in ("/", r"\|", "#", "@", ",")
)
_SED_SCRIPT = re.compile(
    rf"(?>(?:[\s;}}]*+(?:{_ADDRESS}(?: *, *{_ADDRESS})?)? *!? *"
    rf"(?:\{{|(?:[pPdDnNqQlgGhHx=]|{_SUBSTITUTION}) *(?=[;}}\n]|\Z)))*)[\s;}}]*"
)
_SED = Flags("nErsuz", "quiet silent regexp-extended null-data")


def sed(words: Sequence[Word]) -> Finding:
    if any(re.match(r"-[nErsuz]*i|--in-place", word.text or "") for word in words):
        return Finding("write", "edits files in place")
    scripts, rest, waiting = [], [], list(reversed(words))
    while waiting:
        word = waiting.pop()
        if re.fullmatch(r"-[nErsuz]*e", word.text or "") and waiting and Word("--") not in rest:
            scripts.append(waiting.pop().text)
        else:
            rest.append(word)
    files = _SED.scan(rest).operands
    if not scripts:
        scripts, files = [*files[:1]], files[1:]
    if not all(script is not None and _SED_SCRIPT.fullmatch(script) for script in scripts):
        raise NotUnderstood("a script that may write or run something")
    return reads(files)


def awk(words: Sequence[Word]) -> Finding:
    program, *files = literals(Flags("F:v:").scan(words, stops=True).rest) or [""]
    # Before the first brace nothing is printed, so there ">" only compares and "|" only alternates.
    actions = program.partition("{")[2]
    is_risky = re.search(r"system|getline|ARG[VC]|SYMTAB|\\\n|@", program) or re.search(r">|(?<!\|)\|(?!\|)", actions)
    if program in ("", LISTED.text) or is_risky:
        raise NotUnderstood("a program that may write or run something")
    if any(re.match(r"-.|\w+=", file) for file in files):
        raise NotUnderstood("a flag or an assignment after the program")
    return reads(files)


_JQ = Flags("acCejMnrRsS", "compact-output exit-status null-input raw-input raw-output slurp sort-keys tab indent:")


def jq(words: Sequence[Word]) -> Finding:
    rest = list(words)
    while rest[:1] and any(word.text in ("--arg", "--argjson") for word in rest):
        place = next(n for n, word in enumerate(rest) if word.text in ("--arg", "--argjson"))
        if not all(word.is_single for word in rest[place : place + 3]) or {Word("--"), Word("--indent")} & set(
            rest[:place]
        ):
            raise NotUnderstood("those arguments")
        del rest[place : place + 3]
    program, *files = _JQ.scan(rest).operands or ["."]
    if program == LISTED.text or re.search(r"(?<![.\w])(import|include|modulemeta)\b", program):
        raise NotUnderstood("a program that loads other files")
    return reads(files)
