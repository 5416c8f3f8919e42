from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from kaijutsu.kernel import blocks
from kaijutsu.types.calls import Table
from kaijutsu.types.checklist import read_item
from kaijutsu.types.records import Task
from kaijutsu.verbs.caller import Caller
from kaijutsu.verbs.declare import LARGEST_ID, TEAMWORK, Arg, ContextRef, Effect, verb
from kaijutsu.verbs.display import table


def _table(tasks: list[Task]) -> Table:
    rows = [(task.id, task.status, "  " * task.depth + task.title) for task in tasks]
    return table(["id", "status", "title"], rows, "There are no tasks. `kj task add` makes one.")


def _line(task: Task) -> str:
    return f"task {task.id} is {task.status}: {task.title}"


def _tally(tasks: list[Task]) -> str:
    counts = Counter(task.status.replace("_", " ") for task in tasks)
    return "Tasks: " + (", ".join(f"{count} {status}" for status, count in counts.items()) or "none")


@verb("task list", Effect.READ, show=_table)
async def list_tasks(caller: Caller, context: ContextRef) -> list[Task]:
    """List a context's tasks, each followed by its subtasks."""
    return await blocks.tasks(await caller.db(), context)


@verb("task add", Effect.WRITE, show=_line, teamwork=TEAMWORK)
async def add(
    caller: Caller,
    context: ContextRef,
    title: Annotated[str, Arg("what is to be done", reads_input=True)],
    *,
    parent: Annotated[int | None, Arg("make it a subtask of this one", "TASK", most=LARGEST_ID)] = None,
) -> Task:
    """Add an open task. It is a block, so `kj block edit` rewords it."""
    return await blocks.add_task(await caller.db(), context, title, parent)


@verb("task set", Effect.WRITE, show=_line, teamwork=TEAMWORK)
async def set_status(
    caller: Caller,
    context: ContextRef,
    task: Annotated[int, Arg("an id from `kj task list`", most=LARGEST_ID)],
    status: Annotated[str, Arg("open, in_progress, done or cancelled")],
) -> Task:
    """Change a task's status. The model hears of it at its next call."""
    return await blocks.set_task(await caller.db(), context, task, status)


@verb("task replace", Effect.WRITE, show=_tally, teamwork=TEAMWORK)
async def replace_list(
    caller: Caller,
    context: ContextRef,
    tasks: Annotated[Sequence[str], Arg('each as "[ ] open", "[>] in progress", "[x] done" or "[-] cancelled"')] = (),
) -> list[Task]:
    """Set the whole list at once. A task is known by its title, and one that is left out leaves the list."""
    items = list(map(read_item, tasks))
    titles, statuses = [title for _, title in items], [status for status, _ in items]
    return await blocks.set_tasks(await caller.db(), context, titles, statuses)
