create or replace function kernel.stop_run(run kernel.schedule_run, reason text)
returns void
language plpgsql
as $$
begin
  perform kernel.lock_contexts(array(select below.id from kernel.descendants(run.context_id) below));
  perform kernel.end_loop(l.context_id, 'stopped', stop_run.reason)
  from kernel.loop l where l.context_id = run.job_id and l.ended_at is null;
  perform kernel.end_try(t.context_id, stop_run.reason) from kernel.try t where t.context_id = run.job_id;
  for run.turn_id in
    select t.id from kernel.descendants(run.context_id) below join kernel.turn t on t.context_id = below.id
    where t.ended_at is null order by below.depth desc
  loop
    perform kernel.end_turn(t, 'cancelled', ender => kernel.caller())
    from kernel.turn t where t.id = run.turn_id and t.ended_at is null;
  end loop;
  perform kernel.end_run(run.id, 'stopped', reason);
end $$;

comment on function kernel.stop_run is 'End a run of a locked schedule now, with all that is under way in it.';
