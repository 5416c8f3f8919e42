"""git, by its subcommand. It has too many harmless flags to list, so for its readers the others are listed."""

import re
from collections.abc import Sequence
from posixpath import join

from kaijutsu.gate.finding import LISTED, Finding, Word, literals, reads, unknown
from kaijutsu.gate.options import Flags, NotUnderstood

# Each with the short flags that make it read a named file or start a program.
_READERS = {
    **dict.fromkeys(("diff", "diff-tree", "diff-index", "log", "show", "shortlog", "rev-list", "whatchanged"), "O"),
    **dict.fromkeys(("status", "rev-parse", "describe", "merge-base", "name-rev", "show-ref", "for-each-ref"), ""),
    **dict.fromkeys(("ls-tree", "cat-file", "count-objects", "check-ignore", "cherry", "version"), ""),
    "blame": "SO",
    "grep": "fO",
    "ls-files": "X",
}
_UNSAFE_FLAGS = (
    *("--output", "--ext-diff", "--textconv", "--filters", "--no-index", "--open-files-in-pager", "--contents"),
    *("--ignore-revs-file", "--exclude-from", "--exclude-per-directory", "--resolve-git-dir", "--help"),
    *("--show-signature", "--remerge-diff", "--diff-merges"),
)
# Whole flags that look like abbreviations of those.
_SAFE_FLAGS = ("--text", "--filter", "--exclude")
_LISTING = Flags(
    "arvli",
    "list all remotes verbose show-current color no-color merged no-merged contains no-contains "
    "points-at: sort: format:",
)
_DESTROYS = {
    r"push .*(-f|--force\S*|--delete|-d|--mirror|\+\S+|:\S+)( |$)": "overwrites or deletes on a remote",
    r"reset .*--hard|restore|checkout .*(-- |\.$|-f)": "discards uncommitted changes",
    r"clean": "deletes untracked files",
    r"(branch|tag) (.* )?(-[dD]|--delete)": "deletes a branch or tag",
    r"stash (drop|clear)|rm": "deletes saved work",
}
_WRITES = (
    *("add", "am", "apply", "branch", "checkout", "cherry-pick", "clone", "commit", "fetch", "init", "merge", "mv"),
    *("pull", "push", "rebase", "reset", "revert", "stash", "switch", "tag"),
)


def git(words: Sequence[Word]) -> Finding:
    scanned = Flags("PC/", "no-pager no-optional-locks version").scan(words, stops=True)
    if not scanned.rest:
        return reads(summary="prints")
    if len(scanned.paths) > 1 or LISTED.text in scanned.paths:
        raise NotUnderstood("a folder that is hard to know")
    name, arguments = scanned.rest[0].text or "", scanned.rest[1:]
    texts = literals(arguments)
    if texts is not None and (operands := _read_operands(name, texts)) is not None:
        folder = scanned.paths[0] if scanned.paths else "."
        finding = reads([folder, *(join(folder, operand) for operand in operands)], "reads the repository")
        if name == "ls-files" and folder == "." and texts in (operands, ["-z", *operands]):
            finding.lists = ["."]
        return finding
    line = " ".join([name, *(word.text or "?" for word in arguments[:50])])[:1000]
    for pattern, summary in _DESTROYS.items():
        if re.match(pattern, line):
            return Finding("destroy", summary)
    if name in _WRITES:
        return Finding("write", "changes a remote" if name == "push" else "changes the repository")
    return unknown(f"runs git {name}")


def _read_operands(name: str, texts: list[str]) -> list[str] | None:
    """Whatever may be a path, if this only reads."""
    match name, texts:
        case ("stash", ["list" | "show", *rest]) | ("reflog", ["show", *rest]):
            return _read_operands("log", rest)
        case "reflog", _ if all(text.startswith("-") or text.isdigit() or text == "HEAD" for text in texts):
            return _read_operands("log", texts)
        case ("remote", [] | ["-v"] | ["--verbose"] | ["get-url", _]) | (
            "worktree",
            ["list"] | ["list", "--porcelain"],
        ):
            return []
        case "config", ["user.name" | "user.email"] | ["--get", "user.name" | "user.email" | "remote.origin.url"]:
            return []
        case "branch" | "tag", _:
            return [] if _only_lists(name, texts) else None
    if name not in _READERS:
        return None
    if any(re.search(r"%[-+ ]?G|%\(\*?signature", text) for text in texts):
        raise NotUnderstood("a format that checks signatures")
    end = texts.index("--") if "--" in texts else len(texts)
    # Flags are checked past "--" too, since that may be another flag's value.
    for flag in (text for text in texts if text.startswith("-") and text != "--"):
        if flag.startswith("--"):
            long = flag.partition("=")[0]
            is_unsafe = long not in _SAFE_FLAGS and any(unsafe.startswith(long) for unsafe in _UNSAFE_FLAGS)
        else:
            # In a log, what follows -S or -G is the text to look for.
            letters = "" if name == "log" and flag[1:2] in "SG" else flag
            is_unsafe = bool(set(letters) & set(_READERS[name]))
        if is_unsafe:
            raise NotUnderstood(f"the flag {flag}")
    return [text for text in texts[:end] if not text.startswith("-")] + texts[end + 1 :]


def _only_lists(name: str, texts: list[str]) -> bool:
    try:
        scanned = _LISTING.scan([Word(text) for text in texts])
    except NotUnderstood:
        return False
    asks_for_list = scanned.flags & {"--list", "-l", "--contains", "--no-contains", "--merged", "--no-merged"}
    return (bool(asks_for_list) or not scanned.operands) and not (name == "tag" and scanned.flags & {"-a", "-v"})
