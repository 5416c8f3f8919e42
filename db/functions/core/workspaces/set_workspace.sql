create or replace function kj.set_workspace(name text, host text, writable text[], read_only text[] default '{}')
returns kj.workspaces
language plpgsql security definer set search_path = ''
as $$
begin
  perform kernel.require_person('change a workspace'), kernel.require_name('host', host);
  perform kernel.require_absolute(coalesce(path, '')) from unnest(writable || read_only) path;
  if coalesce(cardinality(writable || read_only), 0) = 0 or writable && read_only then
    raise 'a workspace needs folders, each either writable or read-only'
      using errcode = 'KJ320', hint = 'name each folder once';
  end if;
  insert into kernel.workspace values (
    kernel.require_name('name', name), host, coalesce(writable, '{}'), coalesce(read_only, '{}')
  )
  on conflict on constraint workspace_names_are_unique do update
  set host = excluded.host, writable = excluded.writable, read_only = excluded.read_only;
  return (select v from kj.workspaces v where v.name = set_workspace.name);
end $$;

comment on function kj.set_workspace is
  'Create or replace a workspace. Its contexts follow from their next tool call on.';
