create or replace function kernel.newest_revisions(target bigint, at_version bigint, after bigint)
returns setof kernel.revision
-- Plain SQL with no settings, so that it is inlined.
language sql stable
as $$
  select * from (
    select distinct on (r.block_id) r.*
    from kernel.lineage(target, at_version, after) l, lateral (
      select * from kernel.revision r
      where r.context_id = l.context_id and r.version > after and r.version <= l.upto
      offset 0
    ) r
    order by r.block_id, r.version desc
  ) newest
  where newest.change <> 'removed'
$$;

comment on function kernel.newest_revisions is
  'The query behind kernel.revisions, for a caller that has itself ruled out sequential scans.';
