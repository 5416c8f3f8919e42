"""Choosing a context's model."""

from functools import partial

from prompt_toolkit.document import Document

from kaijutsu.seats.terminal.ink import ACCENT, QUIET, ink
from kaijutsu.seats.terminal.kit import Kit
from kaijutsu.seats.terminal.menus import Menu, Row
from kaijutsu.types.casts import Model
from kaijutsu.types.errors import KjError
from kaijutsu.verbs import backend as backend_verbs
from kaijutsu.verbs import cast as cast_verbs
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
    """The name of a model is enough, if only one backend is known to have it."""
    whole = [each for each in await _known(kit) if name in (each, each.partition("/")[2])]
    chosen = whole[0] if len(whole) == 1 else name
    kit.voice.notify(f"The model is now {await kit.session.set_model(chosen, is_known=len(whole) == 1)}.")


async def _known(kit: Kit) -> dict[str, str]:
    """Each name, with a few words on it."""
    backends = await kit.client.call(backend_verbs.list_backends)
    known = {f"{each.name}/{each.default_model}": "" for each in backends if each.default_model}
    known |= {each.name: each.model for each in await kit.client.call(cast_verbs.list_aliases)}
    known |= {each.name: _about(each) for each in await kit.client.call(cast_verbs.list_models)}
    recent = (each.model for each in kit.session.overview.by_need() if each.model)
    return known | {name: "" for name in recent if name not in known}


def _about(model: Model) -> str:
    price = "" if model.input_price is None else f" · ${model.input_price:g} in, ${model.output_price or 0:g} out"
    return f"{model.context_window // 1000:,}k{price}"
