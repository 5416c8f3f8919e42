create or replace function kj.withdraw_trust(folder text)
returns kj.trusted_folders
language plpgsql security definer set search_path = ''
as $$
declare
  path text := kernel.trust_key(folder);
  held kj.trusted_folders := (select t from kj.trust_of(path) t);
begin
  perform kernel.require_operator('say which folders are trusted');
  if held.folder is distinct from path then
    raise '% has no answer of its own to withdraw', path
      using errcode = 'KJU04', hint = case when held.folder is null then 'see the answers with `kj trust --list`'
        else format('it is %s because %s is: withdraw that, or give this folder its own answer', held.answer, held.folder)
      end;
  end if;
  insert into kernel.trust (folder, is_trusted, character_id, created_at)
  values (path, null, kernel.actor(), kernel.now());
  return held;
end $$;

comment on function kj.withdraw_trust is
  'Forget a folder''s answer, whether it was trusted or declined, and return what it was. No model may call this.';
