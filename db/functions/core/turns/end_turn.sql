create or replace function kernel.end_turn(
  turn kernel.turn, new_state kernel.turn_state, error text default null, hint text default null,
  ender integer default null
)
returns void
language plpgsql
as $$
declare
  job kernel.job := (select j from kernel.job j where j.turn_id = turn.id);
  call kernel.revision;
  taken bigint;
begin
  if turn.ask_id is not null then
    perform kernel.record_decision(
      turn, turn.ask_id, 'void', coalesce(ender, turn.performer_id), 'the turn was ' || new_state
    );
  end if;
  if new_state <> 'completed' or not turn.resumes then
    perform kernel.stop_children(turn, job.awaits_any, ender);
    perform kernel.abandon_step(turn, 'the turn was stopped');
    for call in select * from kernel.in_flight(turn) loop
      perform kernel.decline_call(turn, call.block_id, 'the turn was stopped first');
    end loop;
  end if;
  if new_state = 'failed' then
    perform kernel.add_error(turn.context_id, error, hint);
  end if;

  taken := kernel.record_event(
    turn.context_id, 'turn', jsonb_build_object('turn', turn.id, 'state', new_state, 'changed', kernel.tell_turn(turn))
  );
  update kernel.turn t
  set state = new_state, ask_id = null, ended_at = kernel.now(), end_version = taken, error = end_turn.error,
    hint = end_turn.hint
  where t.id = turn.id;
  -- A job with a process goes back on the queue, so that the process is ended even if its worker is dead.
  perform kernel.release_job(job, case when job.process is not null then kernel.now() end);
end $$;

comment on function kernel.end_turn is
  'The only way that a turn ends. It leaves no block in flight and no ask pending.';
