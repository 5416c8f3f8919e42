create or replace function kernel.asks_behind(turns bigint[])
returns table (ask_id uuid, reviewer_id integer, created_at timestamptz)
language sql stable
as $$
  with recursive behind (id, waiters) as (
    select unnest(turns), '{}'::integer[]
    union all
    select unnest(j.awaits_any), b.waiters || t.performer_id
    from behind b join kernel.turn t using (id) join kernel.job j on j.turn_id = t.id
    -- Waits never form a circle, and this is only a second guard.
    where j.worker_id is null and cardinality(b.waiters) < 32
  )
  select p.id, p.reviewer_id, a.created_at
  from behind b join kernel.turn t using (id)
  join kernel.pending p on p.context_id = t.context_id and p.id = t.ask_id
  join kernel.ask a on a.id = p.id
  where p.reviewer_id <> all (b.waiters)
$$;

comment on function kernel.asks_behind is
  'The pending asks that hold some turns up: their own, and those of the turns that they wait for. One that a waiting '
  'model can answer is left out, since it wakes that model.';
