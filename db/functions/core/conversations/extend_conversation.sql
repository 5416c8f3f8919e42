create or replace function kernel.extend_conversation(
  casting kernel.casting, planned kernel.conversation, instructions text, entries kernel.entry[]
)
returns kernel.conversation
language plpgsql
as $$
declare
  target bigint := casting.context_id;
begin
  if planned.id is null then
    perform kernel.close_conversation(target);
    insert into kernel.conversation (context_id, preamble_id, version, length, backend_id, model, opened_version)
    values (
      target, kernel.store_preamble(instructions, kernel.tools(target, casting.model)), 0, 0, casting.backend_id,
      casting.model, planned.opened_version
    )
    returning id into planned.id;
  end if;

  insert into kernel.entry (conversation_id, context_id, version, ordinal, speaker, kept_bytes, attachment)
  select planned.id, e.context_id, e.version, e.ordinal, e.speaker, e.kept_bytes, e.attachment from unnest(entries) e;
  update kernel.conversation v
  set length = length + cardinality(entries), version = kernel.require_version(target, null), weight = planned.weight
  where v.id = planned.id
  returning * into planned;
  return planned;
end $$;

comment on function kernel.extend_conversation is
  'Append entries to a locked context''s conversation, which then has the given weight. One with no id is started, '
  'with these instructions.';
