"""What docs/checkpoints.md promises, worked out on dictionaries. It imports nothing of the product.

A tree maps each name to a Node. A name that it lacks is absent, which is None.
"""

from dataclasses import dataclass, field
from typing import NamedTuple


class Node(NamedTuple):
    kind: str
    mode: int
    # A file's bytes, or a link's target.
    held: bytes | str | None = None


FOLDER = Node("folder", 0o755)


@dataclass(eq=False)
class Step:
    """One call's or one restore's change to one name."""

    name: str
    before: Node | None
    after: Node | None
    is_unsure: bool = False
    undone_by: object = None


@dataclass(eq=False)
class Turn:
    block: int
    # The folder as it was at the prompt.
    tree: dict
    steps: list = field(default_factory=list)


@dataclass(eq=False)
class Restore:
    steps: list
    # The context that it was done in, and the fork that it made. A take-back has neither, as it cannot be taken back.
    labels: tuple = ()


class Refused(Exception):
    """With some words of the refusal."""


def is_folder(node):
    return node is not None and node.kind == "folder"


def above(name):
    """The folders that hold it, from the top."""
    return [name[:n] for n, letter in enumerate(name) if letter == "/"]


def under(tree, folder):
    return [name for name in tree if name.startswith(f"{folder}/")]


def steps_between(old, new):
    return [Step(name, old.get(name), new.get(name)) for name in sorted(old | new) if old.get(name) != new.get(name)]


def _content(node):
    return node and (node.kind, node.held)


def _net(steps):
    """Where a context has itself brought a name back to a state, there is nothing to put back."""
    for end, last in enumerate(steps):
        for start, first in enumerate(steps[: end + 1]):
            if first.before == last.after:
                return _net(steps[:start] + steps[end + 1 :])
    return steps


def _before(node, steps):
    for step in reversed(steps):
        if _content(node) == _content(step.after):
            keeps_mode = node and step.before and step.before[:2] == step.after[:2]
            node = step.before._replace(mode=node.mode) if keeps_mode else step.before
        elif node is None and step.before and is_folder(step.before) != is_folder(step.after):
            node = step.before
        elif _content(node) != _content(step.before) and any(
            each and not is_folder(each) for each in (node, step.before, step.after)
        ):
            raise Refused("changed since")
    return node


def put_back(tree, steps, is_forced):
    """The tree with some steps reversed, and the names that are left because their author is unsure."""
    wanted, unsure = {}, set()
    for name in {step.name for step in steps}:
        own, now = _net([step for step in steps if step.name == name]), tree.get(name)
        if not own or _content(own[0].before) == _content(now) != _content(own[-1].after):
            continue
        if not is_forced and any(step.is_unsure for step in own):
            unsure |= {name for end in (own[0].before, own[-1].after) if end and not is_folder(end)}
            continue
        try:
            wanted[name] = _before(now, own)
        except Refused:
            if not is_forced:
                raise
            wanted[name] = own[0].before
    return _fitted(tree, {name: node for name, node in wanted.items() if node != tree.get(name)}), unsure


def _fitted(tree, wanted):
    """Nothing is put behind a file or a link, a missing folder is made, and a folder that holds something stays."""
    new = {name: node for name, node in (tree | wanted).items() if node}
    for name in sorted(name for name in wanted if wanted[name]):
        if any(folder in new and not is_folder(new[folder]) for folder in above(name)):
            new.pop(name)
            new |= {name: tree[name]} if name in tree else {}
    for name in list(new):
        for folder in above(name):
            if not is_folder(new.get(folder)):
                new[folder] = tree[folder] if is_folder(tree.get(folder)) else FOLDER
    return new
