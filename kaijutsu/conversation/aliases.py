"""The names that models learned for arguments in Claude Code, Codex, Gemini CLI, opencode and pi.

No model is offered them. A name that a tool's schema has is never taken for an alias.
"""

import json
import math
import re
import shlex
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple

from kaijutsu.conversation.arguments import read_arguments
from kaijutsu.types.checklist import MARKS, write_item

Arguments = dict[str, Any]
# Says an argument in the tool's own terms, given its value and the whole call. Raises ValueError if it cannot be said.
_Translate = Callable[[Any, Arguments], Arguments]


class Argument(NamedTuple):
    written: str
    name: str
    value: Any


# These mean the same to any tool, a server's too. A name stands for the one in its group that the schema has.
_SYNONYMS = (
    ("path", "file_path", "absolute_path"),
    ("command", "cmd"),
    ("workdir", "cwd", "working_directory"),
    ("background", "run_in_background", "is_background"),
    ("old_string", "old_text", "old_str"),
    ("new_string", "new_text", "new_str"),
    ("content", "file_text"),
    ("ignore_case", "case_insensitive", "-i"),
)
_FILE_TYPES = {"py": "py,pyi", "python": "py,pyi", "js": "js,jsx,cjs,mjs,vue", "ts": "ts,tsx,cts,mts", "rust": "rs"}
_FILE_TYPES |= {"go": "go", "java": "java", "c": "c,h", "ruby": "rb", "sql": "sql", "json": "json", "md": "md,markdown"}
# The tool that a model means by each name, in any spelling.
_TOOLS = {
    "shell": ("bash", "shell_command", "run_shell_command", "exec_command"),
    "read": ("read_file", "view_image"),
    "write": ("write_file",),
    "edit": ("multi_edit", "replace"),
    "glob": ("find", "ls", "list", "list_directory"),
    "grep": ("grep_search", "search_file_content"),
    "fetch": ("web_fetch",),
    "web_search": ("google_web_search",),
    "ask": ("ask_user_question", "request_user_input", "ask_user", "question"),
    "tasks": ("todo_write", "update_plan", "write_todos"),
    "delegate": ("task", "agent", "spawn_agent"),
}
# In a list of words these were meant for a shell, yet would reach the program: `rm a && ls b` would remove b.
_OPERATORS = ("&&", "||", "|", "&", ";", ">", ">>", "<", "2>&1")
_GLOBS = (("grep", "glob"), ("glob", "pattern"))
_LONGEST_GLOB_LIST = 1000


def unquoted(value: object) -> Any:
    """The JSON value that a string spells. Anything else is given back as it is."""
    if not isinstance(value, str):
        return value
    text = value.strip().lower() if value.strip().lower() in ("true", "false") else value
    try:
        return read_arguments(json.dumps({"value": json.loads(text)}))["value"]
    except (ValueError, RecursionError):
        return value


def _flag(value: object) -> bool:
    if not isinstance(flag := unquoted(value), bool):
        raise ValueError("it must be true or false")
    return flag


def _positive(value: object) -> int:
    if isinstance(number := unquoted(value), bool) or not isinstance(number, int | float) or not 0 < number < 2**53:
        raise ValueError("it must be a number above 0")
    return math.ceil(number)


def _choice(meanings: dict[str, Arguments]) -> _Translate:
    def translate(value: object, _: Arguments) -> Arguments:
        if (meaning := meanings.get(str(value).lower())) is None:
            raise ValueError(f"here it can only be {' or '.join(meanings)}")
        return meaning

    return translate


def _remark(_value: object, _call: Arguments) -> Arguments:
    """It says why the call is made and asks for nothing. People see it in the call's block."""
    return {}


def _last_line(value: object, call: Arguments) -> Arguments:
    first = next((call[name] for name in call if _bare(name) in ("startline", "offset") and call[name]), 1)
    if (count := _positive(value) - _positive(first) + 1) < 1:
        raise ValueError("it comes before the first line")
    return {"limit": count}


def _line_range(value: object, _: Arguments) -> Arguments:
    match unquoted(value):
        case [first, -1]:
            return {"offset": _positive(first)}
        case [first, last]:
            return {"offset": _positive(first)} | _last_line(last, {"offset": first})
    raise ValueError("it must be a first and a last line")


