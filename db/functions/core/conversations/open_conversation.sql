create or replace function kernel.open_conversation(casting kernel.casting)
returns kernel.conversation
language plpgsql stable set plan_cache_mode = force_generic_plan set enable_seqscan = off set jit = off
as $$
declare
  open kernel.conversation;
  preamble kernel.preamble;
  room integer := (select window_prefix + window_last from kernel.context where id = casting.context_id);
begin
  select * into open from kernel.conversation v
  where v.context_id = casting.context_id and v.is_open and v.weight is not null
    and (v.backend_id, v.model) = (casting.backend_id, casting.model);
  select * into preamble
  from kernel.preamble p where p.id = open.preamble_id and p.tools = kernel.tools(casting.context_id, casting.model);
  if not found then
    return null;
  end if;
  -- Only a change to an instruction block calls for reading the whole context again.
  -- A conversation opens after any fork, so no ancestor need be read.
  if exists (
    select from kernel.revision r
    where r.context_id = casting.context_id and r.version > open.version
      and (select b.kind from kernel.block b where b.id = r.block_id) = 'instruction'
  ) then
    if kernel.instructions(casting.context_id) <> preamble.instructions then
      return null;
    end if;
  end if;
  if room is null then
    return open;
  -- A window slides only between turns.
  elsif not exists (
    select from kernel.turn t
    where t.context_id = casting.context_id and t.ended_at is null and t.model_call_id is not null
  ) then
    if open.length + (select count(*) from kernel.joining(casting.context_id, open)) > room then
      return null;
    end if;
  end if;
  return open;
end $$;

comment on function kernel.open_conversation is
  'The conversation that a context''s next call extends, or null at a boundary: new instructions, tools or model, or a '
  'window that is full.';
