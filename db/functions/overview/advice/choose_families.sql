create or replace function kernel.choose_families(needs jsonb, most integer)
returns table (place integer, families integer[], saves integer)
language plpgsql immutable
as $$
declare
  chosen integer[] := '{}';
begin
  for n in 1..most loop
    -- Families that only ever ask together, as in `git add . && git commit`, save nothing apart. So a step takes all
    -- that some ask still needs, and is scored by what it saves for each family.
    with remaining as materialized (
      select array(select f from unnest(e.families) f where f <> all (chosen) order by f) as need, sum(e.asks) as asks
      from jsonb_to_recordset(needs) e (families integer[], asks integer)
      where not e.families <@ chosen group by 1
    )
    select step.need, saved into families, saves
    from (select * from remaining order by asks::numeric / cardinality(need) desc, need limit 100) step,
      lateral (select sum(r.asks) from remaining r where r.need <@ step.need) s (saved)
    where saved > cardinality(step.need)
    order by saved::numeric / cardinality(step.need) desc, cardinality(step.need), step.need
    limit 1;
    exit when not found;
    chosen := chosen || families;
    place := n;
    return next;
  end loop;
end $$;

comment on function kernel.choose_families is
  'Greedily choose numbered families, given how many `asks` need each set of `families`. A step must save more asks '
  'than it adds families.';
