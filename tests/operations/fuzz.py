"""make fuzz, or python -m tests.operations.fuzz SECONDS [PARSER]: feeds each parser that we wrote to atheris.

A parser may refuse its input, and may do nothing else: not crash, not hang. Shell text is planned and never run.
Each kind of fault is printed once, with an input that shows it, and the hunt goes on.
"""

import asyncio
import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import traceback
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import atheris

TESTS = Path(__file__).parent.parent
SLOW_SECONDS = 3
MEMORY = 1024**3


def strings_in(*files):
    """Seeds, from the cases in a parser's own tests."""
    lines = [line for file in files for line in (TESTS / file).read_text().splitlines()]
    return [found.replace("\\n", "\n") for line in lines for found in [line, *re.findall(r'"([^"]{4,})"', line)]]


@contextmanager
def abc():
    from kaijutsu.music.abc import decode_abc, read_book
    from kaijutsu.music.check import warnings
    from kaijutsu.music.mei import write_mei
    from kaijutsu.music.midi import read_midi, write_midi
    from kaijutsu.music.perform import perform
    from kaijutsu.music.written import Tune
    from kaijutsu.types.errors import KjError

    def parse(raw):
        with suppress(KjError):
            if raw.startswith(b"MThd"):
                return read_midi(raw)
            for tune in read_book(decode_abc(raw)):
                if isinstance(tune, Tune):
                    warnings(tune), write_midi(perform(tune)), write_mei(tune)
        return None

    tune = (TESTS / "music/tunes/lantern.abc").read_text()
    yield parse, [tune, write_midi(perform(read_book("CDE")[0])), *strings_in("music/test_reading.py")]


@contextmanager
def replies():
    from kaijutsu.music.abc import decode_abc
    from kaijutsu.music.reply.asked import Asked
    from kaijutsu.music.reply.read import read_reply
    from kaijutsu.types.errors import KjError

    def parse(raw):
        for asked in (Asked("sax", bars=4, first_bar=5), Asked("drums", True, meter="6/8", bars=4), Asked()):
            with suppress(KjError):
                phrase = read_reply(decode_abc(raw), asked)
                assert all(note.onset + note.length <= phrase.length + 1e-6 for note in phrase.notes)

    yield parse, strings_in("music/test_replies.py", "music/test_drum_replies.py")


@contextmanager
def imports():
    import msgspec

    from kaijutsu.transcripts import export, formats, markdown
    from kaijutsu.types.errors import KjError
    from tests.archive.test_readers import exported

    def parse(raw):
        with suppress(KjError):
            assert b"\\u0000" not in msgspec.json.encode(formats.read("any", raw).transcripts).replace(b"\\\\", b"")

    samples = [path.read_bytes().splitlines(keepends=True) for path in TESTS.glob("archive/samples/*")]
    pairs = [lines[0] + line for lines in samples for line in lines]
    yield parse, [*pairs, *(exported(write, "one", "<two>") for write in (export.write, markdown.write))]


@contextmanager
def shell():
    import msgspec

    from kaijutsu.gate.shell import plan_shell
    from kaijutsu.gate.syntax import TooComplex
    from kaijutsu.gate.world import World
    from kaijutsu.host.workspace import Workspace
    from kaijutsu.types.text import storable
    from kaijutsu.verbs.effects import kj_verb

    def parse(raw):
        with suppress(TooComplex):
            world = World(Workspace(folder, environment, []), environment, kj_verb)
            plan = msgspec.json.encode(plan_shell(storable(raw.decode(errors="replace")), world))
            assert b"\\u0000" not in plan.replace(b"\\\\", b""), "Postgres would refuse this plan"

    with tempfile.TemporaryDirectory() as folder:
        environment = {"HOME": folder, "PATH": os.defpath}
        Path(folder, "src").mkdir()
        Path(folder, "src/a.py").touch()
        yield parse, strings_in("gate/test_shell.py")


