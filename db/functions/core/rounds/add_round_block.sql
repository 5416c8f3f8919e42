create or replace function kernel.add_round_block(
  turn kernel.turn, kind kernel.block_kind, content text, status kernel.block_status, detail jsonb default '{}',
  parent bigint default null
)
returns bigint
language plpgsql
as $$
declare
  call kernel.model_call := (select c from kernel.model_call c where c.id = turn.model_call_id);
  low text;
  high text;
begin
  -- A round follows what the model was sent, unbroken. Notes written meanwhile come after it.
  with recent as (select (revision).position, in_round from kernel.since_call(turn))
  select last.key, (select min(position) from recent where position > last.key) into low, high
  from (select greatest(kernel.append_key(call.appends), max(position)) as key from recent where in_round) last;

  if call.backend_kind = 'scripted' and kind <> 'tool_result' then
    detail := detail || '{"scripted": true}';
  end if;
  return kernel.add_block(
    turn.context_id, turn.performer_id, case kind when 'tool_result' then 'tool' else 'model' end::kernel.block_role,
    kind, content, status, detail, parent, kernel.mint_key(turn.context_id, low, high, turn.performer_id),
    case kind when 'text' then 'text/markdown' when 'tool_call' then 'application/json' else 'text/plain' end,
    call.id
  );
end $$;

comment on function kernel.add_round_block is
  'Add part of a model''s reply, or a tool''s result, to the turn''s current round.';
