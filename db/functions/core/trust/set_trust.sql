create or replace function kj.set_trust(folder text, trusted boolean default true)
returns kj.trusted_folders
language plpgsql security definer set search_path = ''
as $$
declare
  path text := kernel.trust_key(folder);
begin
  perform kernel.require_operator('say which folders are trusted');
  if trusted is null then
    raise 'the answer for % is neither true nor false', path
      using errcode = 'KJU02', hint = 'to remove an answer, call kj.withdraw_trust';
  elsif trusted and path = '/' then
    raise '/ cannot be trusted, since a sandbox there would confine nothing'
      using errcode = 'KJU03', hint = 'trust a project''s folder';
  end if;
  insert into kernel.trust (folder, is_trusted, character_id, created_at)
  values (path, trusted, kernel.actor(), kernel.now());
  return (select t from kj.trusted_folders t where t.folder = path);
end $$;

comment on function kj.set_trust is
  'Have new contexts in a folder, and below it, sandboxed; or with false, decline that. Give its real path. No model '
  'may call this, and contexts that exist do not change.';
