create or replace function kernel.close_call(
  turn kernel.turn, new_state kernel.call_state, error text, stop_reason text default null, usage jsonb default null
)
returns boolean
language plpgsql
as $$
declare
  partial kernel.revision;
begin
  update kernel.model_call c
  set state = new_state, ended_at = kernel.now(), error = close_call.error, stop_reason = close_call.stop_reason,
    input_tokens = (usage ->> 'input')::integer, output_tokens = (usage ->> 'output')::integer,
    cache_write_tokens = (usage ->> 'cache_write')::integer, cache_read_tokens = (usage ->> 'cache_read')::integer
  where c.id = turn.model_call_id and c.state = 'running';
  if not found then
    return false;
  end if;
  -- A partial reply stays readable but is never sent. A retry starts new blocks.
  for partial in select * from kernel.in_flight(turn) where status = 'running' loop
    perform kernel.revise_block(turn.context_id, partial.block_id, turn.performer_id, new_status => 'error');
  end loop;
  return true;
end $$;

comment on function kernel.close_call is 'End a turn''s running model call, if it has one, with the usage reported.';