def _edits(value: object, _: Arguments) -> Arguments:
    match unquoted(value):
        case [dict() as edit] | (dict() as edit):
            return edit
        case [_, *_] as edits:
            return {"replacements": edits}
    raise ValueError("it must be a list, with an old_string and a new_string in each item")


def _pages(value: object, _: Arguments) -> Arguments:
    first, dash, last = str(value).partition("-")
    return _line_range([first, last if dash else first], {})


def _choices(value: object, _: Arguments) -> Arguments:
    def worded(option: object) -> object:
        if isinstance(option, dict) and "label" in option:
            return ": ".join(str(option[part]) for part in ("label", "description") if option.get(part))
        return option

    return {"choices": list(map(worded, options)) if isinstance(options := unquoted(value), list) else value}


def _questions(value: object, _: Arguments) -> Arguments:
    match unquoted(value):
        case [{"question": question, **rest}]:
            return {"question": question, "options": rest.get("options")}
    raise ValueError("put one question in each call")


def _todos(value: object, _: Arguments) -> Arguments:
    def line(todo: object) -> object:
        if not isinstance(todo, dict):
            return todo
        title = next((todo[name] for name in ("content", "step", "title", "description") if name in todo), None)
        written = str(todo.get("status", "open"))
        if not title or (status := {"pending": "open", "completed": "done"}.get(written, written)) not in MARKS:
            raise ValueError('write each as "[x] done", "[>] under way" or "[ ] to do"')
        return write_item(status, str(title))

    return {"tasks": list(map(line, todos)) if isinstance(todos := unquoted(value), list) else value}


_SEARCH: dict[str, str | _Translate] = {
    "dir_path": "path",
    "head_limit": "limit",
    "offset": _choice({"0": {}}),
    "respect_git_ignore": _choice({"true": {}}),
    "no_ignore": _choice({"false": {}}),
}
_BUILT_IN: dict[str, dict[str, str | _Translate]] = {
    "shell": {
        "dir_path": "workdir",
        "directory": "workdir",
        "timeout_ms": lambda value, _: {"timeout": math.ceil(_positive(value) / 1000)},
        "dangerouslyDisableSandbox": "outside_sandbox",
        "with_escalated_permissions": "outside_sandbox",
        "sandbox_permissions": _choice({"use_default": {}, "require_escalated": {"outside_sandbox": True}}),
        "shell": _choice({"bash": {}, "/bin/bash": {}}),
        "login": _choice({"false": {}}),
        "tty": _choice({"false": {}}),
    },
    "read": {"start_line": "offset", "end_line": _last_line, "view_range": _line_range, "pages": _pages},
    "ask": {"options": _choices, "questions": _questions, "prompt": "question"},
    "tasks": {"todos": _todos, "plan": _todos},
    "apply_patch": {"patch": "input", "patch_text": "input"},
    "web_search": {"q": "query"},
    "write": {},
    "delegate": {
        "subagent_type": "type",
        "agent": "type",
        "message": "prompt",
        "fork_context": "history",
        "isolation": _choice({"worktree": {"files": True}}),
        "wait": _choice({"true": {}, "false": {"background": True}}),
    },
    "edit": {
        "allow_multiple": "replace_all",
        "expected_replacements": _choice({"1": {"replace_all": False}}),
        "edits": _edits,
        "instruction": _remark,
    },
    "glob": _SEARCH | {"case_sensitive": _choice({"true": {}})},
    "grep": _SEARCH
    | {
        "include": lambda value, _: {"glob": value},
        "include_pattern": lambda value, _: {"glob": value},
        "type": _choice({name: {"glob": f"*.{{{ends}}}"} for name, ends in _FILE_TYPES.items()}),
        "case_sensitive": lambda value, _: {"ignore_case": not _flag(value)},
        "fixed_strings": "literal",
        "total_max_matches": "limit",
        "-c": "count",
        "-l": "files_only",
        "-A": "after",
        "-B": "before",
        "-C": "context",
        "-n": _choice({"true": {}, "false": {}}),
        "multiline": _choice({"false": {}}),
        "names_only": "files_only",
        "output_mode": _choice(
            {"content": {"files_only": False}, "files_with_matches": {"files_only": True}, "count": {"count": True}}
        ),
    },
    # The model is given the whole page, and so answers its own prompt.
    "fetch": {"prompt": _remark, "format": _choice({"markdown": {}})},
    "kj": {},
    "find_tools": {},
    "use_tool": {"arguments": "input", "args": "input", "tool": "name", "tool_name": "name"},
}
# To a server's tool a description may be the very thing to store, so only the built-in ones take it as a remark.
_REMARKS: dict[str, str | _Translate] = dict.fromkeys(("description", "justification", "explanation"), _remark)


