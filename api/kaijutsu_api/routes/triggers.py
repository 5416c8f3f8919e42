from typing import Any

from litestar import Request, post
from litestar.exceptions.http_exceptions import RequestEntityTooLarge
from litestar.params import FromPath
from msgspec import Struct

from kaijutsu.kernel import schedules
from kaijutsu.types.text import storable
from kaijutsu_api.door import ANONYMOUS
from kaijutsu_api.problems import Rejection
from kaijutsu_api.visit import Shared

_LARGEST_BODY = 64 * 1024


class Delivered(Struct, frozen=True):
    """All that a trigger's holder learns."""

    run: int
    state: str


# The door knows only characters' tokens. This one is checked by the statement that starts the run.
@post("/v1/triggers/{schedule:str}", opt=ANONYMOUS, status_code=202, request_max_body_size=_LARGEST_BODY)
async def pull_trigger(request: Request[Any, Any, Any], service: Shared, schedule: FromPath[str]) -> Delivered:
    """Start a run, with the schedule's own token as the Bearer. The body reaches the model as untrusted data."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Rejection(401, "this needs a trigger's token", "send the one from `kj schedule trigger` as a Bearer")
    try:
        body = storable((await request.body()).decode())
    except UnicodeDecodeError as error:
        raise Rejection(400, "a trigger's body is text", "send it in UTF-8") from error
    except RequestEntityTooLarge as error:
        hint = "send a summary or the end of the log, and where the rest can be found"
        raise Rejection(413, "a trigger's body is at most 64 KiB", hint) from error
    delivery = request.headers.get("idempotency-key")
    if delivery is not None and not 1 <= len(delivery) <= 255:
        raise Rejection(400, "an Idempotency-Key has 1 to 255 characters", "name the delivery, as in build-1234")
    await service.require_schema()
    run = await schedules.pull_trigger(service.db, schedule, token.strip(), body, delivery)
    if run.state == "skipped":
        raise Rejection(409, f"no run started: {run.reason}", "send it again later")
    return Delivered(run.id, run.state)
