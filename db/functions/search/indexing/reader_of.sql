create or replace function kernel.reader_of(
  block bigint, body bigint, readers bigint[] default null, lineage bigint[] default null
)
returns bigint
language plpgsql stable
as $$
begin
  return (
    -- In each context, the versions from `since` and before `until` have this text. The walk is lazy, so it reaches
    -- forks only where the text was replaced, or was written outside `readers`.
    with recursive seen (context_id, since, until) as (
      (
        select r.context_id, r.version, (
          select min(later.version) from kernel.revision later
          where later.block_id = block and later.context_id = r.context_id and later.version > r.version
        )
        from kernel.revision r
        where r.block_id = block and r.body_id = body and r.change <> 'removed'
          and (lineage is null or r.context_id = any (lineage))
        order by r.context_id, r.version
      )
      union all
      -- A fork made after the text was replaced is still followed, since it can itself be forked at an older version.
      select fork.id, seen.since, case when fork.base_version >= seen.until then seen.until else
        (select min(own.version) from kernel.revision own where own.block_id = block and own.context_id = fork.id) end
      from seen, lateral (
        select c.id, c.base_version from kernel.context c
        where c.base_id = seen.context_id and c.base_version >= seen.since offset 0
      ) fork
      where lineage is null or fork.id = any (lineage)
    )
    select context_id from seen
    where until is null and (readers is null or context_id = any (readers))
      and (select c.deleted_at is null from kernel.context c where c.id = seen.context_id)
    limit 1
  );
end $$;

comment on function kernel.reader_of is
  'A context in which this is the block''s text now, preferring the one that wrote it. Null if the text is superseded '
  'everywhere, or in all of `readers`.';
