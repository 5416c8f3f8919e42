create or replace function kj_worker.finish_call(
  target bigint, token bigint, parts jsonb, stop_reason text, usage jsonb, error text, hint text
)
returns boolean
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  part record;
  has_calls boolean := false;
  cut constant text[] := '{max_tokens, model_context_window_exceeded}';
  cuts integer;
begin
  for part in
    select * from jsonb_to_recordset(parts) as (block bigint, kind kernel.block_kind, content text, detail jsonb)
  loop
    if part.block is not null then
      perform kernel.revise_block(
        target, part.block, turn.performer_id, part.content, 'done', more_detail => part.detail
      );
    elsif part.kind = 'tool_call' then
      perform kernel.add_round_block(turn, part.kind, part.content, 'pending', part.detail);
      has_calls := true;
    else
      perform kernel.add_round_block(turn, part.kind, part.content, 'done', part.detail);
    end if;
  end loop;
  perform kernel.close_call(turn, 'done', null, stop_reason, usage);
  if turn.failures > 0 then
    update kernel.turn t set failures = 0 where t.id = turn.id;
  end if;

  if stop_reason = 'model_context_window_exceeded' then
    perform kernel.learn_limit(c, jsonb_populate_record(null::kernel.model_fact, jsonb_build_object(
      'context_window', greatest(kernel.tokens(c), c.estimated_tokens, 1000)
    )))
    from kernel.model_call c where c.id = turn.model_call_id;
  end if;
  -- A reply that was cut by its limit goes on, but a model that never stops is not paid for ever.
  if stop_reason = any (cut) then
    select count(*) filter (where recent.stop_reason = any (cut)) into cuts from (
      select * from kernel.model_call c where c.turn_id = turn.id and c.state = 'done' order by c.id desc limit 4
    ) recent;
  end if;
  if cuts < 4 then
    perform kernel.add_block(
      target, turn.performer_id, 'system', 'notification',
      'Your reply reached its output limit, and no tool call in it was run. Go on from where it stopped, in smaller '
      'pieces.'
    );
    return true;
  elsif error is not null then
    perform kernel.end_turn(turn, 'failed', error, hint);
    return false;
  end if;
  -- The context is locked, so a note is either seen here or arrives after the turn has ended.
  if has_calls or exists (
    select from kernel.since_call(turn) s
    where (s.block).role = 'user' and kernel.is_sent(s.block, s.revision)
      and (s.revision).born_version > (select version from kernel.model_call where id = turn.model_call_id)
  ) then
    return true;
  end if;
  perform kernel.end_turn(turn, 'completed');
  return false;
end $$;

comment on function kj_worker.finish_call is
  'Settle a whole reply at once. True if the turn goes on: it made tool calls, or a note arrived that is unanswered.';
