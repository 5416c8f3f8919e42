"""Random changes to a model's tree. Each is made in the tree, and returned as what would make it on the disk."""

from shlex import quote

from tests.checkpoints.model import FOLDER, Node, above, is_folder, under
from tests.support.anthropic import uses

# Few, so that changes meet.
_NAMES = ["a", "b c", "é"]
_DEEPEST = 3
_MODES = {"file": [0o644, 0o755, 0o600, 0o640], "folder": [0o755, 0o700, 0o750, 0o775]}


class Edits:
    def __init__(self, rng, outside):
        """`outside` is a folder that links may lead to."""
        self._rng, self._outside = rng, str(outside)

    def command(self, tree, most=3):
        kinds = [self._put] * 4 + [self._append] * 3 + [self._delete, self._move, self._chmod]
        return " && ".join(self._rng.choice(kinds)(tree) for _ in range(self._rng.randint(1, most)))

    def tool_calls(self, tree):
        """A write or an edit, after a read where the file exists. None if the name that it drew will not do."""
        name = "/".join(self._rng.choices(_NAMES, k=self._rng.randint(1, _DEEPEST)))
        if (texts := [name for name in sorted(tree) if _is_text(tree[name])]) and self._rng.random() < 0.6:
            name = self._rng.choice(texts)
        old, line = tree.get(name), self._line()
        if (old and not _is_text(old)) or not all(is_folder(tree.get(folder, FOLDER)) for folder in above(name)):
            return None
        tree |= {folder: FOLDER for folder in above(name) if folder not in tree}
        if old and self._rng.random() < 0.5:
            tree[name] = old._replace(held=line.encode() + old.held)
            call = uses("edit", path=name, old_string=old.held.decode(), new_string=tree[name].held.decode())
        else:
            tree[name] = Node("file", old.mode if old else 0o644, line.encode())
            call = uses("write", path=name, content=line)
        return [uses("read", path=name), call] if old else [call]

    def _line(self):
        return f"line {self._rng.getrandbits(40)}\n"

    def _bytes(self):
        """With the printf that gives them."""
        odd = [b"", b"same\r\n", b"\0\xff" + self._rng.randbytes(6)]
        raw = self._rng.choice(odd) if self._rng.random() < 0.3 else self._line().encode()
        return raw, "printf '" + "".join(f"\\{byte:03o}" for byte in raw) + "'"

    def _place(self, tree, but=None):
        """In a folder that exists. Something may be there already."""
        folders = [f"{name}/" for name in sorted(tree) if is_folder(tree[name]) and name.count("/") < _DEEPEST - 1]
        places = [folder + name for folder in ["", *folders] for name in _NAMES]
        return self._rng.choice([p for p in places if but not in (p, *above(p)) and p not in above(but or "")])

    def _one_of(self, tree, *kinds):
        return self._rng.choice([name for name in sorted(tree) if tree[name].kind in kinds] or [None])

    def _put(self, tree):
        name, luck = self._place(tree), self._rng.random()
        cleared = _remove(tree, name)
        if luck < 0.35:
            tree[name] = FOLDER
            filled = f" && {self._put(tree)}" if luck < 0.25 else ""
            return f"{cleared} && mkdir {quote(name)}{filled}"
        if luck < 0.5:
            tree[name] = Node("link", 0o777, self._rng.choice([*_NAMES, "nowhere", self._outside]))
            return f"{cleared} && ln -s {quote(tree[name].held)} {quote(name)}"
        raw, printing = self._bytes()
        tree[name] = Node("file", 0o644, raw)
        return f"{cleared} && {printing} > {quote(name)}"

    def _append(self, tree):
        if not (name := self._one_of(tree, "file")):
            return self._put(tree)
        raw, printing = self._bytes()
        tree[name] = tree[name]._replace(held=tree[name].held + raw)
        return f"{printing} >> {quote(name)}"

    def _delete(self, tree):
        name = self._one_of(tree, "file", "folder", "link")
        return _remove(tree, name) if name else self._put(tree)

    def _move(self, tree):
        if not (source := self._one_of(tree, "file", "folder", "link")):
            return self._put(tree)
        target = self._place(tree, but=source)
        cleared = _remove(tree, target)
        tree |= {target + name.removeprefix(source): tree.pop(name) for name in [source, *under(tree, source)]}
        return f"{cleared} && mv {quote(source)} {quote(target)}"

    def _chmod(self, tree):
        if not (name := self._one_of(tree, "file", "folder")):
            return self._put(tree)
        tree[name] = tree[name]._replace(mode=self._rng.choice(_MODES[tree[name].kind]))
        return f"chmod {tree[name].mode:o} {quote(name)}"


def _is_text(node):
    return node.kind == "file" and node.held.startswith(b"line") and not {0, 13} & set(node.held)


def _remove(tree, name):
    for gone in [name, *under(tree, name)]:
        tree.pop(gone, None)
    return f"rm -rf {quote(name)}"
