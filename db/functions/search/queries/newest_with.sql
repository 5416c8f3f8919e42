create or replace function kernel.newest_with(wanted tsquery, s kernel.sieve)
returns setof kernel.passage
language plpgsql stable set plan_cache_mode = force_custom_plan
as $$
begin
  return query select * from kernel.sifted(s.blocks, s.kinds, s.author_id, s.since, s.until) p
  where p.words @@ wanted order by p.created_at desc limit 1000;
end $$;

comment on function kernel.newest_with is 'The newest passages that match, as many as are worth ranking.';
