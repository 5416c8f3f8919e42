"""A model's question, in the best form that an editor has for it."""

from acp import schema
from acp.interfaces import Client as Editor

from kaijutsu.seats.editor.calls import fenced
from kaijutsu.seats.question import Choice
from kaijutsu.types.records import Ask
from kaijutsu.types.text import one_line, visible


async def as_form(editor: Editor, session: str, ask: Ask, call: str | None) -> Choice:
    """`call` is the tool call that asks, if the session shows it."""
    fields = {"answer": schema.ElicitationStringPropertySchema(title="In your own words" if ask.choices else "Answer")}
    if ask.choices:
        listed = [schema.EnumOption(const=choice, title=visible(choice)) for choice in ask.choices]
        fields = {"choice": schema.ElicitationStringPropertySchema(title="Choose one", one_of=listed)} | fields
    form = schema.ElicitationSchema(properties={**fields}, required=None if ask.choices else ["answer"])
    mode = schema.ElicitationFormSessionMode(session_id=session, tool_call_id=call, requested_schema=form)
    match await editor.create_elicitation(_wording(ask, call), mode):
        case schema.AcceptElicitationResponse(content=content):
            given = [str((content or {}).get(name) or "").strip() for name in fields]
            if said := "\n".join(filter(None, given)):
                return Choice("reply", reason=said)
        case schema.DeclineElicitationResponse():
            return Choice("deny")
    return Choice("later")


async def as_buttons(editor: Editor, session: str, ask: Ask, call: str | None) -> Choice:
    """Every editor can show a permission request, whose options are then the choices."""
    choices = {f"choice-{number}": choice for number, choice in enumerate(ask.choices, 1)}
    options = [
        *(schema.PermissionOption(option_id=id, name=visible(name), kind="allow_once") for id, name in choices.items()),
        schema.PermissionOption(option_id="words", name="Answer in my own words", kind="reject_once"),
        schema.PermissionOption(option_id="deny", name="Decline to answer", kind="reject_once"),
    ]
    subject = schema.ToolCallUpdate(
        tool_call_id=call or str(ask.call_block_id),
        title=one_line(_wording(ask, call), 300),
        status="pending",
        content=[fenced(_wording(ask, call))],
    )
    outcome = (await editor.request_permission(session, subject, options)).outcome
    chosen = outcome.option_id if isinstance(outcome, schema.AllowedOutcome) else ""
    if chosen in choices:
        return Choice("reply", reason=choices[chosen])
    return Choice("deny" if chosen == "deny" else "later")


def _wording(ask: Ask, call: str | None) -> str:
    question = str(ask.options.get("question") or ask.source)
    return visible(question if call else f"{ask.context} asks: {question}")
