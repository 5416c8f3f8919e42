"""The file tools' way to /r/CLIENT/NAME, a folder that a peer lends. The peer keeps them inside it."""

from kaijutsu.host import files
from kaijutsu.host.workspace import within
from kaijutsu.kernel import peers as offers
from kaijutsu.tools import peers
from kaijutsu.tools.tool import Intent, Site
from kaijutsu.types.errors import KjError
from kaijutsu.types.peers import LARGEST_FILE, Errand, Find, Load, Replace, Reply

_MOUNT = "/r"


def is_shared(path: str, site: Site) -> bool:
    """A project that really is under /r stays what it is."""
    own = [folder for folder in (site.cwd, *site.folders) if within(folder, _MOUNT)]
    return within(path, _MOUNT) and not any(within(path, folder) for folder in own)


async def load(path: str, site: Site) -> bytes | None:
    if path.count("/") < 3:
        return (await _index(path, site)).encode()
    offer, inner = _split(path)
    return (await _send(site, offer, Load(inner))).data


async def vet_write(intent: Intent, site: Site) -> str | None:
    if not is_shared(path := intent.options["located"], site):
        return None
    for offer in await offers.every(site.db):
        if offer.kind == "folder" and offer.is_connected and within(path, mount := f"{_MOUNT}/{offer.name}"):
            return None if offer.is_writable else f"{mount} is lent read-only; {offer.character} can add --writable"
    return f"{path} is in no shared folder; read /r to see what is shared"


async def replace(path: str, expected: bytes | None, raw: bytes, site: Site) -> None:
    if len(raw) > LARGEST_FILE:
        raise KjError(f"a shared file can hold at most {LARGEST_FILE} bytes")
    offer, inner = _split(path)
    await _send(site, offer, Replace(inner, files.digest(expected), raw))


async def find(
    path: str,
    glob: str | None,
    expression: str | None,
    site: Site,
    before: int = 0,
    after: int = 0,
    files_only: bool = False,
    count: bool = False,
) -> str:
    if path.count("/") < 3:
        return await _index(path, site)
    offer, inner = _split(path)
    errand = Find(inner, glob and glob.removeprefix(f"{path}/"), expression, before, after, files_only, count)
    return (await _send(site, offer, errand)).text[:200_000]


def _split(path: str) -> tuple[str, str]:
    if len(parts := path.split("/")[2:]) < 2:
        raise KjError(f"{path} is in no shared folder", "read /r to see what is shared")
    return "/".join(parts[:2]), "/".join(parts[2:])


async def _send(site: Site, offer: str, errand: Errand) -> Reply:
    await peers.require_offer(site.db, offer)
    reply = await peers.send(site.db, offer, errand)
    if reply.is_error:
        raise KjError(reply.text[:2000])
    return reply


async def _index(path: str, site: Site) -> str:
    lines = [
        f"/r/{offer.name} ({'writable' if offer.is_writable else 'read-only'}, from {offer.character})"
        for offer in await offers.every(site.db)
        if offer.kind == "folder" and offer.is_connected and within(f"/r/{offer.name}", path)
    ]
    return "\n".join(lines) or "Nothing is shared here. A person can lend a folder with `kj share DIR`."
