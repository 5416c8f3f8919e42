"""Who is running a verb, and from where."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path

from kaijutsu.client.base import Client
from kaijutsu.cluster.home import Home, expanded
from kaijutsu.kernel import release
from kaijutsu.kernel.database import Database
from kaijutsu.kernel.doorbell import CONTEXT_CHANNEL, Doorbell
from kaijutsu.types.errors import KjError, Unreachable
from kaijutsu.types.records import ShownMerge
from kaijutsu.types.text import storable
from kaijutsu.types.work import Setting
from kaijutsu.verbs import dispatch
from kaijutsu.verbs.nouns import Nouns


class Caller(AsyncExitStack):
    """Connects only when a verb first needs to, and lets go on leaving its `async with`."""

    def __init__(
        self,
        home: Home,
        nouns: Nouns,
        environ: Mapping[str, str],
        notify: Callable[[str], None],
        read_input: Callable[[], str],
        *,
        wants_json: bool = False,
        cwd: str | None = ".",
        acting: Setting | None = None,
        visiting: tuple[Database, Doorbell] | None = None,
    ) -> None:
        """With `acting`, a worker is running the verb for a command or script of that context.

        With `visiting`, a server is running it for someone elsewhere, on connections that act as them. Then nothing
        of this process is the caller's: not its environment, its folder or its standard streams.
        """
        super().__init__()
        self._home = home
        self.nouns = nouns
        self.environ = environ
        self.notify = notify
        self.read_input = read_input
        self.wants_json = wants_json
        self.acting = acting
        self.is_visiting = visiting is not None
        # Whether the verb's input and output are not this process's own.
        self.is_aside = self.is_visiting
        self.has_folder = cwd is not None
        # The API through which the kernel is reached, if it is not reached directly.
        self.url = environ.get("KJ_URL", "").strip() or None
        # A verb whose output is a stored object sets this to its hash.
        self.media: str | None = None
        # Where a reviewer approved the command that runs the verb: the merges whose diffs they saw.
        self.shown_merges: Sequence[ShownMerge] = ()
        self._cwd = cwd
        self._db: Database | None = visiting[0] if visiting else None
        self._doorbell: Doorbell | None = visiting[1] if visiting else None
        self._client: Client | None = None

    @property
    def home(self) -> Home:
        """The kernel's files and database. Through KJ_URL there are none, which refuses any verb that needs them."""
        if self.url:
            raise KjError("that needs the kernel's own machine, and KJ_URL is set", "run it there, without KJ_URL")
        return self._home

    def aside(self, notify: Callable[[str], None], read_input: Callable[[], str], wants_json: bool) -> "Caller":
        """The same caller, on the connections that it has, for a verb whose input and output are not its own."""
        other = Caller(self._home, self.nouns, self.environ, notify, read_input, wants_json=wants_json, cwd=self._cwd)
        other.acting, other.is_visiting, other.is_aside = self.acting, self.is_visiting, True
        other.shown_merges = self.shown_merges
        other._db, other._doorbell = self._db, self._doorbell
        return other

    async def client(self) -> Client:
        """The kernel, near or far. A caller-side verb that uses only this works through KJ_URL too."""
        if self._client is None:
            self._client = await self.enter_async_context(await client_of(self))
        return self._client

    async def db(self) -> Database:
        if self._db is None:
            db = await self.enter_async_context(
                Database(self.home.database_url, acting=self.acting or self.environ.get("KJ_TOKEN", "").strip())
            )
            with self.reaching():
                await release.require_match(db)
            self._db = db
        return self._db

    @contextmanager
    def reaching(self) -> Iterator[None]:
        """An embedded database that does not answer has not been started, and its address would only confuse."""
        try:
            yield
        except Unreachable as error:
            if self.home.external_url is None and isinstance(error.__cause__, OSError):
                raise Unreachable(f"no kernel is running in {self.home.path}", "start one with `kj up`") from error
            raise

    async def doorbell(self) -> Doorbell:
        if self._doorbell is None:
            db = await self.db()
            self._doorbell = await self.enter_async_context(Doorbell(db.url, CONTEXT_CHANNEL, db.crowded))
        return self._doorbell

    def anchor(self, ref: str) -> str:
        """Put the caller's context in place of a leading dot. With none, the kernel refuses the dot."""
        here = self.environ.get("KJ_CONTEXT")
        if here and (ref == "." or ref.startswith(".parent")):
            return here + ref.removesuffix(".")
        return ref

    def folder(self, path: str = ".") -> str:
        """A folder on this machine."""
        given = Path(path) if self.is_visiting else expanded(path)
        if not (self.has_folder or given.is_absolute()):
            raise KjError(
                f"the folder {path} is relative, and you are in no folder on the kernel's machine",
                "give the absolute path of one there, with --cwd",
            )
        try:
            found = ((self._cwd or "/") / given).resolve(strict=True)
            str(found).encode()
        except OSError as error:
            raise KjError(f"cannot use the folder {path}: {error.strerror}", "name a folder that exists") from error
        except UnicodeEncodeError as error:
            raise KjError(f"the path of the folder {path} is not UTF-8", "rename it, or use another") from error
        except (ValueError, RuntimeError) as error:
            raise KjError(f"cannot use the folder {path}: {error}", "name a folder that exists") from error
        if not found.is_dir():
            raise KjError(f"{path} is not a folder", "name a folder that exists")
        if not os.access(found, os.X_OK):
            raise KjError(f"cannot enter the folder {path}", "change its permissions, or name another")
        return str(found)


async def client_of(caller: Caller) -> Client:
    """Through KJ_URL if that is set, and otherwise through the database. A command imports only the one it uses."""
    if caller.url:
        from kaijutsu.client.http import HttpClient
        from kaijutsu.host.environment import toolchain

        try:
            cwd = caller.folder()
        except KjError:
            cwd = None  # Most verbs need none, and those that do will say so.
        return HttpClient(
            caller.url,
            caller.environ.get("KJ_TOKEN", "").strip(),
            context=storable(caller.environ.get("KJ_CONTEXT", "")) or None,
            cwd=cwd,
            environment=toolchain(caller.environ),
            notify=caller.notify,
        )

    from kaijutsu.client.postgres import PostgresClient

    answer, call = partial(dispatch.answer, caller=caller), partial(dispatch.call, caller=caller)
    return PostgresClient(await caller.db(), caller.doorbell, answer, caller.notify, call)
