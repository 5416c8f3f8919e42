create or replace function kernel.find_revision(target bigint, block bigint, at_version bigint default null)
returns kernel.revision
language plpgsql stable
as $$
declare
  newest kernel.revision;
begin
  -- The lineage comes nearest first and is read lazily, so this stops at the first context that has the block.
  select r.* into newest
  from kernel.lineage(target, at_version, 0) l, lateral (
    select * from kernel.revision r
    where r.block_id = block and r.context_id = l.context_id and r.version <= l.upto
    order by r.version desc limit 1
  ) r
  limit 1;
  if not found or newest.change = 'removed' then
    raise 'this context has no block %', block || coalesce(' as of version ' || at_version, '')
      using errcode = 'KJ401', hint = 'use an id from `kj block list`';
  end if;
  return newest;
end $$;

comment on function kernel.find_revision is 'A block''s revision as a context sees it, now or as of a version.';
