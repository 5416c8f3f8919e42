create or replace function kernel.descendants(root bigint)
returns table (id bigint, depth integer)
language sql stable
as $$
  with recursive below (id, depth) as (
    select root, 0 where root is not null
    union all
    -- "offset 0" keeps each step an index look-up, whatever the statistics say.
    select c.id, below.depth + 1 from below, lateral (select * from kernel.context c where c.parent_id = below.id offset 0) c
  )
  select * from below
$$;

comment on function kernel.descendants is 'A context and all those below it in the forest.';
