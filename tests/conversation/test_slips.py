"""A call is read as its model meant it, or refused by name."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kaijutsu.conversation.aliases import as_shown
from kaijutsu.conversation.slips import understood
from kaijutsu.tools import TOOLS
from kaijutsu.tools.external import unwrap

EDIT = {"path": "a", "old_string": "x", "new_string": "y"}


def served(arguments, more=None, **properties):
    described = {name: {"type": kind} if isinstance(kind, str) else kind for name, kind in properties.items()}
    return understood("mcp__s__t", {"type": "object", "properties": described} | (more or {}), arguments)


@pytest.mark.parametrize(
    ("tool", "written", "meant"),
    [
        ("read", {"file_path": "a", "offset": "3"}, {"path": "a", "offset": 3}),
        ("read", {"filePath": "a", "start_line": 3, "end_line": "5"}, {"path": "a", "offset": 3, "limit": 3}),
        ("read", {"path": "a", "file_path": "a", "absolute_path": None}, {"path": "a"}),
        (
            "edit",
            {"filePath": "a", "oldString": "x", "newString": "y", "replaceAll": "True"},
            EDIT | {"replace_all": True},
        ),
        ("edit", {"path": "a", "edits": [{"oldText": "x", "newText": "y"}]}, EDIT),
        ("edit", EDIT | {"instruction": "why", "allow_multiple": "false"}, EDIT | {"replace_all": False}),
        (
            "edit",
            {"path": "a", "old_string": 80, "new_string": "true"},
            EDIT | {"old_string": "80", "new_string": "true"},
        ),
        (
            "write",
            {"path": "a.json", "content": {"é": [1]}},
            {"path": "a.json", "content": '{\n  "é": [\n    1\n  ]\n}\n'},
        ),
        ("write", {"path": "a.json", "content": '{"a":1}'}, {"path": "a.json", "content": '{"a":1}'}),
        ("write", {"path": "a.py", "content": ["x", "y"]}, {"path": "a.py", "content": ["x", "y"]}),
        ("shell", {"cmd": "ls", "dir_path": "web", "description": "why"}, {"command": "ls", "workdir": "web"}),
        ("shell", {"command": ["bash", "-lc", "a | b"], "timeout_ms": 1500}, {"command": "a | b", "timeout": 2}),
        ("shell", {"command": ["rm", "a b"]}, {"command": "rm 'a b'"}),
        ("shell", {"command": ["rm", "a", "&&", "ls"]}, {"command": ["rm", "a", "&&", "ls"]}),
        ("shell", {"run_in_background": "true"}, {"background": True}),
        ("shell", {"dangerouslyDisableSandbox": True}, {"outside_sandbox": True}),
        ("shell", {"sandbox_permissions": "require_escalated", "justification": "why"}, {"outside_sandbox": True}),
        ("shell", {"timeout": "120000"}, {"timeout": 120}),
        ("shell", {"timeout": 14400}, {"timeout": 14400}),
        ("shell", {"timeout": 86400}, {"timeout": 86400}),
        ("shell", {"timeout": 30.0, "timeout_ms": 30000}, {"timeout": 30}),
        (
            "grep",
            {"-i": True, "-A": "1", "-B": 2, "-C": 3, "-n": True},
            {"ignore_case": True, "after": 1, "before": 2, "context": 3},
        ),
        ("grep", {"include": "*.c", "output_mode": "files_with_matches"}, {"glob": "*.c", "files_only": True}),
        ("grep", {"type": "py", "case_sensitive": "false"}, {"glob": "*.{py,pyi}", "ignore_case": True}),
        ("grep", {"output_mode": "count"}, {"count": True}),
        ("grep", {"glob": "*.py *.pyi", "offset": 0}, {"glob": "{*.py,*.pyi}"}),
        ("grep", {"include": "*.{c,h}, src/*.rs"}, {"glob": "{*.{c,h},src/*.rs}"}),
        ("grep", {"include": ["*.c", "Makefile"]}, {"glob": "{*.c,Makefile}"}),
        ("glob", {"pattern": ["!*.c"]}, {"pattern": "!*.c"}),
        ("glob", {"pattern": "My Notes/*.md"}, {"pattern": "My Notes/*.md"}),
        ("glob", {"pattern": "*.c,!*.h"}, {"pattern": "*.c,!*.h"}),
        ("grep", {"pattern": "a*.b c*.d"}, {"pattern": "a*.b c*.d"}),
        ("grep", {"-c": "true", "-l": False}, {"count": True, "files_only": False}),
        ("read", {"view_range": [3, 5]}, {"offset": 3, "limit": 3}),
        ("read", {"view_range": "[3, -1]"}, {"offset": 3}),
        ("grep", {"head_limit": 5, "fixed_strings": True}, {"limit": 5, "literal": True}),
        ("fetch", {"url": "u", "prompt": "what is it?", "format": "markdown"}, {"url": "u"}),
    ],
)
def test_what_a_model_learned_elsewhere_is_obeyed(tool, written, meant):
    assert json.dumps(TOOLS[tool].understand(written)) == json.dumps(meant)


@pytest.mark.parametrize(
    ("tool", "written", "told"),
    [
        ("shell", {"env": {}, "user": None}, "shell has no argument 'env', 'user'; it takes command, timeout, back"),
        ("shell", {"workdir": "a", "cwd": "b"}, "workdir and cwd both give workdir, and they disagree"),
        ("shell", {"tty": True}, "tty cannot be obeyed: here it can only be false"),
        ("shell", {"timeout_ms": "soon"}, "timeout_ms cannot be obeyed"),
        ("write", {"path": "a", "content": "", "append": True}, "no argument 'append'"),
        ("edit", {"edits": []}, "edits cannot be obeyed: it must be a list"),
        ("edit", {"edits": [{"oldText": "x"}, {"regex": True}]}, "[1] has no argument 'regex'"),
        ("read", {"view_range": [1, 2, 3]}, "a first and a last line"),
        ("shell", {"yield_time_ms": 500}, "no argument 'yield_time_ms'; it takes command, timeout, background"),
        ("edit", {"edits": [{"oldText": "x", "regex": True}]}, "no argument 'regex'"),
        ("edit", {"expected_replacements": 3}, "expected_replacements cannot be obeyed"),
        ("read", {"start_line": 9, "end_line": 3}, "before the first line"),
        ("grep", {"offset": 5}, "offset cannot be obeyed"),
        ("grep", {"-a": True}, "no argument '-a'"),
        ("grep", {"output_mode": "json"}, "content or files_with_matches or count"),
        ("grep", {"type": "py", "glob": "src/*"}, "they disagree"),
        ("kj", {"command": "ps", "workdir": "web"}, "no argument 'workdir'"),
    ],
)
def test_what_cannot_be_obeyed_is_refused_by_name(tool, written, told):
    with pytest.raises(ValueError, match=re.escape(told)):
        TOOLS[tool].understand(written)


def test_no_alias_is_offered():
    assert not {"workdir", "file_path", "-i", "literal"} & {
        name for tool in TOOLS.values() for name in tool.definition.schema["properties"]
    }


@pytest.mark.parametrize(
    ("described", "written", "meant"),
    [
        ("integer", "42", 42),
        ("integer", "4.5", "4.5"),
        ("number", "NaN", "NaN"),
        ("boolean", "1", "1"),
        ("string", 1.1, 1.1),
        ("object", '{"a": "1"}', {"a": "1"}),
        ({"type": ["string", "integer"]}, "42", "42"),
        ({"anyOf": [{"type": "integer"}, {"type": "null"}]}, "null", None),
        ({"anyOf": [{"type": "integer"}, {}]}, "42", "42"),
        ({"enum": [1, 2]}, "2", 2),
        ({"$ref": "#/$defs/count"}, "2", 2),
        ({"$ref": "#/properties/it"}, "2", "2"),
        ({"$ref": "elsewhere.json"}, "2", "2"),
        ({"type": "array", "items": {"type": "integer"}}, '["1", 2]', [1, 2]),
        ("array", "bug", ["bug"]),
        ("array", "bug, ui", "bug, ui"),
        ({"type": "object", "properties": {"per_page": {"type": "integer"}}}, {"perPage": "2"}, {"per_page": 2}),
        ({"type": "object", "additionalProperties": {"type": "boolean"}}, {"a": "true"}, {"a": True}),
    ],
)
def test_a_value_is_read_as_its_schemas_type_where_that_is_certain(described, written, meant):
    assert served({"it": written}, {"$defs": {"count": {"type": "integer"}}}, it=described) == {"it": meant}


def test_a_servers_own_names_are_never_taken_for_aliases():
    assert served({"path": "a", "file_path": "b"}, path="string", file_path="string") == {"path": "a", "file_path": "b"}
    assert served({"path": "a"}, filePath="string") == {"filePath": "a"}
    for unknown in ("description", "timeout_ms"):
        with pytest.raises(ValueError, match=f"no argument '{unknown}'; it takes title, timeout$"):
            served({unknown: "1"}, title="string", timeout="integer")
    with pytest.raises(ValueError, match=r"mcp__s__t.rows\[0\] has no argument 'b'"):
        served({"rows": [{"b": 1}]}, rows={"type": "array", "items": {"properties": {"a": {}}}})


def test_a_servers_timeout_is_milliseconds_only_if_its_schema_rules_out_seconds():
    for description, meant in (("In seconds", 30), ("In milliseconds", 30000)):
        timeout = {"type": "integer", "maximum": 600, "description": description}
        assert served({"timeout": 30000}, timeout=timeout) == {"timeout": meant}


@pytest.mark.parametrize(
    "more",
    [
        {"additionalProperties": True},
        {"additionalProperties": {}},
        {"patternProperties": {"^f": {}}},
        {"allOf": [{"properties": {"file_path": {}}}]},
        {"properties": {}},
    ],
)
def test_a_schema_that_takes_more_names_is_sent_them(more):
    assert served({"file_path": "a"}, more, path="string") == {"file_path": "a"}


def test_a_schema_of_endless_lists_is_a_refusal_and_no_crash():
    with pytest.raises(ValueError, match="nested too deeply"):
        served({"it": "a"}, it={"type": "array", "items": {"$ref": "#/properties/it"}})


def test_use_tool_takes_its_input_as_a_string():
    assert unwrap("use_tool", {"name": "t", "arguments": '{"a": 1}'}) == ("t", {"a": 1})


def test_a_client_shows_a_call_by_the_tools_own_names():
    assert as_shown("shell", {"cmd": "ls", "dir_path": "web"}) == {"command": "ls", "workdir": "web"}
    assert as_shown("edit", {"edits": 3}) == {"edits": 3}


KEYWORDS = "type properties items anyOf allOf $ref # required enum const additionalProperties maximum object array"
WORDS = st.sampled_from(f"{KEYWORDS} integer string path timeout command timeout_ms content 1 true [] {{}}".split())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.slow
@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.dictionaries(WORDS, VALUES, max_size=3), st.dictionaries(WORDS, VALUES, max_size=3))
def test_whatever_a_servers_schema_holds_no_argument_is_dropped(properties, arguments):
    try:
        assert len(understood("mcp__s__t", {"properties": properties}, arguments)) == len(arguments)
    except ValueError as refusal:
        assert "has no argument" in str(refusal)
