create or replace function kernel.earlier_arrivals()
returns table (key text, context_id bigint, is_current boolean)
language sql stable
as $$
  with last as (
    select distinct on (1) a.record ->> 'context' as key, (a.record ->> 'version')::bigint as version,
      (a.record ->> 'created_at')::timestamptz as created_at
    from (select * from kernel.arrivals('revision') union all select * from kernel.arrivals('event')) a
    order by 1, 2 desc
  )
  select distinct on (a.key) a.key collate "default", c.id, last.created_at is not distinct from (
    -- The time tells a version from one of the same number that was made in another kernel.
    select v.created_at from kernel.revision v where (v.context_id, v.version) = (c.id, last.version)
    union all
    select e.created_at from kernel.event e where (e.context_id, e.version) = (c.id, last.version)
    limit 1
  ) and c.id is not null
  from kernel.arrivals('context') a
  left join last on last.key = a.key
  left join lateral (
    select c.id from kernel.context c where c.uid = a.key::uuid and c.deleted_at is null
    union
    select o.context_id from kernel.origin o where o.tool = 'kaijutsu-whole' and split_part(o.conversation, '/', 1) = a.key
  ) c on true
  where a.record ->> 'state' <> 'deleted'
  order by a.key, 3 desc, 2 desc
$$;

comment on function kernel.earlier_arrivals is
  'For each living context of the export: the one here that is it or was imported from it, if any, and whether that '
  'has all that the export has.';
