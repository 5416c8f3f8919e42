import io
from datetime import datetime

from msgspec import Struct

from kaijutsu.cluster import control
from kaijutsu.types.errors import KjError
from kaijutsu.verbs import presence as presence_verbs
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import Effect, Side, verb
from kaijutsu.verbs.presence import Visitor


class Login(Struct, frozen=True):
    character: str
    url: str
    expires_at: datetime


def _show(login: Login) -> str:
    import segno

    drawn = io.StringIO()
    segno.make_qr(login.url, error="l").terminal(drawn, border=2, compact=True)
    is_local = login.url.startswith(("http://127.", "http://localhost", "http://[::1]"))
    reach = " It opens on this machine only; see --listen in `kj up --help`." * is_local
    return f"{drawn.getvalue()}{login.url}\nThis logs in one browser as {login.character}, within ten minutes.{reach}"


@verb("login", Effect.WRITE, side=Side.CALLER, show=_show)
async def login(caller: Caller, *, visitor: Visitor = None) -> Login:
    """Print a link that logs a browser in to the console, and its QR code. It works once."""
    client = await caller.client()
    running = None if caller.url else await control.greet(caller.home)
    url = caller.url or (running and running.settings.api_url)
    if not url:
        raise KjError("this kernel serves no API", "start it afresh with `kj down`, then `kj up`")
    made = await client.call(presence_verbs.add_login, visitor=visitor)
    return Login(made.character, f"{url.removesuffix('/')}/login/{made.code}", made.expires_at)
