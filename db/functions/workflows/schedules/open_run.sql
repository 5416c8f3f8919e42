create or replace function kernel.open_run(
  s kernel.schedule, cause text, due_at timestamptz, body text default null, delivery text default null
)
returns bigint
language plpgsql
as $$
declare
  moment timestamptz := kernel.now();
  live bigint := (select r.id from kernel.schedule_run r where r.schedule_id = s.context_id and r.ended_at is null);
  obstacle text := case
    when s.paused_because is not null and cause <> 'hand' then 'the schedule was paused'
    when live is not null then (
      select 'the last run was still ' || replace(v.state, 'waiting', 'waiting on an ask') from kj.schedule_runs v where v.id = live
    )
    when (kernel.days_rest(s)).is_spent then 'the day''s budget was spent'
  end;
  added bigint;
begin
  insert into kernel.schedule_run (schedule_id, cause, due_at, state, reason, delivery, body, created_at, ended_at)
  values (
    s.context_id, cause, due_at, case when obstacle is null then 'starting' else 'skipped' end, obstacle, delivery,
    case when obstacle is null then nullif(body, '') end, moment, case when obstacle is not null then moment end
  ) returning id into added;
  perform kernel.give_run_context(s, added), pg_notify('kj_work', 'schedules') where obstacle is null;
  return added;
end $$;

comment on function kernel.open_run is 'The only way that a run of a locked schedule starts, unless it is skipped.';
