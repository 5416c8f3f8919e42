create or replace function kernel.match_meaning(embedding real[], s kernel.sieve, most integer)
returns setof kernel.match
language plpgsql stable set plan_cache_mode = force_custom_plan
as $$
declare
  -- Comparing this many takes little longer than a walk of the graph, which may then turn out to be wasted.
  few constant integer := 25000;
  wordings text := format(
    'select e.wording_id, e.vector operator(%1$I.<=>) $6::%1$I.halfvec as distance from kernel.embedding_%2$s e',
    kernel.vector_schema(), (select embedder_id from kernel.meaning)
  );
  -- Each text's nearest passage, among those of the $8 nearest wordings that %s gives.
  best constant text := $query$
    select array(
      select m::kernel.match from (
        select distinct on (block_id, body_id) block_id, body_id, start, length, 1 - distance as strength
        from (select * from (%s) near order by distance limit $8) e, lateral (
          select * from kernel.sifted($1, $2, $3, $4, $5) p
          where p.wording_id = e.wording_id order by p.block_id desc limit 20
        ) p
        order by block_id, body_id, distance
      ) m order by strength desc, block_id desc limit $7
    )
  $query$;
  -- A filter throws away much of what the walk finds, so the walk goes on until it has as many as one with no filter.
  passing constant text := $query$
    select e.* from (%s order by distance limit 1600) e,
      lateral (select from kernel.sifted($1, $2, $3, $4, $5) p where p.wording_id = e.wording_id limit 1) p
    limit $8
  $query$;
  every_passage constant text := case
    when s.blocks is null then 'select p.wording_id from kernel.sifted($1, $2, $3, $4, $5) p'
    -- Each block is looked up, since the range of their ids may be mostly other contexts'.
    else $query$
      select p.wording_id from (select * from kernel.passage where block_id = any ((select $1)::bigint[]) offset 0) p
      where kernel.passes(p, $2, $3, $4, $5)
    $query$ end;
  is_filtered constant boolean := num_nonnulls(s.blocks, s.author_id, s.since, s.until) > 0 or 'text' <> all (s.kinds);
  matches kernel.match[];
begin
  if not is_filtered
    or (coalesce(cardinality(s.blocks) > few, true) and exists (
      select from kernel.sifted(s.blocks, s.kinds, s.author_id, s.since, s.until) offset few
    ))
  then
    perform set_config('hnsw.ef_search', case when is_filtered then '800' else '400' end, true);
    -- An older pgvector stops at ef_search.
    perform set_config('hnsw.iterative_scan', 'relaxed_order', true) from pg_catalog.pg_extension
    where is_filtered and extname = 'vector' and extversion !~ '^0\.7\.';
    execute format(best, case when is_filtered then format(passing, wordings) else wordings end) into matches
    using s.blocks, s.kinds, s.author_id, s.since, s.until, embedding, most, 400;
  end if;

  -- The graph knows nothing of filters. Where one is narrow, or left too little of what the graph found, every
  -- passage that passes it is compared.
  if coalesce(cardinality(matches), 0) < most / 3 then
    execute format(best, format('%s where e.wording_id = any (array(%s)) offset 0', wordings, every_passage))
    into matches using s.blocks, s.kinds, s.author_id, s.since, s.until, embedding, most, 10 * most;
  end if;
  -- Something is always nearest. Below this it has nothing to do with the query.
  return query select * from unnest(matches) m where m.strength between 0.2 and 1.01;
end $$;

comment on function kernel.match_meaning is
  'The texts nearest to a vector of the current model, nearest first. `strength` is the cosine.';
