create or replace function kernel.newest_with(wanted tsquery, s kernel.sieve, is_rare boolean)
returns setof kernel.passage
language plpgsql stable set plan_cache_mode = force_custom_plan
as $$
declare
  enough constant integer := 1000;
begin
  -- For a common word the planner walks back through time. It takes the sieve's blocks to be spread evenly, so for old
  -- contexts with one new block it would read all that others had said in between.
  if s.blocks is not null and not is_rare then
    return query select * from kernel.newest_among(wanted, s, enough) p order by p.created_at desc limit enough;
  else
    return query select * from kernel.sifted(s.blocks, s.kinds, s.author_id, s.since, s.until) p
    where p.words @@ wanted order by p.created_at desc limit enough;
  end if;
end $$;

comment on function kernel.newest_with is
  'The newest passages that match, as many as are worth ranking. `is_rare` says that few in the whole kernel do.';
