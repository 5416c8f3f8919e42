"""Turns a context's feed into lines that are printed once, since a terminal cannot take back its scrollback."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace
from rich.text import Text

from kaijutsu.seats.terminal import entries
from kaijutsu.seats.terminal.entries import LONGEST, Pen
from kaijutsu.seats.terminal.ink import QUIET, URGENT, Lines, clip, ink, wrap
from kaijutsu.seats.terminal.markdown import Stream
from kaijutsu.seats.transcript import UNFINISHED, changed_files, remark
from kaijutsu.types.presence import Snapshot
from kaijutsu.types.records import Ask, Block, Change, TurnChanges

_SETTLED = ("done", "error")
# Instructions, like facts such as the date, are for the model. A call is printed with its result.
_UNSHOWN = ("instruction", "tool_call")
_MOST_EXPANDED = 50


class Scroll:
    def __init__(self, me: str, width: Callable[[], int], whole: bool = False) -> None:
        self.version = 0
        # The end of a reply that is still arriving, as of the last `take`.
        self.live: Lines = []
        self._me = me
        self._width = width
        self._whole = whole
        self._blocks: dict[int, Block] = {}
        # What is yet to be printed, in the order it came: the ids of blocks, and lines that are ready.
        self._waiting: list[int | Lines] = []
        self._stream = Stream()
        self._asked: set[int] = set()
        # The turns whose line on changed files has been given.
        self._ended: set[int] = set()
        self._shortened: list[int] = []
        self._last_kind = ""

    def load(self, snapshot: Snapshot, endings: Mapping[int, TurnChanges] | None = None) -> None:
        """Whatever was printed before is not printed again."""
        self.version = snapshot.version
        present = {block.id for block in snapshot.blocks}
        if any(isinstance(item, int) and item not in present for item in self._waiting):
            self._waiting = [item for item in self._waiting if not isinstance(item, int) or item in present]
            self._stream = Stream()
        for block in snapshot.blocks:
            self._accept(block)
            if endings and (ending := endings.get(block.id)):
                self._end(ending.turn, ending.changed)

    def apply(self, change: Change) -> None:
        self.version = change.version
        if change.block_id is None:
            if said := remark(change):
                self.note(said, URGENT)
            if changed := changed_files(change):
                self._end((change.detail or {})["turn"], changed)
            return
        old = self._blocks.get(change.block_id)
        if old is None and change.change != "created":
            if change.status in _SETTLED and change.kind not in _UNSHOWN:
                self.note(f"block {change.block_id}, from earlier, was changed")
        elif old and change.status is None:
            self._blocks[old.id] = replace(old, content=old.content + (change.text or ""))
        elif change.change != "removed":
            self._accept(_revised(old, change))

    def note(self, text: str, style: str = QUIET) -> None:
        self._waiting.append([Text(), *wrap(ink((text, style)), self._width(), ink(("· ", style)))])

    def show_ask(self, ask: Ask, is_childs: bool = False) -> None:
        self._asked.add(ask.call_block_id)
        self._waiting.append([Text(), *entries.request(ask, self._width(), is_childs)])

    def show_verdict(self, ask: Ask) -> None:
        self._waiting.append(entries.verdict(ask, self._width()))

    def take(self, is_last: bool = False) -> Lines:
        """The lines that have settled. A reply that is still arriving holds back what came after it."""
        lines: Lines = []
        left: list[int | Lines] = []
        self.live = []
        for place, item in enumerate(self._waiting):
            if not isinstance(item, int):
                lines += item
                self._last_kind = ""
                continue
            block = self._blocks[item]
            is_open = block.status not in _SETTLED and not is_last
            if block.kind == "text" and block.role == "model":
                lines += self._reply(block, is_open)
            elif block.kind == "thinking":
                # It settles only with the whole reply, but it is over once the next part begins.
                is_open &= not any(b.role == "model" for b in self._unprinted(place + 1))
            if is_open and block.role == "model":
                left += self._waiting[place:]
                break
            if is_open:
                left.append(item)
            elif (block.kind, block.role) != ("text", "model"):
                lines += self._entry(block)
        self._waiting = left
        return lines

    def in_flight(self) -> Block | None:
        """The thought, reply or tool result that is arriving."""
        return next((block for block in self._unprinted() if block.status == "running"), None)

    def call_of(self, result: Block) -> Block | None:
        return self._blocks.get(result.parent_id or 0)

    def was_asked(self, result: Block) -> bool:
        return result.kind == "tool_result" and result.parent_id in self._asked

    def has(self, block: Block) -> bool:
        return block.id in self._blocks

    def last_reply(self) -> str:
        replies = (b for b in self._blocks.values() if (b.kind, b.role, b.status) == ("text", "model", "done"))
        return max(((reply.id, reply.content) for reply in replies if reply.content.strip()), default=(0, ""))[1]

    def held_prompts(self) -> list[Block]:
        return [block for block in self._unprinted() if block.role == "user"]

    def expand(self) -> Lines:
        """The whole of the latest entry that was shortened. Each call goes one further back."""
        if not self._shortened:
            return []
        block, pen = self._blocks[self._shortened.pop()], Pen(self._me, self._width(), whole=True)
        return pen.call(self.call_of(block), block) if block.kind == "tool_result" else pen.block(block)

    def recap(self) -> Lines:
        """Where things stood, for someone who comes back."""
        said = {b.role: b for b in self._blocks.values() if b.kind == "text" and b.id not in self._waiting}
        return [
            clip(ink((f"{block.author}: {' '.join(block.content[:1000].split())}", QUIET)), self._width())
            for block in sorted(said.values(), key=lambda block: block.id)
        ]

    def _end(self, turn: int, changed: str) -> None:
        if turn not in self._ended:
            self._ended.add(turn)
            self.note(changed)

    def _unprinted(self, start: int = 0) -> list[Block]:
        return [self._blocks[item] for item in self._waiting[start:] if isinstance(item, int)]

    def _accept(self, block: Block) -> None:
        old, self._blocks[block.id] = self._blocks.get(block.id), block
        if block.kind in _UNSHOWN or "fact" in (block.detail or {}) or block.id in self._waiting:
            return
        if old is None or (block.kind == "task" and _as_task(old) != _as_task(block)):
            self._waiting.append(block.id)
        elif old.excluded != block.excluded:
            self.note(f"block {block.id} is {'kept from' if block.excluded else 'sent again to'} the model")
        elif old.status in _SETTLED and old.content != block.content:
            self.note(f"block {block.id} was edited, and now reads:")
            self._waiting.append(block.id)

    def _reply(self, block: Block, is_open: bool) -> Lines:
        lines, self.live = self._stream.advance(block.content[:LONGEST], self._width(), not is_open)
        self._last_kind = "text"
        if not is_open:
            self._stream = Stream()
            lines += entries.beyond(block)
            lines += wrap(ink((UNFINISHED, QUIET)), self._width()) if block.status == "error" else []
        return lines

    def _entry(self, block: Block) -> Lines:
        pen, call = Pen(self._me, self._width(), self._whole), self.call_of(block)
        was_asked = self.was_asked(block)
        if was_asked and block.content.startswith("[Nothing ran: "):
            return []
        lines = pen.call(call, block, was_asked) if block.kind == "tool_result" else pen.block(block)
        if pen.has_cut:
            self._shortened = [*self._shortened[-_MOST_EXPANDED:], block.id]
        # A run of tasks, or of one-line calls, reads better as a list.
        kind = block.kind if len(lines) == 1 and block.kind in ("task", "tool_result") and not was_asked else ""
        is_joined = was_asked or not lines or (kind and kind == self._last_kind)
        self._last_kind = kind
        return lines if is_joined else [Text(), *lines]


def _revised(old: Block | None, change: Change) -> Block:
    before = old.content if old and change.change in ("appended", "updated") else ""
    fields = {name: getattr(change, name) for name in Block.__struct_fields__ if hasattr(change, name)}
    return Block(**fields, id=change.block_id or 0, content=before + (change.text or ""))


def _as_task(block: Block) -> tuple[object, str]:
    """One that has only moved in the list is not printed again."""
    return (block.detail or {}).get("task"), block.content
