"""Choosing a context's model."""

from functools import partial

from prompt_toolkit.document import Document

from kaijutsu.seats import readouts
from kaijutsu.seats.terminal.ink import ACCENT, QUIET, ink
from kaijutsu.seats.terminal.kit import Kit
from kaijutsu.seats.terminal.menus import Menu, Row
from kaijutsu.types.errors import KjError
from kaijutsu.verbs import backend as backend_verbs
from kaijutsu.verbs.first_run import NO_MODEL_HINT


async def pick(kit: Kit) -> None:
    """Among those that the kernel knows of. A backend may serve others, so any full name can be typed."""
    await kit.session.settled()
    current = kit.session.visit.info.model if kit.session.visit else kit.session.new.model
    known = await _known(kit)
    backends = await kit.client.call(backend_verbs.list_backends)
    if not backends:
        raise KjError("no model is configured", NO_MODEL_HINT)
    known = ({current: ""} | known if current else known) | {
        f"{each.name}/": "any other: type its name" for each in backends
    }
    margin = min(kit.screen.width * 3 // 5, max(map(len, known)))

    def choose(name: str) -> None:
        if name.endswith("/"):
            kit.screen.field.document = Document(name)
        else:
            kit.overlay.show(None)
            kit.errands.do(change(kit, name))

    def rows(typed: str) -> list[Row]:
        found = {name: about for name, about in known.items() if all(w in name.lower() for w in typed.lower().split())}
        if "/" in typed.strip("/ ") and typed.strip() not in known:
            found[typed.strip()] = "as typed"
        return [
            Row(
                name,
                ink((name.ljust(margin), ACCENT * (name == current)), (f"  {about}", QUIET)),
                partial(choose, name),
            )
            for name, about in found.items()
        ]

    kit.overlay.show(Menu(ink(("Models", "bold")), rows, "Type to filter, or any BACKEND/MODEL; Enter chooses"))


async def change(kit: Kit, name: str) -> None:
    whole = readouts.whole_name(name, await _known(kit))
    kit.voice.notify(f"The model is now {await kit.session.set_model(whole or name, is_known=bool(whole))}.")


async def _known(kit: Kit) -> dict[str, str]:
    """With those that other contexts use."""
    known = await readouts.models(kit.client)
    recent = (each.model for each in kit.session.overview.by_need() if each.model)
    return known | {name: "" for name in recent if name not in known}
