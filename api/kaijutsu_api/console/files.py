"""The console's files, served as they are written."""

import hashlib
import posixpath
import re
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

# The page starts with these and what they import. Any other view is read while the feed opens, or later.
_FIRST = ("main.js", "views/context.js")
_IMPORT = re.compile(r'^(?:import|export) [^;"]*"(\.[^"]+)";$', re.MULTILINE)

_POLICY = "; ".join(
    [
        "default-src 'none'",
        "script-src 'self'",
        "style-src 'self'",
        "img-src 'self'",
        "media-src 'self'",
        # A report in HTML, which is sent under a policy that lets it run and load nothing.
        "frame-src 'self'",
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
    """It names every file under the present edition, and its first modules at once, so that none waits its turn."""
    edition = _edition()
    modules = "".join(f'<link rel="modulepreload" href="console/{name}">' for name in _first_modules(edition))
    html = _FILES["index.html"].read_text().replace("</head>", f"{modules}</head>")
    return _reply("index.html", html.replace('="console/', f'="console/{edition}/').encode(), "no-cache")


def file(path: str) -> Response[bytes]:
    """Under its edition a file never changes, so a browser keeps it, and never runs half of one release."""
    edition, _, name = path.partition("/")
    if path in _FILES:
        return _reply(path, _FILES[path].read_bytes(), "no-cache")
    if name in _FILES and edition == _edition():
        return _reply(name, _FILES[name].read_bytes(), "max-age=31536000, immutable")
    raise Rejection(404, "the console has no such file", "load the page again")


@lru_cache(maxsize=1)
def _first_modules(_of_edition: str) -> list[str]:
    names = list(_FIRST)
    for name in names:
        for target in _IMPORT.findall(_FILES[name].read_text()):
            imported = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            if imported not in names:
                names.append(imported)
    return names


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
