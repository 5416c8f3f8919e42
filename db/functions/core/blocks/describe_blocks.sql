create or replace function kernel.describe_blocks(
  target bigint, revisions kernel.revision[], at_version bigint default null
)
returns setof kj.block
language plpgsql stable set enable_seqscan = off set jit = off set plan_cache_mode = force_generic_plan
as $$
begin
  return query select b.* from unnest(revisions) r, kernel.describe_block(target, r, at_version) b;
end $$;

comment on function kernel.describe_blocks is 'The public rows of these revisions, in the order given.';
