create or replace function kj.work_since(since timestamptz)
returns table (context text, turns bigint, state text, changed text, tokens bigint, cost numeric)
language sql stable security definer set search_path = '' set jit = off
as $$
  select c.label::text collate "default", cardinality(worked.turns)::bigint, worked.state,
    kernel.tell_changes(array(select k.id from kernel.helping_checkpoints(worked.turns) k)),
    coalesce(u.tokens, 0)::bigint, u.cost
  from (
    select t.context_id, array_agg(t.id) as turns, (array_agg(t.state::text order by t.id desc))[1] as state
    from kernel.turn t where coalesce(t.ended_at, 'infinity') >= since group by t.context_id
  ) worked
  join kernel.context c on c.id = worked.context_id and c.deleted_at is null
  left join kj.usage('context', null, since) u on u.context_id = c.uid
  where not exists (select from kernel.schedule_run r where r.context_id = any (array(select kernel.ancestry(c.id))))
  order by c.id
$$;

comment on function kj.work_since is
  'Each context that has had a turn since a time, with what it changed and spent. kj.schedule_runs has the scheduled ones.';
