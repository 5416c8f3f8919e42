create or replace function kernel.with_helpers(targets bigint[])
returns bigint[]
language sql stable
as $$
  with recursive helper (owner_id, id) as materialized (
    select s.source_id, s.scribe_id from kernel.summary s
    union all
    select c.parent_id, c.id from kernel.context c join kernel.context_type t on t.name = c.type
    where not t.is_searched and not exists (select from kernel.summary s where s.scribe_id = c.id)
    union all
    select c.parent_id, c.id
    from kernel.scoring s join kernel.turn t on t.id = s.turn_id join kernel.context c on c.id = t.context_id
  ), doomed (id) as (
    select unnest(targets)
    union
    select h.id from doomed join helper h on h.owner_id = doomed.id
  )
  select array(select c.id from doomed join kernel.context c using (id) where c.deleted_at is null order by c.id)
$$;

comment on function kernel.with_helpers is
  'Some contexts, with the scribes and scorers that were given copies of their text. None that is deleted already.';
