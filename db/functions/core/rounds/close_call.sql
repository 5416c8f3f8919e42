create or replace function kernel.close_call(
  turn kernel.turn, new_state kernel.call_state, error text, stop_reason text default null, usage jsonb default null
)
returns boolean
language plpgsql
as $$
declare
  call kernel.model_call := (select c from kernel.model_call c where c.id = turn.model_call_id and c.state = 'running');
  partial kernel.revision;
  is_free boolean;
begin
  if call.id is null then
    return false;
  end if;
  call.state := new_state;
  -- A worker that was stopped in the middle of it may have left its counts.
  call.input_tokens := coalesce((usage ->> 'input')::integer, call.input_tokens);
  call.cache_write_tokens := coalesce((usage ->> 'cache_write')::integer, call.cache_write_tokens);
  call.cache_read_tokens := coalesce((usage ->> 'cache_read')::integer, call.cache_read_tokens);
  call.output_tokens := coalesce((usage ->> 'output')::integer, call.output_tokens);
  -- A reply that was cut inside its first tool call has left no block, and was billed all the same.
  is_free := usage -> 'has_begun' is null and kernel.was_refused(turn, call);
  call.cost := case when is_free then 0 else kernel.cost(call) end;
  update kernel.model_call c
  set state = new_state, ended_at = kernel.now(), error = close_call.error, stop_reason = close_call.stop_reason,
    input_tokens = call.input_tokens, output_tokens = call.output_tokens, cost = call.cost,
    cache_write_tokens = call.cache_write_tokens, cache_read_tokens = call.cache_read_tokens
  where c.id = call.id;
  -- A partial reply stays readable but is never sent. A retry starts new blocks.
  for partial in select * from kernel.in_flight(turn) where status = 'running' loop
    perform kernel.revise_block(turn.context_id, partial.block_id, turn.performer_id, new_status => 'error');
  end loop;
  if is_free then
    delete from kernel.hold where model_call_id = call.id;
  else
    perform kernel.settle_holds(turn, call);
  end if;
  return true;
end $$;

comment on function kernel.close_call is 'End a turn''s running model call, if it has one, with the usage reported.';
