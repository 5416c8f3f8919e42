"""The statements planned so far, and what is known of the shell's folder and variables at that point."""

import math
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from posixpath import basename, join

from msgspec.structs import replace

from kaijutsu.gate import programs
from kaijutsu.gate.finding import LISTED, Finding, Word, literals, unknown
from kaijutsu.gate.reach import Reach
from kaijutsu.gate.syntax import TooComplex
from kaijutsu.gate.world import World
from kaijutsu.types.plans import SECRETS, Consequence, Statement, Waiver
from kaijutsu.types.text import one_line

_MOST_STEPS = 20_000
_MOST_STATEMENTS = 1000
_MOST_FOLDERS = 8
_DEEPEST_WRAPPING = 12
# Enough for any rule to match; a glob can give thousands.
_KEPT_WORDS = 200
_OUTPUTS = ("/dev/stdout", "/dev/stderr")
_DEVICES = ("/dev/null", "/dev/stdin")
# bash sets these itself, so the environment does not say what they will hold.
_BASH_SETS = re.compile(
    r"_|BASH\w*|COMP_\w*|EPOCH\w+|HIST\w+|S?RANDOM|(OLD)?PWD|PPID|E?UID|GROUPS|HOST(NAME|TYPE)|(OS|MACH)TYPE|IFS|LINENO|"
    r"OPT(ARG|ERR|IND)|PIPESTATUS|PS\d|REPLY|SECONDS|SHELL(OPTS)?|SHLVL|DIRSTACK|FUNCNAME|KJ_ACTION|\d+"
)


