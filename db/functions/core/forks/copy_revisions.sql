create or replace function kernel.copy_revisions(target bigint, revisions kernel.revision[], change kernel.block_change)
returns void
language plpgsql
as $$
declare
  first bigint := kernel.require_version(target, null);
  moment timestamptz := kernel.now();
  editor integer := kernel.actor();
begin
  insert into kernel.revision
  select target, first + r.ordinality, r.block_id, r.body_id, first + r.ordinality, moment, editor,
    copy_revisions.change,
    r.status, 0, r.excluded, r.position, r.detail
  from unnest(revisions) with ordinality r;
  update kernel.head set version = first + cardinality(revisions) where context_id = target;
end $$;

comment on function kernel.copy_revisions is
  'Refer to blocks from a new fork, or remove them from it, one version each. No text is copied.';
