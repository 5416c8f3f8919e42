create or replace function kernel.archived_before(cutoff timestamptz)
returns setof bigint
language sql stable
as $$
  select c.id from kernel.context c join kernel.head h on h.context_id = c.id
  where c.state = 'archived' and c.deleted_at is null and h.active_at <= cutoff and cutoff >= all (
    select e.created_at from kernel.event e
    where e.context_id = c.id and e.change = 'context' and e.detail ->> 'state' in ('created', 'archived')
  )
$$;

comment on function kernel.archived_before is 'The contexts that have been archived, and have gained no block, since a time.';
