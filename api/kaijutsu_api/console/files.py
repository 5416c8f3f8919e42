"""The console's files, served as they are written."""

import hashlib
from functools import lru_cache
from pathlib import Path

from litestar import Response

from kaijutsu_api.problems import Rejection

_FOLDER = Path(__file__).with_name("static")
# Named here because a system's own table may call a script text/plain, which a browser then refuses to run.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".webmanifest": "application/manifest+json",
}
# Only these are ever opened, so no path from a request reaches the file system.
_FILES = {path.relative_to(_FOLDER).as_posix(): path for path in sorted(_FOLDER.rglob("*")) if path.suffix in _TYPES}

_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self'",
        "media-src 'self'",
        "manifest-src 'self'",
        "connect-src 'self'",
        "base-uri 'none'",
        "form-action 'none'",
        "frame-ancestors 'none'",
        # The one policy, in shell/alerts.js, makes no HTML. So the browser refuses innerHTML, whatever the code tries.
        "require-trusted-types-for 'script'",
        "trusted-types alerts",
    ]
)


def page() -> Response[bytes]:
    """It names every file under the present edition, and all the modules at once, so that none waits for another."""
    modules = "".join(f'<link rel="modulepreload" href="console/{name}">' for name in _FILES if name.endswith(".js"))
    html = _FILES["index.html"].read_text().replace("</head>", f"{modules}</head>")
    return _reply("index.html", html.replace('="console/', f'="console/{_edition()}/').encode(), "no-cache")


def file(path: str) -> Response[bytes]:
    """Under its edition a file never changes, so a browser keeps it, and never runs half of one release."""
    edition, _, name = path.partition("/")
    if path in _FILES:
        return _reply(path, _FILES[path].read_bytes(), "no-cache")
    if name in _FILES and edition == _edition():
        return _reply(name, _FILES[name].read_bytes(), "max-age=31536000, immutable")
    raise Rejection(404, "the console has no such file", "load the page again")


def _edition() -> str:
    stats = [(stat.st_mtime_ns, stat.st_size) for stat in map(Path.stat, _FILES.values())]
    return _digest(tuple(stats))


@lru_cache(maxsize=1)
def _digest(_stats: object) -> str:
    """Of the contents, so that every server of one release agrees. It is taken again when a file is edited."""
    return hashlib.sha256(b"\0".join(path.read_bytes() for path in _FILES.values())).hexdigest()[:16]


def _reply(name: str, content: bytes, caching: str) -> Response[bytes]:
    headers = {"cache-control": caching, "content-security-policy": _POLICY}
    return Response(content, media_type=_TYPES[_FILES[name].suffix], headers=headers)
