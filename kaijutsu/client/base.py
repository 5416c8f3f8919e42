"""What a seat may ask of a kernel, the same whether that is near or far."""

import asyncio
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, suppress
from typing import ParamSpec, Protocol, TypeVar

import msgspec

from kaijutsu.kernel.doorbell import POLL_SECONDS
from kaijutsu.kernel.feed import PATIENCE_SECONDS
from kaijutsu.types.calls import Answer, Verbatim
from kaijutsu.types.errors import Code, KjError, Refusal, Unreachable
from kaijutsu.types.presence import Attachment, Draft, News, SentDraft, Snapshot
from kaijutsu.types.records import Change, Context, StoredObject

P = ParamSpec("P")
T = TypeVar("T")
R_co = TypeVar("R_co", covariant=True)

# A third of the roster's lease.
_RENEW_SECONDS = 10


class BoundVerb(Protocol[R_co]):
    """A verb with its arguments. The verbs stand above this package, in `kaijutsu.verbs.declare`."""

    @property
    def result_type(self) -> type[R_co]: ...

    def as_command(self) -> tuple[list[str], str]:
        """Its words and its input."""


class DeclaredVerb(Protocol[P, R_co]):
    """Any function that is declared with `@verb`."""

    def bind(self, /, *args: P.args, **kwargs: P.kwargs) -> BoundVerb[R_co]: ...


class Client(AsyncExitStack, ABC):
    """Use it in an `async with`. It raises KjError: a Refusal with its SQLSTATE, or Unreachable."""

    def __init__(self, notify: Callable[[str], None], patience: float = PATIENCE_SECONDS) -> None:
        """`notify` hears the notices of verbs. A feed outlasts `patience` seconds without its kernel."""
        super().__init__()
        self.notify = notify
        self.patience = patience

    @abstractmethod
    async def answer(self, argv: Sequence[str], input: str = "") -> Answer:
        """Run a verb for what a terminal would show. If the verb fails, that is in the answer."""

    async def call(self, verb: DeclaredVerb[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a verb for its result, with the arguments that its function takes after the caller.

        Text is passed as it is, so "-" is only a dash. A verb that destroys is refused: `run` it with --confirm.
        """
        return await self._call(verb.bind(*args, **kwargs))

    async def _call(self, bound: BoundVerb[T]) -> T:
        words, input = bound.as_command()
        return await self.run(bound.result_type, *words, input=input)

    async def run(self, result_type: type[T], *argv: str, input: str = "") -> T:
        """Run a command line for its result. Pass anyone's text as `input`, with "-" in its place."""
        answer = await self.answer(["--json", *argv], input)
        for notice in answer.notices:
            self.notify(notice)
        if isinstance(answer.display, Verbatim):
            return msgspec.json.decode(answer.display.text, type=result_type)
        raise answer.failure.error() if answer.failure else KjError("that gives help, not a result", "name a verb")

    async def context(self, ref: str) -> Context:
        return await self.run(Context, "context", "info", "--", ref)

    async def follow(self, context: str, after: int | None = None) -> AsyncGenerator[Snapshot | Change]:
        """Every change after a version, in order and without end.

        A snapshot comes first if no version is given, and again whenever the feed cannot go on from where it is:
        behind the pruning, or ahead of a restored database.
        """
        context_id, outage = (await self.context(context)).id, Outage(self.patience)
        while True:
            try:
                if after is None:
                    snapshot = await self._snapshot(context_id)
                    after = snapshot.version
                    yield snapshot
                async with aclosing(self._changes(context_id, after)) as batches:
                    async for batch in batches:
                        outage.end()
                        for change in batch:
                            after = change.version
                            yield change
            except Unreachable as error:
                await outage.sit_out(error)
            except Refusal as refusal:
                if refusal.code not in (Code.FEED_PRUNED, Code.NO_SUCH_VERSION):
                    raise
                after = None

    async def news(self) -> AsyncGenerator[News]:
        """The kernel's contexts, pending asks and roster: whole at first, then what changes."""
        after, outage = None, Outage(self.patience)
        while True:
            try:
                async with aclosing(self._news(after)) as bulletins:
                    async for news in bulletins:
                        outage.end()
                        if news.version != after:
                            after = news.version
                            yield news
            except Unreachable as error:
                await outage.sit_out(error)

    @asynccontextmanager
    async def attached(self, seat: str, context: str | None = None) -> AsyncIterator[Attachment]:
        """Be on the roster meanwhile, in a context or in none."""
        attachment = await self._attach(str(uuid.uuid4()), seat, context and (await self.context(context)).id)
        async with keeping(attachment, self._attach, self._detach):
            yield attachment

    async def draft(self, context: str) -> Draft:
        return await self.run(Draft, "draft", "show", "--", context)

    async def save_draft(self, context: str, content: str, expect: int | None = None) -> Draft:
        flags = [f"--expect={expect}"] * (expect is not None)
        return await self.run(Draft, "draft", "save", *flags, "--", context, "-", input=content)

    async def send_draft(
        self, context: str, content: str, *, drive: bool = True, attachments: Sequence[str] = ()
    ) -> SentDraft:
        """Save it, then send just that. If the send fails, it is still the draft."""
        saved = await self.save_draft(context, content)
        flags = [f"--expect={saved.version}", *["--say"] * (not drive), *(f"--attach={hash}" for hash in attachments)]
        return await self.run(SentDraft, "draft", "send", *flags, saved.context_id)

    @abstractmethod
    async def put(self, read: Callable[[int], bytes], content_type: str, name: str | None = None) -> StoredObject:
        """Store all that `read` gives. A model that is sent it is told the name."""

    @abstractmethod
    async def stored(self, hash: str) -> StoredObject:
        """The object whose hash starts with this."""

    @abstractmethod
    async def get(self, whole_hash: str, write: Callable[[bytes], object]) -> None:
        """Pass an object's bytes to `write`, and raise at the end if they do not have that hash."""

    @abstractmethod
    async def _snapshot(self, context_id: str) -> Snapshot: ...

    @abstractmethod
    def _changes(self, context_id: str, after: int) -> AsyncGenerator[list[Change]]:
        """It never ends but by raising. Its first batch comes at once, even if that is empty."""

    @abstractmethod
    def _news(self, after: int | None) -> AsyncGenerator[News]: ...

    @abstractmethod
    async def _attach(self, id: str, seat: str, context_id: str | None) -> Attachment: ...

    @abstractmethod
    async def _detach(self, id: str) -> None: ...


@asynccontextmanager
async def keeping(
    attachment: Attachment,
    attach: Callable[[str, str, str | None], Awaitable[object]],
    detach: Callable[[str], Awaitable[object]],
) -> AsyncIterator[None]:
    """Renew an attachment's lease, and give it up at the end. If either fails, the lease runs out by itself."""

    async def renew() -> None:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            with suppress(KjError):
                await attach(attachment.id, attachment.seat, attachment.context_id)

    renewing = asyncio.create_task(renew())
    try:
        yield
    finally:
        renewing.cancel()
        with suppress(KjError, TimeoutError):
            async with asyncio.timeout(2):
                await detach(attachment.id)


class Outage:
    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._began: float | None = None

    def end(self) -> None:
        self._began = None

    async def sit_out(self, error: KjError) -> None:
        """Wait before another try: briefly at first, since most outages are restarts."""
        self._began = self._began or time.monotonic()
        lasted = time.monotonic() - self._began
        if lasted >= self._patience:
            raise error
        await asyncio.sleep(min(POLL_SECONDS, 0.05 + lasted / 2))
