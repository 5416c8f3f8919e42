create or replace function kernel.revisions(target bigint, at_version bigint default null, after bigint default 0)
returns setof kernel.revision
language plpgsql stable rows 100
-- Beside one huge context the planner would scan the whole table once for each ancestor.
set enable_seqscan = off set jit = off
as $$
begin
  return query
  select * from (
    select distinct on (r.block_id) r.*
    from kernel.lineage(target, at_version, after) l, lateral (
      select * from kernel.revision r
      where r.context_id = l.context_id and r.version > after and r.version <= l.upto
      offset 0
    ) r
    order by r.block_id desc, r.version desc
  ) newest
  where newest.change <> 'removed';
end $$;

comment on function kernel.revisions is
  'Each block''s newest revision as of a version, for the blocks that changed after `after`.';
