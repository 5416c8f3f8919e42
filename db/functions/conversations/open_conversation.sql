create or replace function kernel.open_conversation(casting kernel.casting, tools text)
returns kernel.conversation
language plpgsql stable
as $$
declare
  open kernel.conversation;
  preamble kernel.preamble;
begin
  select * into open from kernel.conversation v
  where v.context_id = casting.context_id and v.is_open and (v.backend_id, v.model) = (casting.backend_id, casting.model);
  select * into preamble from kernel.preamble p where p.id = open.preamble_id and p.tools = open_conversation.tools;
  if not found then
    return null;
  end if;
  -- Only a change to an instruction block calls for reading the whole context again.
  if exists (
    select from kernel.revisions(casting.context_id, after => open.version) r
    where (select b.kind from kernel.block b where b.id = r.block_id) = 'instruction'
  ) then
    if kernel.instructions(casting.context_id) <> preamble.instructions then
      return null;
    end if;
  end if;
  return open;
end $$;

comment on function kernel.open_conversation is
  'The conversation that a context''s next call extends, or null at a boundary: new instructions, tools or model.';
