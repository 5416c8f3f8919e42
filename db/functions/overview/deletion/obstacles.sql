create or replace function kernel.obstacles(doomed bigint[])
returns table (context_id bigint, reason text, way_out text)
language sql stable
as $$
  with recursive going (id) as materialized (
    select unnest(doomed)
  ), capped (budget_id, id) as (
    select b.context_id, b.context_id from kernel.budget b join going on going.id = b.context_id
    union all
    select capped.budget_id, c.id from capped join kernel.context c on c.parent_id = capped.id
  ), found (rank, id, reason, way_out) as (
    select 1, t.context_id, 'has a turn under way', 'see it out with `kj wait`, or use `kj interrupt`'
    from kernel.turn t where t.ended_at is null
    union all
    select 2, j.context_id, 'has a command that is still being stopped', 'try again once a worker has ended it'
    from kernel.job j where j.process is not null
    union all
    select 2, t.context_id, 'has a background job running', 'end it with `kj job stop`'
    from kernel.background b join kernel.ask a on a.id = b.ask_id join kernel.turn t on t.id = a.turn_id
    where b.ended_at is null
    union all
    select 3, helper.context_id, 'is helping a turn that is under way', 'try again when that turn has ended'
    from kernel.turn t left join kernel.job j on j.turn_id = t.id
    join kernel.turn helper on helper.id = any (array[t.scribe_turn_id, j.awaits_id] || j.awaits_any)
    where t.ended_at is null
    union all
    select 3, t.context_id, 'has yet to report to its parent', 'try again when its parent has been told'
    from kernel.assignment j join kernel.turn t on t.id = j.turn_id join kernel.context parent on parent.id = j.context_id
    where parent.state <> 'archived' and parent.id not in (select id from going)
      and (j.owes_report or j.ask_id in (select o.ask_id from kernel.open_assignments o))
    union all
    select 3, j.context_id, 'has a child at work for it', 'see the child out with `kj wait`, or use `kj interrupt`'
    from kernel.assignment j join kernel.turn t on t.id = j.turn_id where t.ended_at is null
    union all
    select 4, unnest(array[s.source_id, s.scribe_id]), 'is part of a summary that is being written',
      'try again when that is done'
    from kernel.summary s where s.state = 'pending'
    union all
    select 4, unnest(array[d.source_id, d.target_id]), 'has drift that is not delivered yet',
      'use `kj drift flush` or `kj drift cancel`'
    from kernel.drift d where d.state in ('staged', 'summarising')
    union all
    select 5, t.score_id, 'is the score of the track ' || t.name, 'delete the track first, with `kj transport delete`'
    from kernel.track t where t.state <> 'deleted'
    union all
    select 5, c.context_id, 'plays on the track ' || t.name, 'take it off first, with `kj transport detach`'
    from kernel.chair c join kernel.track t on t.id = c.track_id where c.detached_at is null and t.state <> 'deleted'
    union all
    select 6, unnest(l.context_id || array(
      select t.context_id from kernel.pass p join kernel.turn t on t.id = p.turn_id where p.loop_id = l.context_id
    )), 'is part of a running loop', 'stop it first, with `kj loop stop`'
    from kernel.loop l where l.ended_at is null
    union all
    select 6, unnest(array[t.context_id, t.source_id, a.context_id] || array(
      select judge.context_id from kernel.comparison k join kernel.turn judge on judge.id = k.turn_id
      where k.try_id = t.context_id and k.reason is null
    )), 'has attempts that are neither kept nor dropped', 'use `kj attempt keep` or `kj attempt drop`'
    from kernel.try t join kernel.attempt a on a.try_id = t.context_id where a.fate is null
    union all
    select 6, s.context_id, 'holds the schedule ' || s.name, 'remove that first, with `kj schedule remove`'
    from kernel.schedule s
    union all
    select 6, below.id, 'is part of a scheduled run that is under way', 'try again when `kj schedule runs` shows its end'
    from kernel.schedule_run r, kernel.descendants(r.context_id) below where r.ended_at is null
    union all
    select 7, e.context_id, 'is still recording ' || e.name, 'end that first; `kj evidence list` shows it'
    from kernel.evidence e where e.ended_at is null
    union all
    select 8, capped.budget_id, 'has a budget that also caps ' || c.label,
      'delete those below it too, with --subtree, or give them budgets of their own and remove this one'
    from capped join kernel.context c using (id) where c.deleted_at is null and c.id not in (select id from going)
  )
  select distinct on (id) id, reason, way_out from found join going using (id) order by id, rank, reason
$$;

comment on function kernel.obstacles is 'For each of some contexts that something still depends on, the first reason.';
