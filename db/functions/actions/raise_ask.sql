create or replace function kj_worker.raise_ask(target bigint, token bigint, call bigint, tool text, source text, cwd text)
returns boolean
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  reviewer integer := (select default_reviewer_id from kernel.setting);
  raised uuid;
begin
  -- A waiting turn has no worker to notice the stop, so it is left to the next step.
  if turn.stop_requested then
    return true;
  elsif reviewer = turn.performer_id then
    perform kernel.decline_call(turn, call, 'nobody could decide, because the performer is also the reviewer');
    return true;
  end if;

  insert into kernel.ask (turn_id, call_block_id, requester_id, performer_id, reviewer_id, created_at, tool, source, cwd)
  values (turn.id, call, turn.requester_id, turn.performer_id, reviewer, kernel.now(), tool, source, cwd)
  returning id into raised;
  perform kernel.revise_block(target, call, turn.performer_id, new_status => 'waiting');
  perform kernel.record_event(target, 'ask', jsonb_build_object('ask', raised, 'state', 'pending'));
  perform kernel.move_turn(turn, 'waiting', raised);
  perform kernel.release_job(j) from kernel.job j where j.turn_id = turn.id;
  return false;
end $$;

comment on function kj_worker.raise_ask is 'Ask the reviewer about a tool call, and free the worker. True if the turn goes on instead.';
