create or replace view kj.schedules as
select s.name,
  case when s.paused_because is not null then 'paused'
    when s.next_at is null and s.starts_at is not null and s.cron is null and not s.has_trigger then 'done'
    else 'active' end as state,
  s.paused_because as reason, s.cron, extract(epoch from s.every)::float as every_seconds, s.starts_at, s.zone,
  kernel.next_times(s.context_id) as next_times, s.has_trigger, s.kind, s.prompt, s.plan,
  s.check_command, case s.kind when 'try' then s.attempts end as attempts, s.cwd, s.model, s.sandbox, s.own_files,
  s.money, s.tokens, s.daily_money, s.daily_tokens, s.failures, s.max_failures, owner.name as owner, c.label as context,
  latest.state as last_state, latest.created_at as last_run_at, s.created_at
from kernel.schedule s
join kernel.context c on c.id = s.context_id
join kernel.character owner on owner.id = s.owner_id
left join kj.schedule_runs latest on latest.id = (
  select r.id from kernel.schedule_run r where r.schedule_id = s.context_id and r.state <> 'skipped'
  order by r.created_at desc, r.id desc limit 1
);

comment on view kj.schedules is
  'Every schedule: active, paused with the `reason`, or done. `next_times` has its next three due times. Its runs are '
  'below its `context`.';
