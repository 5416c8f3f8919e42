"""From one command's words to what it would do."""

import re
from collections.abc import Sequence
from posixpath import basename

from kaijutsu.gate import languages, sql
from kaijutsu.gate.finding import ANYTHING, LISTED, Finding, Word, literals, reads, unknown
from kaijutsu.gate.git import git
from kaijutsu.gate.options import Flags, NotUnderstood
from kaijutsu.gate.readers import READERS, Reader
from kaijutsu.types.plans import Consequence

_KNOWN: dict[str, Reader] = {
    **READERS,
    **dict.fromkeys(("awk", "gawk", "mawk"), languages.awk),
    "find": languages.find,
    "git": git,
    "jq": languages.jq,
    "sed": languages.sed,
}
_CHANGES: dict[str, tuple[Consequence, str]] = {
    **dict.fromkeys(("rm", "rmdir", "unlink", "shred"), ("destroy", "deletes")),
    **dict.fromkeys(("kill", "pkill", "killall"), ("destroy", "signals")),
    **dict.fromkeys(("chmod", "chown", "chgrp"), ("write", "changes the permissions of")),
    **dict.fromkeys(("curl", "wget", "ssh", "scp", "rsync", "nc"), ("unknown", "uses the network:")),
    "cp": ("write", "copies"),
    "ln": ("write", "links"),
    "mkdir": ("write", "creates"),
    "mv": ("write", "moves"),
    "tee": ("write", "writes"),
    "touch": ("write", "creates or touches"),
    "truncate": ("destroy", "truncates"),
}
# Each with its flags, and how many operands stand before the command that it runs.
_WRAPPERS = {
    "command": (Flags(), 0),
    "nice": (Flags("#n:"), 0),
    "stdbuf": (Flags("i:o:e:"), 0),
    "time": (Flags("p"), 0),
    "timeout": (Flags("vk:s:", "preserve-status foreground kill-after: signal:"), 1),
}
# These run a command too, but change something besides. Theirs is planned so that a denial finds it.
_RUNNERS = ("sudo", "doas", "nohup", "exec", "setsid", "watch", "builtin", "ionice", "chroot", "flock", "strace")
_SHELLS = ("bash", "sh", "dash", "zsh", "ksh")
_DIALECTS = {"psql": "postgres", "sqlite3": "sqlite", "duckdb": "duckdb", "mysql": "mysql", "mariadb": "mysql"}
_TOOLCHAINS = re.compile(r"python[\d.]*|node|npm|cargo|rustc|go|gcc|clang|java|ruby|perl|make|cmake|uv|pip3?|bash")
_INTERPRETERS = re.compile(r"python[\d.]*|node|perl|ruby|php|deno|eval|source|\.|env|xargs|find|sed|[gm]?awk|npx|uvx")
_HAS_SUBCOMMANDS = re.compile(
    r"git|gh|npm|pnpm|yarn|bun|cargo|go|docker|kubectl|pip3?|uv|poetry|apt(-get)?|brew|make|just|dotnet"
)
_HARMLESS_VARIABLE = re.compile(r"LC_[A-Z]+|LANG|TZ|NO_COLOR|FORCE_COLOR|CI|COLUMNS|PYTHONUNBUFFERED")


def is_harmless_setting(name: str, value: str | None) -> bool:
    if name in ("PAGER", "GIT_PAGER"):
        return value == "cat"
    return bool(
        _HARMLESS_VARIABLE.fullmatch(name) and value is not None and re.fullmatch(r"(?>(?:[\w+-]++[./@]?)*)", value)
    )


def takes_sql(program: str) -> bool:
    return basename(program) in _DIALECTS


def examine(program: str, arguments: Sequence[Word], fed: str | None, listing: list[str] | None) -> Finding:
    """`fed` is its input where that is known text, and `listing` the paths that a command piped into it has listed."""
    name = basename(program)
    try:
        finding = _examine(name, arguments, fed, listing)
    except NotUnderstood as problem:
        finding = unknown(f"runs {name} with {problem}")
        if name in (*_WRAPPERS, "env", "xargs"):
            finding.commands = _suspects(arguments)
        elif name == "find":
            finding.commands = [
                list(arguments[n + 1 :]) for n, w in enumerate(arguments[:200]) if w.text in languages.FIND_RUNS
            ]
    if program not in (name, f"/bin/{name}", f"/usr/bin/{name}") and finding.is_harmless:
        finding.effect, finding.summary, finding.is_harmless = "unknown", f"runs {program}", False
    return finding


