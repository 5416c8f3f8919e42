create or replace function kernel.descendants(root bigint)
returns table (id bigint, depth integer)
language sql stable
as $$
  with recursive below (id, depth) as (
    select root, 0 where root is not null
    union all
    select c.id, below.depth + 1 from below join kernel.context c on c.parent_id = below.id
  )
  select * from below
$$;

comment on function kernel.descendants is 'A context and all those below it in the forest.';
