create or replace function kernel.record_due(s kernel.schedule, moment timestamptz)
returns void
language plpgsql
as $$
declare
  -- A very long gap is recorded over several rounds.
  due timestamptz[] := kernel.due_times(s, s.next_at, 5000, moment);
  latest timestamptz := coalesce(due[cardinality(due)], moment);
  following timestamptz := (kernel.due_times(s, latest + interval '1 microsecond', 1))[1];
  starts boolean := due <> '{}' and (following <= moment or latest <= s.resumed_at) is not true;
begin
  insert into kernel.schedule_run (schedule_id, cause, due_at, state, reason, created_at, ended_at)
  select s.context_id, 'time', t, 'skipped',
    case when t <= s.resumed_at then 'the schedule was paused' else 'no worker was running' end, moment, moment
  from unnest(due) t where not (starts and t = latest) order by t;
  update kernel.schedule k set next_at = following where k.context_id = s.context_id;
  perform kernel.open_run(s, 'time', latest) where starts;
end $$;

comment on function kernel.record_due is
  'Give a row to each due time that a locked schedule has come to. Only the latest can start a run.';
