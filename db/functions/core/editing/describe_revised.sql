create or replace function kernel.describe_revised(target bigint, block bigint)
returns kj.revised
language plpgsql stable
as $$
declare
  r kernel.revision := kernel.find_revision(target, block);
  kind kernel.block_kind := (select b.kind from kernel.block b where b.id = r.block_id);
begin
  return (
    block, r.version,
    kind not in ('instruction', 'error') and (kind <> 'task' or r.excluded)
      and exists (
        select from kernel.conversation v where v.context_id = target and v.is_open and v.version >= r.born_version
      )
  );
end $$;

comment on function kernel.describe_revised is
  'A changed block''s version, and whether the open conversation has already passed it.';
