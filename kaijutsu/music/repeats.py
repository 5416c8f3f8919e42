"""Puts what a voice has written into the order in which it is played."""

from collections.abc import Iterator

from msgspec import Struct

from kaijutsu.music.written import Bar, Ending, Event, Item, Part

Passage = list[Item]


class Section(Struct):
    body: Passage = []
    endings: list[tuple[Ending, Passage]] = []
    # How many more times its |: and its :| ask for.
    opened: int = 0
    closed: int = 0

    def passages(self, visit: int) -> Iterator[Passage]:
        """Endings with no repeat sign go by `visit`: how often the header's order has come to this part."""
        highest = max((max(ending.passes) for ending, _ in self.endings), default=0)
        if self.closed:
            # A lone ending that holds the :| leads back once more than it is played.
            leads_back = len(self.endings) == 1 and any(isinstance(i, Bar) and i.closes for i in self.endings[0][1])
            passes = range(1, max(self.opened + 1, self.closed + 1, highest + leads_back) + 1)
        else:
            passes = range(visit, visit + 1) if visit else range(1, max(highest, 1) + 1)
        for number in passes:
            yield self.body
            yield from (passage for ending, passage in self.endings if number in ending.passes)


def sections(items: Passage) -> list[Section]:
    """A :| with no |: goes back to the start, or to the latest repeat, part label or |].

    The standard lets || be such a place too. As in abc2midi, it is not before a tune's first repeat.
    """
    found, has_repeated = [Section()], False
    passage = found[-1].body
    for index, item in enumerate(items):
        section = found[-1]
        if isinstance(item, Ending):
            passage = []
            section.endings.append((item, passage))
            continue
        if isinstance(item, Part) and not section.opened and not section.endings:
            found.append(Section())
            passage = found[-1].body
        passage.append(item)
        if not isinstance(item, Bar):
            continue
        section.closed = max(section.closed, item.closes)
        has_repeated = has_repeated or bool(item.closes or section.endings)
        divides = item.style == "final" or (item.style == "double" and has_repeated)
        ends = item.closes or (divides and (section.endings or not section.opened))
        if item.opens or (ends and not _leads_to_ending(items, index)):
            found.append(Section(opened=item.opens))
            passage = found[-1].body
    return found


def _leads_to_ending(items: Passage, index: int) -> bool:
    for item in items[index + 1 : index + 8]:
        if isinstance(item, Event | Ending) or (isinstance(item, Bar) and item.opens):
            return isinstance(item, Ending)
    return False


def parts(items: Passage) -> dict[str, Passage]:
    """By name. What stands before the first is under ""."""
    found: dict[str, Passage] = {"": []}
    passage = found[""]
    for item in items:
        if isinstance(item, Part):
            passage = found.setdefault(item.name, [])
        passage.append(item)
    return found