class Planning:
    def __init__(self, world: World, plan_script: Callable[[str], None]) -> None:
        self.statements: dict[object, Statement] = {}
        self.free: dict[str, str | None] = {}
        # The line of the source on which the command that is being planned begins.
        self.line = 1
        self._world = world
        self._plan_script = plan_script
        # Every folder that the shell may be in. None is one that is not known.
        self._folders: set[str | None] = {world.files.root}
        self._assigned: dict[str, str | None] = {}
        self._created: set[str] = set()
        self._trusts_listings = True
        self._reach = Reach(world.files)
        self._steps = 0
        self._depth = 0

    def count_step(self, steps: int = 1) -> None:
        self._world.spend(0)
        self._steps += steps
        if self._steps > _MOST_STEPS or len(self.statements) > _MOST_STATEMENTS:
            raise TooComplex("has too many parts")

    def add(self, text: str, summary: str, effect: Consequence, words: Sequence[str | None]) -> None:
        self._keep(Statement(one_line(text, 200), summary, effect, list(words)))

    def add_unread(self, text: str, summary: str) -> None:
        self.add(text, summary, "unknown", [])

    def distrust_listings(self) -> None:
        """Once some input is redirected, what a pipe seems to feed to xargs may not be what it reads."""
        self._trusts_listings = False

    @contextmanager
    def maybe(self, is_uncertain: bool = True) -> Iterator[None]:
        """What is changed inside may or may not hold afterwards."""
        folders, assigned = set(self._folders), dict(self._assigned)
        yield
        if is_uncertain:
            self._folders = folders | self._folders if len(folders | self._folders) <= _MOST_FOLDERS else {None}
            self._assigned = {
                name: value if assigned.get(name) == value else None for name, value in self._assigned.items()
            }

    def variable(self, name: str) -> str | None:
        value = self._value_of(name)
        self._world.spend(len(value or ""))
        # Forty assignments that each double a variable would otherwise fill any memory.
        self.count_step(len(value or "") // 100)
        return value

    def _value_of(self, name: str) -> str | None:
        if name in self._assigned:
            return self._assigned[name]
        if name == "PWD" and len(self._folders) == 1:
            return next(iter(self._folders))
        if _BASH_SETS.fullmatch(name) or name in self._world.environment.get(SECRETS, "").split():
            return None
        self.free[name] = self._world.environment.get(name)
        return self.free[name] or ""

    def assign(self, text: str, name: str, value: str | None) -> None:
        self._assigned[name] = value
        # A variable that is exported, or that bash itself obeys, changes what later commands do.
        if name in self._world.environment or not re.fullmatch(r"(?!auto_resume|histchars)[a-z][a-z0-9_]*", name):
            self.add(text, f"sets {name}", "unknown", [text])

    def matches(self, pattern: str) -> list[str] | None:
        found = [None if folder is None else self._world.files.matches(folder, pattern) for folder in self._folders]
        if any(names is None for names in found):
            return None
        self.count_step(sum(len(names or ()) for names in found))
        return sorted({name for names in found for name in names or ()})

    def redirect(self, text: str, operator: str, targets: list[Word]) -> None:
        target = targets[0].text if len(targets) == 1 else None
        # Through /dev/stdin, or a descriptor that was opened for reading, a file can be opened again for writing.
        if (
            target == "/dev/null"
            or (operator != "<" and target in _OUTPUTS)
            or (operator == ">&" and target in ("1", "2", "-"))
        ):
            return
        shown = target or "a file that is known only at run time"
        if operator != "<" or not text.startswith(("<", "0<")):
            summary = f"{'appends to' if operator.endswith('>>') else 'writes'} {shown}"
            self._redirected(text, summary, "write", operator, target)
        elif target is not None and self._is_inside(target) and target != "-":
            self._keep(Statement(text, f"reads {shown}", "read", [operator, target], waiver="read"))
        else:
            self._redirected(text, f"reads {shown}, outside the workspace", "read", operator, target)

    def _redirected(self, text: str, summary: str, effect: Consequence, operator: str, target: str | None) -> None:
        outside = self._reach.of_path(self._folders, target)
        self._keep(Statement(one_line(text, 200), summary, effect, [operator, target], outside=outside))

    def command(self, text: str, words: list[Word], fed: str | None, listing: list[str] | None) -> list[str] | None:
        """Returns the paths whose files it lists, if that is all that it prints."""
        self.count_step()
        program = words[0].text if words else None
        if program is None or words[0] == LISTED:
            self.add_unread(text, "runs a program that is known only at run time")
        elif program == "cd":
            self._change_folder(text, words[1:])
        elif basename(program) == "kj":
            self._kj(text, words)
        else:
            # Even a short query can keep its parser busy, or crash it.
            self._world.spend(math.inf if programs.takes_sql(program) else 0)
            finding = programs.examine(program, words[1:], fed, listing if self._trusts_listings else None)
            self._found(text, words, finding)
            self._descend(finding, fed)
            return listing if finding.filters else finding.lists
        return None

    def _found(self, text: str, words: list[Word], finding: Finding) -> None:
        doubt = self._doubt(words[0].text or "", finding) if finding.is_harmless else None
        is_waived = finding.is_harmless and not doubt
        self._keep(
            Statement(
                one_line(text, 200),
                one_line(doubt or finding.summary, 1000),
                finding.effect,
                [word.text for word in words[:_KEPT_WORDS]],
                programs.family(words),
                "read" if is_waived else None,
                outside=[] if is_waived else self._reach.of_command(self._folders, words, finding),
            )
        )

    def _doubt(self, program: str, finding: Finding) -> str | None:
        files = self._world.files
        if "/" not in program and files.shadows(program):
            return f"runs the workspace's own {program}"
        for path in finding.paths + finding.trees:
            if not self._is_inside(path):
                return f"reads {path}, outside the workspace"
        for path in (join(folder, tree) for folder in self._folders if folder for tree in finding.trees):
            self.count_step(500)
            if path not in _DEVICES and not files.is_plain(path):
                return "may follow a link or a file's name out of the workspace"
        # git obeys the settings of whatever repository it finds, and a model or a clone may have put one there.
        if basename(program) == "git" and any(
            files.is_in_doubtful_repository(join(folder, path))
            for folder in self._folders
            if folder
            for path in finding.paths[:1]
        ):
            return "runs git in a repository whose settings could start programs"
        return None

    def _descend(self, finding: Finding, fed: str | None) -> None:
        self._depth += 1
        if self._depth > _DEEPEST_WRAPPING:
            raise TooComplex("is nested too deeply")
        with self.maybe():
            for words in finding.commands:
                self.command(shlex.join(word.text or "?" for word in words[:20]), words, fed, None)
            for script in finding.scripts:
                # Another shell sees none of this one's variables.
                outer, self._assigned = self._assigned, dict.fromkeys(self._assigned)
                self._world.spend(len(script))
                self.count_step(len(script) // 100)
                self._plan_script(script)
                self._assigned = outer
        self._depth -= 1

    def _is_inside(self, path: str) -> bool:
        return path in _DEVICES or all(
            folder is not None and self._world.files.is_inside(join(folder, path)) for folder in self._folders
        )

    def _change_folder(self, text: str, arguments: list[Word]) -> None:
        texts, files = literals(arguments), self._world.files
        target = (
            texts[0] if texts and len(texts) == 1 and not texts[0].startswith("-") and arguments != [LISTED] else None
        )
        after: set[str | None] = set()
        for folder in self._folders:
            entered = files.enter(join(folder, target)) if folder and target else None
            after |= {entered} if entered and files.is_folder(entered) else {entered, folder}
        is_inside = all(folder and files.is_inside(folder) for folder in after)
        outside = [] if is_inside else self._reach.of_path(self._folders, target)
        self._folders = after
        summary = "changes folder" + ("" if is_inside else ", perhaps out of the workspace")
        waiver: Waiver | None = "read" if is_inside else None
        self._keep(Statement(one_line(text, 200), summary, "read", ["cd", target], waiver=waiver, outside=outside))

    def _kj(self, text: str, words: list[Word]) -> None:
        # The stand-in starts with a dot, so that it is never taken for a context's label.
        argv = [".?" if word.text is None or word == LISTED else word.text for word in words[1:]]
        is_plain = words[0].text == "kj" and all(word.is_single for word in words)
        verb = self._world.kj_verb(argv) if is_plain else None
        spoken = [word.text for word in words[:_KEPT_WORDS]]
        finding = unknown("runs kj in a way that is not understood")
        outside = [] if verb and verb.effect == "read" else self._reach.of_command(self._folders, words, finding)
        if verb is None:
            self._keep(Statement(one_line(text, 200), finding.summary, "unknown", spoken, is_kj=True, outside=outside))
            return
        self._keep(
            Statement(
                one_line(text, 200),
                f"runs kj {verb.name}",
                verb.effect,
                spoken,
                ["kj", *verb.name.split()],
                verb.waiver,
                verb.target,
                verb.target in self._created,
                is_kj=not verb.is_program,
                outside=outside,
            )
        )
        self._created |= {verb.creates} if verb.creates else set()

    def _keep(self, statement: Statement) -> None:
        key = (statement.text, statement.summary, tuple(statement.words), statement.waiver, statement.target_is_new)
        # The same words may be run again from another folder.
        if earlier := self.statements.get(key):
            statement = replace(statement, outside=list(dict.fromkeys(earlier.outside + statement.outside)))
        if statement.effect == "destroy":
            statement = replace(statement, lines=sorted({*(earlier.lines if earlier else ()), self.line}))
        self.statements[key] = statement
