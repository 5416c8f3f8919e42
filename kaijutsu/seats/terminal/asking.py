"""A model's question as a menu: choose one of its choices, or type an answer."""

from collections.abc import Callable
from functools import partial

from rich.text import Text

from kaijutsu.seats.question import Choice
from kaijutsu.seats.terminal.compose import is_command
from kaijutsu.seats.terminal.ink import QUIET, URGENT, ink
from kaijutsu.seats.terminal.menus import Menu, Row
from kaijutsu.seats.terminal.slash_menu import is_own_command
from kaijutsu.types.records import Ask


def question(ask: Ask, decide: Callable[[Choice], object]) -> Menu:
    def row(choice: str, label: str) -> Row:
        return Row(choice, ink((label, QUIET), choice), partial(decide, Choice("reply", reason=choice)))

    is_numbered = ask.options.get("is_numbered")
    choices = [row(choice, f"{number}. " if is_numbered else "") for number, choice in enumerate(ask.choices, 1)]
    by_number = {str(number): choice for number, choice in enumerate(choices, 1) if is_numbered}

    def rows(typed: str) -> list[Row]:
        if is_command(typed) or is_own_command(typed):
            return [Row("", ink(("Enter runs this; to answer with it, put a space first", QUIET)), lambda: None)]
        if said := typed.strip().removeprefix(":" if typed.startswith("::") else ""):
            return [by_number.get(said) or Row("", Text(), partial(decide, Choice("reply", reason=said)))]
        return choices or [Row("", Text(), lambda: None)]

    title = ink(("◆ ", f"bold {URGENT}"), (" ".join(str(ask.options.get("question")).split()), "bold"))
    hint = "Enter chooses, or type an answer" if choices else "Type your answer"
    return Menu(title, rows, f"{hint}; Esc leaves it for later", ask)
