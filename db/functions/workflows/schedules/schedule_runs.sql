create or replace view kj.schedule_runs as
select r.id, s.name as schedule, r.cause, r.due_at,
  case when asking.id is not null then 'waiting' when r.state = 'tidying' then 'running' else r.state end as state,
  r.reason, c.label as context, c.uid as context_id, job.label as job, asking.id as ask_id, r.is_quiet, r.note, r.changed,
  r.folder, r.tokens, r.cost, r.created_at, r.ended_at
from kernel.schedule_run r
join kernel.schedule s on s.context_id = r.schedule_id
left join kernel.context c on c.id = r.context_id
left join kernel.context job on job.id = r.job_id
cross join lateral (select case when r.state = 'running' then kernel.ask_of_run(r.context_id) end offset 0) asking (id);

comment on view kj.schedule_runs is
  'One row for each due time, trigger and run by hand: skipped, or starting, running or waiting and then completed, '
  'failed or stopped. `job` is its loop or try, and `note` its closing note. A quiet run has archived itself. `tokens` '
  'and `cost` are filled in at its end.';