@contextmanager
def ranges():
    import psycopg

    from kaijutsu.cluster.binaries import postgres_bin
    from tests.support.kernel import Kernel
    from tests.support.postgres import Postgres, install

    def bound(text, if_empty):
        text = text.strip(" ")
        return max(12 - int(text[4:] or 0), 0) if text.startswith("end") else int(text or if_empty)

    def parse(raw):
        """It is SQL, which gives no coverage, so bytes choose its words, and Python's slices are the judge."""
        words = [*"0123459:::,,- \t", "end", "end-", "text", "9" * 19, "٣", "+"]
        text = "".join(words[byte % len(words)] for byte in raw[:8])
        try:
            with kernel.connection.transaction(force_rollback=True):
                kernel.run("select kj.fork('main', 'child', include => %s)", [text])
                kept = kernel.contents("child")
        except psycopg.Error as error:
            assert error.sqlstate.startswith("KJ") and error.diag.message_hint, text
        else:
            wanted = set()
            for word in text.split(","):
                low, colon, high = word.partition(":")
                wanted |= set(
                    range(bound(low, 0), bound(high, 12)) if colon else range(12) if "text" in low else [int(low) - 1]
                )
            assert kept == [str(place) for place in sorted(wanted)], text

    with Postgres(asyncio.run(postgres_bin())) as server:
        url = install(server.create("fuzz"))
        with Kernel(url) as kernel:
            kernel.create()
            for place in range(12):
                kernel.say(str(place))
            yield parse, [bytes([1, 7, 16, 2]), bytes([7, 10, 17])]


PARSERS = {parser.__name__: parser for parser in (abc, replies, imports, shell, ranges)}


def mutator(seeds):
    """Flipped bytes seldom parse, so whole words are swapped in too. A stretch is repeated to find what blows up."""
    words = sorted({word for seed in seeds for word in re.findall(rb"[\w.-]+|[^\w\s]{1,3}|\s", seed)})

    def mutate(raw, most, seed):
        chance = random.Random(seed)
        edges = [found.start() for found in re.finditer(rb"\b|^|$|(?=\W)", raw)]
        first = chance.randrange(len(edges))
        start, end = edges[first], edges[min(first + chance.choice([0, 1, 1, 3, 8, 20]), len(edges) - 1)]
        match chance.randrange(8):
            case 0:
                middle = raw[start:end] * chance.choice([2, 40, 1000])
            case 1:
                middle = chance.choice(seeds)
            case 2 | 3 | 4:
                middle = chance.choice(words if chance.randrange(8) else [b"0", b"-1", b"9" * 12, b"1e999"])
            case _:
                return atheris.Mutate(raw, most)
        return (raw[:start] + middle + raw[end:])[:most]

    return mutate


def hunt(name, seconds):
    kinds, runs = set(), 0

    def attempt(raw):
        nonlocal runs
        runs, began, kind = runs + 1, time.process_time(), None
        try:
            parse(raw)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            kind = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
        kind = kind or (time.process_time() - began > SLOW_SECONDS and "slow")
        if kind and kind not in kinds:
            kinds.add(kind)
            print(f"{name}: {kind}: {raw!r}", flush=True)
        if time.monotonic() > deadline:
            print(json.dumps({"parser": name, "inputs": runs, "kinds_of_fault": len(kinds)}), flush=True)
            # libFuzzer leaves by exit(), which runs no `finally`.
            stack.close()
            os._exit(bool(kinds))

    with ExitStack() as stack:
        with atheris.instrument_imports(include=["kaijutsu"], enable_loader_override=False):
            parse, seeds = stack.enter_context(PARSERS[name]())
        corpus = stack.enter_context(tempfile.TemporaryDirectory())
        seeds = [seed if isinstance(seed, bytes) else seed.encode() for seed in seeds]
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
        deadline = time.monotonic() + seconds
        flags = [
            "-max_len=8192",
            "-len_control=0",
            "-timeout=120",
            "-verbosity=0",
            f"-artifact_prefix={tempfile.gettempdir()}/",
        ]
        atheris.Setup([name, corpus, *flags], atheris.instrument_func(attempt), custom_mutator=mutator(seeds))
        atheris.Fuzz()


if __name__ == "__main__":
    seconds = sys.argv[1] if sys.argv[1:] else "60"
    if sys.argv[2:]:
        hunt(sys.argv[2], float(seconds))
    hunts = [subprocess.run([sys.executable, "-m", __spec__.name, seconds, name]) for name in PARSERS]
    sys.exit(any(done.returncode for done in hunts))
