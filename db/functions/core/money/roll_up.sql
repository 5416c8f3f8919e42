create or replace function kernel.roll_up(own kernel.spent[], contexts bigint[])
returns setof kernel.spent
language plpgsql stable set plan_cache_mode = force_custom_plan set jit = off
as $$
declare
  sums kernel.spent[];
  -- For each of the sums, the place of its parent's.
  parents integer[];
  child kernel.spent;
  parent kernel.spent;
begin
  with recursive node as materialized (
    select c.id, c.parent_id from kernel.context c where contexts is null or c.id = any (contexts)
  ), below (id, parent_id, depth) as (
    select n.id, n.parent_id, 0 from node n where not exists (select from node above where above.id = n.parent_id)
    union all
    select c.id, c.parent_id, below.depth + 1
    from below, lateral (select * from kernel.context c where c.parent_id = below.id offset 0) c
  ), placed as materialized (
    select b.id, b.parent_id, row_number() over (order by b.depth desc)::integer as place from below b
  )
  select array_agg(case when s.context_id is null then (p.id, null, 0, 0, 0, 0, 0, 0, 0)::kernel.spent else s end
      order by p.place),
    array_agg(above.place order by p.place)
  into sums, parents
  from placed p left join placed above on above.id = p.parent_id left join unnest(own) s on s.context_id = p.id;

  -- Deepest first, so each sum is complete by the time that it is added to its parent's.
  for place in 1 .. coalesce(cardinality(sums), 0) loop
    child := sums[place];
    continue when child.calls = 0;
    return next child;
    continue when parents[place] is null;
    parent := sums[parents[place]];
    sums[parents[place]] := (
      parent.context_id, null, parent.calls + child.calls, parent.input + child.input,
      parent.cache_write + child.cache_write, parent.cache_read + child.cache_read, parent.output + child.output,
      parent.cost + child.cost, parent.unpriced + child.unpriced
    )::kernel.spent;
  end loop;
end $$;

comment on function kernel.roll_up is
  'From what each context of a subtree, or of the forest, spent itself: what it spent with all below it.';
