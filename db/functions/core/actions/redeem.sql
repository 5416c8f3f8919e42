create or replace function kj_worker.redeem(target bigint, token bigint, ask uuid, process jsonb, change jsonb)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  turn kernel.turn := kernel.lock_turn(target, token);
  call bigint;
  result bigint;
  worker uuid;
begin
  select a.call_block_id into call
  from kernel.ask a join kernel.decision d on d.ask_id = a.id
  where a.id = ask and a.turn_id = turn.id and d.verdict = 'allowed'
    and not exists (select from kernel.redemption r where r.ask_id = a.id);
  if not found then
    raise 'this turn holds no unused approval %', ask using errcode = 'KJ605', hint = 'start nothing';
  end if;

  -- A list, since reads run together.
  update kernel.job j
  set process = coalesce(coalesce(j.process, '[]') || (redeem.process || jsonb_build_object('ask', ask)), j.process)
  where j.turn_id = turn.id returning j.worker_id into worker;
  perform kernel.revise_block(target, call, turn.performer_id, new_status => 'running');
  result := kernel.add_round_block(turn, 'tool_result', '', 'running', parent => call);
  insert into kernel.redemption (
    ask_id, result_block_id, worker_id, created_at
  ) values (ask, result, worker, kernel.now());
  perform kernel.open_checkpoint(turn, ask, change) where change is not null;
  return result;
end $$;

comment on function kj_worker.redeem is
  'Use up an approval and return the block for its output. The action starts only after this commits. `change` is '
  'given for a call that may write files.';
