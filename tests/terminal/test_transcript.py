import json
import random
from types import SimpleNamespace

import pytest
from rich.cells import cell_len

from kaijutsu.seats.terminal.entries import title
from kaijutsu.seats.terminal.ink import ansi
from kaijutsu.seats.terminal.markdown import Stream
from tests.support.kernel import text
from tests.support.terminal import CTRL_C

REPLY = """\
# A heading

Some **bold** and `code`, a [link](https://example.com), Vec<T>, and 日本語の長い文章が続きます、折り返されます。

9. nine, which is long enough to be wrapped
10. ten
    - inner

    and more
11. eleven

```python
def f():

    return "#"
```
> quoted

| a | b |
|---|--:|
| 1 | 22 |

Setext
---
[1]: https://example.com/note
"""


def whole(source, width=40):
    return ansi(Stream().advance(source, width, is_whole=True)[0], styled=False)


def test_markdown_loses_no_word_and_fits_its_width():
    page = whole(REPLY)
    for kept in ("Some bold and code", "(https://example.com)", "Vec<T>", "10. ten\n    • inner", "[1]: https://"):
        assert kept in page
    assert '\ndef f():\n\n    return "#"\n' in page and "│ quoted" in page and "1   22" in page
    assert max(map(cell_len, page.splitlines())) <= 40


@pytest.mark.parametrize("seed", range(12))
def test_a_reply_reads_the_same_however_it_was_cut_into_deltas(seed):
    source, steps = REPLY.replace("\n", "\r\n" if seed % 2 else "\n"), random.Random(seed)
    stream, printed, end = Stream(), [], 0
    while end < len(source):
        end += steps.randint(1, 1 + 2 * seed)
        printed += stream.advance(source[:end], 40, is_whole=False)[0]
    assert len(printed) > 20
    printed += stream.advance(source, 40, is_whole=True)[0]
    assert ansi(printed, styled=False) == whole(REPLY)


@pytest.mark.parametrize("step", [7, 31, 900])
def test_a_long_fence_is_read_in_pieces_and_loses_no_line(step):
    code = "".join(f"x{n}\n" + "\n" * (n % 50 == 0) for n in range(200))
    source, stream, printed = f"Before\n~~~py\n{code}~~~\nAfter it\n\n```\nagain\n```\nEnd", Stream(), []
    for end in range(0, len(source), step):
        printed += stream.advance(source[:end], 40, is_whole=False)[0]
    assert ansi(printed + stream.advance(source, 40, is_whole=True)[0], styled=False) == whole(source)


@pytest.mark.parametrize("start", ["```\n", ""])
def test_long_code_and_lists_are_printed_as_they_come(start):
    settled, live = Stream().advance(start + "- line\n" * 100, 40, is_whole=False)
    assert len(settled) > 95 and len(live) < 5


def test_no_kind_of_block_brings_an_escape_to_the_terminal(kj, kernel, terminal):
    hostile = "\x1b]52;c;aGk=\x07 \x1b[2J \x9b2J \u202e &#x202e; &#27;[2J [a](<\x1b[2J>)"
    kernel.create()
    held = kernel.calling(hostile)
    call = {"kind": "tool_call", "content": json.dumps({"command": f"touch '{hostile}'"}), "detail": {"tool": "shell"}}
    reply = f"{hostile}\n\n```{hostile}\n{hostile}\n```\n\n| {hostile} |\n|---|\n| {hostile} |"
    held.finish_call(text(hostile) | {"kind": "thinking"}, text(reply), call)
    held.raise_ask()
    kernel.run("select kj.add_task('main', %s), kj.create_block('main', %s, 'notification')", hostile, hostile)
    tail = terminal("tail", "main")
    assert tail.exit_code() == 0
    assert tail.everything.count("\\x1b]52") >= 9
    for raw in (b"\x1b]", b"\x07", b"\x1b[2J", "\x9b".encode(), "\u202e".encode()):
        assert raw not in tail.raw


def test_tail_prints_the_end_and_in_a_pipe_wraps_and_colours_nothing(kj, kernel):
    kernel.create()
    kernel.play("first", "too early")
    kernel.play("second", "word " * 60)
    printed = kj("tail", "main", "-n", 2).out
    assert "hajime: second" in printed and "word " * 59 in printed
    assert "too early" not in printed and "\x1b" not in printed
    recent = kj.json("tail", "main", "-n", 1)
    assert (len(recent["blocks"]), recent["has_earlier"], recent["version"]) == (1, True, kernel.version())
    assert kj("tail", "nowhere").failed_with("nowhere")


@pytest.mark.parametrize("is_far", [False, True])
def test_tail_follows_replies_edits_and_asks(request, kernel, terminal, is_far):
    kernel.create()
    note = kernel.say("a note")
    tail = terminal("tail", "-f", "main", **request.getfixturevalue("far") if is_far else {})
    tail.until("a note")
    held = kernel.calling()
    block = held.append("First part.\n\nSecond")
    tail.until("First part.")
    held.finish_call(text("First part.\n\nSecond part.", block))
    kernel.run("select kj.edit_block('main', %s, 'a better note')", note)
    kernel.run("select kj.deny(%s, 'no')", kernel.asking("touch x"))
    tail.until("denied by hajime: no")
    for once in ("First part.", "Second part.", f"block {note} was edited", "a better note", "$ touch x"):
        assert tail.everything.count(once) == 1
    tail.type(CTRL_C)
    assert tail.exit_code() == 130


def test_tail_follows_as_lines_of_json(kernel, terminal):
    kernel.create()
    tail = terminal("tail", "-f", "main", "--json")
    tail.until("has_earlier")
    kernel.say("hello")
    tail.until(lambda: tail.raw.count(b"\n") == 2)
    first, second = map(json.loads, tail.raw.splitlines())
    assert (second["version"], second["text"]) == (first["version"] + 1, "hello")


def test_a_patch_is_titled_by_its_files():
    patch = "*** Begin Patch\n*** Update File: a.py\n-x\n+y\n*** Delete File: b.py\n*** End Patch"
    call = SimpleNamespace(detail={"tool": "apply_patch"}, content=json.dumps({"input": patch}))
    assert title(call).plain == "apply_patch a.py, b.py"
