create or replace function kj.remove_artefact(name text, version integer)
returns kj.artefacts
language plpgsql security definer set search_path = ''
as $$
declare
  removed kj.artefacts;
begin
  perform kernel.require_operator('remove a promoted artefact');
  removed := kj.artefact(name, version);
  delete from kernel.artefact a where (a.name, a.version) = (removed.name collate "C", removed.version);
  return removed;
end $$;

comment on function kj.remove_artefact is
  'Remove one version. Its number is never used again, and its bytes go when objects are next collected.';
