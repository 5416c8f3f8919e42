"""A context's tasks as the editor's plan."""

from acp import schema

from kaijutsu.client.base import Client
from kaijutsu.verbs import task as task_verbs

_STATUSES: dict[str, schema.PlanEntryStatus] = {"open": "pending", "in_progress": "in_progress", "done": "completed"}


class Plan:
    def __init__(self, client: Client, context_id: str) -> None:
        self._client, self._context_id = client, context_id
        self.entries: list[schema.PlanEntry] = []

    async def updates(self) -> list[schema.AgentPlanUpdate]:
        """None if it is as the editor has it: one call of `tasks` changes many blocks, and the first shows them all."""
        before, self.entries = (
            self.entries,
            [
                schema.PlanEntry(
                    content="↳ " * task.depth + task.title, priority="medium", status=_STATUSES[task.status]
                )
                for task in await self._client.call(task_verbs.list_tasks, self._context_id)
                if task.status in _STATUSES
            ],
        )
        return [schema.AgentPlanUpdate(entries=self.entries)] * (self.entries != before)
