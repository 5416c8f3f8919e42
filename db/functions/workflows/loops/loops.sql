create or replace view kj.loops as
select c.uid as id, c.label, l.state, l.reason, l.plan, l.cwd, l.check_command, t.tasks, t.tasks_done,
  (select count(*) from kernel.pass p where p.loop_id = l.context_id) as passes, l.max_passes, l.patience, l.sandbox,
  l.commits, starter.name as started_by, earlier.label as goes_on_from, l.created_at, l.ended_at,
  l.protects
from kernel.loop l
join kernel.context c on c.id = l.context_id
join kernel.character starter on starter.id = l.starter_id
left join kernel.context earlier on earlier.id = l.earlier_id
cross join lateral (
  select count(*) as tasks, count(*) filter (where is_done) as tasks_done
  from kernel.loop_task where loop_id = l.context_id
) t;

comment on view kj.loops is
  'Every loop, by its context: running, then done, gave_up, out_of_budget or stopped, with the reason.';
