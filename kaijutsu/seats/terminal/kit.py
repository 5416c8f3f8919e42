"""What the parts of the chat have in common."""

from dataclasses import dataclass

from kaijutsu.client.base import Client
from kaijutsu.seats.terminal.bindings import Bindings
from kaijutsu.seats.terminal.compose import Compose
from kaijutsu.seats.terminal.errands import Errands, Voice
from kaijutsu.seats.terminal.overlay import Overlay
from kaijutsu.seats.terminal.screen import Screen
from kaijutsu.seats.terminal.session import Session
from kaijutsu.verbs.caller import Caller


@dataclass(frozen=True)
class Kit:
    caller: Caller
    client: Client
    keys: Bindings
    compose: Compose
    session: Session
    screen: Screen
    overlay: Overlay
    voice: Voice
    errands: Errands
