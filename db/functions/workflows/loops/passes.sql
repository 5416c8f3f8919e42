create or replace view kj.passes as
select l.uid as loop_id, l.label as loop, p.number, p.task, c.label as context, c.uid as context_id, p.turn_id,
  coalesce(p.outcome, case when below.ask_id is not null then 'asking' when below.is_live then 'working' end, 'checking') as state,
  below.ask_id, p.exit_code, p.output, p.commit, t.created_at, p.ended_at
from kernel.pass p
join kernel.context l on l.id = p.loop_id
join kernel.turn t on t.id = p.turn_id
join kernel.context c on c.id = t.context_id
cross join lateral (
  with recursive family (id) as (
    select c.id where p.ended_at is null
    union all
    select child.id from family join kernel.context child on child.parent_id = family.id
  )
  select count(*) > 0 as is_live, (array_agg(k.ask_id order by k.id) filter (where k.ask_id is not null))[1] as ask_id
  from family join kernel.turn k on k.context_id = family.id and k.ended_at is null
) below;

comment on view kj.passes is
  'Each try at a loop''s task: working, asking or checking, then passed, failed or unchecked. `output` is the '
  'check''s, or why there was no check.';
