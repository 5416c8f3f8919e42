create or replace function kj_worker.next_step(target bigint, token bigint, follows_own boolean default false)
returns jsonb
language plpgsql security definer set search_path = ''
as $$
declare
  job kernel.job := kernel.lock_lease(target, token);
  turn kernel.turn := (select t from kernel.turn t where t.id = job.turn_id);
  calls kernel.revision[];
  call kernel.revision;
  approved kernel.ask;
  collected record;
begin
  if job.process is not null then
    update kernel.job j set process = null where j.id = job.id;
  end if;
  if turn.ask_id is not null then
    turn := kernel.withdraw_question(turn);
  end if;
  if turn.ended_at is not null then
    perform kernel.release_job(job);
    return null;
  elsif turn.stop_requested then
    perform kernel.end_turn(turn, 'cancelled');
    return null;
  elsif turn.state <> 'running' then
    perform kernel.move_turn(turn, 'running');
  elsif follows_own then
    null;
  -- A worker asks only between steps, so a step still running is one that an earlier worker left.
  elsif kernel.abandon_step(turn, 'its worker stopped') then
    update kernel.turn t set failures = failures + 1 where t.id = turn.id returning * into turn;
    if kernel.retry_delay('transient', turn.failures) is null then
      perform kernel.end_turn(
        turn, 'failed', 'workers keep stopping during this turn', 'see the log that `kj status` names'
      );
      return null;
    end if;
  end if;

  calls := array(select kernel.in_flight(turn));
  call := calls[1];
  -- Children that are started one after another work at once. Anything else waits for them.
  if call.detail ->> 'tool' is distinct from 'delegate'
    and exists (select from kernel.open_assignments j where j.parent_turn_id = turn.id)
  then
    collected := kernel.collect(job);
    return (
      select kernel.describe_action(a, target) || jsonb_build_object('result', collected.result)
      from kernel.ask a where a.id = collected.ask_id
    );
  end if;
  -- A pending ask leaves its turn with no job, and a denial settles the call: an ask found here was allowed.
  if call.block_id is not null then
    select * into approved from kernel.ask where call_block_id = call.block_id;
  end if;
  if approved.id is not null then
    return kernel.describe_action(approved, target);
  -- A call that was handed to its turn has yet to pass the gate, though no model will follow it.
  elsif not turn.resumes and (turn.model_call_id is not null or call.block_id is null) then
    perform kernel.end_turn(turn, 'completed');
    return null;
  elsif call.block_id is null then
    if not kernel.check_repeats(turn) then
      return null;
    end if;
    if turn.calls = 0 and (select c.sandbox from kernel.context c where c.id = target) then
      perform kernel.tell_of_sandbox(target);
    end if;
    return kernel.begin_call(turn);
  elsif (select c.awaits_folder from kernel.context c where c.id = target) then
    -- Whoever is filling the folder puts the job back.
    perform kernel.release_job(job, 'infinity'), pg_notify('kj_work', 'chores');
    return null;
  end if;
  return kernel.describe_review(target, calls);
end $$;

comment on function kj_worker.next_step is
  'What a turn does next: call the model, review a tool call, or run one. Null ends the job. With '
  '`follows_own`, it is asked in the transaction that settled the last step, so none can have been left running.';
