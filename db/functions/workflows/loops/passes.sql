create or replace view kj.passes as
select l.uid as loop_id, l.label as loop, p.number, p.task, c.label as context, c.uid as context_id, p.turn_id,
  coalesce(
    p.outcome, case when t.ended_at is not null then 'checking' when t.ask_id is not null then 'asking' end, 'working'
  ) as state,
  t.ask_id, p.exit_code, p.output, p.commit, t.created_at, p.ended_at
from kernel.pass p
join kernel.context l on l.id = p.loop_id
join kernel.turn t on t.id = p.turn_id
join kernel.context c on c.id = t.context_id;

comment on view kj.passes is
  'Each try at a loop''s task: working, asking or checking, then passed, failed or unchecked. `output` is the '
  'check''s, or why there was no check.';
