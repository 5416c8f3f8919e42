"""Writes a context's evidence as a folder: Markdown for a pull request, the manifest, and the files themselves."""

from pathlib import Path

import msgspec

from kaijutsu.client.base import Client
from kaijutsu.types.text import uncoloured
from kaijutsu.workflows.markup import code, fenced, prose
from kaijutsu.workflows.proof.records import Evidence

_TAIL_BYTES = 3000


def _clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def _facts(piece: Evidence, first: Evidence) -> str:
    commit = f"at {piece.commit[:12]}" if piece.commit else "at no commit"
    again = f" This is attempt {piece.attempt}; the first gave {first.outcome}." * (piece.attempt > 1)
    return (
        f"By {code(piece.performer)}{f' with {code(piece.model)}' if piece.model else ''}, {prose(commit)}"
        f"{' with uncommitted changes' * bool(piece.is_dirty)}, on {piece.started_at:%Y-%m-%d %H:%M %Z}.{again}"
    )


def _tail(path: Path) -> str:
    with path.open("rb") as file:
        is_cut = file.seek(max(0, file.seek(0, 2) - _TAIL_BYTES)) > 0
        lines = uncoloured(file.read().decode(errors="replace")).split("\n")
    # As a terminal would leave a progress bar.
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return "[...]\n" + (text.partition("\n")[2] or text) if is_cut else text


async def write_folder(client: Client, pieces: list[Evidence], folder: Path) -> None:
    """The page shows the latest attempt at each name. The manifest has them all."""
    files: dict[str, str] = {}

    async def save(name: str, hash: str) -> str:
        with (folder / name).open("xb") as file:
            await client.get(hash, file.write)
        files[name] = hash
        return name

    latest = list({piece.name: piece for piece in pieces}.values())
    page = ["## Evidence", "\n".join(f"- {code(piece.name)}: {piece.outcome}" for piece in latest)]
    for number, piece in enumerate(latest, 1):
        stem = f"{number:02}-{piece.name}"
        page += [f"### {code(piece.name)}", _facts(piece, next(p for p in pieces if p.name == piece.name))]
        if piece.kind == "log":
            output = piece.hash and await save(f"{stem}.log", piece.hash)
            page.append(fenced(f"$ {piece.command}\n{_tail(folder / output) if output else ''}", "console"))
            page.append(piece.outcome.capitalize() + (f" in {piece.seconds:.1f} s. [Log]({output})" if output else ""))
            continue
        if piece.hash:
            page.append(f"[{piece.outcome}]({await save(f'{stem}.mp4', piece.hash)})")
        page.append("\n".join(f"- {_clock(mark.seconds)} {prose(mark.detail)}" for mark in piece.chapters))
        for n, shot in enumerate((action for action in piece.actions if action.action == "screenshot"), 1):
            page.append(f"![At {_clock(shot.seconds)}]({await save(f'{stem}-{n}.png', shot.detail)})")
    (folder / "README.md").write_text("\n\n".join(filter(None, page)) + "\n", "utf-8")
    # Many projects ignore *.log, which would break the page's links once it is committed.
    (folder / ".gitignore").write_text("".join(f"!{name}\n" for name in files))
    manifest = msgspec.json.encode({"evidence": pieces, "files": files})
    (folder / "manifest.json").write_bytes(msgspec.json.format(manifest) + b"\n")