def _examine(name: str, arguments: Sequence[Word], fed: str | None, listing: list[str] | None) -> Finding:
    texts = literals(arguments)
    if texts == ["--version"] and (_TOOLCHAINS.fullmatch(name) or name in _KNOWN):
        return reads(summary="prints its version")
    if (name.rstrip("0123456789."), texts) in (("python", ["-V"]), ("node", ["-v"]), ("npm", ["-v"])):
        return reads(summary="prints its version")
    if name in _KNOWN:
        return _KNOWN[name](arguments)
    if name in _CHANGES:
        effect, verb = _CHANGES[name]
        operands = [word.text or "(known at run time)" for word in arguments if not (word.text or "").startswith("-")]
        return Finding(effect, f"{verb} {', '.join(operands[:8])}{', ...' * bool(operands[8:])}")
    if name in _DIALECTS:
        return _database(name, arguments, fed)
    if name == "command" and texts and texts[0] in ("-v", "-V"):
        return reads(summary="prints")
    if name in _WRAPPERS:
        flags, skipped = _WRAPPERS[name]
        return _wraps(name, flags.scan(arguments, stops=True).rest[skipped:])
    if name == "env":
        return _env(arguments)
    if name == "xargs":
        return _xargs(arguments, listing)
    finding = unknown(f"runs {name}")
    if name in _RUNNERS:
        finding.commands = _suspects(arguments)
    elif name in ("eval", "trap"):
        _add_script(finding, " ".join(texts if name == "eval" else texts[:1]) if texts is not None else None)
    elif name in _SHELLS and (
        places := [n for n, w in enumerate(arguments[:-1]) if re.fullmatch(r"-\w*c", w.text or "")]
    ):
        if name == "bash" and texts and texts[0] == "-c" and len(texts) == 2:
            finding = reads(summary="runs a command")
        _add_script(finding, arguments[places[0] + 1].text)
    elif name in _SHELLS and fed:
        finding.scripts = [fed]
    return finding


def _add_script(finding: Finding, script: str | None) -> None:
    if script is None:
        finding.commands.append([ANYTHING])
    else:
        finding.scripts.append(script)


def _wraps(name: str, command: list[Word]) -> Finding:
    if not command:
        raise NotUnderstood("no command")
    finding = reads(summary=f"runs a command through {name}")
    finding.commands = [command]
    return finding


def _suspects(arguments: Sequence[Word]) -> list[list[Word]]:
    """Where flags are not understood, the command is the first plain word, or the next if that is a flag's value."""
    starts = [n for n, word in enumerate(arguments[:20]) if not re.match(r"-|\d|\w+=", word.text or "")]
    follows_flag = starts and starts[0] and re.fullmatch(r"-\w", arguments[starts[0] - 1].text or "")
    return [list(arguments[n:]) for n in starts[: 2 if follows_flag else 1]]


def _env(arguments: Sequence[Word]) -> Finding:
    rest = Flags().scan(arguments, stops=True).rest
    while rest and "=" in (rest[0].text or ""):
        name, _, value = (rest.pop(0).text or "").partition("=")
        if not is_harmless_setting(name, value):
            raise NotUnderstood(f"{name} changed")
    return _wraps("env", rest)


def _xargs(arguments: Sequence[Word], listing: list[str] | None) -> Finding:
    scanned = Flags("0rtn:L:P:I:", "null no-run-if-empty max-args: max-procs:").scan(arguments, stops=True)
    supplied = LISTED if listing else ANYTHING
    command = scanned.rest or [Word("echo")]
    if "-I" in scanned.flags:
        marker = scanned.values["-I"] or ""
        command = [supplied if w.text == marker else ANYTHING if marker in (w.text or "") else w for w in command]
    # Twice, since there may be many, which matters to a program that writes to its second operand.
    finding = _wraps(
        "xargs", command if scanned.flags & {"-I", "-n", "-L"} == {"-I"} else [*command, supplied, supplied]
    )
    finding.trees = listing or []
    return finding


def _database(name: str, arguments: Sequence[Word], fed: str | None) -> Finding:
    """Never harmless, since even a query reaches beyond the workspace. But the reviewer is told what it does."""
    sources: list[str | None] = [fed] if fed else []
    operands = []
    waiting = list(reversed(arguments))
    letter, long = ("e", "--execute") if _DIALECTS[name] == "mysql" else ("c", "--command")
    while waiting:
        text = waiting.pop().text
        if text in (long, "-cmd", "-s") or re.fullmatch(rf"-[AtqXNBs1]*{letter}", text or ""):
            sources.append(waiting.pop().text if waiting else None)
        elif attached := re.fullmatch(rf"(?:{long}=|-{letter}(?=.*\s))(.*)", text or "", re.S):
            sources.append(attached[1])
        elif text is None or re.match(r"-f|--file|-init", text):
            sources.append(None)
        elif not text.startswith("-"):
            operands.append(text)
    if name in ("sqlite3", "duckdb"):
        sources += operands[1:]
    found = [
        deed
        for source in sources or [None]
        for deed in (
            sql.deeds(source, _DIALECTS[name])
            if source is not None
            else [("unknown", "runs SQL that is not shown here")]
        )
    ]
    changes = [deed for deed in found if deed[0] != "read"]
    worst: Consequence = next((e for e in _BY_WEIGHT if any(effect == e for effect, _ in changes)), "read")
    return Finding(worst, "; ".join(dict.fromkeys(summary for _, summary in changes)) or "queries a database")


_BY_WEIGHT: tuple[Consequence, ...] = ("destroy", "unknown", "write")


def family(words: Sequence[Word]) -> list[str] | None:
    """The prefix that names what a command does. A program that runs whatever it is given has none."""
    texts = [word.text or "" for word in words[:3]] + ["", ""]
    name = basename(texts[0])
    length = 1
    if re.fullmatch(r"python[\d.]*", name) and texts[1] == "-m":
        length = 3
    elif (
        not name
        or _INTERPRETERS.fullmatch(name)
        or name in (*_RUNNERS, *_SHELLS, *_WRAPPERS, *_DIALECTS, *_KNOWN.keys() - {"git"})
    ):
        return None
    elif _HAS_SUBCOMMANDS.fullmatch(name):
        length = 3 if texts[1] in ("run", "exec") else 2
    return texts[:length] if all(re.fullmatch(r"-m|[\w.][\w.:/-]*", text) for text in texts[1:length]) else None