def renamed(tool: str | None, arguments: Arguments, names: Collection[str]) -> Iterator[Argument]:
    """Each argument under one of `names`, or under its own if none fits. Raises ValueError if one cannot be obeyed."""
    own = _BUILT_IN[tool] | _REMARKS if tool in _BUILT_IN else {}
    for written, value in arguments.items():
        alias = own.get(_known_as(written, own, ()) or "")
        if name := _known_as(written, names):
            if name == "command" and tool in _BUILT_IN:
                yield Argument(written, name, _command_line(value))
            else:
                yield Argument(written, name, _one_glob(value) if (tool, name) in _GLOBS else value)
        elif not callable(alias):
            yield Argument(written, alias if alias is not None and alias in names else written, value)
        elif value is not None:
            try:
                parts = list(renamed(tool, alias(value, arguments), names))
            except ValueError as error:
                raise ValueError(f"{written} cannot be obeyed: {error}") from None
            yield from (part._replace(written=written if part.name in names else part.written) for part in parts)


def tool_meant(written: str) -> str | None:
    """The built-in tool that does what another program's tool of this name does."""
    return _known_as(written, _TOOLS, [(name, *others) for name, others in _TOOLS.items()])


def as_shown(tool: str, arguments: Arguments) -> Arguments:
    """A built-in tool's call under the names by which a client shows it."""
    names = ("command", "workdir") if tool == "shell" else ("command", "path", "old_string", "new_string", "content")
    try:
        return {name: value for _, name, value in renamed(tool, arguments, names)} if tool in _BUILT_IN else arguments
    except ValueError:
        return arguments


def _known_as(written: str, names: Collection[str], synonyms: Collection[Collection[str]] = _SYNONYMS) -> str | None:
    if written in names:
        return written
    bare = _bare(written)
    group = next((spelt for words in synonyms if bare in (spelt := set(map(_bare, words)))), set())
    fitting = [name for name in names if _bare(name) == bare] or [name for name in names if _bare(name) in group]
    return fitting[0] if len(fitting) == 1 else None


def _bare(name: str) -> str:
    """filePath and file_path are one name, but -c and -C are two."""
    return name if name.startswith("-") else re.sub("[_-]", "", name).lower()


def _command_line(command: object) -> object:
    """Codex sends a program and its arguments, most often a shell and its script."""
    match command:
        case ["bash" | "/bin/bash", "-c" | "-lc", str() as script] | [str() as script]:
            return script
        case [_, *_] if all(isinstance(word, str) and word not in _OPERATORS for word in command):
            return shlex.join(map(str, command))
    return command


def _one_glob(globs: object) -> object:
    """Several globs come as a list, or in one string with commas or spaces between, as in "*.py, *.pyi"."""
    if isinstance(globs, str) and len(globs) <= _LONGEST_GLOB_LIST:
        choices = re.split(r"[\s,]++(?![^{}]*\})", globs.strip())
        # Otherwise the space or comma may be part of a name.
        if len(choices) < 2 or not all("*." in choice for choice in choices):
            return globs
    elif isinstance(globs, list) and globs:
        choices = globs
    else:
        return globs
    if len(choices) == 1:
        return choices[0]
    # These would mean something else between braces.
    if not all(isinstance(choice, str) and not re.match(r"!|\.*/|[^{]*,", choice) for choice in choices):
        return globs
    return "{" + ",".join(choices) + "}"
