"""What the gate makes of a call before it runs, and what the kernel decides about that."""

from typing import Literal

from msgspec import Struct, field

# In a command's environment, it lists the variables whose values no plan may hold, since plans are stored.
SECRETS = "KJ_SECRETS"

# Where a learned rule holds.
Scope = Literal["session", "schedule", "project", "always"]
Consequence = Literal["read", "write", "destroy", "unknown"]
Waiver = Literal["read", "edit", "teamwork", "trusted", "child_folder"]
Verdict = Literal["allow", "ask", "deny"]


class Outside(Struct, frozen=True):
    """Something beyond the context's folder that a statement reaches, or may."""

    # Whether the statement spells it out, gets there through a link, or learns it only as it runs.
    kind: Literal["named", "linked", "unknown"]
    what: str
    # Which of the statement's words names it, if one does.
    place: int | None = None


class Statement(Struct, frozen=True):
    text: str
    summary: str
    effect: Consequence
    # As the program would get them. None is a word that is known only at run time.
    words: list[str | None] = []
    # The prefix that a family rule would learn.
    family: list[str] | None = None
    # Why it needs nobody's approval, if it does not.
    waiver: Waiver | None = field(default=None, name="pass")
    # Teamwork only if this context is the caller's own or its child.
    target: str | None = None
    target_is_new: bool = False
    is_kj: bool = False
    outside: list[Outside] = []
    # If it destroys, the lines of the source on which it begins, counted from 1.
    lines: list[int] = []


class Plan(Struct, frozen=True):
    statements: list[Statement] = []
    # The free variables, with the values that they will have. None is unset.
    variables: dict[str, str | None] = {}


class PolicyRule(Struct, frozen=True):
    verdict: Verdict
    words: list[str]
    type: str | None
    title: str


class JudgedStatement(Struct, frozen=True):
    text: str
    summary: str
    effect: Consequence
    family: list[str] | None
    verdict: Verdict
    rule: str
    lines: list[int] = []


class Judgement(Struct, frozen=True):
    verdict: Verdict
    rule: str
    effect: Consequence
    statements: list[JudgedStatement]
    variables: dict[str, str | None]
    sandboxed: bool


class HostVerdict(Struct, frozen=True):
    verdict: Verdict
    rule: str


class RuleOffer(Struct, frozen=True):
    """One way to remember an ask, and what that would allow."""

    remember: Scope
    family: bool
    allows: str
    # Set if the rule would not cover the very call that it is learned from.
    caveat: str | None = None

    @property
    def words(self) -> str:
        return f"{self.allows} {self.caveat}" if self.caveat else self.allows
