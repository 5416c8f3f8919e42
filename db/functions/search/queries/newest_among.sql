create or replace function kernel.newest_among(wanted tsquery, s kernel.sieve, enough integer)
returns setof kernel.passage
language plpgsql stable set enable_seqscan = off set plan_cache_mode = force_generic_plan
as $$
declare
  part kernel.sieve_part;
  matching kernel.passage;
  times timestamptz[] := '{}';
begin
  foreach part in array s.parts loop
    -- Ids are not quite in order of time, since an imported block keeps its own.
    exit when cardinality(times) >= enough and (select count(*) from unnest(times) t where t >= part.newest) >= enough;
    for matching in
      select * from (select * from kernel.passage k where k.block_id = any (part.blocks) offset 0) p
      where kernel.passes(p, s.kinds, s.author_id, s.since, s.until) and p.words @@ wanted
    loop
      return next matching;
      times := times || matching.created_at;
    end loop;
  end loop;
end $$;

comment on function kernel.newest_among is
  'Matching passages of a sieve''s own blocks, in no order, among them the newest `enough`. It reads no other block, so '
  'its cost does not depend on how much the rest of the kernel has said.';
