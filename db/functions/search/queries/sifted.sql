create or replace function kernel.sifted(
  blocks bigint[], kinds kernel.block_kind[], author integer, since timestamptz, until timestamptz
)
returns setof kernel.passage
language sql stable
as $$
  select * from kernel.passage p
  where case when blocks is null then true
      when cardinality(blocks) <= 3000 then p.block_id = any (blocks)
      -- A binary search. The planner would weigh each element of so long a list, and then look each one up.
      else p.block_id between blocks[1] and blocks[cardinality(blocks)]
        and blocks[width_bucket(p.block_id, blocks)] >= p.block_id end
    and kernel.passes(p, kinds, author, since, until)
$$;

comment on function kernel.sifted is
  'The passages that pass a sieve. It is inlined, so a plan made for the values at hand drops the filters not in use.';
