create or replace function kernel.ancestry(target bigint)
returns setof bigint
language sql stable
as $$
  with recursive above (id) as (
    select target
    union all
    select c.parent_id from above, lateral (select * from kernel.context c where c.id = above.id offset 0) c
    where c.parent_id is not null
  )
  select id from above where id is not null
$$;

comment on function kernel.ancestry is 'A context and all those above it in the forest.';
